//! Pitfalls and standing rules as insights: how a new case changes one, and what a session is told of them.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::pitfall::{CureKind, Pitfall};
use super::rules::{self, Relation};
use super::shell::Command;
use super::{habits, holds_any};
use crate::insights::{Insight, InsightStatus, InsightType, Pattern};
use crate::{Record, Timestamp, digest};

/// The characters that the opening block gives to what has been learnt.
pub const ROOM: usize = 2_400;
/// How often the old form must work without its remedy, and with no failure between, for a pitfall to be retired.
const DISPROOFS: u32 = 3;
/// A step is needed only now and then, so the more often it has been, the more successes it takes, up to this many.
const MOST_DISPROOFS: u32 = 24;
const MOST_EVIDENCE: usize = 30;
const MOST_SESSIONS: usize = 100;
/// What has just been learnt bears on the work in hand. That edge halves in this many days.
const FRESH_DAYS: f64 = 4.0;

/// How a lesson has fared.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    /// When it last came up.
    pub last_at: Timestamp,
    /// Digests of the sessions in which it came up.
    pub sessions: Vec<String>,
    /// How many of its cases came in a session that had been told of it.
    pub after_told: usize,
    /// How often the old form has worked since it last failed.
    pub disproofs: u32,
    /// Whether the user has said otherwise since.
    pub is_reversed: bool,
    /// Whether the old form is expected to work at times, as where the remedy is a step that must come first.
    pub is_intermittent: bool,
}

/// An insight that is in force, in the words of its leading evidence.
#[derive(Debug, Clone)]
pub struct Lesson {
    pub insight: Insight,
    pub line: String,
    /// The id of the evidence that gives the line.
    pub case: String,
    /// When and in which session those words came up.
    pub at: Timestamp,
    pub session: Option<String>,
    pub pitfall: Option<Pitfall>,
}

pub fn key_of_pitfall(pitfall: &Pitfall) -> String {
    // A flag's value and a launcher's subcommand vary from case to case.
    let words: Vec<&str> = pitfall.wrong.iter().filter_map(|word| word.split('=').next()).collect();
    digest::key(&[&format!("{:?}", pitfall.remedy), &words.join(" "), pitfall.machine.as_deref().unwrap_or_default()])
}

pub fn key_of_rule(rule: &str) -> String {
    digest::key(&["stated", &rule.to_lowercase()])
}

pub fn key_of_habit(request: &habits::Request) -> String {
    digest::key(&["asked", &request.key])
}

/// The line that `evidence` gives for an insight, unless it has been edited into something else.
pub fn line_of(pattern: &Pattern, evidence: &Record) -> Option<String> {
    let is_its = |key: String| pattern.keys.contains(&key);
    if pattern.insight_type == InsightType::Pitfall {
        return evidence.provenance.pitfall.as_ref().map(|pitfall| pitfall.line.clone());
    }
    let (content, is_fragment) = (evidence.content.as_str(), evidence.provenance.is_fragment);
    // A fragment has the words without what marked them as a rule.
    let texts: Vec<&str> = if is_fragment { content.lines().collect() } else { vec![content] };
    let rules = if is_fragment { texts.iter().map(|&line| line.to_owned()).collect() } else { rules::stated(content) };
    let stated = rules.into_iter().find(|rule| is_its(key_of_rule(rule)));
    let asked = || texts.iter().flat_map(|text| habits::requests(text)).find(|request| is_its(key_of_habit(request)));
    stated.map(|rule| format!("\"{rule}\"")).or_else(|| Some(asked()?.line()))
}

impl Insight {
    /// Counts a case, and says whether it is new. The first of its evidence is the one that gives its words.
    pub fn add_case(&mut self, case: &Record, leads: bool) -> bool {
        let (pattern, session) = (&mut self.pattern, digest::short(case.session.as_deref().unwrap_or_default()));
        let is_new = !pattern.evidence.contains(&case.id);
        pattern.evidence.retain(|id| *id != case.id);
        pattern.evidence.insert(if leads { 0 } else { pattern.evidence.len().min(1) }, case.id.clone());
        pattern.evidence.truncate(MOST_EVIDENCE);
        pattern.count += usize::from(is_new);
        let tally = &mut pattern.tally;
        if !tally.sessions.contains(&session) {
            tally.sessions.drain(..tally.sessions.len().saturating_sub(MOST_SESSIONS - 1));
            tally.sessions.push(session);
            pattern.session_count += 1;
        }
        if case.at >= tally.last_at {
            (tally.last_at, tally.disproofs, tally.is_reversed) = (case.at, 0, false);
        }
        is_new
    }

    /// Adds what another machine knows of the lesson. Any order of joining gives the same tally.
    pub fn join(&mut self, other: Self) {
        let is_borne_out = [self.status, other.status].contains(&InsightStatus::Active);
        let course = |tally: &Tally| (tally.last_at, tally.is_reversed, tally.disproofs);
        let (ours, mut theirs) = (&mut self.pattern, other.pattern);
        if theirs.tally.last_at > ours.tally.last_at {
            std::mem::swap(&mut ours.evidence, &mut theirs.evidence);
        }
        let latest = course(&ours.tally).max(course(&theirs.tally));
        (ours.tally.last_at, ours.tally.is_reversed, ours.tally.disproofs) = latest;
        fn add<T: PartialEq>(list: &mut Vec<T>, more: Vec<T>, most: usize) {
            more.into_iter().for_each(|item| list.extend(Some(item).filter(|item| !list.contains(item))));
            list.truncate(most);
        }
        add(&mut ours.evidence, theirs.evidence, MOST_EVIDENCE);
        add(&mut ours.tally.sessions, theirs.tally.sessions, MOST_SESSIONS);
        add(&mut ours.keys, theirs.keys, usize::MAX);
        ours.count = ours.count.max(theirs.count);
        ours.session_count = ours.session_count.max(theirs.session_count).max(ours.tally.sessions.len());
        ours.tally.after_told = ours.tally.after_told.max(theirs.tally.after_told);
        self.settle(is_borne_out);
    }

