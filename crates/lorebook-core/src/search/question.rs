//! What a query's text asks for.

use super::analyser::{self, Token};
use super::dates::{self, Period};
use super::doc::author_hash;
use super::english;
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

/// A query's text, analysed.
#[derive(Debug)]
pub struct Question {
    pub terms: Vec<Term>,
    /// The hash of the one author that it names. Naming several singles out nobody.
    pub author: Option<u32>,
    pub periods: Vec<Period>,
    pub asks_when: bool,
}

impl Question {
    pub fn new<'a>(text: &str, now: Timestamp, authors: impl Iterator<Item = &'a String>) -> Self {
        let text = &text[..text.floor_char_boundary(MAX_BYTES)];
        let words = analyser::words(text);
        let mut terms = distinct_terms(text);

        let mut named = Vec::new();
        for author in authors {
            let name = analyser::words(author);
            let is_said = |first: &String| {
                // "Will" is a name only with its capital.
                words.contains(first) && (!english::is_stop_word(first) || text.contains(author.as_str()))
            };
            if name.first().is_some_and(is_said) {
                named.push(author_hash(author));
                terms.iter_mut().for_each(|term| term.is_author |= name.contains(&term.typed));
            }
        }
        named.sort_unstable();
        named.dedup();
        if terms.iter().all(|term| term.is_author) {
            terms.iter_mut().for_each(|term| term.is_author = false);
        }

        Self {
            terms,
            author: named.first().copied().filter(|_| named.len() == 1),
            periods: dates::periods(text, now),
            asks_when: asks_when(&words),
        }
    }

    /// 1 inside a period that the query names, less just outside one, else 0.
    pub fn date_match(&self, at: i64) -> f32 {
        if self.periods.iter().any(|period| period.holds(at)) {
            1.0
        } else if self.periods.iter().any(|period| period.is_near(at)) {
            0.6
        } else {
            0.0
        }
    }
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

fn asks_when(words: &[String]) -> bool {
    words.first().is_some_and(|first| first == "when")
        || words.windows(2).any(|pair| {
            matches!(
                (pair[0].as_str(), pair[1].as_str()),
                ("how", "long") | ("what" | "which", "date" | "day" | "month" | "year")
            )
        })
}
