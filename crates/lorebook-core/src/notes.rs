//! Memories that are also files, and may be edited on either side.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Load, Record, Visibility, digest};

/// What a file and its memory were when the one was last read into the other.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Synced {
    /// A digest of the file's path. Another copy of the file has had other edits.
    pub file: String,
    /// A digest of what the file system knew the file by, which a rename does not change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub identity: Option<String>,
    /// The fingerprint that the file was exported with, if it was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// The file's fingerprint.
    pub written: String,
    /// The memory's, which differs if a secret was masked or the tier was full.
    pub stored: String,
    /// The tier and visibility that the file gave. An import's options may have given the memory others.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub given: Option<(Load, Visibility)>,
}

/// Which side has been edited since the two last agreed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Edited {
    NotTheFile,
    OnlyTheFile,
    Both,
}

impl Synced {
    /// Notes in `record` that it is what this file gives.
    pub fn mark(self, record: &mut Record) {
        let stored = fingerprint(record);
        record.provenance.synced = Some(Self { stored, ..self });
    }

    /// Compares this file with the memory that it stands for.
    pub fn against(&self, memory: &Record) -> Edited {
        let agreed =
            self.last_in(memory).map(|last| (last.written, last.stored)).or(self.base.clone().zip(self.base.clone()));
        match agreed {
            Some((written, _)) if written == self.written => Edited::NotTheFile,
            Some((_, stored)) if stored == fingerprint(memory) && memory.is_live() => Edited::OnlyTheFile,
            _ => Edited::Both,
        }
    }

    /// As [`with_edits`], but the tier and the visibility change only if the file's own have.
    pub fn apply(&self, memory: &Record, file: &Record) -> Record {
        let mut edited = with_edits(memory, file);
        if let Some((load, visibility)) = self.last_in(memory).and_then(|last| last.given) {
            edited.load = if file.load == load { memory.load } else { file.load };
            edited.visibility = if file.visibility == visibility { memory.visibility } else { file.visibility };
        }
        edited
    }

    fn last_in(&self, memory: &Record) -> Option<Self> {
        memory.provenance.synced.clone().filter(|last| (&last.file, &last.base) == (&self.file, &self.base))
    }
}

/// A digest of all that a file can change. What editors do to line ends and trailing spaces is no edit.
pub fn fingerprint(record: &Record) -> String {
    let content = record.content.replace("\r\n", "\n");
    let lines: Vec<&str> = content.trim().split(['\n', '\r']).map(str::trim_end).collect();
    // Exported files hold this digest, so it must not change when a record gains a field.
    let Record { name, description, load, kind, block, visibility, tags, pinned, .. } = record;
    let settings = json!([name, description, load, kind, block, visibility, tags, pinned]);
    let details = json!([record.models, record.overlays, record.cites, record.metadata, record.outcome]);
    let expiry = record.expires_at.map(|expiry| expiry.to_string()).unwrap_or_default();
    digest::short(&(json!([lines, settings, details]).to_string() + &expiry))
}

/// `memory` with what `file` says. Where it came from, its use and its place in history stay.
pub fn with_edits(memory: &Record, file: &Record) -> Record {
    let Record { name, description, content, load, kind, block, visibility, tags, pinned, .. } = file.clone();
    Record {
        name,
        description,
        content,
        load,
        kind,
        block,
        visibility,
        tags,
        pinned,
        models: file.models.clone(),
        overlays: file.overlays.clone(),
        cites: file.cites.clone(),
        paths: file.paths.clone(),
        metadata: file.metadata.clone(),
        outcome: file.outcome,
        expires_at: file.expires_at,
        ..memory.clone()
    }
}
