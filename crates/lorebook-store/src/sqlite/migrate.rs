//! Creating a store, and bringing an older one up to date.

use std::time::{Duration, Instant};

use lorebook_core::{Code, Error, Result};
use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use super::Sqlite;
use super::driver::failure;

/// "Lore", in the file's header.
const APPLICATION_ID: u32 = 0x4c6f_7265;

pub fn bring_up_to_date(connection: &mut Connection, store: &Sqlite, steps: &[&str]) -> Result<()> {
    let failed = |cause: rusqlite::Error| failure(&store.path, &cause);
    if version(connection, store, steps)? == steps.len() {
        return Ok(());
    }
    use_write_ahead_log(connection, store.patience.lock).map_err(failed)?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate).map_err(failed)?;
    // Read again under the lock: another process may just have done the work.
    let from = version(&transaction, store, steps)?;
    if (1..steps.len()).contains(&from) {
        if !store.patience.migrate {
            let message = "The store is in an older format.";
            return Err(Error::new(Code::StoreUnavailable, message, "Run `lorebook status` once to upgrade it."));
        }
        back_up(store, from)?;
    }
    steps[from..].iter().try_for_each(|step| transaction.execute_batch(step)).map_err(failed)?;
    let stamp = format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {}", steps.len());
    transaction.execute_batch(&stamp).and_then(|()| transaction.commit()).map_err(failed)
}

fn version(connection: &Connection, store: &Sqlite, steps: &[&str]) -> Result<usize> {
    let sql = "SELECT user_version, application_id, schema_version > 0
               FROM pragma_user_version, pragma_application_id, pragma_schema_version";
    let header = connection.query_row(sql, [], |row| <(u32, i64, bool)>::try_from(row));
    let (version, application, has_tables) = header.map_err(|cause| failure(&store.path, &cause))?;
    let (path, known) = (store.path.display(), steps.len());
    if has_tables && application != i64::from(APPLICATION_ID) {
        let message = format!("{path} is another program's database.");
        return Err(Error::new(Code::StoreUnavailable, message, "Choose another folder with --home."));
    }
    if version as usize > known {
        let message = format!("The store {path} is in format {version}, and this Lorebook knows up to {known}.");
        return Err(Error::new(Code::StoreTooNew, message, "Upgrade Lorebook. The store has not been touched."));
    }
    Ok(version as usize)
}

/// Changing the journal mode does not call the busy handler, so processes that start together retry here.
fn use_write_ahead_log(connection: &Connection, wait: Duration) -> rusqlite::Result<()> {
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

fn back_up(store: &Sqlite, version: usize) -> Result<()> {
    let folder = store.backup_folder();
    std::fs::create_dir_all(&folder).map_err(|cause| Error::file("create", &folder, cause))?;
    let backup = folder.join(format!("format-{version}.db"));
    // One left by an interrupted attempt may be incomplete.
    let _ = std::fs::remove_file(&backup);
    let copied = store.connect()?.execute("VACUUM INTO ?1", [backup.to_string_lossy()]);
    copied.map(drop).map_err(|cause| failure(&backup, &cause))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::STEPS;
    use crate::{Patience, Store};

    const PATIENT: Patience = Patience { lock: Duration::from_secs(5), migrate: true };

    fn migrate(patience: Patience, next_step: &str) -> (tempfile::TempDir, Result<()>) {
        let home = tempfile::tempdir().unwrap();
        let store = Sqlite::open(&home.path().join("store.db"), patience).unwrap();
        let steps = [STEPS, &[next_step]].concat();
        let outcome = bring_up_to_date(&mut store.connect().unwrap(), &store, &steps);
        (home, outcome)
    }

    #[test]
    fn a_migration_backs_up_first_and_its_result_is_refused_by_older_versions() {
        let (home, outcome) = migrate(PATIENT, "CREATE TABLE later (x)");
        outcome.unwrap();
        assert!(Sqlite::open(&home.path().join(format!("backups/format-{}.db", STEPS.len())), PATIENT).is_ok());
        assert_eq!(Sqlite::open(&home.path().join("store.db"), PATIENT).err().unwrap().code, Code::StoreTooNew);
    }

    #[test]
    fn a_failed_or_hurried_migration_leaves_the_store_as_it_was() {
        let hurried = Patience { migrate: false, ..PATIENT };
        for (patience, step) in [(PATIENT, "DROP TABLE flags; NOT SQL"), (hurried, "DROP TABLE flags")] {
            let (home, outcome) = migrate(patience, step);
            assert_eq!(outcome.unwrap_err().code, Code::StoreUnavailable);
            let store = Store::open(&home.path().join("store.db"), PATIENT).unwrap();
            assert_eq!(store.read(&crate::Identity::local()).unwrap().flag("any"), Ok(None));
        }
    }
}
