//! A store on either database.

use std::path::Path;
use std::time::Duration;

use lorebook_core::Result;
use lorebook_core::settings::PostgresSettings;

use crate::index::ShelfCache;
use crate::postgres::{self, Postgres};
use crate::sql::{Connection, Lock};
use crate::sqlite::Sqlite;
use crate::{Durability, Identity, LockScope, Reader, Writer};

/// The schema of both databases, in SQLite's dialect. A store's version is the number of these that it has had.
/// A released step never changes.
pub(crate) const STEPS: &[&str] =
    &[include_str!("../migrations/sqlite/001_initial.sql"), include_str!("../migrations/sqlite/002_format_2.sql")];

const OPTIONAL_WAIT: Duration = Duration::from_millis(500);

/// What a process can afford to wait for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct OpenOptions {
    /// The longest wait for another process's write.
    pub lock_timeout: Duration,
    /// Whether it may bring an older store up to date.
    pub migrate: bool,
    /// Whether closing may leave a short write-ahead log to the next process, and so need not wait for the disk.
    pub keep_log: bool,
}

impl OpenOptions {
    pub(crate) fn lock_wait(self, durability: Durability) -> Duration {
        if durability == Durability::Optional { OPTIONAL_WAIT.min(self.lock_timeout) } else { self.lock_timeout }
    }
}

pub struct Store {
    pub(crate) database: Database,
    cache: ShelfCache,
}

pub(crate) enum Database {
    Sqlite(Sqlite),
    Postgres(Box<Postgres>),
}

impl Store {
    /// Opens the SQLite store at `path`, creating it if there is none.
    pub fn open(path: &Path, options: OpenOptions) -> Result<Self> {
        Ok(Self { database: Database::Sqlite(Sqlite::open(path, options)?), cache: ShelfCache::default() })
    }

    /// Opens the PostgreSQL store at `url`, creating its tables if there are none.
    pub fn connect(url: &str, settings: &PostgresSettings, options: OpenOptions) -> Result<Self> {
        let postgres = Box::new(Postgres::open(url, settings, options)?);
        Ok(Self { database: Database::Postgres(postgres), cache: ShelfCache::default() })
    }

    /// Where it is, in words that hold no password.
    pub fn location(&self) -> String {
        match &self.database {
            Database::Sqlite(sqlite) => sqlite.path().display().to_string(),
            Database::Postgres(postgres) => postgres.location(),
        }
    }

    pub fn size_on_disk(&self, reader: &Reader<'_>) -> Result<u64> {
        match &self.database {
            Database::Sqlite(sqlite) => Ok(sqlite.size_on_disk()),
            Database::Postgres(_) => postgres::size_on_disk(reader),
        }
    }

    pub fn read<'a>(&'a self, identity: &'a Identity) -> Result<Reader<'a>> {
        let connection: Box<dyn Connection> = match &self.database {
            Database::Sqlite(sqlite) => Box::new(sqlite.begin_reading()?),
            Database::Postgres(postgres) => {
                let transaction = postgres.begin_reading()?;
                // A database that comes back from a backup or a standby may use a shelf's generations a second time.
                if postgres.take_interruption() {
                    self.cache.clear();
                }
                Box::new(transaction)
            }
        };
        Ok(Reader::new(connection, identity, Some(&self.cache)))
    }

    /// A transaction that has the whole organisation to itself.
    pub fn write<'a>(&'a self, identity: &'a Identity, durability: Durability) -> Result<Writer<'a>> {
        self.write_locking(identity, durability, LockScope::Everything)
    }

    /// A transaction that holds `lock`. On PostgreSQL, those with other locks run beside it.
    pub fn write_locking<'a>(
        &'a self,
        identity: &'a Identity,
        durability: Durability,
        lock: LockScope<'_>,
    ) -> Result<Writer<'a>> {
        let (org, name) = (identity.org, lock.name(identity));
        let locks: &[Lock<'_>] = match lock {
            LockScope::Everything => &[Lock::Alone(org)],
            LockScope::Nothing => &[Lock::Beside(org)],
            LockScope::Scope(_)
            | LockScope::Session(_)
            | LockScope::NewProjects
            | LockScope::ImportedIds
            | LockScope::Jobs => &[Lock::Beside(org), Lock::Named(org, &name)],
        };
        Ok(Writer::new(self.begin_writing(durability, locks)?, identity, lock))
    }

    /// Runs `operation`, and again if the database broke it off before it had committed anything.
    pub fn retrying<R: Clone, T>(&self, request: R, operation: impl Fn(R) -> Result<T>) -> Result<T> {
        match self.database {
            Database::Sqlite(_) => operation(request),
            Database::Postgres(_) => postgres::retrying(|| operation(request.clone())),
        }
    }

    /// Finishes any erasure, and says whether it could. On PostgreSQL, erasure is done once the rows have gone.
    pub fn scrub(&self, identity: &Identity) -> Result<crate::Scrubbed> {
        match &self.database {
            Database::Sqlite(sqlite) => sqlite.scrub(identity),
            Database::Postgres(_) => Ok(crate::Scrubbed::default()),
        }
    }

    /// Reads every page of SQLite's file, and says what is wrong with them. PostgreSQL looks after its own.
    pub fn damage(&self) -> Result<Option<String>> {
        match &self.database {
            Database::Sqlite(sqlite) => sqlite.damage(),
            Database::Postgres(_) => Ok(None),
        }
    }

    /// SQLite has one writer at a time, and so needs no `locks`.
    pub(crate) fn begin_writing(&self, durability: Durability, locks: &[Lock<'_>]) -> Result<Box<dyn Connection + '_>> {
        Ok(match &self.database {
            Database::Sqlite(sqlite) => Box::new(sqlite.begin_writing(durability)?),
            Database::Postgres(postgres) => Box::new(postgres.begin_writing(durability, locks)?),
        })
    }
}
