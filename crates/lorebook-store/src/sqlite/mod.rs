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
use crate::{Durability, Identity, Part, Patience, Reader, Writer};
pub use backups::{Backup, Backups, Reason};
use driver::{Lease, failure};
use file::FileId;
pub use file::check_disk;
pub use restore::Restored;

/// A process that reads once is faster reusing a few pages than touching new memory for each. So a connection's cache
/// is small until it writes, or the process has read this often.
const READS_WITH_SMALL_CACHE: usize = 32;

pub struct Sqlite {
    path: PathBuf,
    patience: Patience,
    idle: Mutex<Vec<Link>>,
    reads: AtomicUsize,
}

/// A connection, and the file that was at the store's path when it was made.
struct Link {
    connection: rusqlite::Connection,
    file: Option<FileId>,
}

impl Sqlite {
    pub fn open(path: &Path, patience: Patience) -> Result<Self> {
        Self::open_with_steps(path, patience, STEPS)
    }

    pub fn open_with_steps(path: &Path, patience: Patience, steps: &[&str]) -> Result<Self> {
        let store = Self::at(path, patience);
        store.release(store.link(steps)?);
        Ok(store)
    }

    /// Opens a file as it is, for one query.
    fn in_any_format(path: &Path, patience: Patience) -> Result<Self> {
        let store = Self::at(path, patience);
        store.release(Link { connection: store.connect()?, file: FileId::of(path) });
        Ok(store)
    }

    /// Touches nothing until it is used.
    fn at(path: &Path, patience: Patience) -> Self {
        Self { path: path.to_owned(), patience, idle: Mutex::default(), reads: AtomicUsize::new(0) }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn size_on_disk(&self) -> u64 {
        file::size(&self.path) + file::size(&file::beside(&self.path, "-wal"))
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

    fn read<'a>(&'a self, identity: &'a Identity) -> Result<Reader<'a>> {
        Ok(Reader::new(Box::new(self.begin_reading()?), identity, None))
    }

    fn write<'a>(&'a self, identity: &'a Identity) -> Result<Writer<'a>> {
        Ok(Writer::new(Box::new(self.begin_writing(Durability::Full)?), identity, Part::Everything))
    }

    /// A connection to the file as it is, whatever it holds.
    fn connect(&self) -> Result<rusqlite::Connection> {
        driver::connect(&self.path, self.patience.lock).map_err(|cause| failure(&self.path, &cause))
    }

    /// A connection to a store that has had `steps`, which is created or upgraded if need be.
    fn link(&self, steps: &[&str]) -> Result<Link> {
        let file = file::find_or_create(&self.path)?;
        let mut connection = self.connect()?;
        migrate::bring_up_to_date(&mut connection, self, steps)?;
        file::finish_creating(&self.path);
        Ok(Link { connection, file })
    }

    /// A connection to a file that has been replaced or emptied would go on writing where nobody looks.
    fn acquire(&self) -> Result<Link> {
        let file = FileId::unless_empty(&self.path);
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        for stale in idle.extract_if(.., |link| link.file != file) {
            // Closing must not move the log into what is left of the file.
            let _ = stale.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true);
        }
        let link = idle.pop();
        drop(idle);
        link.map_or_else(|| self.link(STEPS), Ok)
    }

    fn release(&self, link: Link) {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(link);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_bundled_sqlite_has_the_fix_for_the_wal_reset_race() {
        assert!(rusqlite::version_number() >= 3_051_003, "{}", rusqlite::version());
    }
}
