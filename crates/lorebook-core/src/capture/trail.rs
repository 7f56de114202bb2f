//! What capture must remember about a session from one event to the next.

use serde::{Deserialize, Serialize};

use super::work::Work;
use super::{Happening, SessionEvent, errors, keep_ends};
use crate::distil::Progress;
use crate::learning::diagnostic::Diagnostic;
use crate::learning::shell;
use crate::learning::watch::{Cure, Watch};
use crate::{Kind, Timestamp, corrections, digest};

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
    Fix(Cure),
    /// This command line worked, which may disprove a pitfall.
    Worked(String),
}

/// A session so far. It names turns and errors by their keys, and holds none of their text.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trail {
    pub first_turn: Option<String>,
    pub last_prompt: Option<String>,
    pub last_reply: Option<String>,
    pub work: Work,
    /// Whether format 1 began it. No later format leaves the field out.
    #[serde(default = "yes")]
    pub is_from_format_1: bool,
    #[serde(skip_serializing_if = "Progress::is_new")]
    pub distilled: Progress,
    watch: Watch,
}

const fn yes() -> bool {
    true
}

impl Trail {
    /// Takes in the next event of `session`, which has been through a [`super::Cleaner`].
    pub fn observe(&mut self, session: &str, event: &SessionEvent) -> Vec<Effect> {
        let effects = self.effects_of(session, event);
        let stored =
            effects.iter().find_map(|effect| if let Effect::Store(draft) = effect { Some(draft) } else { None });
        self.work.note(event, stored.map(|draft| draft.key.as_str()));
        let is_cured = |key: &str| effects.iter().any(|effect| matches!(effect, Effect::Fix(cure) if cure.key == key));
        self.work.failing.retain(|(_, error)| !is_cured(error));
        effects
    }

    pub fn end_turn(&mut self) {
        self.watch.end_turn();
    }

    /// Drops what may retell a turn that has been erased, or that was never captured.
    pub fn withhold(&mut self) {
        self.watch.end_turn();
        self.work.withhold();
        self.distilled.summary = None;
    }

    /// It changes with every new turn.
    pub fn place(&self) -> String {
        digest::key(&[&self.last_prompt, &self.last_reply].map(|key| key.as_deref().unwrap_or_default()))
    }

    /// Whether it has turns that the distil job has yet to read.
    pub fn is_unread(&self) -> bool {
        self.last_prompt.is_some() && self.distilled.finished != Some(self.place())
    }

    /// Withholds, unless it has already been through this many erasures.
    pub fn catch_up(&mut self, erasures: u32) {
        if self.work.erasures < erasures {
            self.withhold();
            self.work.erasures = erasures;
        }
    }

    fn effects_of(&mut self, session: &str, event: &SessionEvent) -> Vec<Effect> {
        // Without the host's id, an event is told from a repeat of its words by the turn that came before it.
        let draft = |kind: Kind, role, identity: &str, after: &Option<String>, content: String| {
            let place = event.id.as_deref().or(after.as_deref()).unwrap_or_default();
            let key = digest::key(&[session, kind.as_str(), role, place, identity]);
            let provenance = Box::new(crate::Provenance { branch: event.origin.branch.clone(), ..Default::default() });
            Draft { key, kind, role: Some(role), content, at: event.at, provenance, corrects: None }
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
                self.watch.end_turn();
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
                self.watch.end_turn();
                vec![Effect::Store(turn)]
            }
            Happening::TurnFailed { error } => {
                let content = keep_ends(&format!("The turn failed: {error}"), errors::LONGEST);
                vec![Effect::Store(draft(Kind::Error, "system", "", &self.last_prompt, content))]
            }
            Happening::CommandFailed { command, output } | Happening::CommandSucceeded { command, output } => {
                let Some(diagnostic) = Diagnostic::of(&event.happening) else {
                    let mut cures = self.watch.succeeded(command, output, event.origin.checkout.as_deref());
                    for pitfall in
                        cures.iter_mut().map(|cure| &mut cure.pitfall).filter(|pitfall| pitfall.is_of_machine)
                    {
                        pitfall.machine.clone_from(&event.origin.machine);
                    }
                    let worked = matches!(event.happening, Happening::CommandSucceeded { .. }).then(|| command.clone());
                    return worked.map(Effect::Worked).into_iter().chain(cures.into_iter().map(Effect::Fix)).collect();
                };
                if shell::commands(command).iter().any(|part| part.program() == "lorebook") {
                    return Vec::new();
                }
                let content = errors::describe(command, output);
                // A hook and a transcript may cut a long output differently, so an id makes it needless.
                let identity = if event.id.is_some() { command } else { &content };
                let mut error = draft(Kind::Error, "tool", identity, &self.last_prompt, content.clone());
                error.provenance.command = Some(errors::shown(command));
                self.watch.failed(&error.key, &keep_ends(command, errors::LONGEST), diagnostic, output);
                vec![Effect::Store(error)]
            }
            Happening::Edited { .. } => {
                self.watch.edited();
                Vec::new()
            }
            Happening::Read { .. } | Happening::Summarised { .. } => Vec::new(),
        }
    }
}
