//! The part of a session that is sent: what its user typed, with just enough of the agent's replies to follow it.

use serde::Serialize;

use super::{Progress, Subject};
use crate::learning::{conclusions, habits, prose, rules, titles};
use crate::text::{chars, clip, one_line};
use crate::{MemoryId, Record, Timestamp, corrections, secrets};

const LONGEST_MESSAGE: usize = 2_000;
const LONGEST_TITLE: usize = 100;
const LONGEST_CONTEXT: usize = 160;
const LONGEST_OUTCOME: usize = 400;
/// With fewer prompts than this, a session's first prompt and last reply tell its story well enough.
const PROMPTS_TO_SUMMARISE: usize = 5;

/// Whose words a line holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Voice {
    User,
    Agent,
    /// The title of a plan, a log or somebody else's text.
    Pasted,
}

#[derive(Debug, Clone)]
pub(super) struct Line {
    pub voice: Voice,
    pub text: String,
    /// The id and the time of its turn.
    pub turn: MemoryId,
    pub at: Timestamp,
}

/// The next unread turns of one session.
#[derive(Debug, Clone)]
pub struct Extract {
    pub session: String,
    /// Where the session was before these turns, and where it is once they have been distilled.
    pub before: Progress,
    pub after: Progress,
    /// The summary of the turns before these.
    pub earlier: Option<Record>,
    pub(super) lines: Vec<Line>,
    pub(super) wants_summary: bool,
    /// Whether it could teach anything. If not, it is passed over for nothing.
    pub is_worth_asking: bool,
    pub is_last: bool,
}

impl Extract {
    /// `turns` are all of the session's that were captured, in order. Forgotten ones keep their place, and are not sent.
    pub fn of(session: &str, subject: Subject, turns: &[Record], progress: &Progress, earlier: Option<Record>) -> Self {
        let start = progress.read_to.as_ref().map_or(0, |(key, at)| {
            let last = turns.iter().position(|turn| turn.source_key.as_ref() == Some(key));
            last.map_or_else(|| turns.iter().take_while(|turn| turn.at <= *at).count(), |last| last + 1)
        });
        let (mut lines, mut end, mut used, mut is_worth_asking) = (Vec::new(), turns.len(), 0, false);
        for (place, turn) in turns.iter().enumerate().skip(start).filter(|(_, turn)| is_by(turn, "user")) {
            let Some(line) = prompt_line(subject, turn) else { continue };
            let reply = turns[..place].last().filter(|reply| line.voice == Voice::User && is_by(reply, "assistant"));
            let context = reply.map(|reply| reply_line(reply, LONGEST_CONTEXT));
            used += chars(&line.text) + context.as_ref().map_or(0, |context| chars(&context.text));
            if used > progress.room() && !lines.is_empty() {
                end = place;
                break;
            }
            is_worth_asking |=
                line.voice == Voice::User && (subject == Subject::Person || place > 0 || says_more(&line.text));
            lines.extend(context.into_iter().chain([line]));
        }
        let prompts = turns[..end].iter().filter(|turn| is_by(turn, "user")).count();
        let wants_summary = subject == Subject::Project && prompts >= PROMPTS_TO_SUMMARISE;
        if wants_summary {
            let mut replies = turns[start..end].iter().rev().filter(|turn| is_by(turn, "assistant"));
            if let Some(outcome) = replies.find(|reply| !conclusions::of_agent(&reply.content).is_empty()) {
                let line = reply_line(outcome, LONGEST_OUTCOME);
                match lines.iter_mut().find(|sent| sent.turn == outcome.id) {
                    Some(sent) => *sent = line,
                    None => lines.insert(lines.partition_point(|sent| sent.at <= outcome.at), line),
                }
            }
        }
        let last = turns[start..end].last().and_then(|turn| Some((turn.source_key.clone()?, turn.at)));
        let after = Progress { read_to: last.or(progress.read_to.clone()), failures: None, ..progress.clone() };
        let (session, before, is_last) = (session.to_owned(), progress.clone(), end == turns.len());
        Self { session, before, after, earlier, lines, wants_summary, is_worth_asking, is_last }
    }

    pub fn chars(&self) -> usize {
        self.lines.iter().map(|line| chars(&line.text)).sum()
    }

    /// The ids of the turns that it draws on.
    pub fn turns(&self) -> impl Iterator<Item = &MemoryId> {
        self.lines.iter().map(|line| &line.turn)
    }
}

fn is_by(turn: &Record, role: &str) -> bool {
    turn.is_live() && turn.role.as_deref() == Some(role)
}

/// Nothing for a routine order, such as "commit and push".
fn prompt_line(subject: Subject, turn: &Record) -> Option<Line> {
    // Masked before it is cut, since half a secret is no longer recognised.
    let prompt = secrets::mask(&turn.content).0;
    let line = |voice, text: &str, room| {
        Some(Line { voice, text: clip(&one_line(text), room).into_owned(), turn: turn.id.clone(), at: turn.at })
    };
    if subject == Subject::Person {
        return line(Voice::User, &prompt, LONGEST_MESSAGE);
    }
    let typed = prose::typed(&prompt).iter().map(|sentence| sentence.text).collect::<Vec<_>>().join(" ");
    if typed.is_empty() {
        line(Voice::Pasted, &titles::of(&prompt), LONGEST_TITLE)
    } else if titles::rank(&typed) > 0 || corrections::is_correction(&typed) || !habits::requests(&typed).is_empty() {
        line(Voice::User, &typed, LONGEST_MESSAGE)
    } else {
        None
    }
}

/// Its first conclusions, and the question that it ends in, which the next prompt may be answering.
fn reply_line(turn: &Record, room: usize) -> Line {
    let reply = secrets::mask(&turn.content).0;
    let question = reply.trim_end().lines().last().filter(|line| line.ends_with('?')).map(one_line);
    let question = question.map(|question| clip(&question, room * 2 / 3).into_owned()).unwrap_or_default();
    let mut concluded = conclusions::of_agent(&reply).join(" ");
    if concluded.is_empty() && question.is_empty() {
        concluded = one_line(&reply);
    }
    let text = format!("{} {question}", clip(&concluded, room - chars(&question))).trim().to_owned();
    Line { voice: Voice::Agent, text, turn: turn.id.clone(), at: turn.at }
}

/// Whether the prompt that opens a session does more than set its task.
fn says_more(prompt: &str) -> bool {
    rules::may_hold_one(prompt)
        || !rules::stated(prompt).is_empty()
        || !conclusions::of_user(prompt).is_empty()
        || !habits::requests(prompt).is_empty()
}
