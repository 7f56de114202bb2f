//! Knowing hidden text again when the agent repeats it, without keeping it.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::MASK;

/// Any run of this many hidden words is an echo. A shorter one must be distinctive.
const RUN: usize = 3;
const MOST_DIGESTS: usize = 50_000;

/// Keyed digests of the words that have been hidden in a session.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Echoes {
    key: u64,
    digests: BTreeSet<u64>,
}

struct Word {
    span: Range<usize>,
    folded: String,
}

impl Echoes {
    /// For digests that are written to a disk, `key` must be random.
    pub fn new(key: u64) -> Self {
        Self { key, digests: BTreeSet::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.digests.is_empty()
    }

    /// Notes texts that were hidden from `public`. What that says openly is no secret.
    pub fn note(&mut self, hidden: &[String], public: &str) {
        if hidden.is_empty() {
            return;
        }
        let public = words_of(public);
        let open: HashSet<u64> = runs(&public).map(|run| self.digest(run)).collect();
        for text in hidden {
            let words = words_of(text);
            let is_distinctive = |word: &Word| {
                let written = &text[word.span.clone()];
                let is_name = word.span.start > 0 && written.contains(char::is_uppercase) || is_shouted(written);
                written.len() >= 8 || written.len() >= 3 && (is_name || written.contains(char::is_numeric))
            };
            let is_telling = |run: &&[Word]| match run {
                [word] => is_distinctive(word) || words.len() == 1 && word.folded.len() >= 3,
                [..] if run.len() == words.len().min(RUN) => true,
                _ => run.iter().any(|word| word.folded.contains(char::is_numeric)),
            };
            let new: Vec<u64> = runs(&words).filter(is_telling).map(|run| self.digest(run)).collect();
            let room = MOST_DIGESTS.saturating_sub(self.digests.len());
            self.digests.extend(new.into_iter().filter(|digest| !open.contains(digest)).take(room));
        }
    }

    /// `text` with [`MASK`] for each stretch that repeats something hidden, and how many there were.
    pub fn mask<'a>(&self, text: &'a str) -> (Cow<'a, str>, usize) {
        if self.is_empty() {
            return (text.into(), 0);
        }
        let (words, mut stretches) = (words_of(text), Vec::<Range<usize>>::new());
        for run in runs(&words).filter(|run| self.digests.contains(&self.digest(run))) {
            let (start, end) = (run[0].span.start, run[run.len() - 1].span.end);
            match stretches.last_mut() {
                Some(last) if start <= last.end + 2 => last.end = last.end.max(end),
                _ => stretches.push(start..end),
            }
        }
        let (mut masked, mut done) = (String::new(), 0);
        for stretch in &stretches {
            masked.extend([&text[done..stretch.start], MASK]);
            done = stretch.end;
        }
        ((masked + &text[done..]).into(), stretches.len())
    }

    fn digest(&self, run: &[Word]) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.key.hash(&mut hasher);
        run.iter().for_each(|word| word.folded.hash(&mut hasher));
        hasher.finish()
    }
}

fn is_shouted(word: &str) -> bool {
    word.chars().skip(1).any(char::is_uppercase)
}

/// Every run of up to [`RUN`] words, by where it starts.
fn runs(words: &[Word]) -> impl Iterator<Item = &[Word]> {
    (0..words.len()).flat_map(move |start| (1..=RUN).filter_map(move |length| words.get(start..start + length)))
}

/// In scripts without spaces, each character counts as a word.
fn words_of(text: &str) -> Vec<Word> {
    let (mut words, mut is_open) = (Vec::<Word>::new(), false);
    for (at, c) in text.char_indices() {
        let (end, stands_alone) = (at + c.len_utf8(), c >= '\u{2e80}');
        match words.last_mut() {
            _ if !c.is_alphanumeric() => {}
            Some(word) if is_open && !stands_alone => {
                word.span.end = end;
                word.folded.extend(c.to_lowercase());
            }
            _ => words.push(Word { span: at..end, folded: c.to_lowercase().collect() }),
        }
        is_open = c.is_alphanumeric() && !stands_alone;
    }
    words.retain(|word| !text.as_bytes()[word.span.start.saturating_sub(1)..].starts_with(MASK.as_bytes()));
    words
}
