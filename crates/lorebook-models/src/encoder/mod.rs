//! A BERT encoder of MiniLM's shape.
//!
//! It runs one sequence at a time. That wastes nothing on padding and makes a text's result independent of its
//! batch, and even a short text reuses each weight often enough to keep the kernels busy.

mod attention;
mod checkpoint;
mod classifier;
mod linear;
mod math;
mod words;

pub use checkpoint::Checkpoint;
pub use classifier::Classifier;
pub use words::Words;

use crate::kernels::{Kernel, Task};
use crate::sections::{Reader, Writer};
use attention::Attention;
use linear::{Linear, Output, Quantized};

/// The size of a token's state.
pub const WIDTH: usize = 384;
const EXPANDED: usize = 4 * WIDTH;

pub type State = [f32; WIDTH];

pub struct Encoder<'a> {
    positions: &'a [State],
    segments: &'a [State; 2],
    input_norm: Norm<'a>,
    layers: Vec<Layer<'a>>,
}

struct Layer<'a> {
    project: Linear<'a, WIDTH, { 3 * WIDTH }>,
    merge_heads: Linear<'a, WIDTH, WIDTH>,
    attention_norm: Norm<'a>,
    expand: Linear<'a, WIDTH, EXPANDED>,
    contract: Linear<'a, EXPANDED, WIDTH>,
    output_norm: Norm<'a>,
}

struct Norm<'a> {
    gain: &'a State,
    bias: &'a State,
}

impl<'a> Encoder<'a> {
    pub fn prepare(checkpoint: &Checkpoint, layers: usize, max_tokens: usize, out: &mut Writer) -> Option<()> {
        out.push(checkpoint.tensor("embeddings.position_embeddings.weight")?.get(..max_tokens * WIDTH)?);
        out.push(&checkpoint.tensor("embeddings.token_type_embeddings.weight")?);
        Norm::prepare(checkpoint.module("embeddings.LayerNorm")?, out);
        (0..layers).try_for_each(|layer| Layer::prepare(checkpoint, layer, out))
    }

    pub fn read(from: &mut Reader<'a>, layers: usize) -> Option<Self> {
        Some(Self {
            positions: from.slice()?,
            segments: from.array()?,
            input_norm: Norm::read(from)?,
            layers: (0..layers).map(|_| Layer::read(from)).collect::<Option<_>>()?,
        })
    }
}

impl<'a> Layer<'a> {
    fn prepare(checkpoint: &Checkpoint, layer: usize, out: &mut Writer) -> Option<()> {
        let module = |name: &str| checkpoint.module(&format!("encoder.layer.{layer}.{name}"));
        let [query, key, value] = ["query", "key", "value"].map(|name| module(&format!("attention.self.{name}")));
        let (weights, biases): (Vec<_>, Vec<_>) = [query?, key?, value?].into_iter().unzip();
        Linear::<WIDTH, { 3 * WIDTH }>::prepare((weights.concat(), biases.concat()), out);
        Linear::<WIDTH, WIDTH>::prepare(module("attention.output.dense")?, out);
        Norm::prepare(module("attention.output.LayerNorm")?, out);
        Linear::<WIDTH, EXPANDED>::prepare(module("intermediate.dense")?, out);
        Linear::<EXPANDED, WIDTH>::prepare(module("output.dense")?, out);
        Norm::prepare(module("output.LayerNorm")?, out);
        Some(())
    }

    fn read(from: &mut Reader<'a>) -> Option<Self> {
        Some(Self {
            project: Linear::read(from)?,
            merge_heads: Linear::read(from)?,
            attention_norm: Norm::read(from)?,
            expand: Linear::read(from)?,
            contract: Linear::read(from)?,
            output_norm: Norm::read(from)?,
        })
    }
}

impl<'a> Norm<'a> {
    fn prepare((gain, bias): (Vec<f32>, Vec<f32>), out: &mut Writer) {
        out.push(&gain);
        out.push(&bias);
    }

    fn read(from: &mut Reader<'a>) -> Option<Self> {
        Some(Self { gain: from.array()?, bias: from.array()? })
    }

    #[inline(always)]
    fn apply<K: Kernel>(&self, states: &mut [State]) {
        for state in states {
            math::normalize::<K, WIDTH>(state, self.gain, self.bias);
        }
    }
}

/// One run of the encoder, from word embeddings to each token's final state.
pub struct Pass<'a> {
    pub encoder: &'a Encoder<'a>,
    pub states: Vec<State>,
    /// How many tokens belong to the first of a pair of texts.
    pub first_segment: usize,
}

impl Task for Pass<'_> {
    type Output = Vec<State>;

    #[inline(always)]
    fn run<K: Kernel>(self, kernel: K) -> Vec<State> {
        let Self { encoder, mut states, first_segment } = self;
        for (index, (state, position)) in states.iter_mut().zip(encoder.positions).enumerate() {
            let segment = &encoder.segments[usize::from(index >= first_segment)];
            for column in 0..WIDTH {
                state[column] += position[column] + segment[column];
            }
        }
        encoder.input_norm.apply::<K>(&mut states);

        let tokens = states.len();
        let mut attention = Attention::new(tokens);
        let (mut narrow, mut wide) = (Quantized::new(tokens), Quantized::new(tokens));
        // Holds the projections and the attended states, and later the expanded states.
        let mut scratch = vec![0.0; tokens * EXPANDED];
        for layer in &encoder.layers {
            let (projections, attended) = scratch.split_at_mut(tokens * 3 * WIDTH);
            let (projections, attended) = (projections.as_chunks_mut().0, attended.as_chunks_mut().0);
            narrow.fill::<K>(&states);
            layer.project.apply(kernel, &narrow, Output::Store, projections);
            attention.apply(kernel, projections, attended);
            narrow.fill::<K>(attended);
            layer.merge_heads.apply(kernel, &narrow, Output::Add, &mut states);
            layer.attention_norm.apply::<K>(&mut states);

            let expanded = scratch.as_chunks_mut().0;
            narrow.fill::<K>(&states);
            layer.expand.apply(kernel, &narrow, Output::Gelu, expanded);
            wide.fill::<K>(expanded);
            layer.contract.apply(kernel, &wide, Output::Add, &mut states);
            layer.output_norm.apply::<K>(&mut states);
        }
        states
    }
}
