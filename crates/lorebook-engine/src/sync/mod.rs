//! The store's side of syncing: which entries to send, and taking in those of any machine. The caller moves the files.
//!
//! A machine reads its own files as it reads the others', and only that marks their entries as sent. So a crash between
//! writing a file and noting it loses nothing.

mod fragments;
mod insights;
mod moves;
mod projects;
mod receive;
mod send;
mod sessions;
mod values;

use std::collections::BTreeSet;

use lorebook_api::Result;
use lorebook_core::Record;
use lorebook_core::sync::{Chain, Entry, Mark};
use lorebook_store::{Durability, Reader};
use serde::{Deserialize, Serialize};

pub use receive::Received;

use crate::Local;

/// Starts the key of the mark of each file that has been read.
const FILE: &str = "file ";
const PROGRESS: &str = "progress";

/// How far a store has sent its changes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// A digest of the folder and of what may travel. Under other terms, everything is looked at again.
    pub terms: String,
    /// The folder that has had what was sent.
    pub folder: String,
    /// The position of the last revision that was looked at.
    pub revision: i64,
    pub used_at: lorebook_api::Timestamp,
    /// Whether to send even what the folder has had, as it has lost some.
    pub is_resending: bool,
    /// How many erasures the machine's own files have been cleared of.
    pub cleared: usize,
}

#[doc(hidden)]
impl Local {
    pub fn sync_progress(&self) -> Result<Progress> {
        let mark = self.op_context().read()?.sync_mark(PROGRESS)?.unwrap_or_default();
        Ok(serde_json::from_str(&mark.sent).unwrap_or_default())
    }

    /// With `rereads`, every file counts as unread again.
    pub fn set_sync_progress(&self, progress: &Progress, rereads: bool) -> Result<()> {
        let cx = self.op_context();
        cx.store.retrying((), |()| {
            let writer = cx.write(Durability::Relaxed)?;
            if rereads {
                writer.delete_sync_marks(FILE)?;
            }
            writer
                .put_sync_mark(PROGRESS, &Mark { sent: serde_json::json!(progress).to_string(), ..Mark::default() })?;
            writer.commit()
        })
    }

    /// The names that [`Self::receive`] has been given.
    pub fn files_read(&self) -> Result<BTreeSet<String>> {
        let marks = self.op_context().read()?.sync_marks(FILE)?;
        Ok(marks.into_iter().map(|(key, _)| key[FILE.len()..].to_owned()).collect())
    }

    pub fn forget_file(&self, name: &str) -> Result<()> {
        let cx = self.op_context();
        cx.store.retrying((), |()| {
            let writer = cx.write(Durability::Relaxed)?;
            writer.delete_sync_marks(&format!("{FILE}{name}"))?;
            writer.commit()
        })
    }

    pub fn erased_keys(&self) -> Result<BTreeSet<String>> {
        Ok(self.op_context().read()?.erased_keys()?.into_iter().collect())
    }

    /// The next changes to memories, after which `progress` stands. `None` once there are no more.
    pub fn changes_to_send(&self, progress: &mut Progress) -> Result<Option<Vec<Entry>>> {
        send::changes(&self.op_context(), progress)
    }

    /// What has no place in the history: erasures, use, moves, insights, verdicts and the records of sessions.
    pub fn rest_to_send(&self, progress: &mut Progress) -> Result<Vec<Entry>> {
        send::rest(&self.op_context(), progress)
    }

    /// Takes in the entries of one file, all or none.
    pub fn receive(&self, file: &str, entries: &[Entry]) -> Result<Received> {
        let cx = self.op_context();
        cx.store.retrying((), |()| receive::receive(&cx, &format!("{FILE}{file}"), entries))
    }
}

/// The chain of a memory as it is now: what its mark has, and then what its history has since.
fn chain_of(reader: &Reader<'_>, record: &Record, mark: &Mark) -> Result<Chain> {
    let mut chain = mark.chain.clone();
    if record.version != mark.version {
        let versions = if record.version == 1 { vec![record.clone()] } else { reader.versions_of(record)? };
        versions
            .iter()
            .filter(|version| version.version > mark.version)
            .for_each(|version| chain.push(&send::portable(version)));
    }
    Ok(chain)
}
