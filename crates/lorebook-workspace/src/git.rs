//! Finding a repository by reading git's files. Running `git` would cost a hook more than everything else that it does.

use std::io::Read;
use std::path::{Path, PathBuf};

use lorebook_core::project::remote_identity;

/// Git's pointer files are a line long, and its settings a page or so.
const LARGEST_FILE: u64 = 1 << 20;

#[derive(Debug, Clone)]
pub struct Repository {
    /// The top of the files that the caller is working in.
    pub checkout: PathBuf,
    /// The same, unless that is a worktree: then the repository that lists it.
    pub main: PathBuf,
    git_folder: PathBuf,
}

impl Repository {
    pub fn around(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(Self::at)
    }

    fn at(checkout: &Path) -> Option<Self> {
        let entry = checkout.join(".git");
        let own = |git_folder| Self { checkout: checkout.to_owned(), main: checkout.to_owned(), git_folder };
        if entry.is_dir() {
            return Some(own(entry));
        }
        let pointed = checkout.join(read(&entry)?.strip_prefix("gitdir:")?.trim());
        Some(match listing_repository(&pointed, &entry) {
            Some(git_folder) => {
                let main =
                    git_folder.parent().filter(|_| git_folder.ends_with(".git")).unwrap_or(&git_folder).to_owned();
                Self { checkout: checkout.to_owned(), main, git_folder }
            }
            None => own(pointed),
        })
    }

    /// `origin`, or else the first remote.
    pub fn remote(&self) -> Option<String> {
        let config = read(&self.git_folder.join("config"))?;
        let mut section = "";
        let mut urls = Vec::new();
        for line in config.lines().map(str::trim) {
            match line.split_once('=') {
                _ if line.starts_with('[') => section = line,
                Some((key, url)) if section.starts_with("[remote ") && key.trim().eq_ignore_ascii_case("url") => {
                    urls.push((!section.contains("\"origin\""), url.trim().trim_matches('"')));
                }
                _ => {}
            }
        }
        remote_identity(urls.into_iter().min_by_key(|(is_other, _)| *is_other)?.1)
    }
}

/// The git folder of the repository that lists the worktree whose `.git` file is `entry`.
///
/// Any folder can point at any repository, so the repository's own list must point back.
fn listing_repository(pointed: &Path, entry: &Path) -> Option<PathBuf> {
    let listing = pointed.canonicalize().ok()?;
    let points_back = listing.join(read(&listing.join("gitdir"))?.trim()).canonicalize().ok()? == entry;
    let git_folder = listing.parent().filter(|parent| parent.ends_with("worktrees"))?.parent()?;
    points_back.then(|| git_folder.to_owned())
}

fn read(path: &Path) -> Option<String> {
    let mut text = String::new();
    // Opening a named pipe would wait for ever.
    let file = path.is_file().then(|| std::fs::File::open(path).ok())??;
    file.take(LARGEST_FILE).read_to_string(&mut text).ok().map(|_| text)
}
