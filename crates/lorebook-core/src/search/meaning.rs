//! Cosines, measured against what is usual for the query on the shelves searched.

use std::collections::HashMap;

use super::doc::Traits;
use super::{Doc, Probe, Shelf, Slot};
use crate::Result;

const SAMPLE: usize = 128;
/// How many memories' worth of trust the expected mean and spread get before the sample is seen.
const PRIOR: f32 = 8.0;

/// How close a memory picked at random is to the query.
pub struct Background {
    mean: f32,
    spread: f32,
    /// One speaker's turns are all a little closer to a query that names them, or that is in their style.
    speaker_means: HashMap<Speaker, f32>,
}

type Speaker = (u32, bool);

impl Background {
    /// `confident_cosine` tells the model's scale, which is all there is to go on in a tiny store.
    pub fn sample(shelves: &[&dyn Shelf], probe: &Probe, confident_cosine: f32) -> Result<Self> {
        let total: usize = shelves.iter().map(|shelf| shelf.catalog().docs().len()).sum();
        let mut sample = Vec::new();
        for shelf in shelves {
            let docs = shelf.catalog().docs();
            let slots = spread_over(docs.len(), (SAMPLE * docs.len()).div_ceil(total.max(1)));
            let cosines = shelf.cosines(probe, &slots)?;
            sample
                .extend(slots.iter().zip(cosines).filter_map(|(&slot, cosine)| Some((&docs[slot as usize], cosine?))));
        }

        let expected_spread = ((1.0 - confident_cosine) * 0.2).max(0.005);
        let mean = shrunk_mean(sample.iter().map(|(_, cosine)| *cosine), confident_cosine - 4.0 * expected_spread);
        let mut by_speaker = HashMap::<Speaker, Vec<f32>>::new();
        for (doc, cosine) in sample.iter().filter(|(doc, _)| doc.is_turn()) {
            by_speaker.entry(speaker(doc)).or_default().push(*cosine);
        }
        let means = by_speaker.into_iter().map(|(speaker, cosines)| (speaker, shrunk_mean(cosines.into_iter(), mean)));
        let mut background = Self { mean, spread: 1.0, speaker_means: means.collect() };
        let squares = sample.iter().map(|(doc, cosine)| background.standardise(doc, *cosine).powi(2));
        background.spread = shrunk_mean(squares, expected_spread.powi(2)).sqrt();
        Ok(background)
    }

    /// By how many standard deviations `cosine` is above the usual for such a memory.
    pub fn standardise(&self, doc: &Doc, cosine: f32) -> f32 {
        let mean = self.speaker_means.get(&speaker(doc)).filter(|_| doc.is_turn()).unwrap_or(&self.mean);
        (cosine - mean) / self.spread
    }
}

fn speaker(doc: &Doc) -> Speaker {
    (doc.author, doc.has(Traits::ASSISTANT))
}

fn shrunk_mean(values: impl Iterator<Item = f32>, expected: f32) -> f32 {
    let (sum, count) = values.fold((expected * PRIOR, PRIOR), |(sum, count), value| (sum + value, count + 1.0));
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
