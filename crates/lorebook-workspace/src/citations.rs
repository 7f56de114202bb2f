//! Digests of the files that memories cite.

use std::io;
use std::path::Path;

use lorebook_api::{Citation, Error, Result, build};
use sha2::{Digest, Sha256};

/// Every cited file is read again on each prompt, so none may be large.
const LARGEST_FILE: u64 = 16 << 20;

/// A citation of the file at `path`, relative to `root` if it is inside it.
pub fn of_file(path: &Path, root: Option<&Path>) -> Result<Citation> {
    let cite = || {
        let path = path.canonicalize()?;
        let relative = root.and_then(|root| path.strip_prefix(root).ok());
        let cited = relative
            .map_or_else(|| crate::text_of(&path), |path| crate::text_of(path).replace(std::path::MAIN_SEPARATOR, "/"));
        Ok(build!(Citation { path: cited, digest: digest_of(&path)? }))
    };
    cite().map_err(|cause: io::Error| {
        let mut error = Error::file("cite", path, cause);
        if !path.is_file() {
            error.hint = "Cite a whole file by its path from the working folder: no folder, and no line number.".into();
        }
        error
    })
}

/// `citation` as its file is now, or `None` if that has gone. Where there is no folder to look in, it stands.
pub fn current(citation: &Citation, root: Option<&Path>) -> Option<Citation> {
    let path = match root {
        Some(root) => root.join(&citation.path),
        None if Path::new(&citation.path).is_absolute() => citation.path.clone().into(),
        None => return Some(citation.clone()),
    };
    Some(build!(Citation { path: citation.path.clone(), digest: digest_of(&path).ok()? }))
}

fn digest_of(path: &Path) -> io::Result<String> {
    let metadata = path.metadata()?;
    if !metadata.is_file() || metadata.len() > LARGEST_FILE {
        return Err(io::Error::other("it is not a file of at most 16 MiB"));
    }
    Ok(lorebook_core::digest::hex(&Sha256::digest(std::fs::read(path)?)))
}
