//! The bar that a match must clear to be sent to a model that did not ask for it.
//!
//! A score only orders matches, and the best of them may still be useless. This judges each on absolute terms. The
//! numbers were chosen on the prompts in `bench/ranking/prompts/tuning`.

use super::candidates::Candidate;
use super::doc::Traits;
use super::meaning::Meaning;
use super::question::Question;
use super::{Hit, Query, Shelf};
use crate::Result;

/// How far down the results a confident one can be, unless more are asked for.
const JUDGED: usize = 20;
/// The evidence that a saved note needs, and a turn, of which there are many more to match by chance.
const NOTE_BAR: f32 = 0.05;
const TURN_BAR: f32 = 0.26;
/// How far behind the best evidence another match may be.
const BEHIND_BEST: f32 = 0.3;
/// The least evidence of its own that the reply to a confident turn needs.
const REPLY_BAR: f32 = -0.3;
/// A match of middling closeness must be this many standard deviations above the shelves' usual.
const STANDS_OUT: f32 = 3.0;
const PLAINLY_CLOSE: f32 = 0.3;

/// Whether nothing could be a confident match for the query, which spares a search.
pub fn is_hopeless(question: &Question) -> bool {
    question.terms.len() < 2 && question.is_routine()
}

/// Marks the confident ones among `ranked`, which is best first.
pub fn judge(
    shelves: &[&dyn Shelf],
    query: &Query,
    question: &Question,
    meaning: Option<&Meaning>,
    ranked: &mut [(Candidate, Hit)],
) -> Result<()> {
    let count = ranked.len().min(query.depth.max(JUDGED));
    let ranked = &mut ranked[..count];
    let closeness = closeness(shelves, query, ranked)?;
    let evidence = |place: usize| Some(closeness[place]? + 0.3 * ranked[place].0.words.strength.min(0.9));

    let clears_bar = |place: usize| {
        let (Candidate { doc, words, cosine, .. }, _) = &ranked[place];
        // "Run the tests" has been said a hundred times, and only a note on how to do it is news.
        if question.is_routine() && !(doc.is_deliberate() && words.coverage > 0.99 && !is_hopeless(question)) {
            return false;
        }
        let Some((evidence, closeness)) = evidence(place).zip(closeness[place]) else {
            return words.coverage >= 0.55 && words.strength >= 1.15;
        };
        let is_usual = meaning.zip(*cosine).is_some_and(|(meaning, cosine)| {
            meaning.knows_the_usual() && meaning.standardise(doc, cosine) < STANDS_OUT
        });
        evidence >= if doc.is_turn() { TURN_BAR } else { NOTE_BAR } && (!is_usual || closeness >= PLAINLY_CLOSE)
    };
    let mut passed: Vec<usize> = (0..count).filter(|&place| clears_bar(place)).collect();
    let best = passed.iter().filter_map(|&place| evidence(place)).fold(f32::MIN, f32::max).min(1.0);
    passed.retain(|&place| evidence(place).is_none_or(|evidence| evidence >= best - BEHIND_BEST));

    // The answer to a matching turn belongs with it, and an outdated statement must not go without its update.
    let follows_from_passed = |place: usize| {
        let candidate = &ranked[place].0;
        let previous = shelves[candidate.shelf].catalog().previous(candidate.slot);
        let is_reply = candidate.doc.has(Traits::ASSISTANT) && evidence(place).is_some_and(|own| own >= REPLY_BAR);
        passed.iter().map(|&passed| &ranked[passed].0).any(|passed| {
            (is_reply && passed.shelf == candidate.shelf && Some(passed.slot) == previous)
                || passed.replaced_by == Some((candidate.shelf, candidate.slot))
        })
    };
    let confident: Vec<usize> =
        (0..count).filter(|place| passed.contains(place) || follows_from_passed(*place)).collect();
    for place in confident {
        let (candidate, hit) = &mut ranked[place];
        hit.confident = !only_echoes(candidate);
    }
    Ok(())
}

/// Each one's cosine with the query as it was embedded: 0 at the model's confident cosine, and 1 for the same text.
fn closeness(shelves: &[&dyn Shelf], query: &Query, ranked: &[(Candidate, Hit)]) -> Result<Vec<Option<f32>>> {
    let mut closeness = vec![None; ranked.len()];
    let Some(probe) = query.probe else { return Ok(closeness) };
    let scaled = |cosine: f32| (cosine - query.confident_cosine) / (1.0 - query.confident_cosine).max(0.02);
    for (number, shelf) in shelves.iter().enumerate() {
        let on_shelf = ranked.iter().enumerate().filter(|(_, (candidate, _))| candidate.shelf == number);
        let (places, slots): (Vec<_>, Vec<_>) = on_shelf.map(|(place, (candidate, _))| (place, candidate.slot)).unzip();
        for (place, cosine) in places.into_iter().zip(shelf.cosines(probe, &slots)?) {
            closeness[place] = cosine.map(scaled);
        }
    }
    Ok(closeness)
}

/// Whether it is a turn that says the query again, or asks it.
fn only_echoes(Candidate { doc, words, .. }: &Candidate) -> bool {
    let other_terms = u32::from(doc.length).saturating_sub(words.terms.count_ones());
    doc.is_turn() && other_terms < if doc.has(Traits::ENDS_IN_QUESTION) { 3 } else { 1 }
}
