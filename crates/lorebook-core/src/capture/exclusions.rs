//! The stretches of a text that are never captured: what the person marked private, and what Lorebook itself said.

/// A tag's name, and the brackets around it. Some hosts escape the brackets of the text that they inject.
const TAGS: [(&str, &str, &str); 3] = [("private", "<", ">"), ("lorebook", "<", ">"), ("lorebook", "&lt;", "&gt;")];

/// Stands where the rest of a text was, so that it is not lost without a word.
const NEVER_CLOSED: &str = "[the rest is left out, after a private tag that was not closed]";

/// `text` without its `<private>` and `<lorebook>` elements.
pub fn without_exclusions(text: &str) -> String {
    split(text, &mut Vec::new())
}

/// `text` without its `<private>` elements, if it has any. A memory may well mention the tag itself.
pub fn without_private(text: &str) -> Option<String> {
    let folded = text.contains('<').then(|| text.to_ascii_lowercase())?;
    let opens_one = folded.split("<private>").skip(1).any(|after| after.starts_with(char::is_alphanumeric));
    (opens_one || folded.contains("</private>"))
        .then(|| remove_element(text.to_owned(), TAGS[0], &mut Vec::new()))
        .filter(|kept| kept != text)
}

/// As [`without_exclusions`], and adds what was private to `hidden`.
pub(super) fn split(text: &str, hidden: &mut Vec<String>) -> String {
    let mut kept = TAGS.iter().fold(text.to_owned(), |text, &tag| remove_element(text, tag, hidden));
    // What stood around an element may join into another opening tag, which counts as never closed.
    if kept != text {
        let folded = kept.to_ascii_lowercase();
        let first_opening = |&(name, left, right): &(&str, &str, &str)| {
            let opening = format!("{left}{name}");
            folded
                .match_indices(&opening)
                .map(|(at, _)| at)
                .find(|&at| opens(name, &folded[at + opening.len()..], right) && !is_a_logs_placeholder(&folded, at))
        };
        kept.truncate(TAGS.iter().filter_map(first_opening).min().unwrap_or(kept.len()));
        // The quotation marks or the code fence around one say nothing by themselves.
        if !kept.contains(char::is_alphanumeric) {
            kept.clear();
        }
    }
    kept
}

fn remove_element(text: String, (name, left, right): (&str, &str, &str), hidden: &mut Vec<String>) -> String {
    let folded = text.to_ascii_lowercase();
    let (opening, closing) = (format!("{left}{name}"), format!("{left}/{name}{right}"));
    let (mut kept, mut done, mut depth, mut start) = (String::new(), 0, 0, 0);
    let (is_private, last_closing) = (name == "private", folded.rfind(&closing));
    for (at, _) in folded.match_indices(left) {
        let rest = &folded[at..];
        if rest.strip_prefix(&opening).is_some_and(|after| opens(name, after, right)) {
            if last_closing < Some(at) && is_a_logs_placeholder(&folded, at) {
                continue;
            } else if depth == 0 {
                kept.push_str(&text[done..at]);
                start = at + opening.len() + 1;
            }
            // Our own blocks never nest, so a second opening tag means that the first block was cut short.
            depth = if is_private { depth + 1 } else { 1 };
        } else if depth > 0 && rest.starts_with(&closing) {
            depth -= 1;
            done = at + closing.len();
            hidden.extend((is_private && depth == 0).then(|| text[start..at].to_owned()));
        }
    }
    // An element that is never closed runs to the end: a forgotten tag must not leak.
    match depth {
        0 => kept + &text[done..],
        _ if is_private => {
            hidden.push(text[start..].to_owned());
            kept + NEVER_CLOSED
        }
        _ => kept,
    }
}

/// Whether the tag at `at` is a value that a log has withheld, as those of macOS do, or is only being talked about.
fn is_a_logs_placeholder(text: &str, at: usize) -> bool {
    let Some(after) = text[at..].strip_prefix("<private>") else { return false };
    let near = &text[text.ceil_char_boundary(at.saturating_sub(400))..at];
    let line = near.rsplit('\n').next().unwrap_or_default();
    let has_clock =
        line.as_bytes().windows(8).any(|run| matches!(run, [_, b'0'..=b'9', b':', _, _, b':', b'0'..=b'9', _]));
    let is_a_value = line.ends_with(['=', '`']) || has_clock || line.contains("] ") && line.contains(": ");
    is_a_value && !after.starts_with(char::is_alphanumeric)
}

/// Whether what comes `after` a tag's name makes it an opening tag. A bare mention of `<lorebook>` is only prose.
fn opens(name: &str, after: &str, right: &str) -> bool {
    match after.strip_prefix(right) {
        Some(content) => name == "private" || content.starts_with(['\n', '\r']),
        None => after.strip_prefix(' ').is_some_and(|attributes| {
            attributes.starts_with(right) || attributes.trim_start_matches(char::is_alphabetic).starts_with('=')
        }),
    }
}
