//! What capture must remember about a session from one event to the next.

use serde::{Deserialize, Serialize};

use super::commands::{self, Part};
use super::{Happening, SessionEvent, errors, keep_ends};
use crate::{Kind, Timestamp, corrections, digest};

/// How many failures may wait for a fix at once. The oldest gives way.
const MOST_OPEN: usize = 8;
/// How many of the last steps before a success make up the fix.
const MOST_STEPS: usize = 6;
const LONGEST_STEP: usize = 200;

/// A memory to store, unless one with its key is already there.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Draft {
    /// The record's `source_key`.
    pub key: String,
    pub kind: Kind,
    pub role: Option<&'static str>,
    pub content: String,
    pub at: Option<Timestamp>,
    pub provenance: Box<crate::Provenance>,
    /// The key of the reply that it corrects, whose id goes in the provenance.
    pub corrects: Option<String>,
}

/// What an event does to the store.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Effect {
    Store(Draft),
    /// The error with this key has a likely fix, for [`super::add_fix`].
    Fix {
        key: String,
        fix: String,
    },
}

/// A session so far. It names memories by key; its only text is the steps that may turn out to be a fix.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trail {
    first_turn: Option<String>,
    last_prompt: Option<String>,
    last_reply: Option<String>,
    open: Vec<OpenFailure>,
}

/// A command that has failed and not yet succeeded.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct OpenFailure {
    key: String,
    /// What has to succeed.
    work: Vec<String>,
    /// A digest of each part of its line, to tell what a later line adds.
    parts: Vec<String>,
    steps: Vec<String>,
}

impl Trail {
    /// Takes in the next event of `session`, which has been through a [`super::Cleaner`].
    pub fn observe(&mut self, session: &str, event: &SessionEvent) -> Vec<Effect> {
        // Without the host's id, an event is told from a repeat of its words by the turn that came before it.
        let draft = |kind: Kind, role, identity: &str, after: &Option<String>, content: String| {
            let place = event.id.as_deref().or(after.as_deref()).unwrap_or_default();
            let key = digest::key(&[session, kind.as_str(), role, place, identity]);
            Draft { key, kind, role: Some(role), content, at: event.at, ..Draft::default() }
        };
        match &event.happening {
            Happening::Prompt { text } | Happening::Reply { text } | Happening::TurnFailed { error: text }
                if text.is_empty() =>
            {
                Vec::new()
            }
            Happening::Prompt { text } => {
                let turn = draft(Kind::Turn, "user", text, &self.last_reply, text.clone());
                self.last_prompt = Some(turn.key.clone());
                // What opens a session is an instruction, however it is worded: there is nothing to correct yet.
                let opens_session = *self.first_turn.get_or_insert_with(|| turn.key.clone()) == turn.key;
                let correction = (!opens_session && corrections::is_correction(text)).then(|| Draft {
                    corrects: self.last_reply.clone(),
                    ..draft(Kind::Correction, "user", text, &self.last_reply, keep_ends(text, errors::LONGEST))
                });
                [turn].into_iter().chain(correction).map(Effect::Store).collect()
            }
            Happening::Reply { text } => {
                let turn = draft(Kind::Turn, "assistant", text, &self.last_prompt, text.clone());
                self.first_turn.get_or_insert_with(|| turn.key.clone());
                self.last_reply = Some(turn.key.clone());
                vec![Effect::Store(turn)]
            }
            Happening::TurnFailed { error } => {
                let content = keep_ends(&format!("The turn failed: {error}"), errors::LONGEST);
                vec![Effect::Store(draft(Kind::Error, "system", "", &self.last_prompt, content))]
            }
            Happening::CommandFailed { command, output } => {
                let content = errors::describe(command, output);
                // A hook and a transcript may cut a long output differently, so an id makes it needless.
                let identity = if event.id.is_some() { command } else { &content };
                let error = draft(Kind::Error, "tool", identity, &self.last_prompt, content.clone());
                self.fail(error, command, output).into_iter().collect()
            }
            Happening::CommandSucceeded { command, .. } => self.succeed(&commands::parts(command)),
            Happening::Edited { paths } => {
                for failure in &mut self.open {
                    paths.iter().for_each(|path| failure.note(format!("edited {path}")));
                }
                Vec::new()
            }
        }
    }

    fn fail(&mut self, mut error: Draft, command: &str, output: &str) -> Option<Effect> {
        let parts = commands::parts(command);
        // A search that finds nothing exits 1 in silence, which is an answer and not a failure.
        let found_nothing = output.is_empty() && parts.iter().all(Part::only_looks);
        if found_nothing || parts.iter().any(|part| part.program() == "lorebook") {
            return None;
        }
        if !self.open.iter().any(|failure| failure.key == error.key) {
            self.open.drain(..self.open.len().saturating_sub(MOST_OPEN - 1));
            self.open.push(OpenFailure {
                key: error.key.clone(),
                work: commands::work(&parts),
                parts: parts.iter().map(|part| digest::short(&part.text)).collect(),
                steps: Vec::new(),
            });
        }
        error.provenance.command = Some(errors::shown(command));
        Some(Effect::Store(error))
    }

    fn succeed(&mut self, parts: &[Part]) -> Vec<Effect> {
        let (done, mut fixes) = (commands::work(parts), Vec::new());
        self.open.retain_mut(|failure| {
            if !failure.work.iter().all(|key| done.contains(key)) {
                failure.note_command(parts.iter().filter(|part| !part.only_looks()));
                return true;
            }
            // What the line does before the part that used to fail belongs to the fix, as in `cd web && npm test`.
            let end = parts.iter().rposition(|part| failure.work.contains(&part.key())).map_or(0, |last| last + 1);
            let is_new = |part: &&Part| !failure.parts.contains(&digest::short(&part.text));
            let matters =
                |part: &&Part| part.program() == "cd" || !part.only_looks() || failure.work.contains(&part.key());
            let added: Vec<_> = parts[..end].iter().filter(is_new).filter(matters).collect();
            failure.note_command(added.into_iter());
            // With nothing done in between, the failure was a passing one and there is no fix to tell.
            if !failure.steps.is_empty() {
                fixes.push(Effect::Fix { key: failure.key.clone(), fix: failure.steps.join("; ") });
            }
            false
        });
        fixes
    }
}

impl OpenFailure {
    fn note_command<'a>(&mut self, parts: impl Iterator<Item = &'a Part>) {
        let line = parts.map(|part| part.text.as_str()).collect::<Vec<_>>().join(" && ");
        if !line.is_empty() {
            self.note(format!("ran `{}`", keep_ends(&line, LONGEST_STEP).replace('\n', " ")));
        }
    }

    fn note(&mut self, step: String) {
        self.steps.retain(|earlier| *earlier != step);
        self.steps.drain(..self.steps.len().saturating_sub(MOST_STEPS - 1));
        self.steps.push(step);
    }
}
