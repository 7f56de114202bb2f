//! What only the caller's disk can say: which project a folder is in, and whether cited files have changed.
//! Internal: use `lorebook-api`.

mod agent;
mod citations;
mod git;
mod marker;
mod offers;
pub mod policy;

use std::path::{Path, PathBuf};

use lorebook_api::{
    Api, Citation, Citations, Cited, Error, Folder, GetProject, Locate, Located, Result, Timestamp, build,
};

pub use agent::{branch_at, checkout_at, in_checkout, instructions_at, machine, open_branches, way_to};
pub use git::Repository;

/// A working folder, with the repository around it.
#[derive(Debug, Clone)]
pub struct Workspace {
    folder: PathBuf,
    repository: Option<Repository>,
}

impl Workspace {
    pub fn at(folder: &Path) -> Result<Self> {
        let folder = dunce::canonicalize(folder).map_err(|cause| Error::file("find the folder", folder, cause))?;
        Ok(Self { repository: Repository::around(&folder), folder })
    }

    /// The folder that it was found from, with links resolved.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn repository(&self) -> Option<&Repository> {
        self.repository.as_ref()
    }

    /// The project that the folder belongs to. A repository that has none is registered.
    pub fn locate(&self, api: &dyn Api) -> Result<Located> {
        api.locate(self.locate_request())
    }

    /// What [`Self::locate`] asks.
    pub fn locate_request(&self) -> Locate {
        let repository = self.repository.as_ref().map(|_| self.identity());
        build!(Locate { paths: self.roots().iter().map(|(known_as, _)| text_of(known_as)).collect(), repository })
    }

    /// What a project is tied to: the repository's main folder, or else the working folder itself.
    ///
    /// This gives the repository its marker.
    pub fn identity(&self) -> Folder {
        match &self.repository {
            Some(repository) => build!(Folder {
                path: text_of(&repository.main),
                remote: repository.remotes().into_iter().next(),
                marker: repository.mark(),
                created_at: repository.created_at(),
            }),
            None => build!(Folder { path: text_of(&self.folder) }),
        }
    }

    /// As [`Self::identity`], but a subfolder of a repository stands for itself, in every checkout.
    pub fn exact_identity(&self) -> Folder {
        self.identity().part_at(&text_of(&self.in_main_checkout(&self.folder)))
    }

    /// The folder that a scope's relative paths start from: the checkout that the caller is in, or else its first.
    fn root_among(&self, folders: &[Folder]) -> Option<PathBuf> {
        let is_listed = |path: &Path| folders.iter().any(|folder| Path::new(&folder.path) == path);
        let here = self.roots().into_iter().find(|(known_as, _)| is_listed(known_as)).map(|(_, root)| root.to_owned());
        here.or_else(|| folders.iter().map(|folder| PathBuf::from(&folder.path)).find(|folder| folder.is_dir()))
    }

    /// Citations of `paths` as they are now, for a memory in `scope`.
    pub fn cite(&self, api: &dyn Api, scope: Option<&str>, paths: &[String]) -> Result<Vec<Citation>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let root = self.root_of(api, scope)?;
        paths
            .iter()
            .filter(|path| !path.is_empty())
            .map(|path| citations::of_file(&self.folder.join(path), root.as_deref()))
            .collect()
    }

    /// `earlier` as the files are now. A file that has gone is no longer cited.
    pub fn cite_again(&self, api: &dyn Api, scope: Option<&str>, earlier: &[Citation]) -> Result<Vec<Citation>> {
        let root = self.root_of(api, scope)?;
        Ok(earlier.iter().filter_map(|citation| citations::current(citation, root.as_deref())).collect())
    }

    /// The citations in `scope` whose files have changed or gone.
    pub fn outdated(&self, api: &dyn Api, scope: Option<&str>) -> Result<Vec<Citation>> {
        Ok(self.outdated_among(&api.citations(build!(Citations { scope: scope.map(str::to_owned) }))?))
    }

    pub fn outdated_among(&self, cited: &Cited) -> Vec<Citation> {
        let root = self.root_among(&cited.folders);
        let is_outdated =
            |citation: &&Citation| citations::current(citation, root.as_deref()).as_ref() != Some(citation);
        cited.citations.iter().filter(is_outdated).cloned().collect()
    }

    /// As [`Self::root_among`], for a scope's own folders.
    pub fn root_of(&self, api: &dyn Api, scope: Option<&str>) -> Result<Option<PathBuf>> {
        Ok(self.root_among(&folders_of(api, scope)?))
    }

    /// The folders that could be a project's, nearest first: the path that the store would know, and where it is here.
    fn roots(&self) -> Vec<(PathBuf, &Path)> {
        let both = |folder| [(Path::to_owned(folder), folder), (self.in_main_checkout(folder), folder)];
        let mut roots: Vec<_> = self.own_folders().flat_map(both).collect();
        roots.dedup();
        roots
    }

    /// The working folder and those above it, up to its repository, which is a project even inside a linked folder.
    fn own_folders(&self) -> impl Iterator<Item = &Path> {
        self.folder.ancestors().take_while(|&folder| match &self.repository {
            Some(repository) => folder.starts_with(&repository.checkout),
            None => !git::is_dotfiles(folder),
        })
    }

    /// Where a folder of a worktree is in the repository's main checkout.
    fn in_main_checkout(&self, folder: &Path) -> PathBuf {
        let moved = |repository: &Repository| {
            Some(
                repository
                    .main
                    .components()
                    .chain(folder.strip_prefix(&repository.checkout).ok()?.components())
                    .collect(),
            )
        };
        self.repository.as_ref().and_then(moved).unwrap_or_else(|| folder.to_owned())
    }
}

/// The folders that are tied to a scope.
pub fn folders_of(api: &dyn Api, scope: Option<&str>) -> Result<Vec<Folder>> {
    let found = api.get_project(build!(GetProject { scope: scope.map(str::to_owned) }))?;
    Ok(found.project.map(|project| project.folders).unwrap_or_default())
}

fn created_at(path: &Path) -> Option<Timestamp> {
    path.metadata().ok()?.created().ok()?.try_into().ok()
}

fn text_of(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
