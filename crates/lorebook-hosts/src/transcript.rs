//! A host's transcript as the events that its hooks would have sent, with the same ids.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};

use lorebook_core::capture::{Happening, SessionEvent};
use lorebook_core::{Timestamp, time};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Host;
use crate::spec::TranscriptSpec;
use crate::typed::typed;

const LONGEST_LABEL: usize = 4_096;

/// An event, with the session and the working folder that it belongs to. It has not been cleaned.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TranscriptEvent {
    pub session: String,
    pub folder: String,
    pub event: SessionEvent,
}

/// The transcripts in each folder that an import has met, oldest first, each with the id of its first record.
#[derive(Default)]
pub struct Forks(pub(crate) HashMap<PathBuf, Vec<(PathBuf, String)>>);

/// All that a reader knows just after a prompt, so that another can go on from there.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Position {
    pub session: String,
    pub(crate) folder: String,
    pub(crate) branch: String,
    pub(crate) turn: Option<String>,
    /// Whether the prompts come from another agent and the replies go to it. Only its commands count.
    pub(crate) is_subagent: bool,
    /// Whether the host will say when the turn is over.
    pub(crate) awaits_end: bool,
    /// Whether a timer started the turn, and not the user.
    pub(crate) is_timed: bool,
}

/// Reads one transcript's records, in order.
pub struct Reader {
    host: Host,
    pub(crate) position: Position,
    /// The time of the latest record that has one.
    at: Option<Timestamp>,
    /// The agent's latest words. They are its reply if it does nothing more in this turn.
    pub(crate) last_words: Option<TranscriptEvent>,
    /// Tool calls that have no result yet, by id: the start of what a hook would be sent.
    pub(crate) calls: HashMap<String, Value>,
    /// Prompts that were typed while the agent was at work, oldest first.
    pub(crate) queued: VecDeque<String>,
    pub(crate) seen: HashSet<String>,
    /// The session that each record which a fork has copied is from.
    pub(crate) copied: HashMap<String, String>,
    pub(crate) events: Vec<TranscriptEvent>,
}

impl Reader {
    pub fn new(host: Host, position: Position) -> Self {
        Self {
            host,
            position,
            at: None,
            last_words: None,
            calls: HashMap::new(),
            queued: VecDeque::new(),
            seen: HashSet::new(),
            copied: HashMap::new(),
            events: Vec::new(),
        }
    }

    /// Takes what the place of the transcript's file says about its session.
    pub fn of_file(mut self, path: &Path, forks: &mut Forks) -> Self {
        if let Some(spec) = &self.host.spec().transcripts {
            self.position.folder = (spec.ran_in)(path).unwrap_or(self.position.folder);
            self.copied = (spec.copied)(path, forks);
        }
        self
    }

    /// Whether a session that format 1's hooks captured cannot be recognised in its transcript.
    pub fn had_other_ids(&self) -> bool {
        self.host.spec().transcripts.as_ref().is_some_and(|spec| spec.had_other_ids)
    }

    /// The host whose transcripts have such a record.
    pub fn host_of(record: &Value) -> Option<Host> {
        host_whose(|transcripts| (transcripts.wrote)(record))
    }

    /// As [`Self::host_of`], for a first record that is too long to have been read whole.
    pub fn host_of_start(start: &str) -> Option<Host> {
        let start = &start[..start.floor_char_boundary(200)];
        host_whose(|transcripts| transcripts.marks.iter().any(|mark| start.contains(mark)))
    }

    /// The events that `record` completes, or `None` if its type is unknown.
    pub fn read(&mut self, record: &Value) -> Option<Vec<TranscriptEvent>> {
        let at = record["timestamp"].as_str().and_then(|written| time::parse(written).ok());
        self.at = at.map(|period| period.start).or(self.at);
        let is_known = (self.host.spec().transcripts.as_ref()?.read)(self, record);
        is_known.then(|| std::mem::take(&mut self.events))
    }

    /// The reply that the file ends on, unless its turn is still going on.
    pub fn finish(&mut self) -> Option<TranscriptEvent> {
        self.last_words.take().filter(|_| !self.position.awaits_end)
    }

    pub fn position(&self) -> &Position {
        &self.position
    }

    fn placed(&self, mut event: SessionEvent) -> Option<TranscriptEvent> {
        event.at = self.at;
        event.origin.host = Some(self.host.to_string());
        event.origin.branch =
            Some(self.position.branch.clone()).filter(|branch| !branch.is_empty() && branch != "HEAD");
        let Position { session, folder, .. } = &self.position;
        (!session.is_empty()).then(|| TranscriptEvent { session: session.clone(), folder: folder.clone(), event })
    }

    pub(crate) fn in_turn(&self, happening: Happening) -> Option<TranscriptEvent> {
        self.placed(SessionEvent::new(self.position.turn.clone(), happening)).filter(|_| !self.position.is_subagent)
    }

    pub(crate) fn prompt<'a>(&mut self, parts: impl IntoIterator<Item = &'a str>) {
        let prompt = typed(self.host, parts);
        self.position.is_timed &= prompt.is_none();
        self.events.extend(prompt.and_then(|prompt| self.in_turn(prompt)));
    }

    pub(crate) fn say(&mut self, text: String) {
        self.last_words = self.in_turn(Happening::Reply { text }).filter(|_| !self.position.is_timed);
    }

    pub(crate) fn end_turn(&mut self) {
        self.events.extend(self.last_words.take());
    }

    pub(crate) fn report(&mut self, events: Vec<SessionEvent>) {
        for event in events {
            self.events.extend(self.placed(event));
        }
    }
}

fn host_whose(is_meant: impl Fn(&TranscriptSpec) -> bool) -> Option<Host> {
    Host::ALL.iter().copied().find(|host| host.spec().transcripts.as_ref().is_some_and(&is_meant))
}

/// The texts of a message's content, which is one text or a list of blocks.
pub(crate) fn texts(content: &Value) -> impl Iterator<Item = &str> {
    content.as_str().into_iter().chain(blocks(content).filter_map(|block| block["text"].as_str()))
}

pub(crate) fn joined(content: &Value) -> String {
    texts(content).collect::<Vec<_>>().join("\n")
}

pub(crate) fn blocks(content: &Value) -> impl Iterator<Item = &Value> {
    content.as_array().into_iter().flatten()
}

/// An id or a path. Every later event gets a copy, so it must not be of any length.
pub(crate) fn label(value: &Value) -> Option<String> {
    value.as_str().map(|text| lorebook_core::text::clip(text, LONGEST_LABEL).into_owned())
}

pub(crate) fn set(field: &mut String, value: &Value) {
    if let Some(text) = label(value).filter(|text| !text.is_empty()) {
        *field = text;
    }
}
