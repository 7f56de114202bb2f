//! Where something happens, and the locations that a rule or a link can mean.

use std::path::{Path, PathBuf};

use lorebook_api::{Error, Folder, Result};
use lorebook_core::project::remote_identity;
use serde::{Deserialize, Serialize};

use crate::{Repository, Workspace, text_of};

/// One way to know a location again.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Id {
    Path(String),
    /// A folder's number and time of creation on its disk, which a rename keeps.
    Stamp(String),
    /// A repository's marker, followed by the way to a folder inside it.
    Marker(String),
    /// A remote in lower case, followed by the way to a folder inside its repository.
    Remote(String),
    /// A project that the caller named, in lower case.
    Project(String),
    /// A session's handle.
    Session(String),
}

/// Everything that is known of where an event happens.
#[derive(Debug, Clone, Default)]
pub struct Location {
    /// The ids of the folder and of each one above it, nearest first.
    levels: Vec<Vec<Id>>,
    /// How many of those are inside the folder's own repository.
    own: usize,
    /// Places that this one is only related to, such as a fork's upstream. They can turn it off, but never on.
    related: Vec<Id>,
    named: Vec<Id>,
}

impl Location {
    /// The folder need not exist any more.
    pub fn of(folder: &Path) -> Self {
        let Some((workspace, rest)) =
            folder.ancestors().find_map(|above| Some((Workspace::at(above).ok()?, folder.strip_prefix(above).ok()?)))
        else {
            return Self::default();
        };
        let folder: PathBuf = workspace.folder.components().chain(rest.components()).collect();
        // A folder that has gone may have been a repository of its own.
        let own = if rest.as_os_str().is_empty() { workspace.own_folders().count() } else { 0 };
        let mut location = Self { own, ..Self::default() };
        let mut repository = workspace.repository.map(KnownRepository::of);
        for level in folder.ancestors() {
            if repository.as_ref().is_some_and(|known| !level.starts_with(&known.repository.checkout)) {
                repository = Repository::around(level).map(KnownRepository::of);
            }
            location.levels.push(ids_of(level, repository.as_ref()));
            location.related.extend(repository.iter().flat_map(|known| known.related_to(level)));
        }
        location
    }

    pub fn in_project(mut self, name: Option<&str>) -> Self {
        self.named.extend(name.map(|name| Id::Project(name.to_lowercase())));
        self
    }

    pub fn in_session(mut self, handle: Option<String>) -> Self {
        self.named.extend(handle.map(Id::Session));
        self
    }

    /// A location in `target`, for when no folder is at hand.
    pub fn inside(target: &Target) -> Self {
        let named = match target {
            Target::Remotes(pattern) => vec![Id::Remote(pattern.clone())],
            _ => target.ids().to_vec(),
        };
        Self { named, ..Self::default() }
    }

    /// The folder and those above it in its own repository, nearest first.
    pub(super) fn own_levels(&self) -> &[Vec<Id>] {
        &self.levels[..self.own]
    }

    fn ids(&self) -> impl Iterator<Item = &Id> {
        self.levels.iter().flatten().chain(&self.named)
    }
}

/// A repository, with what its files say.
struct KnownRepository {
    repository: Repository,
    marker: Option<String>,
    remotes: Vec<String>,
}

impl KnownRepository {
    fn of(repository: Repository) -> Self {
        let remotes = repository.remotes().iter().map(|remote| remote.to_lowercase()).collect();
        Self { marker: repository.marker(), remotes, repository }
    }

    fn way_to(&self, level: &Path) -> String {
        let way = level.strip_prefix(&self.repository.checkout).unwrap_or(Path::new(""));
        way.iter().map(|part| format!("/{}", part.to_string_lossy())).collect()
    }

    fn related_to(&self, level: &Path) -> Vec<Id> {
        let way = self.way_to(level);
        let remotes = self.remotes.iter().skip(1).map(|remote| Id::Remote(format!("{remote}{way}")));
        let mut related: Vec<_> = remotes.collect();
        if way.is_empty() {
            // A worktree or a local clone holds what its source does, wherever it is put.
            let main = Some(self.repository.main.clone()).filter(|main| main != level);
            let sources: Vec<_> = main.into_iter().chain(self.repository.local_sources()).collect();
            related.extend(sources.iter().flat_map(|source| source.ancestors()).flat_map(|above| ids_of(above, None)));
        }
        related
    }
}

fn ids_of(folder: &Path, repository: Option<&KnownRepository>) -> Vec<Id> {
    let mut ids: Vec<_> = [Id::Path(text_of(folder))].into_iter().chain(stamp(folder)).collect();
    if let Some(known) = repository {
        let way = known.way_to(folder);
        ids.extend(known.marker.iter().map(|marker| Id::Marker(format!("{marker}{way}"))));
        ids.extend(known.remotes.first().map(|remote| Id::Remote(format!("{remote}{way}"))));
    }
    ids
}

fn stamp(folder: &Path) -> Option<Id> {
    let metadata = folder.metadata().ok()?;
    // A disk reuses its numbers, so one without the time would name later folders too.
    let created = metadata.created().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?.as_nanos();
    #[cfg(unix)]
    let number = std::os::unix::fs::MetadataExt::ino(&metadata);
    #[cfg(not(unix))]
    let number = 0;
    Some(Id::Stamp(format!("{number}-{created}")))
}

