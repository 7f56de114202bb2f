//! Small helpers for users' text.

use std::borrow::Cow;

/// The size of `text` as every limit counts it.
pub fn chars(text: &str) -> usize {
    text.chars().count()
}

/// A rough count of tokens: four characters each.
pub fn estimated_tokens(chars: usize) -> usize {
    chars.div_ceil(4)
}

/// At most `limit` characters of `text`, ending in `…` if any were cut.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.chars().nth(limit).is_none() {
        return text.into();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// `1 memory`, `2 memories`.
pub fn count_of(count: usize, one: &str, many: &str) -> String {
    format!("{} {}", grouped(count), if count == 1 { one } else { many })
}

/// `16,000`.
pub fn grouped(number: usize) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

/// Whether `word` is in a `list` of words that are separated by spaces.
pub(crate) fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// Reads the usual spellings of yes and no.
pub fn parse_switch(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}

pub fn is_line_break(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// `text` without anything that a reader cannot see or a terminal would obey, and with `\n` as its only line break.
///
/// Joiners and a single variation selector stay, because scripts and emoji need them. Runs of them can carry hidden
/// data, so no more than two in a row are kept.
pub fn visible(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\n' | b'\t')) {
        return text.into();
    }
    let mut kept = String::with_capacity(text.len());
    let mut modifiers_in_a_row = 0;
    for character in text.replace("\r\n", "\n").chars() {
        if is_line_break(character) {
            kept.push('\n');
        } else if is_modifier(character) {
            modifiers_in_a_row += 1;
            if modifiers_in_a_row <= 2 {
                kept.push(character);
            }
        } else if !is_hidden(character) {
            modifiers_in_a_row = 0;
            kept.push(character);
        }
    }
    kept.into()
}

/// [`visible`] text on one line, with its spacing folded.
pub fn one_line(text: &str) -> String {
    visible(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether a reader would see nothing at all.
pub fn is_blank(text: &str) -> bool {
    text.chars().all(|character| character.is_whitespace() || is_hidden(character) || is_modifier(character))
}

/// JavaScript programs cut long text in the middle of an emoji and send the half, which no UTF-8 string can hold.
pub fn without_lone_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut mended, mut rest) = (String::new(), json);
    while let Some(at) = rest.find('\\') {
        mended.push_str(&rest[..at]);
        rest = &rest[at..];
        let (length, replacement) = match unit(rest) {
            Some(0xd800..=0xdbff) if matches!(unit(&rest[6..]), Some(0xdc00..=0xdfff)) => (12, None),
            Some(0xd800..=0xdfff) => (6, Some("\u{fffd}")),
            _ => (if rest.starts_with("\\\\") { 2 } else { 1 }, None),
        };
        mended.push_str(replacement.unwrap_or(&rest[..length]));
        rest = &rest[length..];
    }
    mended + rest
}

/// Joiners and variation selectors: invisible, but they change how their neighbours are drawn.
pub(crate) fn is_modifier(character: char) -> bool {
    matches!(character, '\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}')
}

fn is_hidden(character: char) -> bool {
    let is_format = matches!(
        character,
        '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}'
            | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e007f}'
    );
    is_format || (character.is_control() && character != '\t')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_characters_go_and_joiners_stay() {
        assert_eq!(visible("a\u{202e}b\u{e0041}c\u{1b}[31m\r\nd\u{2028}e"), "abc[31m\nd\ne");
        for needed in ["👩\u{200d}💻", "❤\u{fe0f}\u{200d}🔥", "می\u{200c}خواهم"] {
            assert_eq!(visible(needed), needed);
        }
        assert_eq!(visible("x\u{fe01}\u{fe02}\u{200b}\u{fe03}\u{fe04}"), "x\u{fe01}\u{fe02}");
    }

    #[test]
    fn clipping_counts_characters() {
        assert_eq!(clip("迁移数据库", 5), "迁移数据库");
        assert_eq!(clip("迁移数据库", 3), "迁移…");
        assert_eq!(grouped(1_048_076), "1,048,076");
    }
}
