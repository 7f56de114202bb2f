//! Memories that are shared through a repository's files. Whoever opens the store from a checkout first brings the
//! store's copies of them up to date, which costs a `stat` of each file if nothing has changed.

mod editing;
pub mod folder;
mod git;
mod publishing;
mod survey;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lorebook_api::{Api, Code, Error, Forget, Result, Surface, build};
use lorebook_core::record::GLOBAL;
use lorebook_core::text::{clip, count_of, one_line};
use lorebook_core::{MemoryId, digest};
use lorebook_engine::{Clock, Local};
use lorebook_workspace::Workspace;
use serde::{Deserialize, Serialize};

use crate::destination::Destination;
use crate::hook::log::{read_json, write_json};
use folder::{Folder, NAME};
use git::Version;
pub use publishing::ForPage;
pub use survey::Survey;

/// The folder of the home that has a [`Seen`] for each checkout.
const CHECKOUTS: &str = "checkouts";
const PROBLEMS_TOLD: usize = 5;

/// What the user has decided about a repository, for all its worktrees.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Trust {
    pub is_trusted: bool,
    pub accepted: BTreeSet<Version>,
}

/// What earlier looks at one checkout have found.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Seen {
    checkout: Option<PathBuf>,
    /// The user's changes, which stay theirs through an amended commit.
    own: BTreeSet<Version>,
    /// The path of each memory that has reached the default branch, by its id.
    merged: BTreeMap<MemoryId, String>,
    told: Vec<String>,
}

#[derive(Clone)]
pub struct Checkout {
    pub folder: Folder,
    workspace: Workspace,
    destination: Destination,
    trust_file: PathBuf,
    seen_file: PathBuf,
    /// What a session has yet to tell the user.
    notices_file: PathBuf,
    /// The files of git's that change with the default branch.
    branches: Vec<PathBuf>,
}

/// As [`Destination::connect`], with the memories of the checkout around `folder` if it has any.
pub fn connect(destination: &Destination, folder: &Path, surface: Surface, clock: Clock) -> Result<Arc<dyn Api>> {
    match Checkout::in_use(destination, folder) {
        Some(checkout) => checkout.connect(surface, clock),
        None => destination.connect(surface, clock),
    }
}

/// Drops the copies of the checkouts that are no longer on the disk, such as removed worktrees.
pub fn drop_removed(destination: &Destination, clock: Clock) -> Result<()> {
    for file in std::fs::read_dir(destination.options.home().join(CHECKOUTS)).into_iter().flatten().flatten() {
        let checkout = read_json::<Seen>(&file.path()).and_then(|seen| seen.checkout);
        if let Some(gone) = checkout.filter(|checkout| checkout.join(".git").try_exists().is_ok_and(|is| !is)) {
            destination.own_store(Surface::Job, clock)?.drop_copies(&gone)?;
            // If they stay, the next run finds nothing to drop.
            let _ = [file.path(), file.path().with_extension("notices")].map(std::fs::remove_file);
        }
    }
    Ok(())
}

pub fn on_a_server() -> Error {
    let message = "This project's memory is on a server, and not in files.";
    Error::new(Code::NotSupported, message, "What you save here reaches the team already.")
}

impl Checkout {
    /// The checkout around `folder`, if there is an own store to keep its copies in.
    pub fn around(destination: &Destination, folder: &Path) -> Option<Self> {
        Self::of(destination, Workspace::at(folder).ok()?.repository()?.checkout.as_path())
    }

    /// As [`Self::around`], if it has shared memories or once had.
    pub fn in_use(destination: &Destination, folder: &Path) -> Option<Self> {
        let checkout = Workspace::at(folder).ok()?.repository()?.checkout.clone();
        let has_had = checkout.join(NAME).exists() || seen_file(destination, &checkout).exists();
        Self::of(destination, &checkout).filter(|_| has_had)
    }

    fn of(destination: &Destination, checkout: &Path) -> Option<Self> {
        let home = destination.options.home();
        if destination.is_named_server() || home == checkout.join(NAME) {
            return None;
        }
        let workspace = Workspace::at(checkout).ok()?;
        let repository = workspace.repository()?;
        // With its marker, another repository that is cloned to the same path is not trusted.
        let key = repository.mark().unwrap_or_else(|| format!("{:?}", (&repository.main, repository.remotes())));
        let mut destination = destination.clone();
        let seen_file = seen_file(&destination, checkout);
        destination.options = destination.options.in_checkout(checkout);
        Some(Self {
            folder: Folder { checkout: checkout.to_owned() },
            trust_file: home.join("trust").join(digest::short(&key)),
            notices_file: seen_file.with_extension("notices"),
            branches: repository.branch_files(),
            seen_file,
            destination,
            workspace,
        })
    }

    pub fn connect(self, surface: Surface, clock: Clock) -> Result<Arc<dyn Api>> {
        let own = self.own_store(surface, clock)?;
        let api = self.destination.connect_with(own.clone(), surface, clock)?;
        // The copies that are there were trusted, so they can serve until a later try works.
        if let Err(error) = self.refresh(&own) {
            self.tell(vec![format!("The files in {NAME} could not be read. {error} {}", error.hint)]);
        }
        Ok(Arc::new(editing::Editing { api, own, checkout: self }))
    }

