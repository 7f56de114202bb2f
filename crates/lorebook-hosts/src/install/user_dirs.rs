//! Where a user's hosts keep their files.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;

use crate::Host;

/// A user's home folder, and the variables that move things out of it.
#[derive(Debug, Clone, Default)]
pub struct UserDirs {
    pub home: PathBuf,
    pub variables: HashMap<OsString, OsString>,
}

impl UserDirs {
    /// Whether the host has left its folder here, or its program is on the `PATH`.
    pub fn has(&self, host: Host) -> bool {
        let holds_it = |folder: PathBuf| folder.is_absolute() && folder.join(host.spec().program).is_file();
        self.folder(host).is_dir() || std::env::split_paths(&self.variable("PATH").unwrap_or_default()).any(holds_it)
    }

    /// The folders in which the host has left past sessions and its own notes on them.
    pub fn histories(&self, host: Host) -> Vec<PathBuf> {
        let names = host.spec().transcripts.iter().flat_map(|transcripts| transcripts.folders);
        names.map(|name| self.folder(host).join(name)).filter(|folder| folder.is_dir()).collect()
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
        if cfg!(target_os = "macos") {
            self.home.join("Library/Application Support")
        } else if cfg!(windows) {
            self.moved_by("APPDATA", "AppData/Roaming")
        } else {
            self.moved_by("XDG_CONFIG_HOME", ".config")
        }
    }
}
