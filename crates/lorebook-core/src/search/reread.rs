//! A second look at the best matches by a cross-encoder, which reads the query and a memory together.

use super::candidates::Candidate;
use super::{Hit, Shelf, best_passage, weights};
use crate::{Record, Result};

/// Scores each text for how well it answers the query, as a logit.
pub type Reader<'a> = &'a dyn Fn(&[&str]) -> Vec<f32>;

const REREAD: usize = 30;
/// More of a long text only blurs the reader's opinion of its best part.
const TEXT_CHARS: usize = 400;
/// A longer turn before it would be judged in its place.
const CONTEXT_CHARS: usize = 400;

/// Adds the reader's opinion to the first of `ranked`, which must be sorted again afterwards. It never subtracts,
/// so they stay ahead of those that were not read.
pub fn reread(shelves: &[&dyn Shelf], query: &str, reader: Reader, ranked: &mut [(Candidate, Hit)]) -> Result<()> {
    let texts = ranked.iter().take(REREAD).map(|(candidate, _)| text_of(shelves[candidate.shelf], candidate, query));
    let texts = texts.collect::<Result<Vec<_>>>()?;
    let logits = reader(&Vec::from_iter(texts.iter().map(String::as_str)));
    let lowest = logits.iter().copied().fold(f32::INFINITY, f32::min);
    let (name, weight) = weights::DEEP;
    for ((_, hit), logit) in ranked.iter_mut().zip(logits) {
        hit.add(name, weight * (logit - lowest));
    }
    Ok(())
}

/// The memory's best passage, after the turn before it.
fn text_of(shelf: &dyn Shelf, candidate: &Candidate, query: &str) -> Result<String> {
    let slots = Vec::from_iter([candidate.slot].into_iter().chain(shelf.catalog().previous(candidate.slot)));
    let mut records = shelf.records(&slots)?.into_iter();
    let Some(record) = records.next().flatten() else { return Ok(String::new()) };
    let own = labelled(&record, best_passage(query, &record.content, TEXT_CHARS));
    let before = records.next().flatten().filter(|before| before.content.chars().nth(CONTEXT_CHARS).is_none());
    Ok(match before {
        Some(before) => format!("{}\n{own}", labelled(&before, &before.content)),
        None => own,
    })
}

fn labelled(record: &Record, passage: &str) -> String {
    match record.author.as_ref().or(record.description.as_ref()) {
        Some(label) => format!("{label}: {passage}"),
        None => passage.to_owned(),
    }
}
