//! A cross-encoder's head, which turns the first token's state into one score.

use super::{Checkpoint, WIDTH};
use crate::sections::{Reader, Writer};

pub struct Classifier<'a> {
    pooler: &'a [[f32; WIDTH]; WIDTH],
    pooler_biases: &'a [f32; WIDTH],
    weights: &'a [f32; WIDTH],
    bias: &'a [f32; 1],
}

impl<'a> Classifier<'a> {
    /// Writes the head, if the checkpoint has one.
    pub fn prepare(checkpoint: &Checkpoint, out: &mut Writer) {
        if let (Some(pooler), Some(last)) = (checkpoint.module("pooler.dense"), checkpoint.module("classifier")) {
            for tensor in [pooler.0, pooler.1, last.0, last.1] {
                out.push(&tensor);
            }
        }
    }

    pub fn read(from: &mut Reader<'a>) -> Option<Self> {
        Some(Self { pooler: from.array()?, pooler_biases: from.array()?, weights: from.array()?, bias: from.array()? })
    }

    pub fn score(&self, state: &[f32; WIDTH]) -> f32 {
        let pooled = std::array::from_fn(|row| (dot(&self.pooler[row], state) + self.pooler_biases[row]).tanh());
        dot(self.weights, &pooled) + self.bias[0]
    }
}

fn dot(left: &[f32; WIDTH], right: &[f32; WIDTH]) -> f32 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}
