//! Kernels for 64-bit Arm with the dot-product extension: Apple silicon, Graviton 2, Raspberry Pi 5 and later.
#![allow(unsafe_code, reason = "calls into code compiled for an instruction set that is detected at run time")]

use std::arch::aarch64::*;
use std::arch::{asm, is_aarch64_feature_detected};

use bytemuck::must_cast as cast;

use super::{Kernel, PANEL, Task, WeightGroup, same_length};

#[derive(Clone, Copy)]
pub struct Neon(());

impl Neon {
    pub fn detect() -> Option<Self> {
        is_aarch64_feature_detected!("dotprod").then_some(Self(()))
    }
}

impl Kernel for Neon {
    const DOT_ROWS: usize = 2;
    const MIX_ROWS: usize = 2;
    const SIGNED: bool = true;

    fn enter<T: Task>(self, task: T) -> T::Output {
        #[target_feature(enable = "neon,dotprod")]
        fn compiled<T: Task>(kernel: Neon, task: T) -> T::Output {
            task.run(kernel)
        }
        // SAFETY: `self` exists only if `detect` found these features.
        unsafe { compiled(self, task) }
    }

    #[inline(always)]
    fn dot<const R: usize>(self, rows: [&[[u8; 4]]; R], panel: &[WeightGroup]) -> [[i32; PANEL]; R] {
        // SAFETY: as in `enter`.
        unsafe { dot_neon(rows, panel) }
    }

    #[inline(always)]
    fn mix<const R: usize>(self, factors: [&[f32]; R], vectors: &[[f32; PANEL]]) -> [[f32; PANEL]; R] {
        // SAFETY: as in `enter`.
        unsafe { mix_neon(factors, vectors) }
    }
}

#[inline]
#[target_feature(enable = "neon,dotprod")]
fn dot_neon<const R: usize>(rows: [&[[u8; 4]]; R], panel: &[WeightGroup]) -> [[i32; PANEL]; R] {
    let rows = same_length(rows, panel);
    let mut sums = [[vdupq_n_s32(0); 8]; R];
    for (index, &group) in panel.iter().enumerate() {
        let weights: [int8x16_t; 8] = cast(group);
        for (row, sums) in rows.iter().zip(&mut sums) {
            let inputs = vdupq_n_s32(cast(row[index]));
            for (sum, weights) in sums.iter_mut().zip(weights) {
                // SAFETY: the instruction touches only these registers. Its intrinsic is not yet stable.
                unsafe {
                    asm!(
                        "sdot {0:v}.4s, {1:v}.16b, {2:v}.16b",
                        inout(vreg) *sum, in(vreg) inputs, in(vreg) weights,
                        options(pure, nomem, nostack, preserves_flags),
                    );
                }
            }
        }
    }
    cast(sums)
}

#[inline]
#[target_feature(enable = "neon,dotprod")]
fn mix_neon<const R: usize>(factors: [&[f32]; R], vectors: &[[f32; PANEL]]) -> [[f32; PANEL]; R] {
    let factors = same_length(factors, vectors);
    let mut sums = [[vdupq_n_f32(0.0); 8]; R];
    for (index, &vector) in vectors.iter().enumerate() {
        let vector: [float32x4_t; 8] = cast(vector);
        for (row, sums) in factors.iter().zip(&mut sums) {
            for (sum, values) in sums.iter_mut().zip(vector) {
                *sum = vfmaq_n_f32(*sum, values, row[index]);
            }
        }
    }
    cast(sums)
}
