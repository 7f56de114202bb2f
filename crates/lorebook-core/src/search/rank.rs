//! A search, from the query to the ordered hits.

use super::candidates::{Candidate, Gathering};
use super::cosine_stats::{CosineStats, Sample};
use super::keywords::Keywords;
use super::question::Question;
use super::reread::{Reader, reread};
use super::signals::Scorer;
use super::{Probe, Shelf, Slot, confidence, updates};
use crate::{Kind, Result, Timestamp};

/// The vector of [`super::text_to_embed`].
#[derive(Clone, Copy)]
pub struct QueryVector<'a> {
    pub probe: &'a Probe,
    /// The cosine at which its model's texts are usually on one subject.
    pub confident_cosine: f32,
}

/// What to look for.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    /// Any text. It has no syntax.
    pub text: &'a str,
    /// Asked for as late as possible, since another thread may still be making it. Without it, only keywords match.
    pub vector: &'a dyn Fn() -> Option<QueryVector<'a>>,
    /// What "yesterday" counts from.
    pub now: Timestamp,
    /// Only these kinds; all if empty.
    pub kinds: &'a [Kind],
    /// Only memories with every one of these tags.
    pub tags: &'a [String],
    /// Only what happened at or after this time.
    pub since: Option<Timestamp>,
    /// Only what happened at or before this time.
    pub until: Option<Timestamp>,
    /// Only confident matches.
    pub confident_only: bool,
    /// The most hits to return.
    pub depth: usize,
    /// Says which memories to leave out, by the shelf's index and the slot.
    pub skip: &'a dyn Fn(usize, Slot) -> bool,
}

/// A memory that was found.
#[derive(Debug, Clone, PartialEq)]
pub struct Hit {
    /// Its shelf's index among those searched.
    pub shelf: usize,
    /// Its slot there.
    pub slot: Slot,
    /// The sum of its signals. Scores compare within one search only.
    pub score: f32,
    /// Whether it is sure enough to be sent unprompted.
    pub confident: bool,
    /// Whether it is confident with room to spare, as a faded memory must be.
    pub strong: bool,
    /// What each signal added to the score.
    pub signals: Vec<(&'static str, f32)>,
}

impl Hit {
    /// Adds a signal to the score.
    pub fn add(&mut self, signal: &'static str, value: f32) {
        self.signals.push((signal, value));
        self.score += value;
    }
}

/// The best matches on `shelves`, best first. Of equals, the newer comes first, then the earlier shelf's.
pub fn rank(shelves: &[&dyn Shelf], query: &Query) -> Result<Vec<Hit>> {
    search(shelves, query, None)
}

/// As [`rank`], with the best matches read again by a cross-encoder. `reader` gives each text's logit for the query.
pub fn rank_deep(shelves: &[&dyn Shelf], query: &Query, reader: Reader) -> Result<Vec<Hit>> {
    search(shelves, query, Some(reader))
}

fn search(shelves: &[&dyn Shelf], query: &Query, reader: Option<Reader>) -> Result<Vec<Hit>> {
    let question = Question::new(query.text, query.now, shelves);
    if query.text.trim().is_empty() || (query.confident_only && confidence::is_hopeless(&question)) {
        return Ok(Vec::new());
    }
    let keywords = Keywords::look_up(shelves, &question)?;
    let begin = |(number, &shelf)| Gathering::by_words(number, shelf, query, &question, &keywords);
    let gatherings = shelves.iter().enumerate().map(begin).collect::<Result<Vec<_>>>()?;
    let sample = Sample::of(shelves)?;
    let meaning = (query.vector)().map(|vector| CosineStats::new(sample, vector));

    let mut ranked = Vec::new();
    for (gathering, shelf) in gatherings.into_iter().zip(shelves) {
        let candidates = gathering.finish(meaning.as_ref().map(|meaning| &meaning.probe), &keywords)?;
        ranked.extend(Scorer::new(&question, shelf.catalog(), &candidates, meaning.as_ref()).hits(&candidates.list));
    }
    sort(&mut ranked);
    if let Some(reader) = reader {
        reread(shelves, query.text, reader, &mut ranked)?;
        sort(&mut ranked);
    }
    updates::lift_newer(shelves, &question, meaning.as_ref(), &mut ranked)?;
    sort(&mut ranked);
    confidence::judge(shelves, query, &question, meaning.as_ref(), &mut ranked)?;
    let hits = ranked.into_iter().map(|(_, hit)| hit);
    Ok(hits.filter(|hit| hit.confident || !query.confident_only).take(query.depth).collect())
}

fn sort(ranked: &mut [(Candidate, Hit)]) {
    ranked.sort_by(|(a, a_hit), (b, b_hit)| {
        let by_place = || (b.doc.at, a.shelf, b.slot).cmp(&(a.doc.at, b.shelf, a.slot));
        b_hit.score.total_cmp(&a_hit.score).then_with(by_place)
    });
}
