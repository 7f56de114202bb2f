//! Putting a backup in the store's place, while other processes go on using it.

use std::fs::File;
use std::path::Path;

use lorebook_core::{Code, Error, Result, Timestamp};
use rusqlite::backup::StepResult;
use rusqlite::{Connection, OpenFlags};
use serde::Serialize;

use super::Sqlite;
use super::backups::{self, Backup, Backups, Reason, unused_name};
use super::driver::{self, busy, failure, is_corruption};
use super::file::{self, Draft};
use super::migrate::{self, Format};
use crate::Identity;
use crate::erase::SCRUB_PENDING;
use crate::index::new_epoch;
use crate::store::STEPS;

#[derive(Debug, Clone, Default, Serialize)]
pub struct Restored {
    /// How many memories the store now holds, in any state.
    pub memories: usize,
    /// How many of the backup's were left out, because they have been erased since.
    pub left_out: usize,
    /// The store as it was, if there was one.
    pub replaced: Option<Backup>,
    pub warnings: Vec<String>,
}

impl Backups {
    /// `source` is a path, or the name of a backup in the folder. Nothing changes unless it is a sound store.
    pub fn restore(&self, source: &Path, now: Timestamp) -> Result<Restored> {
        let source = [source.to_owned(), self.folder.join(source)]
            .into_iter()
            .find(|path| path.exists())
            .unwrap_or(source.into());
        let _lock = self.lock(self.store.options.lock_timeout)?;
        let draft = self.draft()?;
        backups::copy(&self.open_checked(&source)?, &source, &draft.path)?;
        migrate::upgrade_copy(&Sqlite::at(&draft.path, self.store.options))?;

        let mut restored = Restored::default();
        restored.replaced = self.replace_store(draft, now, |copy| self.catch_up_on_erasures(copy, &mut restored))?;
        let identity = Identity::local();
        restored.memories = self.store.read(&identity)?.unscoped().count("SELECT count(*) FROM memories", &[])?;
        Ok(restored)
    }

    /// It is among the backups, so that it is cleared away if this process is killed.
    pub(super) fn draft(&self) -> Result<Draft> {
        Draft::of(&self.folder.join("next"))
    }

    fn open_checked(&self, source: &Path) -> Result<Connection> {
        let refused = |code, problem: &str, hint: &str| {
            Error::new(
                code,
                format!("{} {problem}.", source.display()),
                format!("{hint} The store has not been touched."),
            )
        };
        let choose = "`lorebook backup --list` shows the backups.";
        if file::are_one(source, &self.store.path) {
            return Err(refused(Code::InvalidInput, "is the store itself", choose));
        }
        if !source.is_file() {
            return Err(refused(Code::FileError, "is not a file", choose));
        }
        let unreadable = |cause| Error::file("read", source, cause);
        // Writing is needed only to undo an edit of it that was interrupted. SQLite does without if it is not allowed.
        let connection = Connection::open_with_flags(driver::plain(source), OpenFlags::SQLITE_OPEN_READ_WRITE)
            .map_err(unreadable)?;
        let foreign =
            || refused(Code::UnknownFormat, "is not a Lorebook backup", "For an export, use `lorebook import`.");
        let damaged = |damage: &str| refused(Code::FileError, &format!("is damaged or incomplete: {damage}"), choose);
        match migrate::format(&connection) {
            Err(cause) if cause.sqlite_error_code() == Some(rusqlite::ErrorCode::NotADatabase) => Err(foreign()),
            Err(cause) if is_corruption(&cause) => Err(damaged(&cause.to_string())),
            Err(cause) => Err(unreadable(cause)),
            Ok(Format::Foreign | Format::Version(0)) => Err(foreign()),
            Ok(Format::Version(version)) if version > STEPS.len() => {
                let problem = format!("is in format {version}, and this Lorebook knows up to {}", STEPS.len());
                Err(refused(Code::StoreTooNew, &problem, "Upgrade Lorebook."))
            }
            // SQLite reads what is missing of a last page as zeros, which can pass for data.
            Ok(_) if !file::is_whole_pages(source, &connection) => Err(damaged("its end is missing")),
            Ok(_) => {
                backups::damage(&connection).map_err(unreadable)?.map_or(Ok(connection), |damage| Err(damaged(&damage)))
            }
        }
    }

