//! Finishing an erasure, by rewriting the store and its backups so that the deleted bytes are in none of them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use lorebook_core::Result;

use super::Sqlite;
use super::backups::{Backup, Backups, Reason};
use super::driver::{busy, failure};
use super::migrate::{self, Format};
use crate::erase::SCRUB_PENDING;
use crate::erasures::Erasure;
use crate::store::STEPS;
use crate::{Identity, Scrubbed};

/// How long an erasure waits for readers, or for a backup in the making, before it is reported as pending.
const SCRUB_WAIT: Duration = Duration::from_secs(2);

impl Sqlite {
    pub fn scrub(&self, identity: &Identity) -> Result<Scrubbed> {
        let mut scrubbed = Scrubbed::default();
        let Some(pending) = self.read(identity)?.flag(SCRUB_PENDING)? else { return Ok(scrubbed) };
        // A backup that cannot be rewritten is no reason to leave the text in the store.
        let (in_backups, in_store) = (self.scrub_backups(&mut scrubbed.kept), self.rewrite());
        scrubbed.held_up_by = match in_backups.and(in_store) {
            Ok(is_done) => (!is_done).then(|| busy(&self.path)),
            Err(error) => Some(error),
        };
        if scrubbed.held_up_by.is_some() {
            return Ok(scrubbed);
        }
        let writer = self.write(identity)?;
        // Another process may have erased more in the meantime, and that erasure still needs its own rewrite.
        if writer.flag(SCRUB_PENDING)?.as_ref() == Some(&pending) {
            writer.set_flag(SCRUB_PENDING, None)?;
        }
        writer.commit().map(|()| scrubbed)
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
            connection.busy_timeout(SCRUB_WAIT.min(self.options.lock_timeout))?;
            connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0))
        });
        rewritten.map(|was_blocked| !was_blocked).map_err(|cause| failure(&self.path, &cause))
    }

    fn scrub_backups(&self, kept: &mut Vec<String>) -> Result<()> {
        let backups = Backups::of(&self.path, self.options);
        if !backups.folder.exists() {
            return Ok(());
        }
        let _lock = backups.lock(SCRUB_WAIT.min(self.options.lock_timeout))?;
        let erasures = self.erasures()?;
        let scrub = |backup: &PathBuf| {
            let is_done = self.scrub_backup(backup, &erasures)?;
            kept.extend((!is_done).then(|| backup.to_string_lossy().into_owned()));
            Ok(())
        };
        let outcomes: Vec<_> = backups.files()?.iter().map(scrub).collect();
        outcomes.into_iter().collect()
    }

    /// Gives false for one that is damaged or in a newer format, and so cannot be edited.
    fn scrub_backup(&self, path: &Path, erasures: &[Erasure]) -> Result<bool> {
        let backup = Self::at(path, self.options);
        if Backup::at(path).reason == Reason::Damaged || backup.damage()?.is_some() {
            return Ok(false);
        }
        let format = migrate::format(&backup.connect()?).map_err(|cause| failure(path, &cause))?;
        match format {
            Format::Foreign | Format::Version(0) => Ok(true),
            Format::Version(version) if version > STEPS.len() => Ok(false),
            Format::Version(_) => {
                migrate::upgrade_copy(&backup)?;
                backup.repeat_erasures(erasures)?;
                // Leaving a log fails while anyone else has the file open, so its old pages cannot be left behind.
                drop(backup);
                let rewrite = "PRAGMA journal_mode = DELETE; PRAGMA synchronous = FULL; VACUUM";
                Self::at(path, self.options)
                    .connect()?
                    .execute_batch(rewrite)
                    .map_err(|cause| failure(path, &cause))?;
                Ok(true)
            }
        }
    }
}
