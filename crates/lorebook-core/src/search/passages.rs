//! Cuts long texts into passages: to embed them, and to deliver the part that matters.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::analyser;
use crate::Record;

/// About 200 tokens of prose, which every supported model reads whole.
const PASSAGE_CHARS: usize = 900;
const MAX_PASSAGES: usize = 32;
/// Replies are most of a captured store's text and seldom what is looked for. Keywords still cover all of one.
const MAX_REPLY_PASSAGES: usize = 2;

/// What to embed for a memory: at least one text. A text with too many passages gives an even spread of them,
/// the first and the last included.
pub fn passages(record: &Record) -> Vec<String> {
    let limit = if record.role.as_deref() == Some("assistant") { MAX_REPLY_PASSAGES } else { MAX_PASSAGES };
    let content = record.content.trim();
    let all = group(content, &sentences(content, PASSAGE_CHARS), PASSAGE_CHARS);
    let kept = all.len().min(limit);
    let spread = (0..kept).map(|place| content[all[place * (all.len() - 1) / (kept - 1).max(1)].clone()].trim());
    let mut texts: Vec<String> = spread.map(str::to_owned).collect();
    texts.extend(record.description.clone());
    if texts.is_empty() {
        texts.push(record.label().to_owned());
    }
    texts
}

/// The run of whole sentences, within `max_chars`, that best matches `query`. With no match it is the opening.
pub fn best_passage<'a>(query: &str, content: &'a str, max_chars: usize) -> &'a str {
    if content.chars().nth(max_chars).is_none() {
        return content;
    }
    if max_chars == 0 {
        return "";
    }
    let sentences = sentences(content, max_chars);
    let matches = matches(query, content, &sentences);
    let mut spread = HashMap::<usize, f32>::new();
    for &term in matches.iter().flatten() {
        *spread.entry(term).or_default() += 1.0;
    }
    // A term found all over the text says little about where to look.
    let weight = |terms: &Vec<usize>| terms.iter().map(|term| (1.0 + sentences.len() as f32 / spread[term]).ln()).sum();
    let weights: Vec<f32> = matches.iter().map(weight).collect();
    let centre = (0..sentences.len()).rev().max_by(|&a, &b| weights[a].total_cmp(&weights[b])).unwrap_or(0);

    let mut run = centre..centre + 1;
    let mut room = max_chars - sentences[centre].chars;
    loop {
        let after = Some(run.end).filter(|&next| sentences.get(next).is_some_and(|next| next.chars <= room));
        let before = run.start.checked_sub(1).filter(|&previous| sentences[previous].chars <= room);
        let Some(added) = before.into_iter().chain(after).max_by(|&a, &b| weights[a].total_cmp(&weights[b])) else {
            return content[sentences[run.start].bytes.start..sentences[run.end - 1].bytes.end].trim();
        };
        room -= sentences[added].chars;
        run = run.start.min(added)..run.end.max(added + 1);
    }
}

/// For each sentence, which of the query's terms it has, by their number.
fn matches(query: &str, content: &str, sentences: &[Sentence]) -> Vec<Vec<usize>> {
    let wanted: HashMap<String, usize> = analyser::terms(query).into_iter().zip(0..).collect();
    let literal = query.trim().to_lowercase();
    let found = |text: &str| {
        if wanted.is_empty() {
            return Vec::from_iter(text.to_lowercase().contains(&literal).then_some(0));
        }
        let mut seen = HashSet::new();
        analyser::terms(text).iter().filter_map(|term| wanted.get(term).copied()).filter(|&n| seen.insert(n)).collect()
    };
    sentences.iter().map(|sentence| found(&content[sentence.bytes.clone()])).collect()
}

struct Sentence {
    bytes: Range<usize>,
    chars: usize,
}

/// Sentences and lines that cover `text`. One over `max_chars` is cut, at a space if it has any.
fn sentences(text: &str, max_chars: usize) -> Vec<Sentence> {
    let mut sentences = Vec::new();
    let mut start = 0;
    while start < text.len() {
        let mut cut = Sentence { bytes: start..start, chars: 0 };
        let mut at_space = None;
        let mut before = ' ';
        let mut ended = false;
        for letter in text[start..].chars().take(max_chars) {
            cut = Sentence { bytes: start..cut.bytes.end + letter.len_utf8(), chars: cut.chars + 1 };
            ended = matches!((before, letter), (_, '\n' | '。' | '！' | '？') | ('.' | '!' | '?', ' '));
            if ended {
                break;
            }
            if letter.is_whitespace() {
                at_space = Some(Sentence { bytes: cut.bytes.clone(), chars: cut.chars });
            }
            before = letter;
        }
        let sentence = at_space.filter(|_| !ended && cut.bytes.end < text.len()).unwrap_or(cut);
        start = sentence.bytes.end;
        sentences.push(sentence);
    }
    sentences
}

/// Joins sentences into passages of like size, so that none is a scrap that would match everything weakly.
fn group(text: &str, sentences: &[Sentence], max_chars: usize) -> Vec<Range<usize>> {
    let total = text.chars().count();
    let target = total.div_ceil(total.div_ceil(max_chars).max(1));
    let mut passages: Vec<Range<usize>> = Vec::new();
    let mut chars = 0;
    for sentence in sentences {
        match passages.last_mut() {
            Some(open) if chars < target && chars + sentence.chars <= max_chars => open.end = sentence.bytes.end,
            _ => {
                passages.push(sentence.bytes.clone());
                chars = 0;
            }
        }
        chars += sentence.chars;
    }
    passages
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_short_text_is_embedded_whole_and_a_description_apart() {
        let note = Record { content: "Hello. Bye.".into(), description: Some("Greetings".into()), ..Record::default() };
        assert_eq!(passages(&note), ["Hello. Bye.", "Greetings"]);
    }

    #[test]
    fn a_huge_note_gives_a_bounded_spread_and_its_best_line() {
        let content = "The kiln was checked and nothing was found.\n".repeat(20_000) + "The kiln code is 71.";
        let texts = passages(&Record { content: content.clone(), ..Record::default() });
        assert_eq!(texts.len(), MAX_PASSAGES);
        assert!(texts[MAX_PASSAGES - 1].ends_with("71."));
        assert!(best_passage("kiln code", &content, 100).ends_with("The kiln code is 71."));
    }

    proptest! {
        #[test]
        fn the_best_passage_fits(query in "[a-c ]{0,6}", content in "[a-cé迁 .\n]{0,300}", max in 0_usize..80) {
            prop_assert!(best_passage(&query, &content, max).chars().count() <= max);
        }
    }
}
