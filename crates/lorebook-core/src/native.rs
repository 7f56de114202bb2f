//! The native format: one JSON object a line. Every importer produces these, and an export is made of them.

mod memory;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::context::{Delivery, Session};
use crate::history::{ChangeRecord, Revision};
use crate::insights::Insight;
use crate::project::Project;
use crate::{Code, Error, MemoryId, Record, Result, ScopeId, Timestamp, digest, provenance, text};

/// The version that exports are written in.
pub const VERSION: u32 = 2;

/// A typed line.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Line {
    Header(Header),
    Project(Project),
    Memory(Box<Record>),
    Change(ChangeRecord),
    Revision {
        scope: ScopeId,
        #[serde(flatten)]
        revision: Box<Revision>,
    },
    /// The textless mark that an erased memory leaves.
    Erased {
        scope: ScopeId,
        key: String,
        /// Whether it holds for its owner alone.
        #[serde(default)]
        private: bool,
    },
    Gone(Gone),
    Session(Session),
    Delivery {
        session: String,
        epoch: u32,
        delivery: Delivery,
    },
    Use(Use),
    Insight(Box<Insight>),
    /// The digest of something that has been settled, and that no job may bring up or do again.
    Verdict {
        scope: ScopeId,
        key: String,
    },
    /// What cured a captured error.
    Fix {
        scope: ScopeId,
        #[serde(flatten)]
        cure: Box<crate::learning::watch::Cure>,
    },
    /// The record of a session's work.
    Trail {
        scope: ScopeId,
        session: String,
        trail: Box<crate::capture::Trail>,
    },
    /// Capture is off for this project, or for the session with this handle.
    CaptureOff {
        subject: String,
    },
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Header {
    pub format: String,
    pub version: u32,
    /// Whether the export is of a whole store, to be restored as it was.
    pub all: bool,
}

/// The textless note that a memory was forgotten or superseded.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Gone {
    pub id: MemoryId,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub scope: ScopeId,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub superseded_by: Option<MemoryId>,
    /// Ends with the version that is gone. An erased memory has none.
    pub lineage: Vec<String>,
}

/// A memory that a session used.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Use {
    pub session: String,
    pub memory: MemoryId,
    pub at: Timestamp,
    /// Whether the agent asked for it by name, rather than meeting it as a match.
    pub read: bool,
}

impl Header {
    pub fn new(all: bool) -> Self {
        Self { format: "lorebook".to_owned(), version: VERSION, all }
    }

    /// The header that `line` is, if it is one. A newer format is refused.
    pub fn of(line: &Value) -> Result<Option<Self>> {
        let header = Self::deserialize(line).ok().filter(|_| line["type"] == "header");
        match header {
            Some(Self { version, .. }) if version > VERSION => {
                let message = format!("The export is in format {version}, and this Lorebook reads up to {VERSION}.");
                Err(Error::new(Code::StoreTooNew, message, "Upgrade Lorebook and import it again."))
            }
            header => Ok(header),
        }
    }
}

impl Line {
    pub const TYPES: &[&str] = &[
        "header",
        "project",
        "trail",
        "change",
        "revision",
        "erased",
        "gone",
        "session",
        "delivery",
        "use",
        "insight",
        "verdict",
        "capture_off",
        "fix",
    ];

    /// Reads a line as people and programs write it: any letter case in keys, any usual spelling of a time.
    ///
    /// A line with content is a memory, whatever else it has. Its unknown keys are kept as metadata. Its id and scope
    /// are empty unless it gave them. With `masked`, its secrets are masked and counted there.
    pub fn read(line: Value, occurrence: u32, now: Timestamp, masked: Option<&mut usize>) -> Result<Self> {
        let Value::Object(fields) = line else {
            return Err(malformed("The record is not a JSON object".into()));
        };
        let mut fields: Map<_, _> = fields.into_iter().map(|(key, value)| (plain_key(&key), value)).collect();
        upgrade_export(&mut fields);
        match fields.get("type").and_then(Value::as_str) {
            _ if fields.contains_key("content") => {
                Ok(Self::Memory(Box::new(memory::read(fields, occurrence, now, masked)?)))
            }
            Some(kind) if Self::TYPES.contains(&kind) => decode(Value::Object(fields)),
            Some(kind) if kind != "memory" => Err(malformed(format!("Unknown record type {:?}", text::clip(kind, 40)))),
            _ => Err(Error::new(Code::MemoryEmpty, "The record has no content.", "Give it a \"content\" key.")),
        }
    }

