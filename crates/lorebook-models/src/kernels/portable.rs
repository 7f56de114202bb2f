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
            let mut sums = [0; PANEL];
            for (inputs, group) in row.iter().zip(panel) {
                let inputs = inputs.map(|input| i32::from(input.cast_signed()));
                for (sum, weights) in sums.iter_mut().zip(group) {
                    *sum += inputs.iter().zip(weights).map(|(input, &weight)| input * i32::from(weight)).sum::<i32>();
                }
            }
            sums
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
