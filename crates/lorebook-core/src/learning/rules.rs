//! Rules that the user states in so many words.

use std::collections::BTreeSet;

use super::prose::{self, Sentence};
use super::{holds_any, is_in, safety};
use crate::search;
use crate::text::{chars, one_line};

const LONGEST_RULE: usize = 280;
/// They say that something is to last, wherever they stand.
const LASTING: &str = " from now on | going forward | moving forward | from here on |\
    for future reference | next time | as a rule | rule of thumb | directive is | principle is |\
    our convention is | the convention is | policy is | rule is | be source of truth | be the source of truth | is our source of truth |\
    every time you | whenever you | each time you | you should always | you should never | you must always |\
    you must never | how many times | i told you | i keep telling ";
/// A clause that starts with one of these states a rule.
const OPENINGS: &str = "always |never |don't ever |do not ever |remember that |remember to |remember also |remember we |\
    we no longer |we switched to |we've switched to |we have switched to |we moved to |\
    we always |we never |we only use |we use |we prefer |we avoid |we do not |we don't |we dont |i always |i never |\
    i prefer |keep our |keep each |keep every |stop using |stop adding |in the future |in future |make sure to always |\
    make sure you always |make sure you never |we should always |we should never |we must always |we must never ";
/// What follows such an opening in a remark that is no rule.
const NO_RULE: &str = "mind|need|have|know|care|want|really|even|see|get|seem|actually|currently|yet|thought|said|had|\
    the|that|this|it|_|one|option|a|been|was|worked|used";
/// They ask for the rest of the prompt to be remembered.
const POINTERS: &str = " remember this | note this | make a note | for the record | don't forget this ";
const FOR_NOW: &str = " for now | this time | today | right now | at the moment | just this | this once | yet | this pr |\
    this branch | this task | this change | this commit | this session | this one | for the moment | until | anymore so ";
pub(super) const PERMISSIONS: &str =
    " you may | you can | i allow | allowed to | feel free | go ahead | ok to | okay to | fine to | permission ";
const HINTS: &str = " always | never | prefer | convention | we don't | we use | by default | instead of | rather than |\
    stop | don't use | do not use | every time | again , | i'd like | not great | should be ";
const NEGATIONS: &str = "never not don't dont no stop avoid without";
/// They say how a rule is put, and not what it is about.
const FRAMING: &str = "actually always anymore before forward future go going instead keep longer make mind never now ok please \
    prefer remember rule stop sure moved switch switched telling time told use used using want";

/// The rules in a prompt, each in the user's own words.
pub fn stated(prompt: &str) -> Vec<String> {
    let sentences = prose::typed(prompt);
    let mut rules = Vec::new();
    for (place, sentence) in sentences.iter().enumerate() {
        let words = if holds_any(&sentence.folded, POINTERS) {
            pointed_at(&sentences, place)
        } else if states_a_rule(sentence) {
            // A remark in brackets is about the sentence before it.
            let start = if sentence.text.starts_with("(we ") { place.saturating_sub(1) } else { place };
            joined(&sentences[start..=place])
                .filter(|_| start < place)
                .or_else(|| joined(&[without_preamble(sentence)]))
        } else {
            None
        };
        let is_allowed = !holds_any(&sentence.folded, PERMISSIONS);
        rules.extend(words.filter(|words| is_allowed && !safety::asks_for_a_risk(words) && !subject(words).is_empty()));
    }
    rules.dedup();
    rules
}

/// Whether a prompt in which no rule was found may hold one all the same.
pub fn may_hold_one(prompt: &str) -> bool {
    let is_hinted = |sentence: &Sentence<'_>| {
        holds_any(&sentence.folded, HINTS)
            && !holds_any(&sentence.folded, FOR_NOW)
            && !holds_any(&sentence.folded, PERMISSIONS)
            && !sentence.is_question()
            && sentence.words().count() >= 5
    };
    prompt.len() <= 400 && prose::typed(prompt).iter().any(is_hinted) && stated(prompt).is_empty()
}

fn states_a_rule(sentence: &Sentence<'_>) -> bool {
    let opens = |clause: &String| {
        let rest = OPENINGS.split('|').find_map(|opening| clause[1..].strip_prefix(opening));
        rest.and_then(|rest| rest.split(' ').next()).is_some_and(|next| {
            let is_named = next == "_" && holds_any(clause, " use | using | prefer ");
            is_named
                || !next.is_empty() && (clause.starts_with(" remember") || !NO_RULE.split('|').any(|word| word == next))
        })
    };
    let is_everywhere = |clause: &String| clause.contains(" everywhere ") && holds_any(clause, " use | using ");
    let is_conditional = sentence.folded.starts_with(" if ") || sentence.folded.contains(" , if ");
    let is_marked = holds_any(&sentence.folded, LASTING)
        || sentence.clauses().any(|clause| {
            is_in("remember future", clause.trim().trim_start_matches("in the ").trim_start_matches("in "))
                && sentence.folded.contains(&format!("{clause},"))
        })
        || sentence.clauses().any(|clause| !is_conditional && opens(&clause) || is_everywhere(&clause))
        || swaps_a_tool(sentence);
    let is_asked = sentence.is_question() && !holds_any(&sentence.folded, " from now on | going forward ");
    is_marked && !is_asked && !holds_any(&sentence.folded, FOR_NOW)
}

