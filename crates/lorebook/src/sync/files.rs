//! The files in the sync folder: a subfolder for each machine, and in it batches of entries that never change.
//!
//! A batch is named after the digest of its bytes. That shows when it has arrived whole, makes a sync tool's conflict
//! copy the same batch, and lets no two homes write different things under one name.

use std::fs;
use std::path::{Path, PathBuf};

use lorebook_api::{Code, Error, Result};
use lorebook_core::digest;
use lorebook_core::sync::Entry;
use lorebook_fs::Draft;
use serde_json::json;

const VERSION: u64 = 1;
const DIGEST_CHARS: usize = 32;
pub const MACHINE_PREFIX: &str = "machine-";

pub struct Batch {
    pub machine: String,
    digest: String,
    pub path: PathBuf,
}

impl Batch {
    /// Every batch in the folder. Other files are not Lorebook's, and are left alone.
    pub fn all_in(folder: &Path) -> Result<Vec<Self>> {
        let mut batches = Vec::new();
        for (machine, subfolder) in names_in(folder)? {
            if !machine.starts_with(MACHINE_PREFIX) || !subfolder.is_dir() {
                continue;
            }
            for (name, path) in names_in(&subfolder)? {
                let digest =
                    name.get(..DIGEST_CHARS).filter(|start| start.bytes().all(|byte| byte.is_ascii_hexdigit()));
                batches.extend(digest.map(|digest| Self { machine: machine.clone(), digest: digest.to_owned(), path }));
            }
        }
        // The order does not change the result, but oldest first makes for a history that reads naturally.
        batches.sort_by_cached_key(|batch| (batch.path.metadata().and_then(|file| file.modified()).ok(), batch.name()));
        Ok(batches)
    }

    pub fn write(folder: &Path, machine: &str, entries: &[Entry]) -> Result<Self> {
        let header = json!({"format": "lorebook-sync", "version": VERSION});
        let text: String = [header]
            .into_iter()
            .chain(entries.iter().map(|entry| json!(entry)))
            .map(|line| format!("{line}\n"))
            .collect();
        let digest = digest::key(&[&text]);
        let subfolder = folder.join(machine);
        let path = subfolder.join(format!("{digest}.jsonl"));
        let write = || {
            if !subfolder.is_dir() {
                fs::create_dir(&subfolder)?;
            }
            Draft::private(&path)?.holding(&text)?.synced()?.commit()
        };
        write().map_err(|cause| Error::file("write", &path, cause))?;
        Ok(Self { machine: machine.to_owned(), digest, path })
    }

    /// What the store knows it by.
    pub fn name(&self) -> String {
        format!("{}/{}", self.machine, self.digest)
    }

    /// `None` if it has not arrived whole.
    pub fn read(&self) -> Result<Option<Vec<Entry>>> {
        let text = self.path.is_file().then(|| fs::read_to_string(&self.path).ok()).flatten();
        let Some(text) = text.map(|text| text.replace("\r\n", "\n")).filter(|text| digest::key(&[text]) == self.digest)
        else {
            return Ok(None);
        };
        let too_new = || {
            let message = format!("{} was written by a newer Lorebook.", self.path.display());
            Error::new(Code::StoreTooNew, message, "Upgrade Lorebook on this machine.")
        };
        let mut lines = text.lines();
        let header: serde_json::Value =
            lines.next().and_then(|line| serde_json::from_str(line).ok()).unwrap_or_default();
        if header["version"] != VERSION {
            return Err(too_new());
        }
        lines.map(|line| serde_json::from_str(line).map_err(|_| too_new())).collect::<Result<_>>().map(Some)
    }
}

fn names_in(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let entries = fs::read_dir(folder).map_err(|cause| Error::file("read the folder", folder, cause))?;
    Ok(entries.flatten().map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path())).collect())
}
