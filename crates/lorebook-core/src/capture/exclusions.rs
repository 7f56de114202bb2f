//! The stretches of a text that are never captured: what the person marked private, and what Lorebook itself said.

/// A tag's name, and the brackets around it. Some hosts escape the brackets of the text that they inject.
const TAGS: [(&str, &str, &str); 3] = [("private", "<", ">"), ("lorebook", "<", ">"), ("lorebook", "&lt;", "&gt;")];

/// `text` without its `<private>` and `<lorebook>` elements.
pub fn without_exclusions(text: &str) -> String {
    let mut kept =
        TAGS.iter().fold(text.to_owned(), |text, &(name, left, right)| remove_element(text, name, left, right));
    // What stood around an element may join into another opening tag, which counts as never closed.
    if kept.len() < text.len() {
        let folded = kept.to_ascii_lowercase();
        let first_opening = |&(name, left, right): &(&str, &str, &str)| {
            let opening = format!("{left}{name}");
            folded
                .match_indices(&opening)
                .map(|(at, _)| at)
                .find(|at| opens(name, &folded[at + opening.len()..], right))
        };
        kept.truncate(TAGS.iter().filter_map(first_opening).min().unwrap_or(kept.len()));
        // The quotation marks or the code fence around one say nothing by themselves.
        if !kept.contains(char::is_alphanumeric) {
            kept.clear();
        }
    }
    kept
}

fn remove_element(text: String, name: &str, left: &str, right: &str) -> String {
    let folded = text.to_ascii_lowercase();
    let (opening, closing) = (format!("{left}{name}"), format!("{left}/{name}{right}"));
    let (mut kept, mut done, mut depth) = (String::new(), 0, 0);
    for (at, _) in folded.match_indices(left) {
        let rest = &folded[at..];
        if rest.strip_prefix(&opening).is_some_and(|after| opens(name, after, right)) {
            if depth == 0 {
                kept.push_str(&text[done..at]);
            }
            // Our own blocks never nest, so a second opening tag means that the first block was cut short.
            depth = if name == "private" { depth + 1 } else { 1 };
        } else if depth > 0 && rest.starts_with(&closing) {
            depth -= 1;
            done = at + closing.len();
        }
    }
    // An element that is never closed runs to the end: a forgotten tag must not leak.
    if depth == 0 { kept + &text[done..] } else { kept }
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
