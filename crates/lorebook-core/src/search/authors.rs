//! Finds the authors that a query names.

use std::cmp::Reverse;
use std::ops::Range;

use super::doc::author_hash;
use super::{analyser, english};

/// Names that only say what someone is, and that a query more likely uses as plain words.
const ROLES: [&str; 9] = ["user", "assistant", "system", "human", "ai", "agent", "bot", "tool", "admin"];

/// An author's name in a text.
#[derive(Debug, Clone)]
pub struct Mention {
    pub author: u32,
    pub bytes: Range<usize>,
}

/// The first mention of each author in `text`, in order. A first name is enough, and a fuller match wins.
pub fn mentions<'a>(text: &str, authors: impl Iterator<Item = &'a String>) -> Vec<Mention> {
    let mut authors = authors.peekable();
    if authors.peek().is_none() {
        return Vec::new();
    }
    let words = spans(text);
    let mut mentions = Vec::new();
    for author in authors {
        let name: Vec<String> = spans(author).into_iter().map(|(_, word)| word).collect();
        let Some(first) = name.first().filter(|first| !ROLES.contains(&first.as_str())) else { continue };
        // "Will" is a name only with a capital that no sentence's start explains.
        let is_name =
            |at: usize| !english::is_stop_word(first) || (at > 0 && text[at..].starts_with(char::is_uppercase));
        if let Some(start) = words.iter().position(|(bytes, word)| word == first && is_name(bytes.start)) {
            let said = words[start..].iter().zip(&name).take_while(|((_, word), part)| word == *part).count();
            let bytes = words[start].0.start..words[start + said - 1].0.end;
            mentions.push(Mention { author: author_hash(author), bytes });
        }
    }
    mentions.sort_by_key(|mention| (mention.bytes.start, Reverse(mention.bytes.end), mention.author));
    mentions.dedup_by(|later, earlier| earlier.bytes.contains(&later.bytes.start));
    mentions
}

/// What to embed for a query. One about an author is put to them ("Where does you work?"): people do not say their
/// own names, so the name would only draw the search towards the others' greetings.
pub fn text_to_embed(query: &str, authors: &[String]) -> String {
    let query = super::question::opening(query);
    let Some(Mention { bytes, .. }) = mentions(query, authors.iter()).into_iter().next() else {
        return query.to_owned();
    };
    let (before, after) = (&query[..bytes.start], &query[bytes.end..]);
    if !before.contains(char::is_alphanumeric) && !after.contains(char::is_alphanumeric) {
        return query.to_owned();
    }
    match after.strip_prefix("'s").or_else(|| after.strip_prefix("’s")) {
        Some(after) => format!("{before}your{after}"),
        None => format!("{before}you{after}"),
    }
}

/// Each run of letters and digits, with its place and its folded form.
fn spans(text: &str) -> Vec<(Range<usize>, String)> {
    let mut start = 0;
    let pieces = text.split_inclusive(|c: char| !c.is_alphanumeric()).filter_map(|piece| {
        let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
        let bytes = start..start + word.len();
        start += piece.len();
        (!word.is_empty()).then(|| (bytes, analyser::fold(word)))
    });
    pieces.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_query_is_put_to_the_first_author_it_names() {
        let authors = ["Zoë Park", "Will", "user"].map(String::from);
        for (query, embedded) in [
            ("What is zoe's job?", "What is your job?"),
            ("Did Will thank Zoë Park?", "Did you thank Zoë Park?"),
            ("Will Zoë Park come?", "Will you come?"),
            ("How will a user log in?", "How will a user log in?"),
            ("Zoë?", "Zoë?"),
        ] {
            assert_eq!(text_to_embed(query, &authors), embedded);
        }
    }
}
