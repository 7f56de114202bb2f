//! A host's transcript as the events that its hooks would have sent, with the same ids.

mod claude_code;
mod codex;

use std::collections::{HashMap, HashSet};

use lorebook_core::capture::{Happening, SessionEvent};
use lorebook_core::{Timestamp, time};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Host;

const LONGEST_LABEL: usize = 4_096;

/// An event, with the session and the working folder that it belongs to. It has not been cleaned.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Heard {
    pub session: String,
    pub folder: String,
    pub event: SessionEvent,
}

/// All that a reader knows just after a prompt, so that another can go on from there.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Position {
    pub session: String,
    folder: String,
    turn: Option<String>,
    /// Whether the prompts come from another agent and the replies go to it. Only its commands count.
    is_subagent: bool,
    /// Whether the host will say when the turn is over.
    awaits_end: bool,
}

/// Reads one transcript's records, in order.
pub struct Reader {
    host: Host,
    position: Position,
    /// The time of the latest record that has one.
    at: Option<Timestamp>,
    /// The agent's latest words. They are its reply if it does nothing more in this turn.
    last_words: Option<Heard>,
    /// Tool calls that have no result yet, by id: the start of what a hook would be sent.
    calls: HashMap<String, Value>,
    seen: HashSet<String>,
    heard: Vec<Heard>,
}

impl Reader {
    pub fn new(host: Host, position: Position) -> Self {
        Self {
            host,
            position,
            at: None,
            last_words: None,
            calls: HashMap::new(),
            seen: HashSet::new(),
            heard: Vec::new(),
        }
    }

    /// The host whose transcripts have such a record.
    pub fn host_of(record: &Value) -> Option<Host> {
        codex::wrote(record).then_some(Host::Codex).or(claude_code::wrote(record).then_some(Host::ClaudeCode))
    }

    /// As [`Self::host_of`], for a first record that is too long to have been read whole.
    pub fn host_of_start(start: &str) -> Option<Host> {
        let has = |word: &str| start[..start.floor_char_boundary(200)].contains(word);
        let is_claude = has("\"parentUuid\"") || has("\"queue-operation\"");
        has("\"session_meta\"").then_some(Host::Codex).or(is_claude.then_some(Host::ClaudeCode))
    }

    /// The events that `record` completes, or `None` if its type is unknown.
    pub fn read(&mut self, record: &Value) -> Option<Vec<Heard>> {
        let at = record["timestamp"].as_str().and_then(|written| time::parse(written).ok());
        self.at = at.map(|period| period.start).or(self.at);
        let is_known = if self.host == Host::Codex { self.read_codex(record) } else { self.read_claude_code(record) };
        is_known.then(|| std::mem::take(&mut self.heard))
    }

    /// The reply that the file ends on, unless its turn is still going on.
    pub fn finish(&mut self) -> Option<Heard> {
        self.last_words.take().filter(|_| !self.position.awaits_end)
    }

    pub fn position(&self) -> &Position {
        &self.position
    }

    fn placed(&self, mut event: SessionEvent) -> Option<Heard> {
        event.at = self.at;
        let Position { session, folder, .. } = &self.position;
        (!session.is_empty()).then(|| Heard { session: session.clone(), folder: folder.clone(), event })
    }

    fn in_turn(&self, happening: Happening) -> Option<Heard> {
        self.placed(SessionEvent::new(self.position.turn.clone(), happening)).filter(|_| !self.position.is_subagent)
    }

    fn prompt(&mut self, text: String) {
        self.heard.extend(self.in_turn(Happening::Prompt { text }));
    }

    fn say(&mut self, text: String) {
        self.last_words = self.in_turn(Happening::Reply { text });
    }

    fn end_turn(&mut self) {
        self.heard.extend(self.last_words.take());
    }

    fn report(&mut self, event: Option<SessionEvent>) {
        self.heard.extend(event.and_then(|event| self.placed(event)));
    }
}

/// The texts of a message's content, which is one text or a list of blocks.
fn texts(content: &Value) -> impl Iterator<Item = &str> {
    content.as_str().into_iter().chain(blocks(content).filter_map(|block| block["text"].as_str()))
}

fn joined(content: &Value) -> String {
    texts(content).collect::<Vec<_>>().join("\n")
}

fn blocks(content: &Value) -> impl Iterator<Item = &Value> {
    content.as_array().into_iter().flatten()
}

/// An id or a path. Every later event gets a copy, so it must not be of any length.
fn label(value: &Value) -> Option<String> {
    value.as_str().map(|text| lorebook_core::text::clip(text, LONGEST_LABEL).into_owned())
}

fn set(field: &mut String, value: &Value) {
    if let Some(text) = label(value).filter(|text| !text.is_empty()) {
        *field = text;
    }
}
