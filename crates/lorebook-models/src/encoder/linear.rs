//! A fully connected layer in int8: weights scaled per column, activations per token.
//!
//! Scaling each token by itself is more accurate than one scale for the whole input.

use std::array::from_fn;

use super::math::{ROUNDER, gelu, range};
use crate::kernels::{GREATEST_SUM, Kernel, PANEL, WeightGroup, greatest_sum};
use crate::sections::{Reader, Writer};

/// Rows of `N` activations, each standing for `scale * (code - zero)`.
pub struct Quantized<const N: usize> {
    codes: Vec<[u8; N]>,
    scales: Vec<f32>,
    zeros: Vec<i32>,
}

impl<const N: usize> Quantized<N> {
    pub fn new(rows: usize) -> Self {
        Self { codes: vec![[0; N]; rows], scales: vec![0.0; rows], zeros: vec![0; rows] }
    }

    #[inline(always)]
    pub fn fill<K: Kernel>(&mut self, rows: &[[f32; N]]) {
        for (index, row) in rows.iter().enumerate() {
            let (least, greatest) = range(row);
            // One step is spare, so that rounding the zero point cannot push a code out of its byte.
            let scale = ((greatest - least) / 254.0).max(f32::MIN_POSITIVE);
            let inverse = scale.recip();
            let zero = (-least * inverse).ceil() as i32 - if K::SIGNED { 128 } else { 0 };
            let offset = ROUNDER + zero as f32;
            for (code, &value) in self.codes[index].iter_mut().zip(row) {
                *code = K::mul_add(value, inverse, offset).to_bits() as u8;
            }
            (self.scales[index], self.zeros[index]) = (scale, zero);
        }
    }
}

/// What a layer does with each value that it computes.
#[derive(Clone, Copy)]
pub enum Output {
    Store,
    /// Adds it to what is there: a residual connection.
    Add,
    Gelu,
}

pub struct Linear<'a, const IN: usize, const OUT: usize> {
    /// Panel after panel, each of `IN / 4` groups.
    weights: &'a [WeightGroup],
    scales: &'a [f32; OUT],
    /// Each column's sum of weights, which takes the activations' zero point back out.
    sums: &'a [i32; OUT],
    biases: &'a [f32; OUT],
}

/// Symmetric int8 codes for `values`, and the scale that restores them.
pub fn quantize_weights(values: &[f32]) -> (Vec<i8>, f32) {
    quantize(values, values.iter().fold(f32::MIN_POSITIVE, |top, value| top.max(value.abs())) / 127.0)
}

/// The same, a little coarser, for the kernels.
fn quantize_column(column: &[f32]) -> (Vec<i8>, f32) {
    // Rounding can add a half to each of four weights.
    quantize(column, greatest_sum(column).max(f32::MIN_POSITIVE) / (GREATEST_SUM - 2.0))
}

fn quantize(values: &[f32], scale: f32) -> (Vec<i8>, f32) {
    (values.iter().map(|value| (value / scale + ROUNDER).to_bits() as i8).collect(), scale)
}

impl<'a, const IN: usize, const OUT: usize> Linear<'a, IN, OUT> {
    /// Writes a layer from PyTorch's layout, in which each output's `IN` weights are together.
    pub fn prepare((weights, biases): (Vec<f32>, Vec<f32>), out: &mut Writer) {
        let (columns, scales): (Vec<_>, Vec<_>) = weights.chunks_exact(IN).map(quantize_column).unzip();
        let sums: Vec<i32> = columns.iter().map(|column| column.iter().copied().map(i32::from).sum()).collect();
        let groups: Vec<WeightGroup> = columns
            .chunks_exact(PANEL)
            .flat_map(|panel| (0..IN / 4).map(|group| from_fn(|column| panel[column].as_chunks().0[group])))
            .collect();
        out.push(&groups);
        out.push(&scales);
        out.push(&sums);
        out.push(&biases);
    }

