//! Plain loops, for processors with none of the other instruction sets.

use super::{Kernel, PANEL, Task, WeightGroup};

#[derive(Clone, Copy)]
pub struct Portable;

impl Kernel for Portable {
    const DOT_ROWS: usize = 1;
    const MIX_ROWS: usize = 1;
    const SIGNED: bool = true;

    fn enter<T: Task>(self, task: T) -> T::Output {
        task.run(self)
    }

    fn dot<const R: usize>(self, rows: [&[[u8; 4]]; R], panel: &[WeightGroup]) -> [[i32; PANEL]; R] {
        rows.map(|row| {
            // A sum for each position in a group keeps the loop element-wise, which the compiler can vectorise.
            let mut sums = [0; 4 * PANEL];
            for (inputs, group) in row.iter().zip(panel) {
                let inputs = [inputs.map(|input| i16::from(input.cast_signed())); PANEL];
                for ((sum, input), &weight) in sums.iter_mut().zip(inputs.as_flattened()).zip(group.as_flattened()) {
                    *sum += i32::from(input * i16::from(weight));
                }
            }
            std::array::from_fn(|column| sums[4 * column..][..4].iter().sum())
        })
    }

    fn mix<const R: usize>(self, factors: [&[f32]; R], vectors: &[[f32; PANEL]]) -> [[f32; PANEL]; R] {
        factors.map(|row| {
            let mut sums = [0.0; PANEL];
            for (factor, vector) in row.iter().zip(vectors) {
                for (sum, value) in sums.iter_mut().zip(vector) {
                    *sum += factor * value;
                }
            }
            sums
        })
    }

    /// Unfused, because a processor without the instruction would emulate it very slowly.
    #[inline(always)]
    fn mul_add(a: f32, b: f32, c: f32) -> f32 {
        a * b + c
    }
}
