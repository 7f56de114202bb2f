//! Changes as the audit log keeps them, and what it takes to reverse one.

use serde::{Deserialize, Serialize};

use crate::{MemoryId, Record, State, Timestamp, Usage, word_enum};

word_enum! {
    /// The way in that a change came through.
    #[derive(Default)]
    pub enum Surface as "surface" {
        /// A program using the library.
        #[default]
        Library = "library",
        /// The command line.
        Cli = "cli",
        /// An agent's hook.
        Hook = "hook",
        /// An agent's tool call.
        Mcp = "mcp",
        /// A request to the HTTP API.
        Http = "http",
        /// The web page.
        Web = "web",
        /// A background job.
        Job = "job",
    }
}

word_enum! {
    /// What a change did.
    #[derive(Default)]
    pub enum Action as "action" {
        /// Saved a memory.
        #[default]
        Remember = "remember",
        /// Edited a memory.
        Edit = "edit",
        /// Confirmed that a memory still holds.
        Confirm = "confirm",
        /// Moved a memory to the trash.
        Forget = "forget",
        /// Destroyed a memory.
        Erase = "erase",
        /// Brought a memory back.
        Restore = "restore",
        /// Replaced several memories at once.
        Consolidate = "consolidate",
        /// Read memories from a file.
        Import = "import",
        /// Moved a folder's memories to the project that it was linked to.
        Link = "link",
        /// Made one memory of two.
        Merge = "merge",
        /// Replaced a memory with another that was already there.
        Supersede = "supersede",
        /// Moved faded memories to the trash.
        Fade = "fade",
        /// Stored what happened in an agent's session.
        Capture = "capture",
        /// Stored what a language model made of a session.
        Distil = "distil",
        /// Reversed another change.
        Undo = "undo",
    }
}

/// Who did what, and when.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChangeRecord {
    pub id: String,
    pub at: Timestamp,
    pub action: Action,
    pub actor: String,
    pub surface: Surface,
    pub session: Option<String>,
    pub undoes: Option<String>,
    pub undone_by: Option<String>,
}

impl ChangeRecord {
    /// Whether someone asked for it, so that a bare `undo` may mean it.
    pub fn is_explicit(&self) -> bool {
        !matches!(self.surface, Surface::Hook | Surface::Job) && self.action != Action::Undo
    }
}

/// What one change did to one memory. A creation has no `before`; an erasure has neither side.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    pub change: String,
    pub memory: MemoryId,
    pub before: Option<Record>,
    pub after: Option<Record>,
}

impl Revision {
    /// `current` as it would be without this revision, or `None` if a later change stands in the way.
    ///
    /// States are compared rather than versions, so that undoing the last edit frees the one before it.
    pub fn reverse(&self, current: &Record) -> Option<Record> {
        let after = self.after.as_ref().filter(|after| without_bookkeeping(after) == without_bookkeeping(current))?;
        Some(match &self.before {
            Some(before) => Record { usage: reverse_usage(before, after, &current.usage)?, ..before.clone() },
            // Only erasing destroys.
            None => Record { state: State::Trashed, ..current.clone() },
        })
    }
}

fn without_bookkeeping(record: &Record) -> Record {
    Record { version: 0, updated_at: Timestamp::default(), usage: Usage::default(), by_agent: false, ..record.clone() }
}

/// Takes back what the change did to usage, and keeps what use has done since. `None` if an edit has since set the
/// importance again.
fn reverse_usage(before: &Record, after: &Record, current: &Usage) -> Option<Usage> {
    // Any other change moves the stored importance only to bring it up to date, or to pool it.
    let fading = |record: &Record| (record.load, record.kind, record.pinned, record.usage.uses);
    let was_set = fading(before) == fading(after) && before.usage.importance != after.usage.importance;
    let (before, after) = (&before.usage, &after.usage);
    if was_set && current.uses == after.uses && current.importance != after.importance {
        return None;
    }
    let is_unused_since = (current.importance, current.importance_at) == (after.importance, after.importance_at);
    let Usage { importance, importance_at, .. } = if was_set || is_unused_since { *before } else { *current };
    Some(Usage {
        importance,
        importance_at,
        uses: current.uses.saturating_add(before.uses).saturating_sub(after.uses),
        touched_at: if current.touched_at == after.touched_at { before.touched_at } else { current.touched_at },
    })
}
