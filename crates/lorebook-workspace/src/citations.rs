//! Digests of the files that memories cite.

use std::io;
use std::path::Path;

use lorebook_api::{Citation, Error, Result, build};
use lorebook_core::digest;
use sha2::{Digest, Sha256};

/// Every cited file is read again on each prompt, so none may be large.
const LARGEST_FILE: u64 = 16 << 20;

/// A citation of the file at `path`, relative to `root` if it is inside it.
pub fn of_file(path: &Path, root: Option<&Path>) -> Result<Citation> {
    let cite = || {
        let path = dunce::canonicalize(path)?;
        let relative = root.and_then(|root| path.strip_prefix(root).ok());
        let cited = relative
            .map_or_else(|| crate::text_of(&path), |path| crate::text_of(path).replace(std::path::MAIN_SEPARATOR, "/"));
        Ok(build!(Citation { path: cited, digest: digest_of(&read(&path)?) }))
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
    let bytes = read(&path).ok()?;
    // A citation may have been made of the bytes as they are.
    let is_same = digest::hex(&Sha256::digest(&bytes)) == citation.digest;
    let digest = if is_same { citation.digest.clone() } else { digest_of(&bytes) };
    Some(build!(Citation { path: citation.path.clone(), digest }))
}

/// Without the carriage returns that git adds to a checkout on Windows.
fn digest_of(bytes: &[u8]) -> String {
    let mut hasher = Sha256::new();
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        match line.strip_suffix(b"\r\n") {
            Some(text) => [text, b"\n"].iter().for_each(|part| hasher.update(part)),
            None => hasher.update(line),
        }
    }
    digest::hex(&hasher.finalize())
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = path.metadata()?;
    if !metadata.is_file() || metadata.len() > LARGEST_FILE {
        return Err(io::Error::other("it is not a file of at most 16 MiB"));
    }
    std::fs::read(path)
}
