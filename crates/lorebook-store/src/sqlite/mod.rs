//! The store as one SQLite file.

mod backups;
mod driver;
mod file;
mod migrate;
mod restore;
mod salvage;
mod scrub;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use lorebook_core::Result;
use rusqlite::config::DbConfig;

use crate::store::STEPS;
use crate::{Durability, Identity, LockScope, OpenOptions, Reader, Writer};
pub use backups::{Backup, Backups, Reason};
use driver::{Transaction, failure};
use file::FileId;
pub use file::check_disk;
pub use restore::Restored;

/// A process that reads once is faster reusing a few pages than touching new memory for each. So a connection's cache
/// is small until it writes, or the process has read this often.
const READS_WITH_SMALL_CACHE: usize = 32;
/// A process that finds the store closed reads the whole log, so a longer one is not left behind.
const LONGEST_LOG_KEPT: u64 = 512 << 10;

pub struct Sqlite {
    path: PathBuf,
    options: OpenOptions,
    idle: Mutex<Vec<PooledConnection>>,
    reads: AtomicUsize,
}

/// A connection, and the file that was at the store's path when it was made.
struct PooledConnection {
    connection: rusqlite::Connection,
    file: Option<FileId>,
}

impl PooledConnection {
    fn keep_log(&self) {
        let _ = self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true);
    }
}

impl Sqlite {
    pub fn open(path: &Path, options: OpenOptions) -> Result<Self> {
        let store = Self::at(path, options);
        store.release(store.connect_migrated()?);
        Ok(store)
    }

    /// Opens a file as it is, for one query.
    fn in_any_format(path: &Path, options: OpenOptions) -> Result<Self> {
        let store = Self::at(path, options);
        store.release(PooledConnection { connection: store.connect()?, file: FileId::of(path) });
        Ok(store)
    }

    /// Touches nothing until it is used.
    fn at(path: &Path, options: OpenOptions) -> Self {
        Self { path: path.to_owned(), options, idle: Mutex::default(), reads: AtomicUsize::new(0) }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn size_on_disk(&self) -> u64 {
        file::size(&self.path) + file::size(&file::beside(&self.path, "-wal"))
    }

    pub fn begin_reading(&self) -> Result<Transaction<'_>> {
        let is_settled = self.reads.fetch_add(1, Ordering::Relaxed) >= READS_WITH_SMALL_CACHE;
        let begin = if is_settled { "PRAGMA cache_size = -8000; BEGIN" } else { "BEGIN" };
        Transaction::begin(self, begin, self.options.lock_timeout)
    }

    pub fn begin_writing(&self, durability: Durability) -> Result<Transaction<'_>> {
        let begin = match durability {
            Durability::Full => "PRAGMA cache_size = -8000; PRAGMA synchronous = FULL; BEGIN IMMEDIATE",
            Durability::Relaxed | Durability::Optional => {
                "PRAGMA cache_size = -8000; PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE"
            }
        };
        Transaction::begin(self, begin, self.options.lock_wait(durability))
    }

    fn read<'a>(&'a self, identity: &'a Identity) -> Result<Reader<'a>> {
        Ok(Reader::new(Box::new(self.begin_reading()?), identity, None))
    }

    fn write<'a>(&'a self, identity: &'a Identity) -> Result<Writer<'a>> {
        Ok(Writer::new(Box::new(self.begin_writing(Durability::Full)?), identity, LockScope::Everything))
    }

    /// A connection to the file as it is, whatever it holds.
    fn connect(&self) -> Result<rusqlite::Connection> {
        driver::connect(&self.path, self.options.lock_timeout).map_err(|cause| failure(&self.path, &cause))
    }

    /// A connection to the store, which is created or upgraded if need be.
    fn connect_migrated(&self) -> Result<PooledConnection> {
        let file = file::find_or_create(&self.path)?;
        let mut connection = self.connect()?;
        migrate::bring_up_to_date(&mut connection, self, STEPS)?;
        file::finish_creating(&self.path);
        Ok(PooledConnection { connection, file })
    }

    /// A connection to a file that has been replaced or emptied would go on writing where nobody looks.
    fn acquire(&self) -> Result<PooledConnection> {
        let file = FileId::unless_empty(&self.path);
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        // Closing must not move the log into what is left of the file.
        idle.extract_if(.., |pooled| pooled.file != file).for_each(|stale| stale.keep_log());
        let pooled = idle.pop();
        drop(idle);
        pooled.map_or_else(|| self.connect_migrated(), Ok)
    }

    fn release(&self, pooled: PooledConnection) {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(pooled);
    }
}

impl Drop for Sqlite {
    fn drop(&mut self) {
        if self.options.keep_log && file::size(&file::beside(&self.path, "-wal")) <= LONGEST_LOG_KEPT {
            self.idle.get_mut().unwrap_or_else(PoisonError::into_inner).iter().for_each(PooledConnection::keep_log);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_bundled_sqlite_has_the_fix_for_the_wal_reset_race() {
        assert!(rusqlite::version_number() >= 3_051_003, "{}", rusqlite::version());
    }
}
