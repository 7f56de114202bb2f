//! The score: a weighted sum of signals.

use std::collections::HashMap;

use super::candidates::{Candidate, Candidates};
use super::cosine_stats::CosineStats;
use super::doc::DocFlags;
use super::question::Question;
use super::weights::{self, Weight};
use super::{Catalog, Doc, Hit, Slot};

/// What a full keyword match is taken to say of the meaning of a memory that has no vector.
const MEANING_OF_FULL_MATCH: f32 = 4.0;
/// The meaning from which a memory is plainly on the query's subject.
const ON_SUBJECT: f32 = 4.0;
/// The meaning from which a note needs no word in common with the query.
const PARAPHRASE: f32 = 6.0;
/// Past this, a memory is on the subject already, and more closeness is mostly the query's own wording.
const CLOSE_ENOUGH: f32 = 3.0;
const WORTH_OF_MORE_CLOSENESS: f32 = 0.4;
/// The logarithm of the number of terms in a turn that is neither short nor long.
const USUAL_LENGTH: f32 = 3.0;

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
        found: &Candidates,
        meaning: Option<&CosineStats>,
    ) -> Self {
        let mut scorer = Self { question, catalog, meanings: HashMap::new(), session_meanings: HashMap::new() };
        for (&slot, &cosine) in &found.cosines {
            let Some((doc, meaning)) = catalog.doc(slot).zip(meaning) else { continue };
            let meaning = meaning.standardise(doc, cosine);
            scorer.meanings.insert(slot, meaning);
            scorer.session_meanings.entry(doc.session).and_modify(|best| *best = best.max(meaning)).or_insert(meaning);
        }
        scorer
    }

    /// Each candidate, with its score.
    pub fn hits(&self, candidates: &[Candidate]) -> Vec<(Candidate, Hit)> {
        let mut best_of_session = HashMap::<Slot, f32>::new();
        let mut hits = Vec::with_capacity(candidates.len());
        for candidate @ &Candidate { shelf, slot, doc, .. } in candidates {
            let signals = self.signals(candidate);
            let score: f32 = signals.iter().map(|(_, value)| value).sum();
            best_of_session.entry(doc.session).and_modify(|best| *best = best.max(score)).or_insert(score);
            hits.push((*candidate, Hit { shelf, slot, score, confident: false, strong: false, signals }));
        }
        let (name, weight) = weights::BEST_OF_SESSION;
        for (candidate, hit) in &mut hits {
            hit.add(name, weight * best_of_session[&candidate.doc.session]);
        }
        hits
    }

    /// Each signal's name and what it adds to the score.
    fn signals(&self, candidate: &Candidate) -> Vec<(&'static str, f32)> {
        let Candidate { slot, doc, words, .. } = candidate;
        let meaning = self.meanings.get(slot).copied().unwrap_or(MEANING_OF_FULL_MATCH * words.share.min(1.0));
        let mut signals = Vec::with_capacity(16);
        let mut add = |((name, weight), value): (Weight, f32)| {
            if value != 0.0 {
                signals.push((name, weight * value));
            }
        };
        add((weights::MEANING, meaning.min(CLOSE_ENOUGH + WORTH_OF_MORE_CLOSENESS * (meaning - CLOSE_ENOUGH))));
        add((weights::KEYWORDS, words.own));
        add((weights::KEYWORDS_AROUND, words.window));
        add((weights::KEYWORDS_OF_SESSION, words.session));
        add((weights::AUTHOR, self.question.author_match(doc).max(words.mentions_author.into())));
        add((weights::DATE, self.question.date_match(doc)));
        add((weights::LITERAL, candidate.is_literal.into()));
        if doc.is_turn() {
            self.of_turn(candidate, meaning).into_iter().for_each(add);
        } else {
            self.of_note(candidate, meaning).into_iter().for_each(add);
        }
        signals
    }

    fn of_turn(&self, Candidate { slot, doc, words, .. }: &Candidate, meaning: f32) -> [(Weight, f32); 11] {
        let question = self.question;
        let meaning_of = |slot: Option<Slot>| slot.and_then(|slot| self.meanings.get(&slot)).copied().unwrap_or(0.0);
        let length = f32::from(doc.length).ln_1p() - USUAL_LENGTH;
        // An assistant mostly repeats and elaborates what it was told, but not in words that it alone has used.
        let is_second_hand = doc.has(DocFlags::ASSISTANT) && !question.is_about_assistant;
        let second_hand = if is_second_hand { (1.0 - 2.0 * words.assistant_only).max(0.0) } else { 0.0 };
        // Between people a long message has news, and a short one or a question has none.
        // To an assistant, a long message is a paste, and the news comes with a question.
        let with_assistant = self.catalog.window(*slot).into_iter().any(|slot| self.has(slot, DocFlags::ASSISTANT));
        let instructs = with_assistant && doc.has(DocFlags::INSTRUCTION) && !doc.has(DocFlags::ASSISTANT);
        [
            (weights::MEANING_OF_QUESTION, meaning_of(self.question_before(*slot))),
            (weights::MEANING_OF_REPLY, meaning_of(self.catalog.next(*slot))),
            (weights::MEANING_OF_SESSION, self.session_meanings.get(&doc.session).map_or(meaning, |&m| m.max(meaning))),
            (weights::ANSWER_TYPE, doc.has(question.answer_traits).into()),
            (weights::INSTRUCTION, f32::from(instructs) * if question.is_request { 1.0 } else { 0.25 }),
            (weights::TIME_WORD, doc.has(DocFlags::TIME_WORD).into()),
            (weights::EARLY, 2.0 / (2.0 + f32::from(doc.position))),
            (weights::SHORT, f32::from(!with_assistant) * (-length).max(0.0)),
            (weights::LONG, f32::from(with_assistant) * length.clamp(0.0, 2.0)),
            (weights::ASKS, (!with_assistant && doc.has(DocFlags::ENDS_IN_QUESTION)).into()),
            (weights::ASSISTANT, second_hand),
        ]
    }

    /// The question that a turn answers. People answer in several short messages, so it may be two back.
    fn question_before(&self, slot: Slot) -> Option<Slot> {
        let [earlier, previous, ..] = self.catalog.window(slot);
        let speaker = |slot: Option<Slot>| self.catalog.doc(slot?).map(Doc::speaker);
        let asked = if speaker(previous) == speaker(Some(slot)) { earlier } else { previous };
        asked.filter(|_| self.has(asked, DocFlags::HAS_QUESTION))
    }

    fn has(&self, slot: Option<Slot>, traits: DocFlags) -> bool {
        slot.and_then(|slot| self.catalog.doc(slot)).is_some_and(|doc| doc.has(traits))
    }

    /// What is no turn is its own context, and its wording is not held against it. It is given what the best of
    /// turns would be, as far as it is on the subject, so that it loses nothing to chatter and displaces no answer.
    fn of_note(&self, Candidate { doc, words, .. }: &Candidate, meaning: f32) -> [(Weight, f32); 5] {
        let on_subject = ((meaning / ON_SUBJECT).clamp(0.0, 1.0) + words.coverage) / 2.0;
        let on_subject = on_subject.max((meaning - ON_SUBJECT) / (PARAPHRASE - ON_SUBJECT)).min(1.0);
        [
            (weights::MEANING_OF_QUESTION, meaning),
            (weights::MEANING_OF_REPLY, meaning),
            (weights::MEANING_OF_SESSION, meaning),
            (weights::ANSWER_TYPE, f32::from(self.question.answer_traits != DocFlags::empty()) * on_subject),
            (weights::SAVED, f32::from(doc.is_deliberate()) * on_subject),
        ]
    }
}
