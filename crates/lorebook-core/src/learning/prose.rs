//! The sentences that a person typed, as against what they pasted or quoted.

use super::{holds_any, is_in};

/// A longer prompt is a plan, a log or somebody else's review.
const LONGEST_TYPED: usize = 1_200;
/// After one of these and a colon comes somebody else's text.
const INTRODUCES: &str = "feedback|comment|review|says|said|wrote|output|error|warning|message|page|summari|following|\
    this|these|it has|log|reads|email|ticket|translate|got|readme|doc";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sentence<'a> {
    pub text: &'a str,
    /// In lower case, with a space at each end and around each comma, and without what is quoted or in backticks.
    pub folded: String,
}

impl<'a> Sentence<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, folded: fold(text) }
    }

    pub fn is_question(&self) -> bool {
        self.text.trim_end_matches([')', ' ', '!']).ends_with('?')
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.folded.split_whitespace().filter(|word| *word != ",")
    }

    /// Each clause without the words that only lead into it, and with a space at each end.
    pub fn clauses(&self) -> impl Iterator<Item = String> {
        const LEADING: &str =
            "actually also and btw but hmm just no nope now oh ok okay please so then well yeah yep yes";
        let clause =
            |text: &str| text.split_whitespace().skip_while(|word| is_in(LEADING, word)).collect::<Vec<_>>().join(" ");
        self.folded.split(" , ").map(move |text| format!(" {} ", clause(text))).filter(|clause| clause.len() > 2)
    }
}

/// The sentences of a prompt that are its author's own.
pub fn typed(prompt: &str) -> Vec<Sentence<'_>> {
    let is_formatted = |line: &str| line.starts_with("# ") || line.starts_with("##") || line.starts_with('|');
    let (mut sentences, mut is_fenced) = (Vec::new(), false);
    let prose = prompt.split("```").step_by(2).map(str::len).sum::<usize>();
    if prose > LONGEST_TYPED || prompt.lines().any(is_formatted) {
        return sentences;
    }
    for line in prompt.lines() {
        is_fenced ^= line.matches("```").count() % 2 == 1;
        let is_pasted = line.starts_with(['>', '<', '+', '$', '\t', '⏺', '⎿', '❯', '"'])
            || line.starts_with("   ")
            || line.contains("```");
        if is_fenced || is_pasted {
            continue;
        }
        let line = line.strip_prefix('/').and_then(|command| command.split_once(' ')).map_or(line, |(_, words)| words);
        let introduced =
            line.match_indices(':').map(|(colon, _)| colon).find(|&colon| introduces_a_quotation(line, colon));
        let own = split(&line[..introduced.unwrap_or(line.len())]);
        sentences.extend(own.map(Sentence::new).filter(|one| one.folded.len() > 2));
        if introduced.is_some() {
            break;
        }
    }
    sentences
}

fn introduces_a_quotation(line: &str, colon: usize) -> bool {
    let before = line[..colon].to_lowercase();
    let last_words = before.rsplit(' ').take(4).collect::<Vec<_>>().join(" ");
    let is_spaced = line[colon + 1..].chars().next().is_none_or(char::is_whitespace);
    is_spaced && holds_any(&last_words, INTRODUCES) && !holds_any(&before, "remember|note |rule|from now")
}

/// Splits after `.`, `?` and `!`, but not inside quotation marks.
pub(super) fn split(line: &str) -> impl Iterator<Item = &str> {
    let (mut is_quoted, mut previous, mut word) = (false, ' ', 0);
    let ends = line.char_indices().filter_map(move |(at, c)| {
        is_quoted ^= matches!(c, '"' | '“' | '”' | '`');
        let ends = c == ' ' && ".?!".contains(previous) && !is_quoted && !is_in("e.g. i.e. etc. vs.", &line[word..at]);
        (previous, word) = (c, if c == ' ' { at + 1 } else { word });
        ends.then_some(at)
    });
    let mut start = 0;
    ends.chain([line.len()])
        .map(move |end| line[std::mem::replace(&mut start, end)..end].trim().trim_start_matches(['-', '*', ' ']))
}

fn fold(sentence: &str) -> String {
    let pieces = sentence.split(['"', '“', '”', '`']).enumerate();
    let plain: String = pieces.map(|(place, piece)| if place % 2 == 0 { piece } else { " _ " }).collect();
    let plain = plain.to_lowercase().replace('’', "'").replace(" - ", " , ").replace([',', ';', '(', ')', '—'], " , ");
    let words = plain
        .replace(": ", " , ")
        .split_whitespace()
        .map(|word| word.trim_matches(['.', '?', '!', ':', '*']).to_owned())
        .collect::<Vec<_>>();
    format!(" {} ", words.join(" ").trim_matches([',', ' ']))
}
