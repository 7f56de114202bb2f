//! What one user's machines tell each other. Entries may be read in any order and any number of times, and no clock
//! decides between them.

mod chain;
pub mod fragment;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use chain::{Chain, Meeting, fork_id};

use crate::{Kind, MemoryId, Record, ScopeId, digest};

/// Starts the key of a host's summary of a session.
pub const SUMMARY: &str = "summary";

/// One line of a machine's file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// A memory's id, or what else the entry is about, with its kind in front.
    pub key: String,
    /// `None` for `global`, and for an erasure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<ProjectRef>,
    #[serde(flatten)]
    pub body: Body,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Body {
    Memory {
        chain: Chain,
        /// The memory that this one is a rival edit of.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        rival: Option<MemoryId>,
        record: Box<Record>,
    },
    /// Whatever has this key is gone for good.
    Erased,
    /// Something without a history of its own. The value that has been changed more often wins.
    Value {
        count: u32,
        digest: String,
        value: Value,
        /// The other keys whose erasure takes it along.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        erased_with: Vec<String>,
    },
    /// All that this project had is now the entry's project's.
    Moved { from: ProjectRef },
}

/// A project, as another machine can recognise it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ProjectRef {
    pub id: ScopeId,
    pub name: String,
    pub key: Option<String>,
    pub remote: Option<String>,
}

/// What a store keeps for each key that has been in the folder. It holds no text.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Mark {
    pub is_erased: bool,
    /// A memory's chain as of its `version`, which later versions in its history extend.
    pub chain: Chain,
    /// For a memory, the version that `chain` ends with. For a value, its count.
    pub version: u32,
    /// A digest of what the folder is known to have.
    pub sent: String,
    pub rival: Option<MemoryId>,
    /// The pair that the two rivals were last put to review as.
    pub pair: Option<String>,
    /// For a fragment, every digest that the folder has had.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub earlier: BTreeSet<String>,
    /// For a project that was merged into another, that one's id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_to: Option<ScopeId>,
}

impl Entry {
    pub fn erased(key: String) -> Self {
        Self { key, project: None, body: Body::Erased }
    }

    /// The keys whose erasure takes this entry along. A version may have become a memory of its own since.
    pub fn erasable_by(&self) -> Vec<String> {
        match &self.body {
            Body::Memory { chain, .. } => [self.key.clone()].into_iter().chain(chain.last().map(fork_id)).collect(),
            Body::Value { erased_with, .. } => [&self.key].into_iter().chain(erased_with).cloned().collect(),
            Body::Erased | Body::Moved { .. } => Vec::new(),
        }
    }

    /// Whether it is a conversation as it was held, which travels only on request.
    pub fn is_talk(&self) -> bool {
        match &self.body {
            Body::Memory { record, .. } => record.kind == Kind::Turn,
            Body::Value { .. } => self.key.starts_with(SUMMARY),
            Body::Erased | Body::Moved { .. } => false,
        }
    }

    /// The projects that it would change.
    pub fn projects(&self) -> impl Iterator<Item = &ProjectRef> {
        self.project.iter().chain(if let Body::Moved { from } = &self.body { Some(from) } else { None })
    }
}

/// Equal for two machines' copies of a memory once neither has anything to tell the other.
pub fn digest_of(chain: &Chain, record: &Record) -> String {
    digest::short(&json!([chain.last(), record.usage]).to_string())
}

/// The usage of a memory that two machines have used. Any order of merging gives the same.
pub fn merged_usage(one: crate::Usage, other: crate::Usage) -> crate::Usage {
    let later =
        if (one.importance_at, one.importance) >= (other.importance_at, other.importance) { one } else { other };
    crate::Usage { uses: one.uses.max(other.uses), touched_at: one.touched_at.max(other.touched_at), ..later }
}
