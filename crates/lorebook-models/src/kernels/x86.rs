//! Kernels for x86-64.
#![allow(unsafe_code, reason = "calls into code compiled for instruction sets that are detected at run time")]

use std::arch::x86_64::*;

use bytemuck::must_cast as cast;

use super::{Kernel, PANEL, Task, WeightGroup, same_length};

#[derive(Clone, Copy)]
pub struct Avx512(());

impl Avx512 {
    pub fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("avx512vnni");
        present.then_some(Self(()))
    }
}

impl Kernel for Avx512 {
    const DOT_ROWS: usize = 8;
    const MIX_ROWS: usize = 8;
    const SIGNED: bool = false;

    fn enter<T: Task>(self, task: T) -> T::Output {
        #[target_feature(enable = "avx512bw,avx512vl,avx512vnni")]
        fn compiled<T: Task>(kernel: Avx512, task: T) -> T::Output {
            task.run(kernel)
        }
        // SAFETY: `self` exists only if `detect` found these features.
        unsafe { compiled(self, task) }
    }

    #[inline(always)]
    fn dot<const R: usize>(self, rows: [&[[u8; 4]]; R], panel: &[WeightGroup]) -> [[i32; PANEL]; R] {
        // SAFETY: as in `enter`.
        unsafe { dot_avx512(rows, panel) }
    }

    #[inline(always)]
    fn mix<const R: usize>(self, factors: [&[f32]; R], vectors: &[[f32; PANEL]]) -> [[f32; PANEL]; R] {
        // SAFETY: as in `enter`.
        unsafe { mix_avx512(factors, vectors) }
    }
}

#[inline]
#[target_feature(enable = "avx512bw,avx512vl,avx512vnni")]
fn dot_avx512<const R: usize>(rows: [&[[u8; 4]]; R], panel: &[WeightGroup]) -> [[i32; PANEL]; R] {
    let rows = same_length(rows, panel);
    let mut sums = [[_mm512_setzero_si512(); 2]; R];
    for (index, &group) in panel.iter().enumerate() {
        // This kernel outruns the memory, whose own prefetching stops at the end of each page.
        for line in [0, 64] {
            _mm_prefetch::<_MM_HINT_T1>(panel.as_ptr().wrapping_add(index + 48).wrapping_byte_add(line).cast());
        }
        let weights: [__m512i; 2] = cast(group);
        for (row, sums) in rows.iter().zip(&mut sums) {
            let inputs = _mm512_set1_epi32(cast(row[index]));
            for (sum, weights) in sums.iter_mut().zip(weights) {
                *sum = _mm512_dpbusd_epi32(*sum, inputs, weights);
            }
        }
    }
    cast(sums)
}

#[inline]
#[target_feature(enable = "avx512bw,avx512vl,avx512vnni")]
fn mix_avx512<const R: usize>(factors: [&[f32]; R], vectors: &[[f32; PANEL]]) -> [[f32; PANEL]; R] {
    let factors = same_length(factors, vectors);
    let mut sums = [[_mm512_setzero_ps(); 2]; R];
    for (index, &vector) in vectors.iter().enumerate() {
        let vector: [__m512; 2] = cast(vector);
        for (row, sums) in factors.iter().zip(&mut sums) {
            let factor = _mm512_set1_ps(row[index]);
            for (sum, values) in sums.iter_mut().zip(vector) {
                *sum = _mm512_fmadd_ps(factor, values, *sum);
            }
        }
    }
    cast(sums)
}

#[derive(Clone, Copy)]
pub struct Avx2(());

impl Avx2 {
    pub fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")).then_some(Self(()))
    }
}

impl Kernel for Avx2 {
    const DOT_ROWS: usize = 2;
    const MIX_ROWS: usize = 2;
    const SIGNED: bool = false;

    fn enter<T: Task>(self, task: T) -> T::Output {
        #[target_feature(enable = "avx2,fma")]
        fn compiled<T: Task>(kernel: Avx2, task: T) -> T::Output {
            task.run(kernel)
        }
        // SAFETY: `self` exists only if `detect` found these features.
        unsafe { compiled(self, task) }
    }

    #[inline(always)]
    fn dot<const R: usize>(self, rows: [&[[u8; 4]]; R], panel: &[WeightGroup]) -> [[i32; PANEL]; R] {
        // SAFETY: as in `enter`.
        unsafe { dot_avx2(rows, panel) }
    }

    #[inline(always)]
    fn prefetch(self, weights: &[WeightGroup]) {
        for line in weights.as_flattened().chunks(64 / 4) {
            // SAFETY: as in `enter`.
            unsafe { _mm_prefetch::<_MM_HINT_T1>(line.as_ptr().cast()) };
        }
    }

    #[inline(always)]
    fn mix<const R: usize>(self, factors: [&[f32]; R], vectors: &[[f32; PANEL]]) -> [[f32; PANEL]; R] {
        // SAFETY: as in `enter`.
        unsafe { mix_avx2(factors, vectors) }
    }
}

#[inline]
#[target_feature(enable = "avx2,fma")]
fn dot_avx2<const R: usize>(rows: [&[[u8; 4]]; R], panel: &[WeightGroup]) -> [[i32; PANEL]; R] {
    let panel = panel.as_chunks::<2>().0;
    let mut pairs: [&[[[u8; 4]; 2]]; R] = [&[]; R];
    for (pairs, row) in pairs.iter_mut().zip(rows) {
        *pairs = row.as_chunks().0;
    }
    let rows = same_length(pairs, panel);
    let mut sums = [[_mm256_setzero_si256(); 4]; R];
    for (index, &groups) in panel.iter().enumerate() {
        let weights: [[__m256i; 4]; 2] = cast(groups);
        for (row, sums) in rows.iter().zip(&mut sums) {
            let inputs = [_mm256_set1_epi32(cast(row[index][0])), _mm256_set1_epi32(cast(row[index][1]))];
            for (part, sum) in sums.iter_mut().enumerate() {
                let first = _mm256_maddubs_epi16(inputs[0], weights[0][part]);
                let second = _mm256_maddubs_epi16(inputs[1], weights[1][part]);
                // The weights were scaled so that this cannot overflow, which saves every other widening.
                let fours = _mm256_add_epi16(first, second);
                *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(fours, _mm256_set1_epi16(1)));
            }
        }
    }
    cast(sums)
}

#[inline]
#[target_feature(enable = "avx2,fma")]
fn mix_avx2<const R: usize>(factors: [&[f32]; R], vectors: &[[f32; PANEL]]) -> [[f32; PANEL]; R] {
    let factors = same_length(factors, vectors);
    let mut sums = [[_mm256_setzero_ps(); 4]; R];
    for (index, &vector) in vectors.iter().enumerate() {
        let vector: [__m256; 4] = cast(vector);
        for (row, sums) in factors.iter().zip(&mut sums) {
            let factor = _mm256_set1_ps(row[index]);
            for (sum, values) in sums.iter_mut().zip(vector) {
                *sum = _mm256_fmadd_ps(factor, values, *sum);
            }
        }
    }
    cast(sums)
}