    /// Each backup in the folder has been told of every erasure, so they can answer for a store that cannot.
    fn catch_up_on_erasures(&self, copy: &Sqlite, restored: &mut Restored) -> Result<()> {
        // Every format has the list. Opening a damaged file could change it, and so could opening an empty one.
        let erasures_in = |path: &Path| {
            let is_fit = !file::is_emptied(path) && Backup::at(path).reason != Reason::Damaged;
            is_fit.then(|| Sqlite::in_any_format(path, self.store.options).ok()?.erasures().ok())?
        };
        let in_store = erasures_in(&self.store.path);
        let is_readable = in_store.is_some();
        if !is_readable {
            let warning = "There was no readable store to say what has been erased or revoked since this backup, so \
                           only what the home's backups know of was left out. Check that nothing else is back.";
            restored.warnings.push(warning.to_owned());
        }
        for erasures in in_store.into_iter().chain(self.files()?.iter().filter_map(|backup| erasures_in(backup))) {
            restored.left_out += copy.repeat_erasures(&erasures)?;
        }
        let failed = |cause| failure(&copy.path, &cause);
        let connection = copy.connect()?;
        if connection.execute("DELETE FROM flags WHERE name = ?1", [SCRUB_PENDING]).map_err(failed)? > 0 {
            copy.rewrite()?;
        }
        // An erasure that has not yet been through the other backups must still be finished.
        let pending = |store: Connection| {
            let mut query = store.prepare("SELECT org, value FROM flags WHERE name = ?1").ok()?;
            let rows = query.query_map([SCRUB_PENDING], |row| <(i64, String)>::try_from(row)).ok()?;
            Some(Vec::from_iter(rows.map_while(Result::ok)))
        };
        for (org, ids) in is_readable.then(|| pending(self.store.connect().ok()?)).flatten().unwrap_or_default() {
            connection.execute("INSERT INTO flags VALUES (?1, ?2, ?3)", (org, SCRUB_PENDING, ids)).map_err(failed)?;
        }
        Ok(())
    }

    /// Keeps a copy of the store, and replaces it with `draft` once `finish` has completed that. No other process
    /// writes in between, so every write is in one or the other. The caller has the [lock](Self::lock).
    pub(super) fn replace_store(
        &self,
        draft: Draft,
        now: Timestamp,
        finish: impl FnOnce(&Sqlite) -> Result<()>,
    ) -> Result<Option<Backup>> {
        let Sqlite { path, options, .. } = &self.store;
        let failed = |cause| failure(path, &cause);
        let finish = || {
            let copy = Sqlite::at(&draft.path, *options);
            finish(&copy)?;
            let renewed = copy.connect()?.execute("UPDATE shelves SET epoch = ?1", [new_epoch()]);
            renewed.map_err(|cause| failure(&draft.path, &cause))
        };
        // Closing any handle on a file gives up all of this process's locks on it, so this one outlives them.
        let raw = File::open(path).ok();
        let is_lost = raw.is_none() || file::is_emptied(path);
        if let Some(raw) = raw.as_ref().filter(|_| !is_lost)
            && let Some(mut store) = self.connect_if_readable()?
        {
            let source = Sqlite::at(&draft.path, *options).connect()?;
            let pages = rusqlite::backup::Backup::new(&source, &mut store).map_err(failed)?;
            // Copying no pages only takes the store's lock.
            if pages.step(0).map_err(failed)? != StepResult::More {
                return Err(busy(path));
            }
            finish()?;
            let kept = match self.store.damage()? {
                None => self.copy_store(&unused_name(&self.folder, Reason::Replaced, now))?,
                Some(_) => self.keep_damaged(raw, now)?,
            };
            return if pages.step(-1).map_err(failed)? == StepResult::Done { Ok(Some(kept)) } else { Err(busy(path)) };
        }

        // No process can open it, so there is no lock to take. Those that have it open notice the new file.
        if raw.is_none() && path.exists() {
            return Err(Error::file("read", path, "it could not be kept"));
        }
        finish()?;
        migrate::use_write_ahead_log(&Sqlite::at(&draft.path, *options).connect()?, options.lock_timeout)
            .map_err(failed)?;
        let kept = raw.map(|raw| self.keep_damaged(&raw, now)).transpose()?;
        file::COMPANIONS.iter().try_for_each(|suffix| file::remove_one(&file::beside(path, suffix)))?;
        draft.publish_as(path).map(|()| kept)
    }

    /// `None` if even its header or its list of tables is damaged.
    fn connect_if_readable(&self) -> Result<Option<Connection>> {
        let failed = |cause| failure(&self.store.path, &cause);
        let prepare = |connection: Connection| {
            migrate::format(&connection)?;
            migrate::use_write_ahead_log(&connection, self.store.options.lock_timeout)?;
            connection.execute_batch("PRAGMA synchronous = FULL").map(|()| connection)
        };
        match driver::connect(&self.store.path, self.store.options.lock_timeout).and_then(prepare) {
            Err(cause) if is_corruption(&cause) => Ok(None),
            outcome => outcome.map(Some).map_err(failed),
        }
    }

    /// Byte for byte and with its log, for whoever wants to rescue more from it.
    fn keep_damaged(&self, store: &File, now: Timestamp) -> Result<Backup> {
        let kept = unused_name(&self.folder, Reason::Damaged, now);
        let log = File::open(file::beside(&self.store.path, "-wal"))
            .ok()
            .filter(|log| log.metadata().is_ok_and(|log| log.len() > 0));
        for (mut from, to) in
            [(store, kept.clone())].into_iter().chain(log.as_ref().map(|log| (log, file::beside(&kept, "-wal"))))
        {
            let draft = Draft::of(&to)?;
            let copied = File::create(&draft.path).and_then(|mut copy| std::io::copy(&mut from, &mut copy));
            copied.map_err(|cause| Error::file("write", &to, cause))?;
            draft.publish()?;
        }
        Ok(Backup::at(&kept))
    }
}
