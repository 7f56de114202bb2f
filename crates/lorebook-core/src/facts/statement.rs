//! Whether a turn states a fact. It goes by words, since the trash keeps no vectors and a model would put the turn
//! that gives the new value just as close.

use std::collections::HashSet;

use crate::search::{self, terms};
use crate::text::{self, is_among};
use crate::{Kind, Record};

/// A saved fact names the person who, in the turn, is "I" or "you".
const PERSONS: &str = "user customer client subscriber member patient";
const PRONOUNS: &str = "i me my we us our you your";
/// A clause with one of these says that something does not hold, or holds no more.
const DENIALS: &str = "not no never nor cannot without instead anymore stop stopped dropped quit replaced avoid";
/// The share of a fact's terms that a turn must have.
const MOST_TERMS: f32 = 0.6;
/// A turn this near a save, in the same session, is what was saved, however freely it was reworded.
const SAME_EXCHANGE_SECONDS: i64 = 600;
const READ_CHARS: usize = 8_000;

/// What a fact says, ready to be looked for.
pub struct Statement {
    terms: Vec<String>,
    is_denial: bool,
    is_personal: bool,
}

/// What a turn says, as clauses grouped by sentence. Its questions state nothing.
pub struct Said {
    sentences: Vec<Vec<Clause>>,
    terms: HashSet<String>,
}

struct Clause {
    terms: Vec<String>,
    is_denial: bool,
    is_personal: bool,
}

/// Whether it is something that was said in a conversation, and so may state a fact.
pub fn is_said(record: &Record) -> bool {
    matches!(record.kind, Kind::Turn | Kind::Correction)
}

/// Whether `fact` was saved in the exchange that `turn` is part of.
pub fn is_same_exchange(fact: &Record, turn: &Record) -> bool {
    let apart = fact.created_at.duration_since(turn.at).as_secs().abs();
    fact.session.is_some() && fact.session == turn.session && apart <= SAME_EXCHANGE_SECONDS
}

impl Said {
    pub fn of(content: &str) -> Self {
        let content = text::clip(content, READ_CHARS).replace(". ", ".\n").replace("! ", "!\n").replace("? ", "?\n");
        let stated = content.lines().filter(|sentence| !sentence.trim_end().ends_with(['?', '？']));
        let sentences: Vec<_> = stated.map(clauses).collect();
        let terms = sentences.iter().flatten().flat_map(|clause| clause.terms.clone()).collect();
        Self { sentences, terms }
    }
}

impl Statement {
    pub fn of(content: &str) -> Self {
        let clauses = clauses(content);
        let mut terms: Vec<String> = clauses.iter().flat_map(|clause| clause.terms.clone()).collect();
        if terms.len() > 1 && search::terms(PERSONS).contains(&terms[0]) {
            terms.remove(0);
        }
        let is_personal = clauses.iter().any(|clause| clause.is_personal);
        Self { terms, is_denial: clauses.iter().any(|clause| clause.is_denial), is_personal }
    }

    /// Whether it says all that `other` does, as a merge or a fuller wording would.
    pub fn includes(&self, other: &Self) -> bool {
        self.is_denial == other.is_denial && other.terms.iter().all(|term| self.terms.contains(term))
    }

    /// The share of its terms that one or two sentences have, if they state it.
    pub fn share_in(&self, said: &Said, is_same_exchange: bool) -> Option<f32> {
        self.terms.last().filter(|last| said.terms.contains(*last))?;
        let passages = said.sentences.windows(1).chain(said.sentences.windows(2));
        passages.filter_map(|passage| self.share_in_passage(passage, is_same_exchange)).reduce(f32::max)
    }

    fn share_in_passage(&self, passage: &[Vec<Clause>], is_same_exchange: bool) -> Option<f32> {
        let clauses = || passage.iter().flatten();
        let held: Vec<&String> = clauses().flat_map(|clause| &clause.terms).collect();
        let mut about = clauses().filter(|clause| clause.terms.iter().any(|term| self.terms.contains(term)));
        let missing: Vec<usize> = (0..self.terms.len()).filter(|&place| !held.contains(&&self.terms[place])).collect();
        // The value is what changes, and it is a number or comes last.
        let is_value = |&place: &usize| place + 1 == self.terms.len() || self.terms[place].contains(char::is_numeric);
        if missing.iter().any(is_value) || about.any(|clause| clause.is_denial) != self.is_denial {
            return None;
        }
        // A pronoun stands for the fact's subject, unless the fact has it too.
        let is_personal = !self.is_personal && clauses().any(|clause| clause.is_personal);
        // "The deploy channel" where the fact has "the ship channel".
        let is_swapped = |&place: &usize| match place.checked_sub(1) {
            Some(before) => {
                held.windows(3).any(|run| [run[0], run[2]] == [before, place + 1].map(|at| &self.terms[at]))
            }
            None => !is_personal && held.iter().skip(1).any(|term| **term == self.terms[1]),
        };
        let share = 1.0 - missing.len() as f32 / self.terms.len() as f32;
        let is_stated = if is_same_exchange {
            share >= MOST_TERMS / 2.0
        } else {
            share >= MOST_TERMS && !missing.iter().any(is_swapped)
        };
        is_stated.then_some(share)
    }
}

fn clauses(sentence: &str) -> Vec<Clause> {
    let mut marked = sentence.replace(" instead of ", ", instead of ").replace(" rather than ", ", instead of ");
    // "We moved from npm to pnpm" denies the one and states the other.
    if super::subject::announces_change(sentence) && sentence.contains(" from ") {
        marked = marked.replace(" from ", ", not ").replace(" to ", ", ");
    }
    let marked = [", ", "; ", ": ", " and ", " but "].iter().fold(marked, |text, joint| text.replace(joint, "\n"));
    let clause = |text: &str| {
        let words = search::words(text);
        let has = |list| words.iter().any(|word| is_among(list, word));
        Clause { terms: terms(text), is_denial: has(DENIALS), is_personal: has(PRONOUNS) }
    };
    // A bare "No," denies nothing of its own.
    marked.lines().map(clause).filter(|clause| !clause.terms.is_empty()).collect()
}

#[test]
fn a_turn_states_a_fact_in_other_words_but_not_with_another_value() {
    for (fact, turn, expected) in [
        ("Releases need approval in the ship channel", "Saved: releases need approval in the ship channel.", true),
        ("Releases need approval in the ship channel", "Releases need approval in the deploy channel", false),
        ("Releases need approval in the ship channel", "Do releases need approval in the ship channel?", false),
        ("The customer's address is 12 Rua das Flores, Porto", "Hi. I live at 12 Rua das Flores in Porto.", true),
        ("Dana lives in Porto", "I live in Porto", true),
        ("Dana lives in Porto", "Marek lives in Porto", false),
        ("The user is vegetarian", "I'm vegetarian, I don't eat meat", true),
        ("The timeout is 30 minutes", "The timeout is 45 minutes", false),
        ("Use tabs", "Never use tabs", false),
        ("We install with pnpm", "No, we install with pnpm, not npm", true),
        ("We install with npm", "No, we install with pnpm, not npm", false),
        ("We install with npm", "We switched installs from npm to pnpm", false),
        ("npm is our package manager", "pnpm is our package manager", false),
    ] {
        assert_eq!(Statement::of(fact).share_in(&Said::of(turn), false).is_some(), expected, "{fact} / {turn}");
    }
}
