//! Element-wise steps, written without branches or library calls so that the compiler vectorises them.

use crate::kernels::{Kernel, PANEL};

/// Adding this to a small float leaves the nearest integer in the low bits of the sum.
pub const ROUNDER: f32 = 12_582_912.0;

/// Folds each of `PANEL` lanes separately, since a single running value would forbid vectorising.
/// The length of `values` must be a multiple of `PANEL`.
#[inline(always)]
fn reduce(values: &[f32], start: f32, term: impl Fn(f32) -> f32, join: impl Fn(f32, f32) -> f32) -> f32 {
    let mut lanes = [start; PANEL];
    for chunk in values.as_chunks::<PANEL>().0 {
        for lane in 0..PANEL {
            lanes[lane] = join(lanes[lane], term(chunk[lane]));
        }
    }
    // Hidden from the optimiser, which otherwise shapes the loop above after the narrow steps below.
    let mut lanes = std::hint::black_box(lanes);
    for half in [16, 8, 4, 2, 1] {
        for lane in 0..half {
            lanes[lane] = join(lanes[lane], lanes[lane + half]);
        }
    }
    lanes[0]
}

/// One instruction, where `f32::max` takes three to handle NaN.
#[inline(always)]
fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline(always)]
fn sum(values: &[f32]) -> f32 {
    reduce(values, 0.0, |value| value, |a, b| a + b)
}

/// The least and greatest of `values` and zero.
#[inline(always)]
pub fn range(values: &[f32]) -> (f32, f32) {
    (reduce(values, 0.0, |value| value, lesser), reduce(values, 0.0, |value| value, greater))
}

#[inline(always)]
fn polynomial<K: Kernel, const N: usize>(x: f32, coefficients: [f32; N]) -> f32 {
    let mut value = coefficients[N - 1];
    for degree in (0..N - 1).rev() {
        value = K::mul_add(value, x, coefficients[degree]);
    }
    value
}

/// `x` times the normal distribution function of `x`, by a least-squares fit that is within 0.0003.
#[inline(always)]
pub fn gelu<K: Kernel>(x: f32) -> f32 {
    const LIMIT: f32 = 3.9;
    const FIT: [f32; 7] =
        [0.398_002_3, -0.064_763_84, 0.008_869_717, -8.361_085e-4, 5.043_015_5e-5, -1.732_469e-6, 2.557_265_6e-8];
    let clamped = lesser(greater(x, -LIMIT), LIMIT);
    greater(x, -LIMIT) * K::mul_add(clamped, polynomial::<K, 7>(clamped * clamped, FIT), 0.5)
}

/// Two to the power of `x`, for `x` up to zero, to five digits.
#[inline(always)]
fn exp2<K: Kernel>(x: f32) -> f32 {
    const FIT: [f32; 5] = [0.999_999_2, 0.693_121_97, 0.240_249_83, 0.055_917_21, 0.009_560_53];
    // Stopping here keeps later products clear of subnormal numbers, which are slow.
    let x = greater(x, -60.0);
    let rounded = x + ROUNDER;
    let fraction = polynomial::<K, 5>(x - (rounded - ROUNDER), FIT);
    f32::from_bits(fraction.to_bits().wrapping_add(rounded.to_bits() << 23))
}

/// Replaces scores with the numerators of the softmax of `scale` times them, and returns the denominator.
#[inline(always)]
pub fn exponentiate<K: Kernel>(scores: &mut [f32], scale: f32) -> f32 {
    let top = reduce(scores, f32::NEG_INFINITY, |score| score, greater);
    let scale = scale * std::f32::consts::LOG2_E;
    for chunk in scores.as_chunks_mut::<PANEL>().0 {
        for score in chunk {
            *score = exp2::<K>((*score - top) * scale);
        }
    }
    sum(scores)
}

/// Layer normalisation.
#[inline(always)]
pub fn normalize<K: Kernel, const N: usize>(row: &mut [f32; N], gain: &[f32; N], bias: &[f32; N]) {
    let mean = sum(row) / N as f32;
    let variance = reduce(row, 0.0, |value| (value - mean) * (value - mean), |a, b| a + b) / N as f32;
    let scale = (variance + 1e-12).sqrt().recip();
    for index in 0..N {
        row[index] = K::mul_add((row[index] - mean) * scale, gain[index], bias[index]);
    }
}
