//! Turns text into terms, the same way for memories and for queries.

use std::borrow::Cow;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::english;

/// A SHA-256 in hex is the longest thing that people search for whole.
const MAX_TERM_BYTES: usize = 64;

/// What holds a path, an address or a qualified name together.
const JOINERS: &[char] = &['_', '-', '.', ':', '@', '/', '\\'];

/// A unit of text, in lower case and without accents.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Token<'a> {
    /// A word, or one part of an identifier.
    Word(&'a str),
    /// A whole that is also given in parts: a path, an identifier, two Chinese characters.
    Compound(&'a str),
}

impl Token<'_> {
    /// What the index holds for it. Stop words have no term.
    pub fn term(self) -> Option<String> {
        let mut term = match self {
            Self::Word(word) if english::is_stop_word(word) => return None,
            Self::Word(word) => stem(word),
            Self::Compound(whole) => stem(whole),
        };
        term.truncate(term.floor_char_boundary(MAX_TERM_BYTES));
        Some(term)
    }
}

/// The terms of `text`, in order and with repeats.
pub fn terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    tokenise(text, &mut |token| terms.extend(token.term()));
    terms
}

/// The words of `text`, unstemmed and with stop words.
pub fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    tokenise(text, &mut |token| {
        if let Token::Word(word) = token {
            words.push(word.to_owned());
        }
    });
    words
}

/// Lower case without accents, for comparing names and tags.
pub fn fold(text: &str) -> String {
    without_accents(text).to_lowercase()
}

/// Gives `emit` each token of `text`, in time linear in its length.
pub fn tokenise(text: &str, emit: &mut dyn FnMut(Token)) {
    let text = without_accents(text);
    let mut rest: &str = &text;
    while let Some(start) = rest.find(char::is_alphanumeric) {
        rest = &rest[start..];
        let end = if rest.starts_with(is_unspaced) {
            let end = rest.find(|c| !is_unspaced(c)).unwrap_or(rest.len());
            split_unspaced(&rest[..end], emit);
            end
        } else {
            let end = rest.find(|c| !is_letter(c) && !JOINERS.contains(&c)).unwrap_or(rest.len());
            let compound = rest[..end].trim_end_matches(JOINERS);
            end + split_with_suffix(compound, &rest[compound.len()..], emit)
        };
        rest = &rest[end..];
    }
}

/// Handles what follows a word without a space (`C++`, `F#`, `it's`, `don't`), and says how many bytes that took.
fn split_with_suffix(compound: &str, after: &str, emit: &mut dyn FnMut(Token)) -> usize {
    let ends_word = |tail: &str| !tail.starts_with(is_letter);
    if let Some(sign) = ["++", "#"].into_iter().find(|sign| after.strip_prefix(sign).is_some_and(ends_word)) {
        let last = compound.rsplit(JOINERS).next().unwrap_or(compound);
        emit(Token::Compound(&(last.to_lowercase() + sign)));
    }
    let ending = after.strip_prefix(['\'', '’']).and_then(|tail| {
        let ending = &tail[..tail.find(|c| !is_letter(c)).unwrap_or(tail.len())];
        let known = ["s", "t", "d", "m", "ll", "re", "ve"].iter().any(|known| ending.eq_ignore_ascii_case(known));
        known.then_some((ending, after.len() - tail.len() + ending.len()))
    });
    match ending {
        Some(("t" | "T", _)) => emit(Token::Word("not")),
        _ => split_compound(compound, 0, emit),
    }
    ending.map_or(0, |(_, bytes)| bytes)
}

/// Gives `src/net/retry_policy.rs` whole, then `retry_policy.rs`, then `retry_policy`, and so on down to words.
fn split_compound(text: &str, level: usize, emit: &mut dyn FnMut(Token)) {
    const LEVELS: [&[char]; 3] = [&['/', '\\'], &['.', ':', '@'], &['_', '-']];
    let Some(separators) = LEVELS.get(level) else { return split_humps(text, emit) };
    let text = text.trim_matches(JOINERS);
    if text.contains(*separators) {
        emit(Token::Compound(&text.to_lowercase()));
    }
    for part in text.split(*separators).filter(|part| !part.is_empty()) {
        split_compound(part, level + 1, emit);
    }
}