    /// Replaces every scope that the line names. A store knows scopes by id, and a file by name.
    pub fn map_scopes(&mut self, map: impl Fn(ScopeId) -> Result<ScopeId>) -> Result<()> {
        let scopes = match self {
            Self::Memory(record) => vec![&mut record.scope],
            Self::Revision { scope, revision } => {
                let sides = revision.before.iter_mut().chain(&mut revision.after);
                sides.map(|record| &mut record.scope).chain([scope]).collect()
            }
            Self::Insight(insight) => vec![&mut insight.scope],
            Self::CaptureOff { subject } if !digest::is_id('s', subject) => {
                return map(ScopeId::new(&*subject)).map(|scope| *subject = scope.into());
            }
            Self::Erased { scope, .. }
            | Self::Gone(Gone { scope, .. })
            | Self::Fix { scope, .. }
            | Self::Trail { scope, .. }
            | Self::Verdict { scope, .. }
            | Self::Session(Session { scope, .. }) => {
                vec![scope]
            }
            Self::Header(_)
            | Self::Project(_)
            | Self::Change(_)
            | Self::Delivery { .. }
            | Self::Use(_)
            | Self::CaptureOff { .. } => Vec::new(),
        };
        scopes.into_iter().try_for_each(|scope| map(scope.clone()).map(|mapped| *scope = mapped))
    }
}

/// Equal for lines that could only be told apart by counting them, and `None` for one with an id of its own.
pub fn repeat_key(line: &Value) -> Option<String> {
    let field = |name: &str| {
        let found = line.as_object()?.iter().find(|(key, value)| plain_key(key) == name && !value.is_null());
        found.map(|(_, value)| value.to_string())
    };
    let parts = [field("content")?, field("session").unwrap_or_default(), field("at").unwrap_or_default()];
    field("ref").or_else(|| field("source_key")).is_none().then(|| digest::key(&parts.each_ref().map(String::as_str)))
}

/// What recognises a memory when its source is read again. `dated` says whether the source gave its time.
pub fn source_key(record: &Record, dated: bool, occurrence: u32) -> String {
    let session = record.session.as_deref().unwrap_or_default();
    match &record.source_ref {
        Some(source_ref) => digest::key(&["ref", session, source_ref]),
        None if record.kind.is_event() => {
            let at = if dated { record.at.to_string() } else { String::new() };
            digest::key(&["event", &record.content_key(), session, &at, &occurrence.to_string()])
        }
        None => digest::key(&["content", &record.content_key(), record.name.as_deref().unwrap_or_default()]),
    }
}

/// Only an export has a memory's `usage`, or revisions. The metadata in any other file is all the user's.
fn upgrade_export(line: &mut Map<String, Value>) {
    if line.get("usage").is_some_and(Value::is_object) {
        provenance::upgrade_format_1(line);
    } else if line.get("type").is_some_and(|kind| kind == "revision") {
        line.values_mut().filter_map(Value::as_object_mut).for_each(provenance::upgrade_format_1);
    }
}

/// A key as it is compared: letter case and the spaces around it do not matter.
pub fn plain_key(key: &str) -> String {
    key.trim().to_lowercase()
}

fn decode<T: serde::de::DeserializeOwned>(value: Value) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        // The cause may quote a value, and a report must not repeat a secret.
        let cause = crate::secrets::mask(&text::clip(&error.to_string(), 240)).0.into_owned();
        malformed(format!("The record is malformed: {}", cause.trim_end_matches('.')))
    })
}

fn malformed(problem: String) -> Error {
    Error::invalid(problem + ".", "Correct it and import the file again; what is already in will not be doubled.")
}
