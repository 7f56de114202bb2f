//! The score: a weighted sum of signals.

use std::collections::HashMap;

use super::candidates::{Candidate, Candidates};
use super::doc::Traits;
use super::meaning::Background;
use super::question::Question;
use super::{Catalog, Slot};

/// Each signal's name and its contribution to a score.
pub type Signals = Vec<(&'static str, f32)>;

/// What a full keyword match is taken to say of the meaning of a memory that has no vector.
const MEANING_OF_FULL_MATCH: f32 = 4.0;

/// Works out the signals of one shelf's candidates.
pub struct Scorer<'a> {
    question: &'a Question,
    catalog: &'a Catalog,
    meanings: HashMap<Slot, f32>,
    session_meanings: HashMap<Slot, f32>,
}

impl<'a> Scorer<'a> {
    pub fn new(
        question: &'a Question,
        catalog: &'a Catalog,
        candidates: &Candidates,
        background: Option<&Background>,
    ) -> Self {
        let mut scorer = Self { question, catalog, meanings: HashMap::new(), session_meanings: HashMap::new() };
        for (&slot, &cosine) in &candidates.cosines {
            let Some((doc, background)) = catalog.doc(slot).zip(background) else { continue };
            let meaning = background.standardise(doc, cosine);
            scorer.meanings.insert(slot, meaning);
            scorer.session_meanings.entry(doc.session).and_modify(|best| *best = best.max(meaning)).or_insert(meaning);
        }
        scorer
    }

    pub fn signals(&self, candidate: &Candidate) -> Signals {
        let Candidate { slot, doc, words, .. } = *candidate;
        let meaning = self.meanings.get(&slot).copied().unwrap_or(MEANING_OF_FULL_MATCH * words.own.min(1.0));
        // What stands alone is its own context.
        let around = |slot: Option<Slot>| slot.and_then(|slot| self.meanings.get(&slot)).copied();
        let absent = if doc.is_turn() { meaning * 0.5 } else { meaning };
        let in_turn = |value: f32| if doc.is_turn() { value } else { 0.0 };
        let signals = [
            ("meaning", 0.77 * meaning),
            ("meaning_before", 0.15 * around(self.catalog.previous(slot)).unwrap_or(absent)),
            ("meaning_after", 0.19 * around(self.catalog.next(slot)).unwrap_or(absent)),
            ("meaning_of_session", 0.29 * self.session_meanings.get(&doc.session).map_or(meaning, |m| m.max(meaning))),
            ("keywords", 1.0 * words.own),
            ("keywords_around", 4.0 * words.window),
            ("keywords_of_session", 1.5 * words.session),
            ("author", 2.7 * f32::from(self.question.author == Some(doc.author) || words.mentions_author)),
            ("date", 3.7 * self.question.date_match(doc.at)),
            ("time_word", 1.6 * f32::from(self.question.asks_when && doc.has(Traits::TIME_WORD))),
            ("short", 0.86 * in_turn((f32::from(doc.length).ln_1p() - 3.0).min(0.0))),
            ("question", -0.4 * in_turn(doc.has(Traits::ASKS).into())),
            ("assistant", -2.9 * in_turn(doc.has(Traits::ASSISTANT).into())),
            ("saved", 1.0 * f32::from(doc.is_deliberate())),
            ("literal", 20.0 * f32::from(candidate.is_literal)),
        ];
        signals.into_iter().filter(|(_, value)| *value != 0.0).collect()
    }
}
