//! The store in a schema of a PostgreSQL database, which any number of processes share.
//!
//! A reader is a `REPEATABLE READ` snapshot. A writer is `READ COMMITTED` under advisory locks, so it sees everything
//! that the locks' earlier holders wrote, and nothing that it relies on changes under it.

mod address;
mod client;
mod dialect;
mod driver;
mod failure;
mod migrate;
mod pool;
mod retry;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
mod tls;

#[cfg(test)]
mod tests;

use std::time::Instant;

use lorebook_core::settings::PostgresSettings;
use lorebook_core::{Result, digest};

use crate::sql::Lock;
use crate::{Durability, OpenOptions, Reader};
use address::Address;
use driver::{LONGEST_OUTAGE, RECONNECT_PAUSE, Transaction};
use pool::Pool;
pub(crate) use retry::retrying;

/// After this long without a statement, the server ends a writer, so that a frozen replica's locks come free.
const LONGEST_SILENCE: &str = "60s";

pub struct Postgres {
    pool: Pool,
    options: OpenOptions,
}

impl Postgres {
    pub fn open(url: &str, settings: &PostgresSettings, options: OpenOptions) -> Result<Self> {
        let address = Address::parse(url)?;
        let until = Instant::now() + options.lock_timeout.min(LONGEST_OUTAGE);
        let client = loop {
            match address.connect() {
                Err(cause) if cause.is_outage() && Instant::now() < until => std::thread::sleep(RECONNECT_PAUSE),
                connected => break connected.map_err(|cause| address.failure(&cause))?,
            }
        };
        migrate::bring_up_to_date(&client, &address, options, &migrate::steps())?;
        let pool = Pool::new(address, settings.pool_size, client);
        Ok(Self { pool, options })
    }

    pub fn location(&self) -> String {
        self.pool.address.to_string()
    }

    /// Whether a connection has been lost since this was last asked.
    pub fn take_interruption(&self) -> bool {
        self.pool.take_interruption()
    }

    pub fn begin_reading(&self) -> Result<Transaction<'_>> {
        let begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
        Transaction::begin(self, begin, self.options.lock_timeout).map(|(transaction, _)| transaction)
    }

    pub fn begin_writing(&self, durability: Durability, locks: &[Lock<'_>]) -> Result<Transaction<'_>> {
        let wait = self.options.lock_wait(durability);
        // Reading the version also holds off a migration. It comes first, so that nothing is held while one runs.
        let mut begin = format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = {};
             SET LOCAL idle_in_transaction_session_timeout = '{LONGEST_SILENCE}'; SELECT version FROM schema_version;",
            wait.as_millis().max(1)
        );
        // `Relaxed` must survive a crash of the process, and here that could be the server's.
        if durability == Durability::Optional {
            begin += "SET LOCAL synchronous_commit = off;";
        }
        begin.extend(locks.iter().map(|&lock| self.locking(lock)));
        let (transaction, answers) = Transaction::begin(self, &begin, wait)?;
        let version = answers.first().and_then(|version| version.parse().ok()).unwrap_or(0);
        migrate::check_version(&self.pool.address, version, crate::store::STEPS.len()).map(|()| transaction)
    }

    fn locking(&self, lock: Lock<'_>) -> String {
        let (function, org, part) = match lock {
            Lock::Alone(org) => ("pg_advisory_xact_lock", org, ""),
            Lock::Beside(org) => ("pg_advisory_xact_lock_shared", org, ""),
            Lock::Named(org, name) => ("pg_advisory_xact_lock", org, name),
        };
        format!("SELECT {function}({});", lock_key(&self.pool.address, &[&org.to_string(), part]))
    }
}

/// Advisory locks are the whole database's, which other stores may share.
fn lock_key(address: &Address, parts: &[&str]) -> String {
    format!("x'{}'::bigint", &digest::key(&[&[address.schema.as_str()], parts].concat())[..16])
}

pub fn size_on_disk(reader: &Reader<'_>) -> Result<u64> {
    let sql = "SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class
               WHERE relkind = 'r' AND relnamespace = quote_ident(current_schema())::regnamespace";
    reader.unscoped().count(sql, &[]).map(|bytes| bytes as u64)
}
