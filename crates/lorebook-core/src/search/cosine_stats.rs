//! Cosines, measured against what is usual on the shelves searched.

use std::collections::HashMap;

use super::vectors::unpack;
use super::{Doc, Probe, QueryVector, Shelf, Slot};
use crate::Result;

const SAMPLE: usize = 128;
/// Fewer memories do not show what the shelves are about.
const SAMPLE_TO_SHARPEN: usize = 32;
/// How many memories' worth of trust an expected value gets against the sample's.
const PRIOR: f32 = 8.0;

/// The query's vector, fitted to the shelves, and how close a memory picked at random is to it.
pub struct CosineStats {
    pub probe: Probe,
    pub as_embedded: Probe,
    confident_cosine: f32,
    is_large: bool,
    mean: f32,
    spread: f32,
    /// One speaker's turns are all a little closer to a query that is in their style.
    speaker_means: HashMap<Speaker, f32>,
}

type Speaker = (u32, bool);

impl CosineStats {
    /// The model's confident cosine tells its scale, which is all there is to go on in a tiny store.
    pub fn new(Sample(mut sample): Sample, QueryVector { probe, confident_cosine }: QueryVector<'_>) -> Self {
        sample.retain(|(_, packed)| probe.cosine(packed).is_some());
        let (as_embedded, headroom) = (probe.clone(), headroom(confident_cosine));
        let is_large = sample.len() >= SAMPLE_TO_SHARPEN;
        let probe = if is_large {
            let vectors: Vec<Vec<f32>> = sample.iter().filter_map(|(_, packed)| unpack(packed).next()).collect();
            Probe::new(&sharpen(probe.unit(), &vectors, 0.12 * headroom))
        } else {
            probe.clone()
        };

        let cosines = Vec::from_iter(sample.iter().filter_map(|(doc, packed)| Some((doc, probe.cosine(packed)?))));
        let trust = if is_large { 0.0 } else { PRIOR };
        let mean = shrunk_mean(cosines.iter().map(|(_, cosine)| *cosine), confident_cosine - 0.8 * headroom, trust);
        let mut by_speaker = HashMap::<Speaker, Vec<f32>>::new();
        for (doc, cosine) in cosines.iter().filter(|(doc, _)| doc.is_turn()) {
            by_speaker.entry(doc.speaker()).or_default().push(*cosine);
        }
        let means = by_speaker.into_iter().map(|(speaker, own)| (speaker, shrunk_mean(own.into_iter(), mean, PRIOR)));
        let mut meaning =
            Self { probe, as_embedded, confident_cosine, is_large, mean, spread: 1.0, speaker_means: means.collect() };
        let squares = cosines.iter().map(|(doc, cosine)| meaning.standardise(doc, *cosine).powi(2));
        // The floor is for a shelf of near-copies, where any other memory would be off the scale.
        meaning.spread = shrunk_mean(squares, (0.2 * headroom).powi(2), trust).sqrt().max(0.1 * headroom);
        meaning
    }

    /// A plain cosine on the model's own scale: 0 at its confident cosine, and 1 for the same text.
    pub fn closeness(&self, cosine: f32) -> f32 {
        (cosine - self.confident_cosine) / headroom(self.confident_cosine)
    }

    /// Whether the shelves are large enough for [`CosineStats::standardise`] to be more than a guess.
    pub fn knows_the_usual(&self) -> bool {
        self.is_large
    }

    /// By how many standard deviations a cosine with [`CosineStats::probe`] is above the usual for such a memory.
    pub fn standardise(&self, doc: &Doc, cosine: f32) -> f32 {
        let mean = self.speaker_means.get(&doc.speaker()).filter(|_| doc.is_turn()).unwrap_or(&self.mean);
        (cosine - mean) / self.spread
    }
}

fn headroom(confident_cosine: f32) -> f32 {
    (1.0 - confident_cosine).max(0.02)
}

/// Memories from all over the shelves, with their packed vectors.
pub struct Sample(Vec<(Doc, Vec<u8>)>);

impl Sample {
    pub fn of(shelves: &[&dyn Shelf]) -> Result<Self> {
        let total: usize = shelves.iter().map(|shelf| shelf.catalog().docs().len()).sum();
        let mut sample = Vec::new();
        for shelf in shelves {
            let docs = shelf.catalog().docs();
            let slots = spread_over(docs.len(), (SAMPLE * docs.len()).div_ceil(total.max(1)));
            let vectors = slots.iter().zip(shelf.vectors(&slots)?);
            sample.extend(vectors.filter_map(|(&slot, packed)| Some((docs[slot as usize], packed?))));
        }
        Ok(Self(sample))
    }
}

/// Weakens the directions that most memories share, as inverse document frequency does for words: in a project
/// about one parser, "parser" tells nothing apart.
///
/// Solves `(C + ridge·I) x = query`, where `C` is the mean of `v vᵀ` over `sample`, by conjugate gradients. `C` has
/// few large eigenvalues, so three steps are enough.
fn sharpen(query: Vec<f32>, sample: &[Vec<f32>], ridge: f32) -> Vec<f32> {
    let mut solution = vec![0.0; query.len()];
    let mut direction = query.clone();
    let mut residual = query;
    for _ in 0..3 {
        let error = dot(&residual, &residual);
        if error < 1e-9 {
            break;
        }
        let mut image: Vec<f32> = direction.iter().map(|component| component * ridge).collect();
        for vector in sample {
            add(&mut image, vector, dot(vector, &direction) / sample.len() as f32);
        }
        let step = error / dot(&direction, &image);
        add(&mut solution, &direction, step);
        add(&mut residual, &image, -step);
        let kept = dot(&residual, &residual) / error;
        direction.iter_mut().zip(&residual).for_each(|(old, residual)| *old = residual + kept * *old);
    }
    solution
}

/// Sums in eight lanes, which the compiler may not arrange by itself for floats.
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let lanes = a.iter().zip(b).fold([0.0; 8], |sums, (a, b)| std::array::from_fn(|i| sums[i] + a[i] * b[i]));
    lanes.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}

fn add(sum: &mut [f32], vector: &[f32], factor: f32) {
    sum.iter_mut().zip(vector).for_each(|(sum, component)| *sum += factor * component);
}

fn shrunk_mean(values: impl Iterator<Item = f32>, expected: f32, trust: f32) -> f32 {
    let (sum, count) = values.fold((expected * trust, trust), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// About `count` of `slots` slots, in evenly spaced runs. Runs are cheap to read and cannot fall in step with
/// speakers who take turns.
fn spread_over(slots: usize, count: usize) -> Vec<Slot> {
    const RUN: usize = 4;
    let runs = count.div_ceil(RUN);
    if slots <= runs * RUN {
        return (0..slots as Slot).collect();
    }
    (0..runs).flat_map(|run| (0..RUN).map(move |offset| (run * slots / runs + offset) as Slot)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sharpening_weakens_what_every_memory_shares() {
        let sharpened = sharpen(vec![1.0, 1.0], &[vec![1.0, 0.0], vec![1.0, 0.0]], 0.25);
        assert!((sharpened[0] - 0.8).abs() < 1e-4 && (sharpened[1] - 4.0).abs() < 1e-4, "{sharpened:?}");
    }
}
