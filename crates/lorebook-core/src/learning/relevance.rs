//! Which of the matches for a prompt are worth a model's attention. On real sessions that is very few.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use super::conclusions::{self, Excerpt};
use super::prose::{self, Sentence};
use super::rules;
use crate::capture::is_feature_branch;
use crate::{Kind, Record, Timestamp, search};

const ROOM: usize = 600;
/// After this many turns, a session has found out for itself what earlier ones knew.
const EARLY_TURNS: u32 = 4;
const SAME_BRANCH_HOURS: i64 = 72;
const JUST_NOW_HOURS: i64 = 6;
/// The terms that a turn must share with a coding agent's prompt.
const FEWEST_SHARED: usize = 2;
const LONGEST_LABEL: usize = 4;

/// A prompt, and where its session stands.
pub struct Moment<'a> {
    pub prompt: &'a str,
    /// Whether a coding agent is asking, whose user's turns are mostly about code that has changed since.
    pub is_coding: bool,
    pub branch: Option<&'a str>,
    pub turns: u32,
    pub now: Timestamp,
}

/// Up to `most` of `matches`, each with the statements to send if it is a turn.
pub fn choose(moment: &Moment<'_>, matches: Vec<Record>, most: usize) -> Vec<(Record, Option<String>)> {
    let sieve = LazyCell::new(|| Sieve::new(moment));
    let mut chosen: Vec<(Record, Option<String>)> = Vec::new();
    for record in matches {
        if record.kind != Kind::Turn {
            chosen.push((record, None));
            continue;
        }
        let Some(text) = sieve.statements(&record) else { continue };
        let terms = rules::subject(&text);
        let is_alike = |other: &String| {
            let theirs = rules::subject(other);
            terms.intersection(&theirs).count() * 2 >= terms.len().min(theirs.len())
        };
        let same_session = |other: &Record| moment.is_coding && other.session == record.session;
        // Of several turns on one change, the newest tells how it ended.
        match chosen
            .iter_mut()
            .find(|(other, said)| said.as_ref().is_some_and(|said| same_session(other) || is_alike(said)))
        {
            Some(earlier) if earlier.0.at < record.at => *earlier = (record, Some(text)),
            Some(_) => {}
            None => chosen.push((record, Some(text))),
        }
    }
    chosen.truncate(most);
    chosen
}

/// Finds what a past turn has to say to a prompt.
pub struct Sieve<'a> {
    moment: &'a Moment<'a>,
    asked: BTreeSet<String>,
    is_short_question: bool,
}

impl<'a> Sieve<'a> {
    pub fn new(moment: &'a Moment<'a>) -> Self {
        let typed = prose::typed(moment.prompt);
        let is_short_question = typed.len() <= 2 && typed.last().is_some_and(Sentence::is_question);
        // A plan or a log that was pasted asks nothing of earlier turns.
        let is_pasted = moment.is_coding && typed.is_empty();
        let asked = if is_pasted { BTreeSet::new() } else { search::terms(moment.prompt).into_iter().collect() };
        Self { moment, asked, is_short_question }
    }

    /// Whether no turn at all could pass.
    pub fn is_closed(&self) -> bool {
        self.moment.is_coding && self.asked.len() < FEWEST_SHARED
    }

    /// The statements of `turn` that are worth sending, if any.
    pub fn statements(&self, turn: &Record) -> Option<String> {
        let Moment { is_coding, branch, turns, now, .. } = *self.moment;
        let is_agents = turn.role.as_deref() == Some("assistant");
        let is_on_its_branch = branch.is_some_and(is_feature_branch) && turn.provenance.branch.as_deref() == branch;
        let fresh_hours = if is_on_its_branch { SAME_BRANCH_HOURS } else { JUST_NOW_HOURS };
        let is_fresh = is_agents && turns <= EARLY_TURNS && now.duration_since(turn.at).as_hours() <= fresh_hours;
        // Replies are long, and most need not be read.
        if self.is_closed() || is_coding && is_agents && !is_fresh && !self.is_short_question {
            return None;
        }
        let mut statements =
            if is_agents { conclusions::of_agent(&turn.content) } else { conclusions::of_user(&turn.content) };
        // A rule has its own way to the agent, which knows when it has been reversed or dismissed.
        statements.retain(|statement| is_agents || rules::stated(statement).is_empty());
        statements.retain(|statement| is_agents || !is_coding || !conclusions::is_a_status(statement));
        let Excerpt { text, shared, coverage, added } = conclusions::excerpt(&self.asked, &statements, ROOM)?;
        if !is_coding {
            return (added > 0).then_some(text);
        }
        let answers = self.is_short_question && coverage >= 0.6;
        let continues = is_fresh && if is_on_its_branch { shared >= 3 } else { shared >= 4 && coverage >= 0.35 };
        let is_a_fact_about_it =
            !is_agents && shared >= added && coverage >= 0.3 && conclusions::describes_something(&text);
        (shared >= FEWEST_SHARED && added > 0 && (answers || continues || is_a_fact_about_it)).then_some(text)
    }
}

/// Every name or tag that a prompt could be using, such as `parking-lot` for "the parking lot".
pub fn labels_in(prompt: &str) -> Vec<String> {
    let start = prompt[..prompt.floor_char_boundary(4_000)].to_lowercase();
    let words: Vec<&str> = start.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let runs = (1..=LONGEST_LABEL).flat_map(|length| words.windows(length));
    runs.flat_map(|run| ["-", "_", " "].map(|joint| run.join(joint))).collect::<BTreeSet<_>>().into_iter().collect()
}

/// Whether the prompt means the note by a label of its, and does not just happen to use a common word.
pub fn names(prompt: &str, note: &Record) -> bool {
    let (labels, said) = (labels_in(prompt), search::terms(prompt));
    let is_meant = |label: &String| {
        let is_marked = prompt.contains(&label.to_uppercase()) || prompt.contains(&format!("`{label}`"));
        let is_its_own_word = said.len() <= 6 && search::terms(&note.content).iter().any(|term| said.contains(term));
        labels.contains(label) && label.len() > 2 && (label.contains(['-', '_', ' ']) || is_marked || is_its_own_word)
    };
    !note.kind.is_event() && note.name.iter().chain(&note.tags).any(is_meant)
}
