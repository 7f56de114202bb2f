//! Finishing an erasure, by rewriting the store and its backups so that the deleted bytes are in none of them.

use std::path::Path;
use std::time::Duration;

use lorebook_core::{Code, Result};

use super::backups::Backups;
use super::driver::failure;
use super::migrate::{self, Format};
use super::{Sqlite, file};
use crate::Identity;
use crate::erase::SCRUB_PENDING;
use crate::erasures::Erasure;
use crate::store::STEPS;

/// How long an erasure waits for readers, or for a backup in the making, before it is reported as pending.
const SCRUB_WAIT: Duration = Duration::from_secs(2);

impl Sqlite {
    /// Returns false while another process still holds the old pages. The work is then left for a later call.
    pub fn scrub(&self, identity: &Identity) -> Result<bool> {
        let Some(pending) = self.read(identity)?.flag(SCRUB_PENDING)? else { return Ok(true) };
        // A backup that cannot be rewritten is no reason to leave the text in the store.
        let (in_backups, in_store) = (self.scrub_backups(), self.rewrite());
        match in_backups.and(in_store) {
            Ok(true) => {}
            Err(error) if error.code != Code::StoreBusy => return Err(error),
            _ => return Ok(false),
        }
        let writer = self.write(identity)?;
        // Another process may have erased more in the meantime, and that erasure still needs its own rewrite.
        if writer.flag(SCRUB_PENDING)?.as_ref() == Some(&pending) {
            writer.set_flag(SCRUB_PENDING, None)?;
        }
        writer.commit().map(|()| true)
    }

    pub(super) fn erasures(&self) -> Result<Vec<Erasure>> {
        self.read(&Identity::local())?.erasures()
    }

    /// Returns how many memories went.
    pub(super) fn repeat_erasures(&self, erasures: &[Erasure]) -> Result<usize> {
        let mut erased = 0;
        for run in erasures.chunk_by(|erasure, next| erasure.identity() == next.identity()) {
            let identity = run[0].identity();
            let mut writer = self.write(&identity)?;
            for erasure in run {
                erased += writer.repeat_erasure(erasure)?;
            }
            writer.commit()?;
        }
        Ok(erased)
    }

    /// `secure_delete` is not enough: balancing a tree leaves stray copies of cells in the unused parts of its pages.
    pub(super) fn rewrite(&self) -> Result<bool> {
        let connection = self.connect()?;
        let rewritten = connection.execute_batch("PRAGMA synchronous = FULL; VACUUM").and_then(|()| {
            connection.busy_timeout(SCRUB_WAIT.min(self.patience.lock))?;
            connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0))
        });
        rewritten.map(|was_blocked| !was_blocked).map_err(|cause| failure(&self.path, &cause))
    }

    fn scrub_backups(&self) -> Result<()> {
        let backups = Backups::of(&self.path, self.patience);
        if !backups.folder.exists() {
            return Ok(());
        }
        let _lock = backups.lock(SCRUB_WAIT.min(self.patience.lock))?;
        let erasures = self.erasures()?;
        let outcomes: Vec<_> = backups.files()?.iter().map(|backup| self.scrub_backup(backup, &erasures)).collect();
        outcomes.into_iter().collect()
    }

    /// One that is damaged, or in a newer format, cannot be edited and is deleted instead. Passing trouble, such as a
    /// full disk, deletes nothing.
    fn scrub_backup(&self, path: &Path, erasures: &[Erasure]) -> Result<()> {
        let backup = Self::at(path, self.patience);
        if backup.damage()?.is_some() {
            return file::remove(path);
        }
        let format = migrate::format(&backup.connect()?).map_err(|cause| failure(path, &cause))?;
        match format {
            Format::Foreign | Format::Version(0) => Ok(()),
            Format::Version(version) if version > STEPS.len() => file::remove(path),
            Format::Version(_) => {
                migrate::upgrade_copy(&backup)?;
                backup.repeat_erasures(erasures)?;
                // Leaving a log fails while anyone else has the file open, so its old pages cannot be left behind.
                drop(backup);
                let rewrite = "PRAGMA journal_mode = DELETE; PRAGMA synchronous = FULL; VACUUM";
                Self::at(path, self.patience).connect()?.execute_batch(rewrite).map_err(|cause| failure(path, &cause))
            }
        }
    }
}
