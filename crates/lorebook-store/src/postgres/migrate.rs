//! Creating the store's schema, and bringing an older one up to date, in one transaction.

use lorebook_core::{Code, Error, Result};

use super::address::Address;
use super::client::BlockingClient;
use super::{dialect, lock_key};
use crate::OpenOptions;
use crate::store::STEPS;

/// What follows each of [`STEPS`] on PostgreSQL alone.
const ADDITIONS: [&str; STEPS.len()] = [
    include_str!("../../migrations/postgres/001_initial.sql"),
    include_str!("../../migrations/postgres/002_format_2.sql"),
];

pub fn steps() -> Vec<String> {
    STEPS.iter().zip(ADDITIONS).map(|(step, addition)| format!("{}\n{addition}", dialect::schema(step))).collect()
}

/// On failure the connection may be left in a transaction, and must be dropped.
pub fn bring_up_to_date(
    client: &BlockingClient,
    address: &Address,
    options: OpenOptions,
    steps: &[String],
) -> Result<()> {
    let migration = Migration { client, address, known: steps.len() };
    if migration.version()? == steps.len() {
        return Ok(());
    }
    let wait = options.lock_timeout.as_millis().max(1);
    migration.run(&format!("BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = {wait}"))?;
    migration.run(&format!("SELECT pg_advisory_xact_lock({})", lock_key(address, &["migration"])))?;
    // Read again under the lock: another replica may just have done the work.
    let from = migration.version()?;
    if from == 0 {
        migration.create()?;
    } else if from < steps.len() && !options.migrate {
        let message = "The store is in an older format.";
        return Err(Error::new(Code::StoreUnavailable, message, "Run `lorebook status` once to upgrade it."));
    }
    client.configure(&address.schema, address.is_pooled).map_err(|cause| address.failure(&cause))?;
    if from < steps.len() {
        // Writers read this table first, so those at work finish, and later ones find the new version.
        migration.run("LOCK TABLE schema_version")?;
        for (format, step) in (1..).zip(steps).skip(from) {
            migration.run(step)?;
            crate::upgrade::convert_rows(format, &|sql| migration.run(sql))?;
        }
        migration.run(&format!("UPDATE schema_version SET version = {}", steps.len()))?;
    }
    migration.run("COMMIT").map(drop)
}

pub fn check_version(address: &Address, version: usize, known: usize) -> Result<()> {
    if version <= known {
        return Ok(());
    }
    let message = format!("The store {address} is in format {version}, and this Lorebook knows up to {known}.");
    Err(Error::new(Code::StoreTooNew, message, "Upgrade Lorebook. The store has not been touched."))
}

struct Migration<'a> {
    client: &'a BlockingClient,
    address: &'a Address,
    known: usize,
}

impl Migration<'_> {
    fn run(&self, script: &str) -> Result<Vec<String>> {
        self.client.script(script).map_err(|cause| self.address.failure(&cause))
    }

    fn refuse<T>(&self, fault: &str, hint: &str) -> Result<T> {
        Err(Error::new(Code::StoreUnavailable, format!("The database {} {fault}.", self.address), hint))
    }

    fn version(&self) -> Result<usize> {
        let schema = &self.address.schema;
        let tables = self.run(&format!("SELECT tablename FROM pg_tables WHERE schemaname = '{schema}'"))?;
        if tables.is_empty() {
            return Ok(0);
        }
        if !["schema_version", "memories"].iter().all(|ours| tables.iter().any(|table| table == ours)) {
            return self
                .refuse("has another program's tables in that schema", "Add schema=NAME to the URL, with a new name.");
        }
        let version = self.run(&format!("SELECT version FROM \"{schema}\".schema_version"))?;
        let version = version.first().and_then(|version| version.parse().ok());
        let version = version.ok_or_else(|| crate::sql::damaged("its version is missing"))?;
        check_version(self.address, version, self.known).map(|()| version)
    }

    fn create(&self) -> Result<()> {
        if self.run("SHOW server_encoding")? != ["UTF8"] {
            return self
                .refuse("is not in UTF-8", "Create one with `createdb --encoding UTF8 --template template0 NAME`.");
        }
        let schema = &self.address.schema;
        // `IF NOT EXISTS` would need the right to create one, even if an administrator already had.
        if self.run(&format!("SELECT 1 FROM pg_namespace WHERE nspname = '{schema}'"))?.is_empty() {
            self.run(&format!("CREATE SCHEMA \"{schema}\""))?;
        }
        self.run(&format!("CREATE TABLE \"{schema}\".schema_version AS SELECT 0 AS version")).map(drop)
    }
}
