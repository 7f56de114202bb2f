//! Uncased BERT's tokeniser: fold case and accents, split at spaces and punctuation, then take the longest pieces.

use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

use super::Vocabulary;

const UNKNOWN: u32 = 100;
pub const OPEN: u32 = 101;
pub const CLOSE: u32 = 102;
const MAX_WORD_CHARS: usize = 100;

enum Role {
    Dropped,
    Space,
    /// A word by itself.
    Single,
    Letter,
}

/// The tokens of `text`, stopping at the first word boundary past `limit`.
pub fn tokenize(vocabulary: &Vocabulary, text: &str, limit: usize) -> Vec<u32> {
    let mut ids = Vec::new();
    let mut word = String::new();
    for character in text.nfd() {
        match role(character) {
            Role::Dropped => {}
            Role::Letter => word.extend(character.to_lowercase()),
            Role::Space => finish_word(vocabulary, &mut word, &mut ids),
            Role::Single => {
                finish_word(vocabulary, &mut word, &mut ids);
                word.push(character);
                finish_word(vocabulary, &mut word, &mut ids);
            }
        }
        if ids.len() >= limit {
            break;
        }
    }
    finish_word(vocabulary, &mut word, &mut ids);
    ids
}

fn role(character: char) -> Role {
    use GeneralCategory::*;
    match character {
        'a'..='z' | 'A'..='Z' | '0'..='9' => Role::Letter,
        ' ' | '\t' | '\n' | '\r' => Role::Space,
        '!'..='~' => Role::Single,
        char::REPLACEMENT_CHARACTER => Role::Dropped,
        _ if is_ideograph(character) => Role::Single,
        _ => match character.general_category() {
            Control | Format | PrivateUse | NonspacingMark => Role::Dropped,
            SpaceSeparator | LineSeparator | ParagraphSeparator => Role::Space,
            ConnectorPunctuation | DashPunctuation | OpenPunctuation | ClosePunctuation | InitialPunctuation
            | FinalPunctuation | OtherPunctuation => Role::Single,
            _ => Role::Letter,
        },
    }
}

fn is_ideograph(character: char) -> bool {
    matches!(
        u32::from(character),
        0x3400..=0x4DBF | 0x4E00..=0x9FFF | 0xF900..=0xFAFF | 0x20000..=0x2A6DF | 0x2A700..=0x2CEAF | 0x2F800..=0x2FA1F
    )
}

/// Moves `word` into `ids`. A word that cannot be spelled out in full is one unknown token.
fn finish_word(vocabulary: &Vocabulary, word: &mut String, ids: &mut Vec<u32>) {
    let first = ids.len();
    if word.chars().count() > MAX_WORD_CHARS || push_pieces(vocabulary, word, ids).is_none() {
        ids.truncate(first);
        ids.push(UNKNOWN);
    }
    word.clear();
}

fn push_pieces(vocabulary: &Vocabulary, rest: &mut String, ids: &mut Vec<u32>) -> Option<()> {
    let mut marker = "";
    while rest.len() > marker.len() {
        let mut ends = (marker.len() + 1..=rest.len()).rev();
        let (end, id) = ends.find_map(|end| Some((end, vocabulary.id(rest.get(..end)?)?)))?;
        ids.push(id);
        marker = "##";
        rest.replace_range(..end, marker);
    }
    Some(())
}
