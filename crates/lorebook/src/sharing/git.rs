//! What git knows of where the shared files came from. It is run only after a file or the default branch has changed.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;

use lorebook_api::{Error, Result};

use super::folder::{self, NAME};

/// The id of each file's blob, by its path.
pub type Blobs = BTreeMap<String, String>;
/// A path and its blob, or `None` for its deletion.
pub type Version = (String, Option<String>);

const OF_ORIGIN: [&str; 3] = ["refs/remotes/origin/HEAD", "refs/remotes/origin/main", "refs/remotes/origin/master"];
const LOCAL: [&str; 2] = ["refs/heads/main", "refs/heads/master"];
/// Set for the hooks that git itself runs, and about some other checkout.
const INHERITED: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];

pub struct Git<'a>(pub &'a Path);

impl Git<'_> {
    /// The commit that the default branch is at. A local branch counts only where there is no `origin`.
    pub fn default_branch(&self) -> Result<Option<String>> {
        let text =
            self.text(&[&["for-each-ref", "--format=%(refname) %(objectname)"], &OF_ORIGIN[..], &LOCAL].concat())?;
        let commits: BTreeMap<_, _> = text.lines().filter_map(|line| line.split_once(' ')).collect();
        Ok(OF_ORIGIN.iter().chain(&LOCAL).find_map(|name| commits.get(name)).map(|&commit| commit.to_owned()))
    }

    /// Where this branch left `commit`.
    pub fn fork_point(&self, commit: &str) -> Result<Option<String>> {
        Ok(self.text(&["merge-base", "HEAD", commit])?.lines().next().map(str::to_owned))
    }

    /// The plain files in a commit. One that does not exist has none.
    pub fn blobs_in(&self, commit: Option<&str>) -> Result<Blobs> {
        let Some(commit) = commit else { return Ok(Blobs::new()) };
        let text = self.text(&["ls-tree", "-z", commit, "--", &format!("{NAME}/")])?;
        let entry = |line: &str| {
            let (about, path) = line.split_once('\t')?;
            let blob = about.rsplit(' ').next().filter(|_| about.starts_with("100") && folder::is_memory(path))?;
            Some((path.to_owned(), blob.to_owned()))
        };
        Ok(text.split('\0').filter_map(entry).collect())
    }

    /// The blobs that the files at `paths` would be committed as.
    pub fn blobs_of(&self, paths: Vec<String>) -> Result<Blobs> {
        let listed: String = paths.iter().map(|path| format!("{path}\n")).collect();
        let output = self.run(&["hash-object", "--stdin-paths"], &listed)?;
        let blobs: Vec<_> = String::from_utf8_lossy(&output).lines().map(str::to_owned).collect();
        if blobs.len() != paths.len() {
            return Err(Error::invalid(format!("Git could not read the files in {NAME}."), "See `git status`."));
        }
        Ok(paths.into_iter().zip(blobs).collect())
    }

    /// What was committed in this clone. The reflog says so, where an author's name could be anyone's.
    pub fn committed_here(&self) -> Result<BTreeSet<Version>> {
        let log =
            ["log", "--walk-reflogs", "--max-count=2000", "--grep-reflog=^commit: ", "--grep-reflog=^commit (initial)"];
        let raw = ["--basic-regexp", "--raw", "--root", "--no-abbrev", "--no-renames", "-z", "--format=", "--all"];
        let text = self.text(&[&log[..], &raw, &["--", NAME]].concat())?;
        let fields: Vec<&str> = text.split('\0').collect();
        let version = |pair: &[&str]| match pair[0].trim_start().strip_prefix(':')?.split(' ').collect::<Vec<_>>()[..] {
            [_, _, _, blob, status] => Some((pair[1].to_owned(), (status != "D").then(|| blob.to_owned()))),
            _ => None,
        };
        Ok(fields.windows(2).filter_map(version).collect())
    }

    /// Whether a commit up to `commit` deleted the file for good. A renamed one keeps the id that ends its name.
    pub fn was_deleted(&self, commit: &str, path: &str) -> Result<bool> {
        let ending = path.rsplit('.').nth(1).unwrap_or(path);
        let change = self.text(&["log", "-1", "--name-status", "--format=", commit, "--", path])?;
        Ok(change.starts_with('D') && !self.blobs_in(Some(commit))?.keys().any(|other| other.contains(ending)))
    }

    pub fn content(&self, blob: &str) -> Result<Vec<u8>> {
        folder::check_size(self.text(&["cat-file", "-s", blob])?.trim().parse().unwrap_or(u64::MAX))?;
        self.run(&["cat-file", "blob", blob], "")
    }

    fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(arguments, "")?).into_owned())
    }

    /// What git printed. A question that it cannot answer, such as one about a missing commit, prints nothing.
    fn run(&self, arguments: &[&str], input: &str) -> Result<Vec<u8>> {
        let run = || {
            let mut stdin = tempfile::tempfile()?;
            stdin.write_all(input.as_bytes())?;
            stdin.rewind()?;
            let mut git = Command::new("git");
            for name in INHERITED {
                git.env_remove(name);
            }
            git.arg("-C").arg(self.0).args(arguments).stdin(stdin).output()
        };
        run().map(|output| output.stdout).map_err(|cause| {
            let mut error = Error::file("run", "git".as_ref(), cause);
            error.hint = "Shared memories need it. Put it on the PATH.".into();
            error
        })
    }
}
