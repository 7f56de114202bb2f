//! Creating a store, and bringing an older one up to date.

use std::time::{Duration, Instant};

use lorebook_core::{Code, Error, Result, Timestamp};
use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use super::Sqlite;
use super::backups::{Backups, Reason, unused_name};
use super::driver::failure;
use crate::store::STEPS;

/// "Lore", in the file's header.
const APPLICATION_ID: u32 = 0x4c6f_7265;

/// What a database file holds.
pub enum Format {
    /// Another program's data.
    Foreign,
    /// A store that has had this many steps. An empty file has had none.
    Version(usize),
}

pub fn bring_up_to_date(connection: &mut Connection, store: &Sqlite, steps: &[&str]) -> Result<()> {
    let from = version(connection, store, steps)?;
    if from == steps.len() {
        return Ok(());
    }
    if from > 0 && !store.options.migrate {
        return Err(needs_upgrade());
    }
    use_write_ahead_log(connection, store.options.lock_timeout).map_err(|cause| failure(&store.path, &cause))?;
    apply(connection, store, steps, || {
        if !store.options.migrate {
            return Err(needs_upgrade());
        }
        let backups = Backups::of(&store.path, store.options);
        let _lock = backups.lock(store.options.lock_timeout)?;
        backups.copy_store(&unused_name(&backups.folder, Reason::Upgrade, Timestamp::now())).map(drop)
    })
}

/// For a file that is itself a backup or a draft, and so needs none.
pub fn upgrade_copy(copy: &Sqlite) -> Result<()> {
    apply(&mut copy.connect()?, copy, STEPS, || Ok(()))
}

fn apply(
    connection: &mut Connection,
    store: &Sqlite,
    steps: &[&str],
    before_upgrade: impl Fn() -> Result<()>,
) -> Result<()> {
    let failed = |cause: rusqlite::Error| failure(&store.path, &cause);
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate).map_err(failed)?;
    // Read under the lock: another process may just have done the work.
    let from = version(&transaction, store, steps)?;
    if (1..steps.len()).contains(&from) {
        before_upgrade()?;
    }
    let run = |sql: &str| transaction.prepare(sql)?.query_map([], |row| row.get(0))?.collect();
    for (format, step) in (1..).zip(steps).skip(from) {
        transaction.execute_batch(step).map_err(failed)?;
        crate::upgrade::convert_rows(format, &|sql| Result::map_err(run(sql), failed))?;
    }
    let stamp = format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {}", steps.len());
    transaction.execute_batch(&stamp).and_then(|()| transaction.commit()).map_err(failed)
}

fn needs_upgrade() -> Error {
    Error::new(Code::StoreUnavailable, "The store is in an older format.", "Run `lorebook status` once to upgrade it.")
}

pub fn format(connection: &Connection) -> rusqlite::Result<Format> {
    let sql = "SELECT user_version, application_id, schema_version <> 0
               FROM pragma_user_version, pragma_application_id, pragma_schema_version";
    let (version, application, has_tables) = connection.query_row(sql, [], |row| <(i32, i64, bool)>::try_from(row))?;
    let is_foreign = has_tables && application != i64::from(APPLICATION_ID);
    Ok(if is_foreign { Format::Foreign } else { Format::Version(version.cast_unsigned() as usize) })
}

fn version(connection: &Connection, store: &Sqlite, steps: &[&str]) -> Result<usize> {
    let (path, known) = (store.path.display(), steps.len());
    let Format::Version(version) = format(connection).map_err(|cause| failure(&store.path, &cause))? else {
        let message = format!("{path} is another program's database.");
        return Err(Error::new(Code::StoreUnavailable, message, "Choose another folder with --home."));
    };
    if version > known {
        let message = format!("The store {path} is in format {version}, and this Lorebook knows up to {known}.");
        return Err(Error::new(Code::StoreTooNew, message, "Upgrade Lorebook. The store has not been touched."));
    }
    Ok(version)
}

/// Changing the journal mode does not call the busy handler, so processes that start together retry here.
pub fn use_write_ahead_log(connection: &Connection, wait: Duration) -> rusqlite::Result<()> {
    let started = Instant::now();
    loop {
        match connection.execute_batch("PRAGMA journal_mode = WAL") {
            Err(cause) if cause.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) && started.elapsed() < wait => {
                std::thread::sleep(Duration::from_millis(5));
            }
            outcome => return outcome,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{OpenOptions, Store};

    const OPTIONS: OpenOptions = OpenOptions { lock_timeout: Duration::from_secs(5), migrate: true, keep_log: false };

    fn migrate(options: OpenOptions, next_step: &str) -> (tempfile::TempDir, Result<()>) {
        let home = tempfile::tempdir().unwrap();
        let store = Sqlite::open(&home.path().join("store.db"), options).unwrap();
        let steps = [STEPS, &[next_step]].concat();
        let outcome = bring_up_to_date(&mut store.connect().unwrap(), &store, &steps);
        (home, outcome)
    }

    #[test]
    fn a_migration_backs_up_first_and_its_result_is_refused_by_older_versions() {
        let (home, outcome) = migrate(OPTIONS, "CREATE TABLE later (x)");
        outcome.unwrap();
        let backups = Backups::of(&home.path().join("store.db"), OPTIONS).list().unwrap();
        assert_eq!(backups[0].reason, Reason::Upgrade);
        assert!(Sqlite::open(backups[0].path.as_ref(), OPTIONS).is_ok());
        assert_eq!(Sqlite::open(&home.path().join("store.db"), OPTIONS).err().unwrap().code, Code::StoreTooNew);
    }

    #[test]
    fn a_failed_or_refused_migration_leaves_the_store_as_it_was() {
        let no_migration = OpenOptions { migrate: false, ..OPTIONS };
        for (options, step) in [(OPTIONS, "DROP TABLE flags; NOT SQL"), (no_migration, "DROP TABLE flags")] {
            let (home, outcome) = migrate(options, step);
            assert_eq!(outcome.unwrap_err().code, Code::StoreUnavailable);
            let store = Store::open(&home.path().join("store.db"), OPTIONS).unwrap();
            assert_eq!(store.read(&crate::Identity::local()).unwrap().flag("any"), Ok(None));
        }
    }
}
