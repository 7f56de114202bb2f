//! Which of the matches for a prompt are worth a model's attention. On real sessions that is very few.

use std::collections::BTreeSet;

use super::conclusions::{self, Excerpt};
use super::{prose, rules};
use crate::capture::is_feature_branch;
use crate::{Kind, Record, Timestamp, search};

const ROOM: usize = 600;
/// After this many turns, a session has found out for itself what earlier ones knew.
const EARLY_TURNS: u32 = 4;
const SAME_BRANCH_HOURS: i64 = 72;
const JUST_NOW_HOURS: i64 = 6;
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
    let mut chosen: Vec<(Record, Option<String>)> = Vec::new();
    for record in matches {
        if record.kind != Kind::Turn {
            chosen.push((record, None));
            continue;
        }
        let Some(text) = statements(moment, &record) else { continue };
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

fn statements(moment: &Moment<'_>, turn: &Record) -> Option<String> {
    let is_agents = turn.role.as_deref() == Some("assistant");
    let mut statements =
        if is_agents { conclusions::of_agent(&turn.content) } else { conclusions::of_user(&turn.content) };
    // A rule has its own way to the agent, which knows when it has been reversed or dismissed.
    statements.retain(|statement| is_agents || rules::stated(statement).is_empty());
    statements.retain(|statement| is_agents || !moment.is_coding || !conclusions::is_a_status(statement));
    let Excerpt { text, shared, coverage, added } = conclusions::excerpt(moment.prompt, &statements, ROOM)?;
    if !moment.is_coding {
        return (added > 0).then_some(text);
    }
    let typed = prose::typed(moment.prompt);
    let answers = typed.last()?.is_question() && typed.len() <= 2 && shared >= 2 && coverage >= 0.6;
    let hours = moment.now.duration_since(turn.at).as_hours();
    let is_on_its_branch =
        moment.branch.is_some_and(is_feature_branch) && turn.provenance.branch.as_deref() == moment.branch;
    let continues = match is_agents {
        _ if moment.turns > EARLY_TURNS => false,
        true if is_on_its_branch => hours <= SAME_BRANCH_HOURS && shared >= 3,
        true => hours <= JUST_NOW_HOURS && shared >= 4 && coverage >= 0.35,
        false => false,
    };
    let is_a_fact_about_it =
        !is_agents && shared >= 2 && shared >= added && coverage >= 0.3 && conclusions::describes_something(&text);
    (added > 0 && (answers || continues || is_a_fact_about_it)).then_some(text)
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