/// What a rule or a link is about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    Everywhere,
    /// The repositories whose remote matches a pattern, or lies under what it matches.
    Remotes(String),
    /// A repository, a folder tree, a named project or a session.
    Location {
        label: String,
        ids: Vec<Id>,
    },
}

impl Target {
    /// The repository around the working folder, or else that folder's tree.
    pub fn around(workspace: &Workspace) -> Self {
        Self::folder(workspace.repository.as_ref().map_or(&workspace.folder, |repository| &repository.checkout))
    }

    /// This gives the folder's repository its marker, so that it is known again after a rename.
    pub fn folder(folder: &Path) -> Self {
        Repository::around(folder).and_then(|repository| repository.mark());
        let ids = Location::of(folder).levels.into_iter().next().unwrap_or_default();
        Self::Location { label: text_of(folder), ids }
    }

    /// A folder as a store remembers it, which may have gone or be another machine's.
    pub fn remembered(folder: &Folder) -> Self {
        let mut ids = vec![Id::Path(folder.path.clone())];
        ids.extend(folder.marker.clone().map(Id::Marker));
        ids.extend(folder.remote.as_ref().map(|remote| Id::Remote(remote.to_lowercase())));
        if let Self::Location { ids: present, .. } = Self::folder(folder.path.as_ref()) {
            let new: Vec<_> = present.into_iter().filter(|id| !ids.contains(id)).collect();
            ids.extend(new);
        }
        Self::Location { label: folder.path.clone(), ids }
    }

    /// A pattern, or a remote's address in any of its spellings.
    pub fn remotes(pattern: &str) -> Result<Self> {
        let is_address = pattern.contains([':', '@']);
        let pattern = remote_identity(pattern).filter(|_| is_address).unwrap_or_else(|| pattern.trim().to_owned());
        let pattern = pattern.trim_matches('/').trim_end_matches(".git").to_lowercase();
        if pattern.is_empty() || globset::Glob::new(&pattern).is_err() {
            let hint = "Write a host and a path, such as github.com/acme or '*/acme/secret-*'.";
            return Err(Error::invalid(format!("{pattern:?} is not a pattern of remotes."), hint));
        }
        Ok(Self::Remotes(pattern))
    }

    pub fn project(name: &str) -> Self {
        Self::Location { label: format!("the project {name}"), ids: vec![Id::Project(name.to_lowercase())] }
    }

    pub fn session(handle: &str) -> Self {
        Self::Location { label: format!("the session {handle}"), ids: vec![Id::Session(handle.to_owned())] }
    }

    pub fn is_session(&self) -> bool {
        matches!(self.ids(), [Id::Session(_)])
    }

    /// Whether it can be known by more than its path, and so cannot be ruled out for a folder that has gone.
    pub(super) fn is_of_repositories(&self) -> bool {
        matches!(self, Self::Remotes(_)) || self.ids().iter().any(|id| matches!(id, Id::Remote(_) | Id::Marker(_)))
    }

    /// Whether `location` may be in it. That is enough to turn something off.
    pub(super) fn may_hold(&self, location: &Location) -> bool {
        *self == Self::Everywhere || location.ids().chain(&location.related).any(|id| self.is_named_by(id))
    }

    /// Whether `location` is surely in it. Turning something on takes that.
    pub(super) fn holds(&self, location: &Location) -> bool {
        *self == Self::Everywhere || location.ids().any(|id| self.is_proved_by(id))
    }

    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        self == other || self.ids().iter().any(|id| other.ids().contains(id))
    }

    /// A repository's path proves nothing, since another may be cloned there.
    pub(super) fn is_proved_by(&self, id: &Id) -> bool {
        self.is_named_by(id) && !(matches!(id, Id::Path(_)) && self.is_of_repositories())
    }

    fn is_named_by(&self, id: &Id) -> bool {
        match (self, id) {
            (Self::Remotes(pattern), Id::Remote(remote)) => matches_start(pattern, remote),
            _ => self.ids().contains(id),
        }
    }

    pub fn path(&self) -> Option<&str> {
        path_among(self.ids())
    }

    fn ids(&self) -> &[Id] {
        match self {
            Self::Location { ids, .. } => ids,
            _ => &[],
        }
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Everywhere => write!(formatter, "everywhere"),
            Self::Remotes(pattern) => write!(formatter, "in the repositories of {pattern}"),
            Self::Location { label, .. } => write!(formatter, "in {label}"),
        }
    }
}

pub(super) fn path_among(ids: &[Id]) -> Option<&str> {
    ids.iter().find_map(|id| if let Id::Path(path) = id { Some(path.as_str()) } else { None })
}

fn matches_start(pattern: &str, remote: &str) -> bool {
    let Ok(pattern) = globset::Glob::new(pattern).map(|glob| glob.compile_matcher()) else { return false };
    let mut ends = remote.match_indices('/').map(|(end, _)| end).chain([remote.len()]);
    ends.any(|end| pattern.is_match(&remote[..end]))
}