    pub fn own_store(&self, surface: Surface, clock: Clock) -> Result<Local> {
        self.destination.own_store(surface, clock)
    }

    /// Whether its project is on a team's server. The copies stay on this machine even so, as trust does.
    pub fn is_linked(&self) -> bool {
        self.destination.is_on_server()
    }

    pub fn trust(&self) -> Trust {
        read_json(&self.trust_file).unwrap_or_default()
    }

    /// What to say if it has memories that go unused, since it is not trusted.
    pub fn offer(&self) -> Option<String> {
        let count = if self.trust().is_trusted { 0 } else { self.folder.files().len() };
        let memories = count_of(count, "memory", "memories");
        (count > 0).then(|| format!("This repository shares {memories} in {NAME}. To use them, run `lorebook trust`."))
    }

    pub fn set_trust(&self, trust: &Trust) -> Result<()> {
        self.destination.options.create_home()?;
        write_json(&self.trust_file, trust)
    }

    /// What the user should hear, which is then taken as told.
    pub fn take_notices(&self) -> Vec<String> {
        let notices = read_json(&self.notices_file).unwrap_or_default();
        let _ = std::fs::remove_file(&self.notices_file);
        notices
    }

    pub fn survey(&self) -> Result<Survey> {
        let (mut accepted, seen) = (self.trust().accepted, read_json::<Seen>(&self.seen_file).unwrap_or_default());
        accepted.extend(seen.own);
        Survey::of(&self.folder, &self.folder.files(), &accepted)
    }

    /// Brings the store's copies up to date with the files.
    pub fn refresh(&self, own: &Local) -> Result<()> {
        let located = || self.workspace.locate(own).map(|located| located.project.map(|project| project.id));
        let Some(scope) = (if self.is_linked() { Some(GLOBAL.to_owned()) } else { located()? }) else { return Ok(()) };
        let signature = self.folder.signature(self.branches.iter().chain([&self.trust_file]));
        if own.has_copies(&scope, &signature)? {
            return Ok(());
        }
        if !self.trust().is_trusted {
            // A decision on file, even one against, means that the offer has been made.
            if let Some(offer) = self.offer().filter(|_| !self.trust_file.exists()) {
                self.tell(vec![offer]);
                self.set_trust(&Trust::default())?;
            }
            return own.set_copies(&scope, &signature, &[]).map(drop);
        }
        let mut survey = self.survey()?;
        survey.problems.extend(own.set_copies(&scope, &signature, &survey.memories)?);

        let mut seen: Seen = read_json(&self.seen_file).unwrap_or_default();
        let delivered: BTreeMap<&MemoryId, &String> =
            survey.memories.iter().map(|(path, memory)| (&memory.id, path)).collect();
        for (id, path) in std::mem::take(&mut seen.merged) {
            if delivered.contains_key(&id) || survey.merged.contains(&path) || !self.is_deleted_by_the_team(&path)? {
                seen.merged.insert(id, path);
            } else if !self.is_linked() {
                // Most people have no copy of their own, and the sharer's can be restored.
                let _ = own.forget(build!(Forget { scope: Some(scope.clone()), reference: id.into() }));
            }
        }
        let merged = delivered.into_iter().filter(|(id, path)| !id.is_empty() && survey.merged.contains(*path));
        seen.merged.extend(merged.map(|(id, path)| (id.clone(), path.clone())));
        seen.own.extend(survey.uncommitted.iter().filter(|(_, blob)| blob.is_some()).cloned());
        let notices = notices_of(&survey);
        self.tell(notices.iter().filter(|notice| !seen.told.contains(notice)).cloned().collect());
        (seen.told, seen.checkout) = (notices, Some(self.folder.checkout.clone()));
        // A path that is not UTF-8 cannot be written.
        seen.checkout.take_if(|checkout| checkout.to_str().is_none());
        write_json(&self.seen_file, &seen)
    }

    /// An old branch lacks a file too, and must not be taken for its deletion.
    fn is_deleted_by_the_team(&self, path: &str) -> Result<bool> {
        let git = git::Git(&self.folder.checkout);
        let Some(default) = git.default_branch()? else { return Ok(false) };
        git.was_deleted(&default, path)
    }

    fn tell(&self, notices: Vec<String>) {
        if !notices.is_empty() {
            let all: BTreeSet<String> = self.take_notices().into_iter().chain(notices).collect();
            // `lorebook trust --show` finds the same again.
            let _ = write_json(&self.notices_file, &all);
        }
    }
}

fn seen_file(destination: &Destination, checkout: &Path) -> PathBuf {
    destination.options.home().join(CHECKOUTS).join(digest::short(&checkout.to_string_lossy()))
}

pub fn describe_problem((path, error): &(String, Error)) -> String {
    format!("{} is left out. {error} {}", clip(&one_line(path), 120), error.hint)
}

fn notices_of(survey: &Survey) -> Vec<String> {
    let mut notices: Vec<String> = survey.problems.iter().take(PROBLEMS_TOLD).map(describe_problem).collect();
    if !survey.waiting.is_empty() {
        let count = count_of(survey.waiting.len(), "change", "changes");
        notices.push(format!(
            "This branch has {count} to {NAME} from somebody else, left out for now. See `lorebook trust --show`."
        ));
    }
    notices
}
