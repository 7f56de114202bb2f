//! The difference between two texts, word by word.

use std::time::Duration;

use lorebook_core::text;
use similar::{ChangeTag, TextDiff};

/// Unchanged characters that are kept on each side of a change.
const CONTEXT: usize = 160;
/// The most characters that are shown of a whole difference.
const SHOWN: usize = 4_000;
/// After this, the difference is still right but may not be the smallest.
const PATIENCE: Duration = Duration::from_millis(50);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Plain,
    Removed,
    Added,
    /// A word of the query.
    Found,
}

/// A run of text that is drawn in one way.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Piece {
    pub mark: Mark,
    pub text: String,
}

/// Adds `text` to the last piece if that has the same mark.
pub fn push(pieces: &mut Vec<Piece>, mark: Mark, text: &str) {
    match pieces.last_mut() {
        Some(last) if last.mark == mark => last.text.push_str(text),
        _ if text.is_empty() => {}
        _ => pieces.push(Piece { mark, text: text.to_owned() }),
    }
}

pub fn between(before: &str, after: &str) -> Vec<Piece> {
    let (before, after) = (text::visible(before), text::visible(after));
    let diff = TextDiff::configure().timeout(PATIENCE).diff_words(&*before, &*after);
    let mut pieces = Vec::new();
    let (mut removed, mut added) = (String::new(), String::new());
    let mut changes = diff.iter_all_changes().peekable();
    while let Some(change) = changes.next() {
        let is_change_next = changes.peek().is_some_and(|next| next.tag() != ChangeTag::Equal);
        let is_amid_changes = is_change_next && !removed.is_empty() && !added.is_empty();
        match change.tag() {
            ChangeTag::Delete => removed += change.value(),
            ChangeTag::Insert => added += change.value(),
            // A reworded phrase reads better whole than chopped at every space that it shares with the old one.
            ChangeTag::Equal if is_amid_changes && change.value() == " " => {
                removed.push(' ');
                added.push(' ');
            }
            ChangeTag::Equal => {
                push(&mut pieces, Mark::Removed, &std::mem::take(&mut removed));
                push(&mut pieces, Mark::Added, &std::mem::take(&mut added));
                push(&mut pieces, Mark::Plain, change.value());
            }
        }
    }
    push(&mut pieces, Mark::Removed, &removed);
    push(&mut pieces, Mark::Added, &added);
    shortened(pieces)
}

fn shortened(pieces: Vec<Piece>) -> Vec<Piece> {
    let mut kept = Vec::new();
    let mut room = SHOWN;
    for Piece { mark, mut text } in pieces {
        if room == 0 {
            push(&mut kept, Mark::Plain, " …");
            break;
        }
        let chars = text::chars(&text);
        if mark == Mark::Plain && chars > 3 * CONTEXT {
            text = text.chars().take(CONTEXT).chain(" … ".chars()).chain(text.chars().skip(chars - CONTEXT)).collect();
        }
        let shown = text::clip(&text, SHOWN / 2);
        room = room.saturating_sub(text::chars(&shown));
        push(&mut kept, mark, &shown);
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drawn(before: &str, after: &str) -> String {
        let draw = |piece: Piece| match piece.mark {
            Mark::Removed => format!("[-{}]", piece.text),
            Mark::Added => format!("[+{}]", piece.text),
            _ => piece.text,
        };
        between(before, after).into_iter().map(draw).collect()
    }

    #[test]
    fn a_reworded_phrase_is_one_change() {
        assert_eq!(
            drawn("Deploy on Friday mornings only", "Deploy on Monday evenings only"),
            "Deploy on [-Friday mornings][+Monday evenings] only"
        );
        assert_eq!(drawn("Use tabs", "Use tabs here"), "Use tabs[+ here]");
    }

    #[test]
    fn a_change_deep_in_a_long_text_is_shown_with_a_little_around_it() {
        let filler = "lorem ipsum ".repeat(5_000);
        let shown = drawn(&format!("{filler}71 {filler}"), &format!("{filler}72 {filler}"));
        assert!(shown.contains("ipsum [-71][+72] lorem") && shown.len() < 1_000, "{shown}");
    }
}
