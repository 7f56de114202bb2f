//! SQLite behind the [`Connection`] trait.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use lorebook_core::{Code, Error, Result};
use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{CachedStatement, ErrorCode, OpenFlags};

use super::{PooledConnection, Sqlite};
use crate::sql::{Backend, Columns, Connection, Row, Value, damaged};

thread_local! {
    /// How long the statement that this thread is running may wait for a lock, and since when it has.
    static WAIT: Cell<(Duration, Option<Instant>)> = const { Cell::new((Duration::ZERO, None)) };
}

pub fn connect(path: &Path, lock_wait: Duration) -> rusqlite::Result<rusqlite::Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = rusqlite::Connection::open_with_flags(plain(path), flags)?;
    WAIT.set((lock_wait, None));
    connection.busy_handler(Some(wait_for_lock))?;
    // Otherwise SQLite plans many statements anew whenever their parameters change.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.set_prepared_statement_cache_capacity(96);
    // On macOS, a plain sync leaves the data in the drive's own cache.
    connection.execute_batch("PRAGMA cache_size = -512; PRAGMA journal_size_limit = 8388608; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON")?;
    Ok(connection)
}

/// SQLite would read a relative name that starts with `file:` as a URI.
pub fn plain(path: &Path) -> PathBuf {
    Path::new(".").join(path)
}

/// SQLite's own handler backs off to 100 ms, and so can miss every gap between a bulk writer's batches.
fn wait_for_lock(attempts: i32) -> bool {
    let (limit, since) = WAIT.get();
    let since = since.filter(|_| attempts > 0).unwrap_or_else(Instant::now);
    WAIT.set((limit, Some(since)));
    let keep_waiting = since.elapsed() < limit;
    if keep_waiting {
        std::thread::sleep(Duration::from_millis(1));
    }
    keep_waiting
}

pub fn failure(path: &Path, cause: &rusqlite::Error) -> Error {
    match cause.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => busy(path),
        _ if is_corruption(cause) => damaged(format_args!("{}: {cause}", path.display())),
        Some(ErrorCode::DiskFull) => Error::new(
            Code::StoreUnavailable,
            format!("Cannot use the store {}: {cause}.", path.display()),
            "Free some disk space and try again. Nothing was changed.",
        ),
        _ => unwritable(path, cause),
    }
}

pub fn is_corruption(cause: &rusqlite::Error) -> bool {
    // A header with an unknown schema format gets no code of its own.
    matches!(cause.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
        || cause.to_string().contains("unsupported file format")
}

pub fn busy(path: &Path) -> Error {
    let message = format!("Another process is holding the store {}.", path.display());
    Error::new(Code::StoreBusy, message, "Try again in a moment.")
}

pub fn unwritable(path: &Path, cause: &dyn std::fmt::Display) -> Error {
    let hint = "Check that the folder is writable and its disk has room, or choose another with --home.";
    Error::new(Code::StoreUnavailable, format!("Cannot use the store {}: {cause}.", path.display()), hint)
}

/// A connection in a transaction. It is rolled back, unless committed, and returned to the store when dropped.
pub struct Transaction<'a> {
    store: &'a Sqlite,
    /// Always present until dropped.
    pooled: Option<PooledConnection>,
}

impl<'a> Transaction<'a> {
    pub fn begin(store: &'a Sqlite, begin: &str, lock_wait: Duration) -> Result<Self> {
        let transaction = Self { store, pooled: Some(store.acquire()?) };
        WAIT.set((lock_wait, None));
        transaction.checked(transaction.connection().execute_batch(begin))?;
        Ok(transaction)
    }

    fn connection(&self) -> &rusqlite::Connection {
        &self.pooled.as_ref().expect("a transaction keeps its connection until it is dropped").connection
    }

    fn checked<T>(&self, outcome: rusqlite::Result<T>) -> Result<T> {
        outcome.map_err(|cause| failure(&self.store.path, &cause))
    }

    fn prepare(&self, sql: &str, params: &[Value<'_>]) -> Result<CachedStatement<'_>> {
        let mut statement = self.checked(self.connection().prepare_cached(sql))?;
        for (number, value) in (1..=statement.parameter_count()).zip(params) {
            let value = match value {
                Value::Null => ValueRef::Null,
                Value::Integer(number) => ValueRef::Integer(*number),
                Value::Real(number) => ValueRef::Real(*number),
                Value::Text(text) => ValueRef::Text(text.as_bytes()),
                Value::Blob(bytes) => ValueRef::Blob(bytes),
            };
            self.checked(statement.raw_bind_parameter(number, value))?;
        }
        Ok(statement)
    }
}

impl Connection for Transaction<'_> {
    fn backend(&self) -> Backend {
        Backend::Sqlite
    }

    fn execute(&self, sql: &str, params: &[Value<'_>]) -> Result<usize> {
        self.checked(self.prepare(sql, params)?.raw_execute())
    }

    fn query(&self, sql: &str, params: &[Value<'_>], each: &mut dyn FnMut(&mut Row<'_>) -> Result<()>) -> Result<()> {
        let mut statement = self.prepare(sql, params)?;
        let mut rows = statement.raw_query();
        while let Some(row) = self.checked(rows.next())? {
            each(&mut Row::new(row))?;
        }
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        self.checked(self.connection().execute_batch("COMMIT"))
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        let is_reusable = |PooledConnection { connection, .. }: &PooledConnection| {
            connection.is_autocommit() || connection.execute_batch("ROLLBACK").is_ok()
        };
        if let Some(pooled) = self.pooled.take().filter(is_reusable) {
            self.store.release(pooled);
        }
    }
}

impl Columns for rusqlite::Row<'_> {
    fn column(&self, position: usize) -> Result<Value<'_>> {
        Ok(match self.get_ref(position).map_err(damaged)? {
            ValueRef::Null => Value::Null,
            ValueRef::Integer(number) => Value::Integer(number),
            ValueRef::Real(number) => Value::Real(number),
            ValueRef::Text(bytes) => std::str::from_utf8(bytes).map_err(damaged)?.into(),
            ValueRef::Blob(bytes) => Value::Blob(bytes),
        })
    }
}
