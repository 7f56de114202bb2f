//! The id that a repository keeps in its git folder, by which it is known when its path or its remote changes.
//!
//! A copy of the repository gets the file too, and is another repository. So the file also says where it was written.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::UNIX_EPOCH;

use lorebook_core::digest;

use crate::git::read;
use crate::text_of;

const FILE: &str = "lorebook-id";

/// Where a git folder is.
#[derive(PartialEq)]
struct Site {
    device: String,
    /// Its inode and the time of its creation, which a rename keeps and a copy does not.
    stamp: String,
    path: String,
}

impl Site {
    fn of(git_folder: &Path) -> Option<Self> {
        let metadata = git_folder.metadata().ok()?;
        #[cfg(unix)]
        let (device, inode) = {
            use std::os::unix::fs::MetadataExt;
            (metadata.dev().to_string(), metadata.ino())
        };
        #[cfg(not(unix))]
        let (device, inode) = (text_of(git_folder.components().next()?.as_ref()), 0);
        let created = metadata.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Some(Self {
            device,
            stamp: format!("{inode} {}", created.unwrap_or_default().as_nanos()),
            path: text_of(git_folder),
        })
    }

    /// Whether the folder here is the one that was at `earlier`: restored in place, renamed, or moved to another disk.
    fn continues(&self, earlier: &Self) -> bool {
        self.path == earlier.path
            || self.stamp == earlier.stamp
            || (self.device != earlier.device && !Path::new(&earlier.path).join(FILE).exists())
    }
}

pub fn of(git_folder: &Path) -> Option<String> {
    let (id, earlier) = written(git_folder)?;
    Site::of(git_folder)?.continues(&earlier).then_some(id)
}

pub fn get_or_create(git_folder: &Path) -> Option<String> {
    let site = Site::of(git_folder)?;
    let id = match written(git_folder) {
        Some((id, earlier)) if earlier == site => return Some(id),
        Some((id, earlier)) if site.continues(&earlier) => Some(id),
        // Derived, so that processes which notice the copy at the same time agree.
        Some((id, _)) => Some(digest::derived_id('r', &[&id, &site.stamp, &site.path])),
        None => None,
    };
    // The file says what came of it: the disk may be read-only, or another process may have been first.
    let _ = write(git_folder, id, &site);
    of(git_folder)
}

fn written(git_folder: &Path) -> Option<(String, Site)> {
    let text = read(&git_folder.join(FILE))?;
    let mut lines = text.strip_suffix('\n')?.splitn(4, '\n').map(str::to_owned);
    let id = lines.next().filter(|id| digest::is_id('r', id))?;
    Some((id, Site { device: lines.next()?, stamp: lines.next()?, path: lines.next()? }))
}

fn write(git_folder: &Path, id: Option<String>, Site { device, stamp, path }: &Site) -> io::Result<()> {
    let target = git_folder.join(FILE);
    let replaces = id.is_some() || (target.exists() && written(git_folder).is_none());
    let id = id.map_or_else(|| getrandom::u64().map(|bits| digest::id('r', bits)), Ok);
    let id = id.map_err(|cause| io::Error::other(cause.to_string()))?;
    // Made with the usual permissions, since other users may work in the repository.
    let mut file = tempfile::Builder::new().prefix(FILE).make_in(git_folder, |path| File::create_new(path))?;
    file.write_all(format!("{id}\n{device}\n{stamp}\n{path}\n").as_bytes())?;
    file.as_file().sync_all()?;
    if replaces { file.persist(target) } else { file.persist_noclobber(target) }?;
    Ok(())
}
