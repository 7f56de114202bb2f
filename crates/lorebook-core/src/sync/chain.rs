//! A memory's history as a chain of digests, each made from a version and the link before it.
//!
//! The chains of all machines form a tree. Wherever it branches, the smaller link keeps the memory's id, and the other
//! becomes a memory whose id is made from its link. So the result depends on the tree alone, and not on the order in
//! which a machine heard of its parts.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{MemoryId, Record, digest, lineage};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chain(Vec<String>);

/// How another chain stands to ours.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Meeting {
    /// It is ours, or the start of it.
    Known,
    Ahead,
    Branched {
        theirs_stays: bool,
        /// The id that the other branch goes on under.
        fork: MemoryId,
        /// Whether the branch that stays has itself come to what the other says.
        is_redundant: bool,
    },
}

/// The id of the memory that a branch starting with `link` would become.
pub fn fork_id(link: &str) -> String {
    digest::derived_id('m', &["fork", link])
}

fn stamp_in(link: &str) -> &str {
    link.rsplit('.').next().unwrap_or_default()
}

impl Chain {
    pub fn last(&self) -> Option<&str> {
        self.0.last().map(String::as_str)
    }

    /// Adds a version, unless it says what the last one does.
    pub fn push(&mut self, version: &Record) {
        let mut provenance = version.provenance.clone();
        provenance.synced = None;
        let stamp = digest::short(&json!([lineage::stamp(version), version.superseded_by, provenance]).to_string());
        if self.last().map(stamp_in) != Some(&stamp) {
            let link = digest::short(&format!("{} {stamp}", self.last().unwrap_or(&version.id)));
            self.0.push(format!("{link}.{stamp}"));
        }
    }

    pub fn meet(&self, theirs: &Self) -> Meeting {
        let shared = self.0.iter().zip(&theirs.0).take_while(|(ours, theirs)| ours == theirs).count();
        match (&self.0[shared..], &theirs.0[shared..]) {
            (_, []) => Meeting::Known,
            ([], _) => Meeting::Ahead,
            (ours, theirs) => {
                let theirs_stays = theirs[0] < ours[0];
                let (stays, leaves) = if theirs_stays { (theirs, ours) } else { (ours, theirs) };
                let is_redundant =
                    stays.iter().any(|link| Some(stamp_in(link)) == leaves.last().map(|end| stamp_in(end)));
                Meeting::Branched { theirs_stays, fork: MemoryId::new(fork_id(&leaves[0])), is_redundant }
            }
        }
    }

    /// The ids that another machine may have given to the versions of the memory `id`.
    pub fn forks_within(&self, id: &str) -> Vec<String> {
        let forks: Vec<String> = self.0.iter().map(|link| fork_id(link)).collect();
        let start = forks.iter().position(|fork| fork == id).unwrap_or(0);
        forks[start..].to_vec()
    }
}
