//! The `.lorebook` folder of one checkout.

use std::fs::{self, Metadata};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::PathBuf;

use lorebook_api::{Code, Error, Result};
use lorebook_fs::Draft;

pub const NAME: &str = ".lorebook";
pub const MOST_FILES: usize = 1_000;
pub const LARGEST_FILE: u64 = 64 << 10;

#[derive(Clone)]
pub struct Folder {
    pub checkout: PathBuf,
}

impl Folder {
    /// Whether there is a real folder. A link to one elsewhere is not followed.
    pub fn exists(&self) -> bool {
        self.checkout.join(NAME).symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
    }

    /// The memories' files in order, by their paths from the checkout. The metadata of a link is its own.
    pub fn files(&self) -> Vec<(String, Metadata)> {
        let entries = self.exists().then(|| fs::read_dir(self.checkout.join(NAME)).ok()).flatten();
        let described = |entry: fs::DirEntry| {
            let path = format!("{NAME}/{}", entry.file_name().to_str()?);
            is_memory(&path).then(|| Some((path, entry.metadata().ok()?)))?
        };
        let mut files: Vec<_> = entries.into_iter().flatten().flatten().filter_map(described).collect();
        files.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        files
    }

    /// Changes whenever a file does, or one of the `others`. Every hook asks, so nothing is opened or sorted.
    pub fn signature<'a>(&self, others: impl Iterator<Item = &'a PathBuf>) -> String {
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let entries = self.exists().then(|| fs::read_dir(self.checkout.join(NAME)).ok()).flatten();
        let mut sum = hasher.hash_one(others.map(|path| path.metadata().ok().as_ref().map(stamp)).collect::<Vec<_>>());
        for entry in entries.into_iter().flatten().flatten() {
            sum = sum.wrapping_add(hasher.hash_one((entry.file_name(), entry.metadata().ok().as_ref().map(stamp))));
        }
        format!("{sum:x}")
    }

    pub fn write(&self, path: &str, text: &str) -> Result<()> {
        let (folder, target) = (self.checkout.join(NAME), self.checkout.join(path));
        if !self.exists() {
            fs::create_dir(&folder).map_err(|cause| Error::file("create the folder", &folder, cause))?;
        }
        check_size(text.len() as u64)?;
        if !target.exists() && self.files().len() >= MOST_FILES {
            return Err(too_many());
        }
        let written = Draft::shared(&target).and_then(|draft| draft.holding(text)?.commit());
        written.map_err(|cause| Error::file("write", &target, cause))
    }

    pub fn remove(&self, path: &str) -> Result<()> {
        let target = self.checkout.join(path);
        fs::remove_file(&target).map_err(|cause| Error::file("remove", &target, cause))
    }
}

pub fn is_memory(path: &str) -> bool {
    path.strip_prefix(NAME).and_then(|rest| rest.strip_prefix('/')).is_some_and(|name| {
        let is_plain = !name.starts_with('.') && !name.contains(|c: char| c == '/' || c == '\\' || c.is_control());
        is_plain && name.ends_with(".md") && !name.eq_ignore_ascii_case("readme.md")
    })
}

/// Refuses what is not a plain file of a memory's size.
pub fn check(metadata: &Metadata) -> Result<()> {
    if !metadata.is_file() {
        return Err(Error::invalid("It is a link or a folder, which is not followed.", "Put the file itself there."));
    }
    check_size(metadata.len())
}

pub fn check_size(bytes: u64) -> Result<()> {
    if bytes > LARGEST_FILE {
        return Err(Error::new(Code::MemoryTooLong, "A shared file takes at most 64 KiB.", "Shorten or split it."));
    }
    Ok(())
}

pub fn too_many() -> Error {
    Error::new(Code::MemoryScopeFull, "A repository shares at most 1,000 files.", "Remove or merge some.")
}

fn stamp(metadata: &Metadata) -> impl Hash + use<> {
    #[cfg(unix)]
    let identity = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let identity = metadata.created().ok();
    (metadata.len(), metadata.modified().ok(), identity)
}