/// Gives `parseHTTPHeader` whole, then `parse`, `http` and `header`.
fn split_humps(word: &str, emit: &mut dyn FnMut(Token)) {
    let mut start = 0;
    let mut before = ' ';
    for (at, letter) in word.char_indices() {
        // Two lower-case letters, so that the plural in `URLs` starts no word.
        let starts_word = || word[at..].chars().skip(1).take(2).filter(|next| next.is_lowercase()).count() == 2;
        if at > 0 && letter.is_uppercase() && (before.is_lowercase() || starts_word()) {
            emit(Token::Word(&word[start..at].to_lowercase()));
            start = at;
        }
        before = letter;
    }
    emit(Token::Word(&word[start..].to_lowercase()));
    if start > 0 {
        emit(Token::Compound(&word.to_lowercase()));
    }
}

/// Scripts without spaces are indexed as single characters and overlapping pairs, which needs no dictionary.
fn split_unspaced(run: &str, emit: &mut dyn FnMut(Token)) {
    let mut previous = None;
    for (at, letter) in run.char_indices() {
        let end = at + letter.len_utf8();
        emit(Token::Word(&run[at..end]));
        if let Some(start) = previous.replace(at) {
            emit(Token::Compound(&run[start..end]));
        }
    }
}

fn stem(word: &str) -> String {
    if let Some(number) = word.strip_suffix('s').filter(|rest| rest.ends_with(|c: char| c.is_ascii_digit())) {
        return number.to_owned();
    }
    if word.len() > MAX_TERM_BYTES || !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return word.to_owned();
    }
    Stemmer::create(Algorithm::English).stem(english::base_form(word)).into_owned()
}

/// Also turns full-width letters and ligatures into plain ones. Marks that other scripts spell with are kept.
fn without_accents(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return Cow::Borrowed(text);
    }
    let is_accent = |c: &char| matches!(c, '\u{300}'..='\u{36f}' | '\u{ad}' | '\u{fe00}'..='\u{fe0f}');
    // Hebrew and Arabic are mostly written, and searched for, without their vowel marks.
    let is_vowel_mark =
        |c: &char| matches!(c, '\u{591}'..='\u{5c7}' | '\u{64b}'..='\u{65f}' | '\u{670}') && is_combining_mark(*c);
    let mut plain = String::with_capacity(text.len());
    for letter in text.nfkd().filter(|c| !is_accent(c) && !is_vowel_mark(c)).nfc() {
        match letter {
            'ß' => plain.push_str("ss"),
            'æ' | 'Æ' => plain.push_str("ae"),
            'œ' | 'Œ' => plain.push_str("oe"),
            'ø' | 'Ø' => plain.push('o'),
            'ł' | 'Ł' => plain.push('l'),
            'đ' | 'Đ' => plain.push('d'),
            'ı' => plain.push('i'),
            other => plain.push(other),
        }
    }
    Cow::Owned(plain)
}

fn is_letter(c: char) -> bool {
    c.is_ascii_alphanumeric() || (!c.is_ascii() && (c.is_alphanumeric() || is_combining_mark(c)) && !is_unspaced(c))
}

/// Thai, Lao, Burmese, Khmer, kana, Chinese characters, and Hangul, whose particles attach to words.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3041}'..='\u{30fa}'
        | '\u{30fc}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{20000}'..='\u{323af}')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn identifiers_and_paths_come_whole_and_in_parts() {
        assert_eq!(
            terms("net/retry_policy.rs."),
            ["net/retry_policy.rs", "net", "retry_policy.rs", "retry_policy", "retri", "polici", "rs"]
        );
        assert_eq!(terms("parseHTTPHeader URLs"), ["pars", "http", "header", "parsehttphead", "url"]);
        assert_eq!(terms("C++, F#"), ["c++", "c", "f#", "f"]);
    }

    #[test]
    fn forms_of_a_word_share_a_term() {
        for (one, other) in
            [("Müller's", "muller"), ("bought", "buying"), ("429s", "429"), ("Straße", "STRASSE"), ("ＡＰＩ", "api")]
        {
            assert_eq!(terms(one), terms(other));
        }
    }

    #[test]
    fn contractions_leave_no_stray_terms() {
        assert_eq!(terms("I don’t, we won't, it's O'Brien"), ["o", "brien"]);
    }

    #[test]
    fn unspaced_scripts_come_in_characters_and_pairs() {
        assert_eq!(terms("用pnpm迁移。"), ["用", "pnpm", "迁", "移", "迁移"]);
        assert_eq!(terms("हिन्दी"), ["हिन्दी"]);
    }

    proptest! {
        #[test]
        fn any_text_gives_bounded_terms(text in "(\\PC|[a-zA-Z_./:'+# -]){0,200}") {
            prop_assert!(terms(&text).iter().all(|term| (1..=MAX_TERM_BYTES).contains(&term.len())));
        }
    }
}
