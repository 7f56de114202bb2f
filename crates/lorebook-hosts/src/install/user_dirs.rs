//! Where a user's hosts keep their files.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;

use crate::{Host, Platform};

/// A user's home folder, and the variables that move things out of it.
#[derive(Debug, Clone, Default)]
pub struct UserDirs {
    pub home: PathBuf,
    pub variables: HashMap<OsString, OsString>,
}

impl UserDirs {
    /// Whether the host has left its folder here, or its program is on the `PATH`.
    pub fn has(&self, host: Host) -> bool {
        let names = || Platform::HERE.program_endings().iter().map(|ending| [host.spec().program, ending].concat());
        let holds_it = |folder: PathBuf| folder.is_absolute() && names().any(|name| folder.join(name).is_file());
        self.folder(host).is_dir() || std::env::split_paths(&self.variable("PATH").unwrap_or_default()).any(holds_it)
    }

    /// The folders in which the host has left past sessions and its own notes on them.
    pub fn histories(&self, host: Host) -> Vec<PathBuf> {
        let folders = host.spec().transcripts.iter().flat_map(|transcripts| (transcripts.folders)(self));
        folders.filter(|folder| folder.is_dir()).collect()
    }

    pub(crate) fn folder(&self, host: Host) -> PathBuf {
        (host.spec().folder)(self)
    }

    /// The text of a file in the host's folder, or nothing.
    pub(crate) fn read(&self, host: Host, name: &str) -> String {
        std::fs::read_to_string(self.folder(host).join(name)).unwrap_or_default()
    }

    pub(crate) fn variable(&self, name: &str) -> Option<PathBuf> {
        self.variables.get(&OsString::from(name)).filter(|value| !value.is_empty()).map(PathBuf::from)
    }

    /// The folder that `variable` names, or else the `usual` one in the home folder.
    pub(crate) fn moved_by(&self, variable: &str, usual: &str) -> PathBuf {
        self.variable(variable).unwrap_or_else(|| self.home.join(usual))
    }

    /// Where desktop applications keep their settings.
    pub(crate) fn applications(&self) -> PathBuf {
        let (variable, usual) = Platform::HERE.applications();
        variable.and_then(|name| self.variable(name)).unwrap_or_else(|| self.home.join(usual))
    }
}
