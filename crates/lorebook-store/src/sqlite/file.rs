//! The store's file, as the file system sees it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use lorebook_core::{Code, Error, Result};

use super::driver::unwritable;
use crate::sql::damaged;

/// What SQLite adds to a database's name for the files that belong to it.
pub const COMPANIONS: [&str; 3] = ["-wal", "-shm", "-journal"];
/// This file exists while the store is being created. It tells a new store from one that has lost its contents.
const CREATING: &str = "-new";
const SMALLEST_PAGE: u64 = 512;

/// Tells a file from another that has taken its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FileId(u64, u64);

impl FileId {
    pub fn of(path: &Path) -> Option<Self> {
        Self::from(&path.metadata().ok()?)
    }

    pub fn unless_empty(path: &Path) -> Option<Self> {
        Self::from(&path.metadata().ok().filter(|file| file.len() >= SMALLEST_PAGE)?)
    }

    fn from(metadata: &fs::Metadata) -> Option<Self> {
        #[cfg(unix)]
        return Some(Self(
            std::os::unix::fs::MetadataExt::dev(metadata),
            std::os::unix::fs::MetadataExt::ino(metadata),
        ));
        // Elsewhere an open database cannot be replaced.
        #[cfg(not(unix))]
        metadata.is_file().then_some(Self(0, 0))
    }
}

/// Outside Unix every file has the same id, so only the paths can tell.
pub fn are_one(one: &Path, other: &Path) -> bool {
    if cfg!(unix) {
        FileId::of(one).is_some_and(|id| Some(id) == FileId::of(other))
    } else {
        dunce::canonicalize(one).is_ok_and(|real| dunce::canonicalize(other).is_ok_and(|other| real == other))
    }
}

pub fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

pub fn size(path: &Path) -> u64 {
    path.metadata().map_or(0, |file| file.len())
}

pub fn is_whole_pages(path: &Path, connection: &rusqlite::Connection) -> bool {
    let page = connection.query_row("PRAGMA page_size", [], |row| row.get::<_, u32>(0));
    page.is_ok_and(|page| size(path).is_multiple_of(page.into()))
}

/// SQLite gives its other files the database's permissions.
fn create_for_owner_alone(path: &Path) -> io::Result<File> {
    let mut file = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    file.write(true).create_new(true).open(path)
}

/// SQLite's log needs memory that all processes share, which a network disk cannot give to two machines.
pub fn check_disk(folder: &Path) -> Result<()> {
    if !is_on_network(folder) {
        return Ok(());
    }
    let message = format!("{} is on a network disk, where SQLite's file can be damaged.", folder.display());
    Err(Error::new(
        Code::StoreUnavailable,
        message,
        "Set LOREBOOK_HOME to a folder on a local disk, or use PostgreSQL.",
    ))
}

#[cfg(target_os = "linux")]
fn is_on_network(folder: &Path) -> bool {
    // NFS, three kinds of SMB, AFS and Ceph.
    const KINDS: [u32; 6] = [0x6969, 0x517b, 0xff53_4d42, 0xfe53_4d42, 0x5346_414f, 0x00c3_6400];
    rustix::fs::statfs(folder).is_ok_and(|disk| KINDS.contains(&(disk.f_type as u32)))
}

#[cfg(target_os = "macos")]
fn is_on_network(folder: &Path) -> bool {
    const MNT_LOCAL: u32 = 0x1000;
    rustix::fs::statfs(folder).is_ok_and(|disk| disk.f_flags & MNT_LOCAL == 0)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn is_on_network(folder: &Path) -> bool {
    dunce::canonicalize(folder).is_ok_and(|real| real.to_string_lossy().starts_with(r"\\?\UNC\"))
}

/// Refuses a store that has been emptied. SQLite would take it for a new one, and delete its log.
pub fn find_or_create(path: &Path) -> Result<Option<FileId>> {
    if !path.exists() {
        path.parent().map_or(Ok(()), check_disk)?;
        for file in [&beside(path, CREATING), path] {
            match create_for_owner_alone(file) {
                Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => return Err(unwritable(path, &cause)),
                _ => {}
            }
        }
    }
    if is_emptied(path) {
        return Err(damaged(format_args!("{} has lost its contents", path.display())));
    }
    Ok(FileId::of(path))
}

pub fn is_emptied(path: &Path) -> bool {
    let is_empty = || path.metadata().is_ok_and(|file| file.is_file() && file.len() < SMALLEST_PAGE);
    // Its creator may finish between the first two looks.
    is_empty() && !beside(path, CREATING).exists() && is_empty()
}

pub fn finish_creating(path: &Path) {
    let _ = fs::remove_file(beside(path, CREATING));
}

/// Removes a database and its companions. It is fine if there is none.
pub fn remove(path: &Path) -> Result<()> {
    COMPANIONS.iter().chain(&[""]).try_for_each(|suffix| remove_one(&beside(path, suffix)))
}

pub fn remove_one(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(Error::file("remove", path, cause)),
        _ => Ok(()),
    }
}

/// A file under construction beside its destination, which it reaches whole or not at all.
pub struct Draft {
    pub path: PathBuf,
    destination: PathBuf,
}

impl Draft {
    pub const SUFFIX: &str = ".partial";

    /// Its name is fixed, so what a killed process leaves is replaced.
    pub fn of(destination: &Path) -> Result<Self> {
        let draft = Self { path: beside(destination, Self::SUFFIX), destination: destination.to_owned() };
        remove(&draft.path)?;
        create_for_owner_alone(&draft.path).map_err(|cause| Error::file("write", destination, cause))?;
        Ok(draft)
    }

    pub fn publish_as(mut self, destination: &Path) -> Result<()> {
        destination.clone_into(&mut self.destination);
        self.publish()
    }

    pub fn publish(self) -> Result<()> {
        let publish = || {
            File::options().write(true).open(&self.path)?.sync_all()?;
            fs::rename(&self.path, &self.destination)
        };
        publish().map_err(|cause| Error::file("write", &self.destination, cause))?;
        // Not every system can sync a folder.
        let _ = self.destination.parent().map(|folder| File::open(folder)?.sync_all());
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = remove(&self.path);
    }
}
