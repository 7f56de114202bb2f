//! What the index holds for one memory.

use std::collections::BTreeMap;

use super::analyser::{self, Token};
use super::doc::DocFlags;
use super::english;
use crate::Record;

/// One letter more or less makes a shorter word into too many others.
const TYPO_LETTERS: std::ops::RangeInclusive<usize> = 4..=64;

/// A memory's terms. The same record always gives the same entry, so it can be made again to remove them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Analysed {
    /// Each distinct term and how often it occurs, sorted by term.
    pub terms: Vec<(String, u8)>,
    /// How many terms its text has, repeats included.
    pub(super) length: usize,
    pub(super) traits: DocFlags,
}

impl Analysed {
    /// Analyses the content, name, description and tags, and the fix recorded for an error.
    pub fn of(record: &Record) -> Self {
        let mut counts = BTreeMap::<String, u8>::new();
        let mut add = |term: String| {
            let count = counts.entry(term).or_default();
            *count = count.saturating_add(1);
        };
        let labels = || record.name.iter().chain(&record.tags).map(String::as_str);
        let fix = record.provenance.fix.as_deref();

        let mut length = 0;
        let mut traits = DocFlags::default();
        for text in
            [record.content.as_str()].into_iter().chain(record.description.as_deref()).chain(fix).chain(labels())
        {
            analyser::tokenise(text, &mut |token| {
                if let Token::Word(word) = token {
                    traits
                        .set(DocFlags::TIME_WORD, traits.contains(DocFlags::TIME_WORD) || english::is_time_word(word));
                    traits.set(
                        DocFlags::INSTRUCTION,
                        traits.contains(DocFlags::INSTRUCTION) || english::is_instruction_word(word),
                    );
                    traits.set(
                        DocFlags::CHANGE_WORD,
                        traits.contains(DocFlags::CHANGE_WORD) || english::is_change_word(word),
                    );
                    traits.set(
                        DocFlags::NUMBER,
                        traits.contains(DocFlags::NUMBER) || word.starts_with(|c: char| c.is_ascii_digit()),
                    );
                }
                if let Some(term) = token.term() {
                    length += 1;
                    add(term);
                }
            });
        }
        traits.set(DocFlags::NAME, has_name(&record.content));
        traits.set(DocFlags::HAS_QUESTION, record.content.contains(['?', '？']));
        traits.set(DocFlags::ENDS_IN_QUESTION, record.content.trim_end().ends_with(['?', '？']));

        record.tags.iter().map(|tag| tag_term(tag)).for_each(&mut add);
        for label in labels() {
            analyser::tokenise(label, &mut |(Token::Word(text) | Token::Compound(text))| {
                typo_terms(text).into_iter().for_each(&mut add);
            });
        }
        Self { terms: counts.into_iter().collect(), length, traits }
    }
}

fn has_name(text: &str) -> bool {
    let is_name = |run: &[u8]| {
        run[0].is_ascii_lowercase() && run[1] == b' ' && run[2].is_ascii_uppercase() && run[3].is_ascii_lowercase()
    };
    text.as_bytes().windows(4).any(is_name)
}

/// The term that exactly the memories with this tag have. No text gives a term that starts with a sign.
pub fn tag_term(tag: &str) -> String {
    format!("#{}", crate::digest::short(&tag.trim().to_lowercase()))
}

/// The word, and the word less each letter in turn. Two words one typo apart share one of these.
pub fn typo_terms(word: &str) -> Vec<String> {
    let letters = word.chars().count();
    if !(TYPO_LETTERS.start() - 1..=*TYPO_LETTERS.end()).contains(&letters) || !word.contains(char::is_alphabetic) {
        return Vec::new();
    }
    let mut terms = vec![format!("~{word}")];
    if TYPO_LETTERS.contains(&letters) {
        terms.extend(word.char_indices().map(|(at, c)| format!("~{}{}", &word[..at], &word[at + c.len_utf8()..])));
        terms.dedup();
    }
    terms
}
