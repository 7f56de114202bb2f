//! The store as one SQLite file.

mod driver;
mod migrate;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use lorebook_core::{Code, Error, Result};

use crate::erase::SCRUB_PENDING;
use crate::store::STEPS;
use crate::{Durability, Identity, Part, Patience, Reader, Writer};
use driver::{Lease, failure};

/// How long an erasure waits for readers before it is reported as pending.
const SCRUB_WAIT: Duration = Duration::from_secs(2);

/// A process that reads once is faster reusing a few pages than touching new memory for each. So a connection's cache
/// is small until it writes, or the process has read this often.
const READS_WITH_SMALL_CACHE: usize = 32;

pub struct Sqlite {
    path: PathBuf,
    patience: Patience,
    idle: Mutex<Vec<rusqlite::Connection>>,
    reads: AtomicUsize,
}

impl Sqlite {
    pub fn open(path: &Path, patience: Patience) -> Result<Self> {
        let store = Self { path: path.to_owned(), patience, idle: Mutex::default(), reads: AtomicUsize::new(0) };
        let mut connection = store.connect()?;
        migrate::bring_up_to_date(&mut connection, &store, STEPS)?;
        store.release(connection);
        Ok(store)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn size_on_disk(&self) -> u64 {
        let mut log = self.path.clone().into_os_string();
        log.push("-wal");
        [self.path.as_path(), log.as_ref()].iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
    }

    pub fn begin_reading(&self) -> Result<Lease<'_>> {
        let is_settled = self.reads.fetch_add(1, Ordering::Relaxed) >= READS_WITH_SMALL_CACHE;
        let begin = if is_settled { "PRAGMA cache_size = -8000; BEGIN" } else { "BEGIN" };
        Lease::begin(self, begin, self.patience.lock)
    }

    pub fn begin_writing(&self, durability: Durability) -> Result<Lease<'_>> {
        let begin = match durability {
            Durability::Full => "PRAGMA cache_size = -8000; PRAGMA synchronous = FULL; BEGIN IMMEDIATE",
            Durability::Relaxed | Durability::Optional => {
                "PRAGMA cache_size = -8000; PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE"
            }
        };
        Lease::begin(self, begin, self.patience.lock_wait(durability))
    }

    fn write<'a>(&'a self, identity: &'a Identity) -> Result<Writer<'a>> {
        Ok(Writer::new(Box::new(self.begin_writing(Durability::Full)?), identity, Part::Everything))
    }

    /// Finishes any erasure, by rewriting the files so that deleted bytes are in none of them.
    ///
    /// Returns false while a reader still holds the old pages. The work is then left for a later call.
    pub fn scrub(&self, identity: &Identity) -> Result<bool> {
        let pending = Reader::new(Box::new(self.begin_reading()?), identity, None).flag(SCRUB_PENDING)?;
        let Some(pending) = pending else { return Ok(true) };
        for backup in self.backups() {
            self.erase_from_backup(&backup, identity, &pending)?;
        }
        if !self.rewrite()? {
            return Ok(false);
        }
        let writer = self.write(identity)?;
        // Another process may have erased more in the meantime, and that erasure still needs its own rewrite.
        if writer.flag(SCRUB_PENDING)?.as_ref() == Some(&pending) {
            writer.set_flag(SCRUB_PENDING, None)?;
        }
        writer.commit().map(|()| true)
    }

    /// `secure_delete` is not enough: balancing a tree leaves stray copies of cells in the unused parts of its pages.
    fn rewrite(&self) -> Result<bool> {
        let connection = self.connect()?;
        let rewritten = connection.execute_batch("PRAGMA synchronous = FULL; VACUUM").and_then(|()| {
            connection.busy_timeout(SCRUB_WAIT.min(self.patience.lock))?;
            connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0))
        });
        match rewritten.map_err(|cause| failure(&self.path, &cause)) {
            Err(error) if error.code == Code::StoreBusy => Ok(false),
            outcome => outcome.map(|was_blocked| !was_blocked),
        }
    }

    /// A backup in an older format cannot be edited by today's queries, so it is deleted instead.
    fn erase_from_backup(&self, backup: &Path, identity: &Identity, ids: &str) -> Result<()> {
        let Ok(store) = Self::open(backup, Patience { migrate: false, ..self.patience }) else {
            return std::fs::remove_file(backup).map_err(|cause| Error::file("remove", backup, cause));
        };
        let mut writer = store.write(identity)?;
        for id in ids.split_whitespace() {
            match (writer.memory(id)?, writer.project(id)?) {
                (Some(record), _) => writer.erase(&record)?,
                (_, Some(project)) => drop(writer.delete_project(&project.id)?),
                (None, None) => {}
            }
        }
        writer.commit()?;
        store.rewrite().map(drop)
    }

    fn backup_folder(&self) -> PathBuf {
        self.path.with_file_name("backups")
    }

    fn backups(&self) -> Vec<PathBuf> {
        let files = std::fs::read_dir(self.backup_folder()).into_iter().flatten().flatten().map(|entry| entry.path());
        files.filter(|file| file.extension().is_some_and(|extension| extension == "db")).collect()
    }

    fn connect(&self) -> Result<rusqlite::Connection> {
        driver::connect(&self.path, self.patience.lock).map_err(|cause| failure(&self.path, &cause))
    }

    fn acquire(&self) -> Result<rusqlite::Connection> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        idle.map_or_else(|| self.connect(), Ok)
    }

    fn release(&self, connection: rusqlite::Connection) {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(connection);
    }
}
