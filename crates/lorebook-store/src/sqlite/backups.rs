//! Copies of the store, and the folder beside it in which they are kept.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use lorebook_core::{Code, Error, Result, Timestamp};
use rusqlite::Connection;
use serde::Serialize;

use super::Sqlite;
use super::driver::{self, failure, is_corruption};
use super::file::{self, Draft};
use crate::OpenOptions;
use crate::sql::damaged;

lorebook_core::word_enum! {
    /// Why a copy was made. Its file's name starts with this word.
    pub enum Reason as "reason" {
        /// Someone asked for it.
        Backup = "backup",
        /// The store was about to be upgraded.
        Upgrade = "upgrade",
        /// A restore took its place.
        Replaced = "replaced",
        /// A restore or a repair took its place, and it is kept byte for byte.
        Damaged = "damaged",
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Backup {
    pub path: String,
    pub reason: Reason,
    pub bytes: u64,
}

impl Backup {
    pub(super) fn at(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let reason = name.split('-').next().and_then(|word| word.parse().ok()).unwrap_or(Reason::Backup);
        Self { path: path.to_string_lossy().into_owned(), reason, bytes: file::size(path) }
    }
}

/// The backups of one store, which need not be fit to open.
pub struct Backups {
    pub(super) store: Sqlite,
    pub(super) folder: PathBuf,
}

impl Backups {
    pub fn of(store: &Path, options: OpenOptions) -> Self {
        Self { store: Sqlite::at(store, options), folder: store.with_file_name("backups") }
    }

    /// Those in the folder, in the order of the times in their names.
    pub fn list(&self) -> Result<Vec<Backup>> {
        let mut files = self.files()?;
        files.sort_by_cached_key(|file| {
            (file.file_stem().and_then(|name| Some(name.to_str()?.split_once('-')?.1.to_owned())), file.clone())
        });
        Ok(files.iter().map(|file| Backup::at(file)).collect())
    }

    /// Whether erasing reaches a backup at this path.
    pub fn includes(&self, path: &Path) -> bool {
        let folder = std::path::absolute(path).ok().and_then(|path| dunce::canonicalize(path.parent()?).ok());
        is_database(path) && folder.is_some() && folder == dunce::canonicalize(&self.folder).ok()
    }

    /// Copies one moment of the store to a new file, into a folder, or else among the others. No writer waits for it.
    pub fn take(&self, destination: Option<&Path>, now: Timestamp) -> Result<Backup> {
        if !self.store.path.exists() {
            let message = format!("There is no store at {}.", self.store.path.display());
            return Err(Error::new(Code::StoreUnavailable, message, "Check --home and LOREBOOK_HOME."));
        }
        drop(self.store.acquire()?);
        let _lock = self.lock(self.store.options.lock_timeout)?;
        let path = match destination {
            Some(folder) if folder.is_dir() => unused_name(folder, Reason::Backup, now),
            Some(file) if file.symlink_metadata().is_ok() => {
                let message = format!("{} exists already.", file.display());
                return Err(Error::new(Code::FileError, message, "Choose another name: a backup replaces nothing."));
            }
            Some(file) => file.to_owned(),
            None => unused_name(&self.folder, Reason::Backup, now),
        };
        self.copy_store(&path)
    }

    /// The caller has the [lock](Self::lock).
    pub(super) fn copy_store(&self, path: &Path) -> Result<Backup> {
        let draft = Draft::of(path)?;
        copy(&self.store.connect()?, &self.store.path, &draft.path)?;
        if let Some(damage) = Sqlite::at(&draft.path, self.store.options).damage()? {
            return Err(damaged(format_args!("{}: {damage}", self.store.path.display())));
        }
        draft.publish().map(|()| Backup::at(path))
    }

    /// Keeps out others who would make or change a backup: one that appeared just after an erasure had been through
    /// the folder could still hold the text. It also clears away the drafts of killed processes, which could too.
    pub(super) fn lock(&self, wait: Duration) -> Result<File> {
        let failed = |cause| Error::file("write to", &self.folder, cause);
        let mut folder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&self.folder).map_err(failed)?;
        let (lock, started) = (File::create(self.folder.join(".lock")).map_err(failed)?, Instant::now());
        loop {
            match lock.try_lock() {
                Ok(()) => break,
                Err(TryLockError::Error(cause)) => return Err(failed(cause)),
                Err(TryLockError::WouldBlock) if started.elapsed() < wait => {
                    std::thread::sleep(Duration::from_millis(5))
                }
                Err(TryLockError::WouldBlock) => {
                    let message = format!("Another process is working on {}.", self.folder.display());
                    return Err(Error::new(Code::StoreBusy, message, "Try again in a moment."));
                }
            }
        }
        let is_draft =
            |file: &PathBuf| file.file_name().is_some_and(|name| name.to_string_lossy().contains(Draft::SUFFIX));
        self.entries()?.into_iter().filter(is_draft).try_for_each(|draft| file::remove_one(&draft))?;
        Ok(lock)
    }

    pub(super) fn files(&self) -> Result<Vec<PathBuf>> {
        Ok(self.entries()?.into_iter().filter(|path| is_database(path) && path.is_file()).collect())
    }

    fn entries(&self) -> Result<Vec<PathBuf>> {
        match fs::read_dir(&self.folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect()) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Ok(Vec::new()),
            entries => entries.map_err(|cause| Error::file("read", &self.folder, cause)),
        }
    }
}

impl Sqlite {
    /// What is wrong with the file's pages, in words that hold no memory text.
    pub fn damage(&self) -> Result<Option<String>> {
        if file::is_emptied(&self.path) {
            return Ok(Some("it has lost its contents".to_owned()));
        }
        match driver::connect(&self.path, self.options.lock_timeout) {
            Err(cause) if is_corruption(&cause) => Ok(Some(cause.to_string())),
            connection => {
                connection.and_then(|connection| damage(&connection)).map_err(|cause| failure(&self.path, &cause))
            }
        }
    }
}

pub fn damage(connection: &Connection) -> rusqlite::Result<Option<String>> {
    let check = || connection.query_row("PRAGMA integrity_check(1)", [], |row| row.get::<_, String>(0));
    match connection.execute_batch("PRAGMA cache_size = -32000").and_then(|()| check()) {
        Ok(verdict) => Ok(verdict.lines().last().filter(|line| *line != "ok").map(str::to_owned)),
        Err(cause) if is_corruption(&cause) => Ok(Some(cause.to_string())),
        Err(cause) => Err(cause),
    }
}

/// The copy has none of the deleted bytes that the original may still hold.
pub fn copy(source: &Connection, from: &Path, to: &Path) -> Result<()> {
    let copied = source.execute("VACUUM INTO CAST(?1 AS TEXT)", [driver::plain(to).as_os_str().as_encoded_bytes()]);
    copied.map(drop).map_err(|cause| match is_corruption(&cause) {
        true => failure(from, &cause),
        false => Error::file("write", to, cause),
    })
}

pub fn unused_name(folder: &Path, reason: Reason, now: Timestamp) -> PathBuf {
    let stem = format!("{reason}-{}", now.strftime("%Y%m%dT%H%M%SZ"));
    let (mut path, mut number) = (folder.join(format!("{stem}.db")), 1);
    while path.exists() {
        number += 1;
        path = folder.join(format!("{stem}-{number}.db"));
    }
    path
}

fn is_database(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "db")
}
