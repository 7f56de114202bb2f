//! One file of an import.

use std::path::PathBuf;
use std::time::SystemTime;

use lorebook_api::Timestamp;

/// A file, standard input, or a file in an archive.
#[derive(Debug, Clone)]
pub struct Source {
    /// Absolute and without links. In an archive, the archive's path and then the name there.
    pub path: PathBuf,
    /// What a message calls it. Standard input has no name.
    pub name: Option<String>,
    /// Its size and the time of its last change, if it is a file on the disk.
    pub stamp: Option<(u64, SystemTime)>,
    /// How far it is below the path that the user gave.
    pub depth: usize,
}

impl Source {
    pub fn is_named(&self) -> bool {
        self.depth == 0
    }

    pub fn size(&self) -> u64 {
        self.stamp.map_or(0, |(size, _)| size)
    }

    /// When the file was made, if its disk says.
    pub fn created_at(&self) -> Option<Timestamp> {
        self.path.metadata().ok()?.created().ok()?.try_into().ok()
    }

    /// In lower case, without the ending that a compressor added.
    pub fn file_name(&self) -> String {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        [".zst", ".gz"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name).to_owned()
    }

    pub fn extension(&self) -> String {
        self.file_name().rsplit_once('.').map(|(_, extension)| extension.to_owned()).unwrap_or_default()
    }
}
