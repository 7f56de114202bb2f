//! Mending a file whose damaged pages hold nothing that cannot be made again.

use lorebook_core::{Result, Timestamp};

use super::Sqlite;
use super::backups::{Backup, Backups};
use super::driver::{failure, is_corruption, plain};
use crate::index::is_derived;
use crate::sql::damaged;

impl Backups {
    /// Replaces the store with one made of its rows, and returns the old one. A derived table that cannot be read is
    /// left empty, for [`crate::Store::repair`] to fill. If any other cannot be, nothing changes.
    pub fn salvage(&self, now: Timestamp) -> Result<Option<Backup>> {
        drop(self.store.acquire()?);
        let _lock = self.lock(self.store.options.lock_timeout)?;
        let draft = self.draft()?;
        super::migrate::upgrade_copy(&Sqlite::at(&draft.path, self.store.options))?;
        self.replace_store(draft, now, |copy| self.copy_rows(copy))
    }

    fn copy_rows(&self, copy: &Sqlite) -> Result<()> {
        let (path, connection) = (&self.store.path, copy.connect()?);
        let attach = || -> rusqlite::Result<Vec<String>> {
            connection.execute("ATTACH CAST(?1 AS TEXT) AS old", [plain(path).as_os_str().as_encoded_bytes()])?;
            connection.execute_batch("PRAGMA cache_size = -32000; PRAGMA synchronous = OFF")?;
            // Copying a table raises its counter, so the counters come last.
            let sql = "SELECT name FROM main.sqlite_schema WHERE type = 'table' ORDER BY name = 'sqlite_sequence'";
            connection.prepare(sql)?.query_map([], |row| row.get(0))?.collect()
        };
        for table in attach().map_err(|cause| failure(path, &cause))? {
            // Without a condition, SQLite would copy the table's indexes as they are rather than make them anew.
            let sql = format!(
                "DELETE FROM main.{table}; INSERT INTO main.{table} SELECT * FROM old.{table} NOT INDEXED WHERE true"
            );
            match connection.execute_batch(&sql) {
                Err(cause)
                    if !is_corruption(&cause)
                        && cause.sqlite_error_code() != Some(rusqlite::ErrorCode::ConstraintViolation) =>
                {
                    return Err(failure(&copy.path, &cause));
                }
                Err(_) if !is_derived(&table) => {
                    let mut error = damaged(format_args!("{}: the table {table} cannot be read", path.display()));
                    error.hint =
                        "It cannot be rebuilt. Restore a backup: `lorebook backup --list` shows them.".to_owned();
                    return Err(error);
                }
                _ => {}
            }
        }
        Ok(())
    }
}
