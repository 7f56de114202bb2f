//! The policy's files in the home.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use lorebook_api::{Code, Error, Result};

use super::Policy;

const FILE: &str = "policy.json";

impl Policy {
    /// A policy that cannot be read is an error, and never taken for one that allows everything.
    pub fn read(home: &Path) -> Result<Self> {
        let path = home.join(FILE);
        match fs::read(&path) {
            Ok(json) => serde_json::from_slice(&json).map_err(|cause| {
                let hint = "Mend it, or remove it and repeat your `off`, `capture off` and `project link` commands.";
                Error::new(Code::InvalidSetting, format!("{} is damaged: {cause}.", path.display()), hint)
            }),
            Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(Self::default()),
            Err(cause) => Err(Error::file("read", &path, cause)),
        }
    }

    /// One process changes it at a time, and a reader sees all of a change or none.
    pub fn change<T>(home: &Path, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let path = home.join(FILE);
        let failed = |cause| Error::file("write", &path, cause);
        let lock = File::create(home.join("policy.lock")).map_err(failed)?;
        lock.lock().map_err(failed)?;
        let mut policy = Self::read(home)?;
        let outcome = change(&mut policy);
        policy.write(home).map_err(failed).map(|()| outcome)
    }

    fn write(&self, home: &Path) -> io::Result<()> {
        lorebook_fs::Draft::private(&home.join(FILE))?.holding(serde_json::to_vec_pretty(self)?)?.synced()?.commit()
    }
}

/// Notes that some of a session was not captured, so that its transcript is never imported.
pub fn mark_unrecorded(home: &Path, handle: &str) -> Result<()> {
    let folder = unrecorded(home);
    let marked = fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(handle), ""));
    marked.map_err(|cause| Error::file("write in", &folder, cause))
}

pub fn is_unrecorded(home: &Path, handle: &str) -> bool {
    unrecorded(home).join(handle).exists()
}

fn unrecorded(home: &Path) -> PathBuf {
    home.join("unrecorded")
}
