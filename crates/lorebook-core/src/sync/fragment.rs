//! The words of a turn that a rule or a session's record quotes, which stand in for it where turns do not travel.

use crate::capture::Trail;
use crate::context::BRIEF_CHARS;
use crate::learning::{conclusions, titles};
use crate::text::{chars, clip};
use crate::{Provenance, Record};

/// Below this many characters of conclusions, a brief quotes the reply itself.
const FEW_CONCLUSIONS: usize = 80;
const LONGEST_QUESTION: usize = 280;

/// The keys of the turns that the record of a session quotes.
pub fn quoted_by(trail: &Trail) -> impl Iterator<Item = &String> {
    titled_by(trail).chain(outcome_of(trail)).chain(&trail.work.prohibitions)
}

/// `turn` with only what its session's record quotes, and the words of its `rules`. Each has a line, and a title has
/// the first.
pub fn of(turn: &Record, trail: &Trail, rules: &[String]) -> Record {
    let is_it = |key: &String| turn.source_key.as_ref() == Some(key);
    let mut lines = Vec::new();
    if outcome_of(trail).is_some_and(is_it) {
        lines = outcome_in(&turn.content);
    } else if titled_by(trail).any(is_it) {
        lines.push(titles::of(&turn.content));
    }
    if trail.work.prohibitions.iter().any(is_it) {
        let title = lines.concat();
        let unsaid = titles::prohibitions(&turn.content).into_iter().filter(|words| !title.contains(words));
        lines.extend(unsaid.map(str::to_owned));
    }
    for rule in rules {
        lines.extend(Some(rule.clone()).filter(|rule| !lines.contains(rule)));
    }
    let Record { id, kind, load, visibility, block, session, role, at, source_key, state, .. } = turn.clone();
    Record {
        content: lines.join("\n"),
        provenance: Provenance { branch: turn.provenance.branch.clone(), is_fragment: true, ..Provenance::default() },
        created_at: turn.created_at,
        updated_at: turn.updated_at,
        usage: turn.usage,
        ..Record { id, kind, load, visibility, block, session, role, at, source_key, state, ..Record::default() }
    }
}

fn titled_by(trail: &Trail) -> impl Iterator<Item = &String> {
    let work = &trail.work;
    let title = work.title.as_ref().map(|(key, _)| key).or(trail.first_turn.as_ref());
    title.into_iter().chain(&work.last_task).chain(trail.last_prompt.iter().filter(|_| work.is_unanswered))
}

fn outcome_of(trail: &Trail) -> Option<&String> {
    trail.work.outcome.as_ref().or(trail.last_reply.as_ref())
}

/// As much of a reply as a brief has room for, and any question that it ends with.
fn outcome_in(reply: &str) -> Vec<String> {
    let concluded = conclusions::of_agent(reply).join("\n");
    let said = clip(if chars(&concluded) < FEW_CONCLUSIONS { reply.trim() } else { &concluded }, BRIEF_CHARS);
    let question = reply.trim_end().lines().last().filter(|line| line.ends_with('?') && !said.ends_with(line));
    let question = question.filter(|line| chars(line) <= LONGEST_QUESTION);
    [&*said].into_iter().chain(question).map(str::to_owned).collect()
}