/// The sentence from the clause on that states the rule, unless what comes before says when it holds.
fn without_preamble<'a>(sentence: &Sentence<'a>) -> Sentence<'a> {
    let text = sentence.text.strip_prefix('(').and_then(|text| text.strip_suffix(')')).unwrap_or(sentence.text);
    let is_condition = |before: &str| {
        let first = Sentence::new(before).clauses().next().unwrap_or_default();
        before.len() < 40
            || is_in("after before for if in on when whenever", first.split_whitespace().next().unwrap_or_default())
    };
    let starts =
        text.match_indices(", ").chain(text.match_indices(" - ")).filter(|(at, _)| !is_condition(&text[..*at]));
    let rests = starts.map(|(at, gap)| (Sentence::new(&text[..at]), Sentence::new(&text[at + gap.len()..])));
    let rest = rests
        .filter(|(before, rest)| states_a_rule(rest) && !states_a_rule(before) && rest.words().count() >= 5)
        .last();
    rest.map_or_else(|| Sentence::new(text), |(_, rest)| rest)
}

/// As in "No, use pnpm, not npm". With more words than that, it is about the task in hand.
fn swaps_a_tool(sentence: &Sentence<'_>) -> bool {
    let words: Vec<&str> = sentence.words().skip_while(|word| is_in("no nope please", word)).collect();
    let is_tool = |word: &str| {
        word.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') && !is_in("it that this them those", word)
    };
    match words[..] {
        ["use", right, "not", wrong, ..]
        | ["use", right, "instead", "of", wrong]
        | ["don't", "use", wrong, "use", right, ..] => is_tool(right) && is_tool(wrong) && words.len() <= 7,
        ["use", right, "here"] | ["don't", "use", right, "here"] => is_tool(right),
        _ => false,
    }
}

/// What "remember this" means: the sentences after it, or else those before.
fn pointed_at(sentences: &[Sentence<'_>], place: usize) -> Option<String> {
    let statements = sentences[place + 1..].iter().take_while(|sentence| !sentence.is_question()).count();
    let after = (1..=statements).rev().find_map(|count| joined(&sentences[place..=place + count]));
    let before = || (0..place).find_map(|start| joined(&sentences[start..place]));
    after.or_else(before).or_else(|| joined(&sentences[place..=place]))
}

fn joined(sentences: &[Sentence<'_>]) -> Option<String> {
    let text = one_line(&sentences.iter().map(|sentence| sentence.text).collect::<Vec<_>>().join(" "));
    (chars(&text) <= LONGEST_RULE).then_some(text)
}

/// The terms that say what a rule is about.
pub fn subject(rule: &str) -> BTreeSet<String> {
    let words = rule.split_whitespace().filter(|word| {
        let word = word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
        !is_in(FRAMING, &word) && !is_in(NEGATIONS, &word)
    });
    search::terms(&words.collect::<Vec<_>>().join(" ")).into_iter().collect()
}

/// How a later rule stands to an earlier one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Repeats,
    Reverses,
    Unrelated,
}

pub fn relation(later: &str, earlier: &str) -> Relation {
    let (new, old) = (subject(later), subject(earlier));
    let shared = new.intersection(&old).count();
    let ruled_out = |rule: &str| -> BTreeSet<String> {
        let rule = format!(" {} ", rule.to_lowercase().replace('’', "'"));
        let signs = [
            " not ",
            " never ",
            " don't ",
            " dont ",
            " stop ",
            " avoid ",
            " no longer ",
            " instead of ",
            " rather than ",
            " no more ",
        ];
        let after = signs.iter().flat_map(|sign| rule.match_indices(sign)).map(|(at, sign)| &rule[at + sign.len()..]);
        after.flat_map(|rest| subject(rest.split([',', ';', '(']).next().unwrap_or_default())).collect()
    };
    let (new_out, old_out) = (ruled_out(later), ruled_out(earlier));
    let (new_in, old_in) = (&new - &new_out, &old - &old_out);
    let covers = |out: &BTreeSet<String>, wanted: &BTreeSet<String>| {
        let common = out.intersection(wanted).count();
        common > 0 && common * 3 >= out.len().min(wanted.len()) * 2 && common * 3 >= out.len().max(wanted.len())
    };
    if covers(&new_out, &old_in) || covers(&old_out, &new_in) {
        Relation::Reverses
    } else if shared > 0 && shared == new.len().max(old.len())
        || !new_out.is_empty() && new_out == old_out && shared == new.len().min(old.len())
    {
        Relation::Repeats
    } else if shared > 0
        && new.len() - shared <= 1
        && old.len() - shared == 1
        && new_out.is_empty()
        && old_out.is_empty()
        && chooses(later)
        && chooses(earlier)
    {
        // The same frame with another choice in it.
        Relation::Reverses
    } else if shared * 4 >= new.len().max(old.len()) * 3 {
        Relation::Repeats
    } else {
        Relation::Unrelated
    }
}

/// Whether a rule picks one of several options, so that another pick replaces it.
fn chooses(rule: &str) -> bool {
    holds_any(&format!(" {} ", rule.to_lowercase()), " use | using | prefer | with | in | as ")
}
