//! Finding a repository by reading git's files. Running `git` would cost a hook more than everything else that it does.

use std::io::Read;
use std::path::{Path, PathBuf};

use lorebook_core::Timestamp;
use lorebook_core::project::remote_identity;

use crate::marker;

/// Git's pointer files are a line long, and its settings a page or so.
const LARGEST_FILE: u64 = 1 << 20;

/// A git repository, as seen from one of its checkouts.
#[derive(Debug, Clone)]
pub struct Repository {
    /// The top of the files that the caller is working in.
    pub checkout: PathBuf,
    /// The same, unless that is a worktree: then the repository that lists it.
    pub main: PathBuf,
    /// The one that all its worktrees share.
    pub(crate) git_folder: PathBuf,
}

impl Repository {
    /// The nearest one. That of the home folder keeps dotfiles, and the folders under it are not its own.
    pub(crate) fn around(folder: &Path) -> Option<Self> {
        let mut within = folder.ancestors().take_while(|&above| above == folder || !is_dotfiles(above));
        within.find_map(|folder| Self::checked_out_at(folder).or_else(|| Self::bare_at(folder)))
    }

    fn checked_out_at(checkout: &Path) -> Option<Self> {
        let (git_folder, checkout) = (pointed_to_by(checkout)?, checkout.to_owned());
        // While a command runs, Codex's sandbox keeps an empty `.git` in the temporary folder.
        if checkout == std::env::temp_dir() && !git_folder.join("HEAD").exists() {
            return None;
        }
        Some(match listing_repository(&git_folder, &checkout.join(".git")) {
            Some(git_folder) => Self { checkout, main: root_of(&git_folder), git_folder },
            None => Self { main: checkout.clone(), checkout, git_folder },
        })
    }

    /// A bare repository that is worked in through worktrees, from the folder that holds them.
    fn bare_at(folder: &Path) -> Option<Self> {
        let mut candidates = bare_folders_in(folder).into_iter().chain([folder.to_owned()]);
        let git_folder = candidates.find(|bare| bare.join("worktrees").is_dir() && bare.join("HEAD").is_file())?;
        let main = root_of(&git_folder);
        Some(Self {
            checkout: if folder.starts_with(&main) { main.clone() } else { folder.to_owned() },
            main,
            git_folder,
        })
    }

    /// Its id, if it has been given one. A copy of a repository does not have the original's.
    pub fn marker(&self) -> Option<String> {
        marker::of(self.own_git_folder()?)
    }

    /// Its id, which is written if it has none. There is none where nothing can be written.
    pub fn mark(&self) -> Option<String> {
        marker::get_or_create(self.own_git_folder()?)
    }

    pub(crate) fn created_at(&self) -> Option<Timestamp> {
        crate::created_at(&self.git_folder)
    }

    /// Any folder can point at any git folder, and must not get that repository's id by it.
    fn own_git_folder(&self) -> Option<&Path> {
        (self.git_folder.parent() == Some(&self.main) || root_of(&self.git_folder) == self.main)
            .then_some(&self.git_folder)
    }

    /// The files and folders of git's that change when the default branch moves.
    pub fn branch_files(&self) -> Vec<PathBuf> {
        let names = ["refs/remotes/origin", "refs/heads/main", "refs/heads/master", "packed-refs", "reftable"];
        names.iter().map(|name| self.git_folder.join(name)).collect()
    }

    /// Every remote as `host/path`, with `origin` first.
    pub fn remotes(&self) -> Vec<String> {
        let mut urls = settings(&self.git_folder, "[remote ", "url");
        urls.sort_by_key(|(section, _)| !section.contains("\"origin\""));
        urls.iter().filter_map(|(_, url)| remote_identity(url)).collect()
    }

    /// The folders on this disk that it has as remotes.
    pub(crate) fn local_sources(&self) -> Vec<PathBuf> {
        let urls = settings(&self.git_folder, "[remote ", "url");
        urls.iter()
            .filter_map(|(_, url)| dunce::canonicalize(self.main.join(url.trim_start_matches("file://"))).ok())
            .collect()
    }
}

/// Whether `folder` is a repository at the user's home folder, or above it.
pub(crate) fn is_dotfiles(folder: &Path) -> bool {
    let home = || dunce::canonicalize(std::env::home_dir()?).ok();
    folder.join(".git").exists() && home().is_some_and(|home| home.starts_with(folder))
}

/// The git folder that a folder's `.git` is, or names.
fn pointed_to_by(folder: &Path) -> Option<PathBuf> {
    let entry = folder.join(".git");
    let pointed = if entry.is_dir() { entry } else { folder.join(read(&entry)?.strip_prefix("gitdir:")?.trim()) };
    Some(dunce::canonicalize(&pointed).unwrap_or(pointed))
}

/// Where `shop` would keep a bare repository: `shop/.bare` or `shop/shop.git`.
fn bare_folders_in(folder: &Path) -> [PathBuf; 2] {
    let mut named = folder.file_name().unwrap_or_default().to_owned();
    named.push(".git");
    [folder.join(".bare"), folder.join(named)]
}

/// The folder that users think of as the repository whose git folder this is.
fn root_of(git_folder: &Path) -> PathBuf {
    let is_its_own = |folder: &Path| pointed_to_by(folder).is_some_and(|pointed| pointed == git_folder);
    let holds_it = |parent: &&Path| {
        is_its_own(parent)
            || (bare_folders_in(parent).iter().any(|bare| bare == git_folder) && !parent.join(".git").exists())
    };
    let submodule = || {
        let (_, checkout) = settings(git_folder, "[core]", "worktree").pop()?;
        dunce::canonicalize(git_folder.join(checkout)).ok().filter(|checkout| is_its_own(checkout))
    };
    git_folder.parent().filter(holds_it).map(Path::to_owned).or_else(submodule).unwrap_or_else(|| git_folder.to_owned())
}

/// The values of `key`, each with its section's heading, in the sections whose heading starts with `heading`.
fn settings(git_folder: &Path, heading: &str, key: &str) -> Vec<(String, String)> {
    let config = read(&git_folder.join("config")).unwrap_or_default();
    let mut section = "";
    let mut values = Vec::new();
    for line in config.lines().map(str::trim) {
        match line.split_once('=') {
            _ if line.starts_with('[') => section = line,
            Some((name, value)) if section.starts_with(heading) && name.trim().eq_ignore_ascii_case(key) => {
                values.push((section.to_owned(), value.trim().trim_matches('"').to_owned()));
            }
            _ => {}
        }
    }
    values
}

/// The git folder of the repository that lists the worktree whose `.git` file is `entry`.
///
/// Any folder can point at any repository, so the repository's own list must point back.
fn listing_repository(pointed: &Path, entry: &Path) -> Option<PathBuf> {
    let listing = dunce::canonicalize(pointed).ok()?;
    let points_back = dunce::canonicalize(listing.join(read(&listing.join("gitdir"))?.trim())).ok()? == entry;
    let git_folder = listing.parent().filter(|parent| parent.ends_with("worktrees"))?.parent()?;
    points_back.then(|| git_folder.to_owned())
}

pub(crate) fn read(path: &Path) -> Option<String> {
    let mut text = String::new();
    // Opening a named pipe would wait for ever.
    let file = path.is_file().then(|| std::fs::File::open(path).ok())??;
    file.take(LARGEST_FILE).read_to_string(&mut text).ok().map(|_| text)
}
