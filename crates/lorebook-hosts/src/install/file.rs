//! Reading and replacing a file that belongs to the user.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use lorebook_core::{Error, Result};
use lorebook_fs::{Draft, behind_links};

/// A file that does not exist reads as empty.
pub fn read(path: &Path) -> Result<String> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        text => text.map_err(|error| Error::file("read", path, error)),
    }
}

/// Replaces a file all at once, keeping its permissions and any link to it. A new file is for its owner alone.
pub fn replace_file(path: &Path, content: &[u8]) -> Result<()> {
    replace(&behind_links(path), content, None).map_err(|error| Error::file("write", path, error))
}

/// As [`replace_file`] for a project's file, unless it no longer reads as `before`. A new one is as readable as any.
pub fn replace_unchanged(path: &Path, before: &str, content: &str) -> Result<()> {
    replace(&behind_links(path), content.as_bytes(), Some(before)).map_err(|error| Error::file("write", path, error))
}

fn replace(path: &Path, content: &[u8], before: Option<&str>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let draft = if before.is_some() { Draft::shared(path) } else { Draft::private(path) }?;
    if let Ok(metadata) = fs::metadata(path) {
        // A rename would get past a read-only bit that someone set on purpose.
        if metadata.permissions().readonly() {
            return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
        }
        draft.file().set_permissions(metadata.permissions())?;
    }
    let draft = draft.holding(content)?.synced()?;
    // An editor takes no lock, so the check comes as late as it can. The lock keeps out another of our own processes.
    let _lock = fs::File::open(folder.join(".")).inspect(|folder| drop(folder.lock()));
    if before.is_some_and(|before| !read(path).is_ok_and(|now| now == before)) {
        return Err(io::Error::other("it has changed since it was read"));
    }
    draft.commit()
}
