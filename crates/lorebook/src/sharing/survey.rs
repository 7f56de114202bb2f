//! Which version of each shared file may be delivered.

use std::collections::BTreeSet;
use std::fs::Metadata;

use lorebook_api::{Error, Result};
use lorebook_core::Record;
use lorebook_formats::markdown::repository;

use super::folder::{self, Folder, MOST_FILES};
use super::git::{Blobs, Git, Version};

/// The states in which uncommitted files may be somebody else's.
const TAKING_IN: [&str; 3] = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD"];

#[derive(Default)]
pub struct Survey {
    /// What is delivered, by path.
    pub memories: Vec<(String, Record)>,
    /// What differs from the default branch, and is not the user's own doing.
    pub waiting: Vec<Version>,
    pub problems: Vec<(String, Error)>,
    /// The user's uncommitted changes.
    pub uncommitted: Vec<Version>,
    /// The paths that the default branch has, as of where this branch left it.
    pub merged: BTreeSet<String>,
}

impl Survey {
    pub fn of(folder: &Folder, files: &[(String, Metadata)], accepted: &BTreeSet<Version>) -> Result<Self> {
        let (git, mut survey, mut paths) = (Git(&folder.checkout), Self::default(), Vec::new());
        for (path, metadata) in files.iter().take(MOST_FILES) {
            match folder::check(metadata) {
                Ok(()) => paths.push(path.clone()),
                Err(error) => survey.problems.push((path.clone(), error)),
            }
        }
        survey.problems.extend(files.get(MOST_FILES).map(|(path, _)| (path.clone(), folder::too_many())));
        let present = git.blobs_of(paths)?;
        let default = git.default_branch()?;
        let fork = default.as_deref().map(|commit| git.fork_point(commit)).transpose()?.flatten();
        let base = git.blobs_in(fork.as_deref())?;
        let is_deleted = |path: &&String| files.binary_search_by(|(other, _)| other.cmp(path)).is_err();
        let versions = present.iter().map(|(path, blob)| (path.clone(), Some(blob.clone())));
        let versions: Vec<Version> =
            versions.chain(base.keys().filter(is_deleted).map(|path| (path.clone(), None))).collect();

        let has = |blobs: &Blobs, (path, blob): &Version| blobs.get(path) == blob.as_ref();
        let mut doubtful: Vec<&Version> =
            versions.iter().filter(|version| !has(&base, version) && !accepted.contains(version)).collect();
        if !doubtful.is_empty() {
            let (tip, head, own) =
                (git.blobs_in(default.as_deref())?, git.blobs_in(Some("HEAD"))?, git.committed_here()?);
            let incoming = TAKING_IN.iter().map(|name| git.blobs_in(Some(name))).collect::<Result<Vec<_>>>()?;
            let is_incoming = |(path, _): &Version| {
                incoming.iter().any(|blobs| {
                    blobs.get(path).is_some_and(|blob| ![&head, &tip].iter().any(|known| known.get(path) == Some(blob)))
                })
            };
            doubtful.retain(|version| !has(&tip, version) && !own.contains(version));
            (survey.waiting, survey.uncommitted) =
                doubtful.into_iter().cloned().partition(|version| has(&head, version) || is_incoming(version));
        }

        for version in &versions {
            let (path, blob) = version;
            let bytes = match (survey.waiting.contains(version), base.get(path), blob) {
                (true, Some(trusted), _) => git.content(trusted),
                (false, _, Some(_)) => {
                    let file = folder.checkout.join(path);
                    std::fs::read(&file).map_err(|cause| Error::file("read", &file, cause))
                }
                _ => continue,
            };
            match bytes.and_then(|bytes| repository::read(&bytes)) {
                Ok(memory) => survey.memories.push((path.clone(), memory)),
                Err(error) => survey.problems.push((path.clone(), error)),
            }
        }
        survey.merged = base.into_keys().collect();
        Ok(survey)
    }
}
