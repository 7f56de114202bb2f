//! What a query's text asks for.

use super::analyser::{self, Token};
use super::authors::{self, Mention};
use super::dates::{self, Period};
use super::doc::DocFlags;
use super::{Doc, Shelf, english};
use crate::Timestamp;

/// A pasted log or file is searched by its opening, and by no more terms than this.
const MAX_BYTES: usize = 8_192;
const MAX_TERMS: usize = 64;

/// One distinct term of the query.
#[derive(Debug)]
pub struct Term {
    pub text: String,
    /// As it was typed, folded: what a typo is measured from.
    pub typed: String,
    /// It is a word of an author's name, which in a conversation is mostly said by the others.
    pub is_author: bool,
}

impl Term {
    /// Whether it is said on any day, in any project.
    pub fn is_routine(&self) -> bool {
        let is_small_number = self.typed.len() <= 2 && self.typed.bytes().all(|byte| byte.is_ascii_digit());
        is_small_number || english::is_routine_word(&self.typed)
    }
}

/// A query's text, analysed.
#[derive(Debug)]
pub struct Question {
    pub terms: Vec<Term>,
    pub authors: Vec<Mention>,
    pub periods: Vec<Period>,
    /// The [`DocFlags`] that an answer would have: a time for "when", a number for "how many", a name for "who".
    pub answer_traits: DocFlags,
    /// It asks what the assistant said or did.
    pub is_about_assistant: bool,
    /// It asks for help or advice, to which standing instructions apply.
    pub is_request: bool,
}

impl Question {
    pub fn new(text: &str, now: Timestamp, shelves: &[&dyn Shelf]) -> Self {
        let text = opening(text);
        let authors = authors::mentions(text, shelves.iter().flat_map(|shelf| shelf.catalog().authors()));
        let names: Vec<String> = authors.iter().flat_map(|name| analyser::words(&text[name.bytes.clone()])).collect();
        let mut terms = distinct_terms(text);
        if terms.iter().any(|term| !names.contains(&term.typed)) {
            terms.iter_mut().for_each(|term| term.is_author = names.contains(&term.typed));
        }

        let mut question = Self {
            terms,
            authors,
            periods: dates::periods(text, now),
            answer_traits: DocFlags::empty(),
            is_about_assistant: false,
            is_request: false,
        };
        let words = analyser::words(text);
        let mut before = "";
        for word in &words {
            question.note_phrase(before, word);
            before = word;
        }
        question
    }

    /// `before` is empty for the first word.
    fn note_phrase(&mut self, before: &str, word: &str) {
        match (before, word) {
            ("", "when") | ("what" | "which", "date" | "day" | "month" | "year") => {
                self.answer_traits = DocFlags::TIME_WORD
            }
            ("how", "long") => self.answer_traits |= DocFlags::TIME_WORD | DocFlags::NUMBER,
            ("how", "many" | "much" | "old") => self.answer_traits |= DocFlags::NUMBER,
            ("", "where" | "who" | "which") | (_, "name" | "names" | "named") => self.answer_traits |= DocFlags::NAME,
            ("did", "you") | ("you", "said" | "told" | "gave" | "wrote" | "found") => self.is_about_assistant = true,
            ("you", verb) if verb.ends_with("ed") && !verb.ends_with("eed") => self.is_about_assistant = true,
            (_, "should" | "suggest" | "recommend" | "help") | ("can" | "could", "you") | ("how", "do" | "can") => {
                self.is_request = true;
            }
            _ => {}
        }
    }

    /// Whether it names no subject: it only acknowledges, steers or does sums.
    pub fn is_routine(&self) -> bool {
        self.terms.iter().all(Term::is_routine)
    }

    /// 1 for a memory by the one author that the query names. Of several, the first is likeliest to be its subject.
    pub fn author_match(&self, doc: &Doc) -> f32 {
        match self.authors.as_slice() {
            [only] if only.author == doc.author => 1.0,
            [first, ..] if first.author == doc.author => 0.5,
            _ => 0.0,
        }
    }

    /// 1 inside a period that the query names, less just outside one, else 0.
    pub fn date_match(&self, doc: &Doc) -> f32 {
        if self.periods.iter().any(|period| period.holds(doc.at)) {
            1.0
        } else if self.periods.iter().any(|period| period.is_near(doc.at, doc.has(DocFlags::TIME_WORD))) {
            0.6
        } else {
            0.0
        }
    }
}

/// As much of a query as is searched for.
pub fn opening(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_BYTES)]
}

fn distinct_terms(text: &str) -> Vec<Term> {
    let mut terms: Vec<Term> = Vec::new();
    analyser::tokenise(text, &mut |token| {
        let (Token::Word(typed) | Token::Compound(typed)) = token;
        if terms.len() < MAX_TERMS
            && let Some(text) = token.term().filter(|text| terms.iter().all(|term| term.text != *text))
        {
            terms.push(Term { text, typed: typed.to_owned(), is_author: false });
        }
    });
    terms
}
