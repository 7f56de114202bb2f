//! XLM-RoBERTa's tokeniser: normalise to NFKC, then split each word into its most probable pieces.

use unicode_normalization::UnicodeNormalization;

use super::Vocabulary;

pub const OPEN: u32 = 0;
pub const CLOSE: u32 = 2;
/// The last of the special tokens, which text can never spell.
const UNKNOWN: u32 = 3;
/// Well below the log probability of any real piece.
const UNKNOWN_SCORE: f64 = -30.0;
const WORD_START: char = '▁';
const MAX_PIECE_CHARS: usize = 16;

/// The last piece of the best split of a word's prefix.
#[derive(Clone, Copy)]
struct Step {
    total_score: f64,
    start: usize,
    id: u32,
}

/// The tokens of `text`, stopping at the first word boundary past `limit`.
pub fn tokenize(vocabulary: &Vocabulary, text: &str, limit: usize) -> Vec<u32> {
    let normal: String = text.chars().filter(|&character| !is_dropped(character)).nfkc().collect();
    let mut ids = Vec::new();
    for word in normal.split(is_separator).filter(|word| !word.is_empty()) {
        if ids.len() >= limit {
            break;
        }
        ids.extend(best_split(vocabulary, &format!("{WORD_START}{word}")));
    }
    ids
}

fn is_dropped(character: char) -> bool {
    matches!(character, '\u{1}'..='\u{8}' | '\u{b}' | '\u{e}'..='\u{1f}' | '\u{7f}' | '\u{8f}' | '\u{9f}')
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{200b}'..='\u{200f}' | WORD_START | '\u{feff}' | '\u{fffd}')
}

/// Viterbi search over the word's byte offsets.
fn best_split(vocabulary: &Vocabulary, word: &str) -> Vec<u32> {
    let mut best = vec![Step { total_score: f64::NEG_INFINITY, start: 0, id: UNKNOWN }; word.len() + 1];
    best[0].total_score = 0.0;
    for (start, _) in word.char_indices() {
        for (offset, last) in word[start..].char_indices().take(MAX_PIECE_CHARS) {
            let end = start + offset + last.len_utf8();
            let (id, score) = match vocabulary.id(&word[start..end]) {
                Some(id) if id > UNKNOWN => (id, f64::from(vocabulary.score(id))),
                _ if offset == 0 => (UNKNOWN, UNKNOWN_SCORE),
                _ => continue,
            };
            let total_score = best[start].total_score + score;
            if total_score > best[end].total_score {
                best[end] = Step { total_score, start, id };
            }
        }
    }
    let mut ids = Vec::new();
    let mut end = word.len();
    while end > 0 {
        ids.push(best[end].id);
        end = best[end].start;
    }
    ids.reverse();
    ids.dedup_by(|left, right| *left == UNKNOWN && *right == UNKNOWN);
    ids
}
