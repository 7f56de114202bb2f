//! The bar that a match must clear to be sent to a model that did not ask for it.
//!
//! A score only orders matches, and the best of them may still be useless. This judges each on absolute terms. The
//! numbers were chosen on the prompts in `bench/ranking/prompts/tuning`.

use super::candidates::Candidate;
use super::cosine_stats::CosineStats;
use super::doc::DocFlags;
use super::question::Question;
use super::{Hit, Query, Shelf};
use crate::Result;

/// How far down the results a confident one can be, unless more are asked for.
const JUDGED: usize = 20;
/// Evidence is closeness in meaning, plus this much for each of the first few rare terms that are shared. One is often
/// chance ("Who founded Snowflake?"), and two seldom are.
const RARE_TERM: f32 = 0.15;
const RARE_TERMS_COUNTED: f32 = 3.0;
/// The evidence that a saved note needs, and a turn, of which there are many more to match by chance.
const NOTE_BAR: f32 = 0.0;
const TURN_BAR: f32 = 0.25;
/// How far behind the best evidence another match may be.
const BEHIND_BEST: f32 = 0.2;
/// A match of middling closeness must be this many standard deviations above the shelves' usual.
const STANDS_OUT: f32 = 3.0;
const PLAINLY_CLOSE: f32 = 0.3;
/// A shorter reply only acknowledges.
const ANSWER_TERMS: u16 = 6;
/// With no vector, most of the query's words must be there, and more than one rare one.
const KEYWORDS_ONLY_COVERAGE: f32 = 0.55;
const KEYWORDS_ONLY_STRENGTH: f32 = 1.15;
/// What makes a match strong, with a vector and without.
const STRONG_MARGIN: f32 = 0.15;
const STRONG_COVERAGE: f32 = 0.8;

/// Whether nothing could be a confident match for the query, which spares a search.
pub fn is_hopeless(question: &Question) -> bool {
    question.terms.len() < 2 && question.is_routine()
}

/// Marks the confident ones among `ranked`, which is best first.
pub fn judge(
    shelves: &[&dyn Shelf],
    query: &Query,
    question: &Question,
    meaning: Option<&CosineStats>,
    ranked: &mut [(Candidate, Hit)],
) -> Result<()> {
    let count = ranked.len().min(query.depth.max(JUDGED));
    let ranked = &mut ranked[..count];
    let closeness = closeness(shelves, meaning, ranked)?;
    let cases: Vec<Case> =
        ranked.iter().zip(closeness).map(|(&(candidate, _), closeness)| Case { candidate, closeness }).collect();

    let mut passed: Vec<&Case> = cases.iter().filter(|case| case.clears_bar(question, meaning)).collect();
    let best = passed.iter().filter_map(|case| case.evidence()).fold(f32::MIN, f32::max).min(1.0);
    passed.retain(|case| case.evidence().is_none_or(|evidence| evidence >= best - BEHIND_BEST));

    for (case, (_, hit)) in cases.iter().zip(ranked).filter(|(case, _)| !case.only_echoes()) {
        for passed in passed.iter().filter(|passed| case.goes_with(passed)) {
            hit.confident = true;
            hit.strong |= passed.is_strong();
        }
    }
    Ok(())
}

struct Case {
    candidate: Candidate,
    /// `None` without a vector.
    closeness: Option<f32>,
}

impl Case {
    fn evidence(&self) -> Option<f32> {
        Some(self.closeness? + RARE_TERM * self.candidate.words.rare_terms.min(RARE_TERMS_COUNTED))
    }

    fn bar(&self) -> f32 {
        if self.candidate.doc.is_turn() { TURN_BAR } else { NOTE_BAR }
    }

    fn clears_bar(&self, question: &Question, meaning: Option<&CosineStats>) -> bool {
        let Candidate { doc, words, cosine, .. } = &self.candidate;
        // "Run the tests" has been said a hundred times, and only a note on how to do it is news.
        if question.is_routine() && !(doc.is_deliberate() && words.coverage > 0.99 && !is_hopeless(question)) {
            return false;
        }
        let Some((evidence, closeness)) = self.evidence().zip(self.closeness) else {
            return words.coverage >= KEYWORDS_ONLY_COVERAGE && words.strength >= KEYWORDS_ONLY_STRENGTH;
        };
        let is_usual = meaning.zip(*cosine).is_some_and(|(meaning, cosine)| {
            meaning.knows_the_usual() && meaning.standardise(doc, cosine) < STANDS_OUT
        });
        evidence >= self.bar() && (!is_usual || closeness >= PLAINLY_CLOSE)
    }

    fn is_strong(&self) -> bool {
        self.evidence()
            .map_or(self.candidate.words.coverage >= STRONG_COVERAGE, |own| own >= self.bar() + STRONG_MARGIN)
    }

    /// Whether it is `passed` itself, the reply that answered it, or the update that it must not go without.
    fn goes_with(&self, passed: &Self) -> bool {
        let (Candidate { shelf, slot, doc, .. }, other) = (self.candidate, &passed.candidate);
        let is_reply =
            doc.has(DocFlags::ASSISTANT) && doc.previous(slot) == Some(other.slot) && doc.length >= ANSWER_TERMS;
        (shelf == other.shelf && (slot == other.slot || is_reply)) || other.replaced_by == Some((shelf, slot))
    }

    /// Whether it is a turn that says the query again, or asks it.
    fn only_echoes(&self) -> bool {
        let Candidate { doc, words, .. } = self.candidate;
        let other_terms = u32::from(doc.length).saturating_sub(words.terms.count_ones());
        doc.is_turn() && other_terms < if doc.has(DocFlags::ENDS_IN_QUESTION) { 3 } else { 1 }
    }
}

/// Each one's [`CosineStats::closeness`] to the query as it was embedded.
fn closeness(
    shelves: &[&dyn Shelf],
    meaning: Option<&CosineStats>,
    ranked: &[(Candidate, Hit)],
) -> Result<Vec<Option<f32>>> {
    let mut closeness = vec![None; ranked.len()];
    let Some(meaning) = meaning else { return Ok(closeness) };
    for (number, shelf) in shelves.iter().enumerate() {
        let on_shelf = ranked.iter().enumerate().filter(|(_, (candidate, _))| candidate.shelf == number);
        let (places, slots): (Vec<_>, Vec<_>) = on_shelf.map(|(place, (candidate, _))| (place, candidate.slot)).unzip();
        for (place, cosine) in places.into_iter().zip(shelf.cosines(&meaning.as_embedded, &slots)?) {
            closeness[place] = cosine.map(|cosine| meaning.closeness(cosine));
        }
    }
    Ok(closeness)
}