    /// Puts it in force or out of it, unless a person has had the last word. `is_borne_out` is about its evidence.
    pub fn settle(&mut self, is_borne_out: bool) {
        let pattern = &mut self.pattern;
        pattern.confidence = (0.8 + 0.05 * pattern.session_count as f64).min(0.95);
        pattern.impact = (7.0 + pattern.session_count as f64).min(10.0);
        let sessions = if pattern.tally.is_intermittent { pattern.session_count.clamp(1, 99) as u32 } else { 1 };
        let needed = (DISPROOFS * sessions * sessions).min(MOST_DISPROOFS);
        let holds = is_borne_out && pattern.tally.disproofs < needed && !pattern.tally.is_reversed;
        if !self.is_settled() {
            self.status = if holds { InsightStatus::Active } else { InsightStatus::Retired };
        }
    }

    /// How much it matters that a session hears it.
    pub fn weight(&self, now: Timestamp) -> f64 {
        let days = now.duration_since(self.pattern.tally.last_at).as_secs_f64().max(0.0) / 86_400.0;
        // A broken rule costs the user's time, and a mistake only the agent's.
        let base = if self.pattern.insight_type == InsightType::StandingRule { 0.6 } else { 0.0 };
        let rated = 10.0 * (self.confidence() - self.pattern.confidence);
        base + rated + (self.pattern.session_count.max(1) as f64).ln() + 1.5 * 0.5_f64.powf(days / FRESH_DAYS)
    }
}

/// The newest of the cases whose remedy has worked most often.
pub fn leading_case(cases: &[Record]) -> Option<&Record> {
    let remedy = |case: &Record| case.provenance.pitfall.as_ref().map(|pitfall| pitfall.right.clone());
    let successes = |case: &Record| cases.iter().filter(|other| remedy(other) == remedy(case)).count();
    cases.iter().filter(|case| remedy(case).is_some()).max_by_key(|case| (successes(case), case.at))
}

impl Lesson {
    /// A pitfall of one machine's programs stays with that machine.
    pub fn holds_on(&self, machine: Option<&str>) -> bool {
        self.pitfall.as_ref().and_then(|pitfall| pitfall.machine.as_deref()).is_none_or(|own| Some(own) == machine)
    }

    /// Whether the step that must come first is among `worked`.
    pub fn is_remedied_in(&self, worked: &[String]) -> bool {
        let step = self
            .pitfall
            .as_ref()
            .filter(|pitfall| pitfall.remedy == CureKind::StepFirst)
            .map(|pitfall| pitfall.right.join(" "));
        step.is_some_and(|step| worked.iter().any(|command| command.contains(&step)))
    }

    /// Whether a success of `commands` speaks against it. That a command works in its right folder does not.
    pub fn is_disproved_by(&self, commands: &[Command]) -> bool {
        self.pitfall.as_ref().is_some_and(|pitfall| {
            pitfall.remedy != CureKind::OtherFolder && commands.iter().any(|one| pitfall.is_made_by(one))
        })
    }

    /// Whether the agent has begun to use the tool that it is about.
    pub fn bears_on_command(&self, command: &Command) -> bool {
        let wrong = self.pitfall.iter().flat_map(|pitfall| &pitfall.wrong);
        let named: Vec<&String> = wrong.take(2).take_while(|word| word.starts_with(char::is_alphabetic)).collect();
        !named.is_empty() && command.call().iter().take(named.len()).eq(named)
    }

    pub fn bears_on_prompt(&self, terms: &BTreeSet<String>) -> bool {
        let subject = match &self.pitfall {
            Some(pitfall) => rules::subject(&pitfall.wrong.join(" ")),
            None => rules::subject(self.words()),
        };
        let shared = subject.intersection(terms).count();
        shared >= 2 && shared * 4 >= subject.len() || shared > 0 && shared == subject.len()
    }

    /// The user's words, without what is put around them.
    pub fn words(&self) -> &str {
        self.line
            .split_once('"')
            .filter(|_| self.pitfall.is_none())
            .map_or(&self.line, |(_, words)| words.strip_suffix('"').unwrap_or(words))
    }

    /// Whether a line of `instructions` says it already.
    pub fn is_stated_in(&self, instructions: &str) -> bool {
        if instructions.is_empty() {
            return false;
        } else if let Some(pitfall) = &self.pitfall {
            let (wrong, right) = (pitfall.wrong.join(" "), pitfall.right.join(" "));
            return !right.is_empty()
                && instructions.lines().any(|line| line.contains(&wrong) && line.contains(&right) && wrong != right);
        }
        let subject = rules::subject(self.words());
        let starts = subject.iter().map(|term| &term[..term.floor_char_boundary(3)]).collect::<Vec<_>>().join("|");
        instructions.lines().filter(|line| holds_any(&line.to_lowercase(), &starts)).any(|line| {
            let theirs = rules::subject(line);
            let shared = subject.intersection(&theirs).count();
            shared * 4 >= subject.len() * 3
                && shared * 4 >= theirs.len()
                && rules::relation(self.words(), line) != Relation::Reverses
        })
    }
}