    pub fn read(from: &mut Reader<'a>) -> Option<Self> {
        let weights = from.slice().filter(|weights| size_of_val(*weights) == IN * OUT)?;
        Some(Self { weights, scales: from.array()?, sums: from.array()?, biases: from.array()? })
    }

    #[inline(always)]
    pub fn apply<K: Kernel>(&self, kernel: K, input: &Quantized<IN>, output: Output, rows: &mut [[f32; OUT]]) {
        // A panel stays in the nearest cache while every row passes over it.
        // Meanwhile the next is fetched bit by bit, since whatever else ran may have pushed the model out of the caches.
        let share = (IN / 4).div_ceil(rows.len().div_ceil(K::DOT_ROWS).max(1));
        for panel in 0..OUT / PANEL {
            let mut ahead = self.weights.chunks(IN / 4).nth(panel + 1).unwrap_or_default().chunks(share);
            let mut row = 0;
            while row < rows.len() {
                kernel.prefetch(ahead.next().unwrap_or_default());
                row += match (rows.len() - row).min(K::DOT_ROWS) {
                    8.. => self.tile::<K, 8>(kernel, input, panel, row, output, rows),
                    4.. => self.tile::<K, 4>(kernel, input, panel, row, output, rows),
                    2.. => self.tile::<K, 2>(kernel, input, panel, row, output, rows),
                    _ => self.tile::<K, 1>(kernel, input, panel, row, output, rows),
                };
            }
        }
    }

    /// Computes one panel's columns for `R` rows from `first`, and returns `R`.
    #[inline(always)]
    fn tile<K: Kernel, const R: usize>(
        &self,
        kernel: K,
        input: &Quantized<IN>,
        panel: usize,
        first: usize,
        output: Output,
        rows: &mut [[f32; OUT]],
    ) -> usize {
        let codes = &input.codes[first..first + R];
        let weights = &self.weights[panel * IN / 4..][..IN / 4];
        let products = kernel.dot::<R>(from_fn(|row| codes[row].as_chunks().0), weights);
        let scales: [f32; PANEL] = self.scales.as_chunks().0[panel];
        let sums: [i32; PANEL] = self.sums.as_chunks().0[panel];
        let biases: [f32; PANEL] = self.biases.as_chunks().0[panel];
        for (row, products) in (first..).zip(&products) {
            let (scale, zero) = (input.scales[row], input.zeros[row]);
            let target: &mut [f32; PANEL] = &mut rows[row].as_chunks_mut().0[panel];
            let mut values = *target;
            for column in 0..PANEL {
                let product = (products[column] - zero * sums[column]) as f32;
                let value = K::mul_add(product, scale * scales[column], biases[column]);
                values[column] = match output {
                    Output::Store => value,
                    Output::Add => values[column] + value,
                    Output::Gelu => gelu::<K>(value),
                };
            }
            *target = values;
        }
        R
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::{Available, Task};

    /// The product of one column with the greatest activation in every place, and that activation.
    struct Extreme<'a>(&'a [i8]);

    impl Task for Extreme<'_> {
        type Output = (i32, i32);

        fn run<K: Kernel>(self, kernel: K) -> (i32, i32) {
            let panel: Vec<WeightGroup> = self.0.as_chunks().0.iter().map(|&group| [group; PANEL]).collect();
            let greatest = if K::SIGNED { 127 } else { 255 };
            (kernel.dot([&vec![[greatest; 4]; panel.len()]], &panel)[0][0], greatest.into())
        }
    }

    #[test]
    fn no_kernel_overflows_whatever_the_signs_of_the_weights() {
        for signs in 0..=u8::MAX {
            let column: [f32; 8] = from_fn(|place| if signs >> place & 1 == 1 { 1.0 } else { -0.3 });
            let (codes, _) = quantize_column(&column);
            for kernel in Available::all() {
                let (product, activation) = kernel.run(Extreme(&codes));
                let sum: i32 = codes.iter().copied().map(i32::from).sum();
                assert_eq!(product, activation * sum, "{}: {codes:?}", kernel.name());
            }
        }
    }
}
