//! Replacing a file all at once, so that no reader and no crash sees half of it. Internal: use `lorebook-api`.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// How the name of a file starts until it is complete.
pub const DRAFT_PREFIX: &str = ".draft";

/// More links in a row than this are a loop.
const MOST_LINKS: usize = 40;

/// The next content of a file. If it is dropped, the file stays as it was.
pub struct Draft {
    file: NamedTempFile,
    target: PathBuf,
}

impl Draft {
    /// A draft of `target` that only its owner may read.
    pub fn private(target: &Path) -> io::Result<Self> {
        Self::made_by(target, |builder, folder| builder.tempfile_in(folder))
    }

    /// A draft of `target` with the permissions of any new file.
    pub fn shared(target: &Path) -> io::Result<Self> {
        Self::made_by(target, |builder, folder| builder.make_in(folder, |path| File::create_new(path)))
    }

    fn made_by(target: &Path, make: fn(&tempfile::Builder, &Path) -> io::Result<NamedTempFile>) -> io::Result<Self> {
        let folder = target.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        Ok(Self { file: make(tempfile::Builder::new().prefix(DRAFT_PREFIX), folder)?, target: target.to_owned() })
    }

    pub fn file(&self) -> &File {
        self.file.as_file()
    }

    pub fn holding(self, content: impl AsRef<[u8]>) -> io::Result<Self> {
        self.file().write_all(content.as_ref()).map(|()| self)
    }

    /// Waits for the disk, so that the content outlives a power cut.
    pub fn synced(self) -> io::Result<Self> {
        self.file().sync_all().map(|()| self)
    }

    pub fn commit(self) -> io::Result<()> {
        Ok(self.file.persist(self.target).map(drop)?)
    }
}

/// The file to replace if links to it are to stay links. Unlike `canonicalize`, it need not exist yet.
pub fn behind_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(std::fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS).last().unwrap_or_default()
}
