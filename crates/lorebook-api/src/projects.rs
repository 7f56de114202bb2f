use crate::{Folder, Project};

requests! {
    /// A project to create.
    pub struct CreateProject {
        /// Its name. Optional with a key.
        pub name: Option<String>,
        /// An application's own id for it. The project that already has this key is returned instead.
        pub key: Option<String>,
    }

    /// Which project to get.
    pub struct GetProject {
        /// Its name, its id, `key:` and its key, or `global`.
        pub scope: Option<String>,
    }

    /// Which projects to list.
    pub struct ListProjects {
        /// The size of a page.
        pub limit: Option<usize>,
        /// The `next` of the page before.
        pub cursor: Option<String>,
    }

    /// A project's new name.
    pub struct RenameProject {
        /// Its name or id.
        pub project: String,
        /// Its new name.
        pub name: String,
    }

    /// A folder to tie to a project.
    pub struct LinkProject {
        /// The project's name or id.
        pub project: String,
        /// The folder. If it was the only folder of another project, that project's memories come along.
        pub folder: Folder,
    }

    /// A project to delete.
    pub struct DeleteProject {
        /// Its name, its id, or `key:` and its key.
        pub project: String,
        /// Erase its memories too. Without this, a project that has any is refused.
        pub erase: bool,
    }

    /// Where the caller is.
    #[doc(hidden)]
    pub struct Locate {
        /// The working folder and those above it, nearest first, up to its repository.
        pub paths: Vec<String>,
        /// The repository around the working folder, to be registered if no path is known.
        pub repository: Option<Folder>,
        /// The session that is asking. Once it has a project it keeps that one, whatever the folder.
        pub session: Option<String>,
        /// Do not register the repository.
        pub look_only: bool,
    }
}

responses! {
    /// The result of creating a project.
    pub struct ProjectCreated {
        /// The project.
        pub project: Project,
        /// False if a project had the key already.
        pub created: bool,
    }

    /// The project that a scope is.
    pub struct ProjectFound {
        /// The project. `global` is none.
        pub project: Option<Project>,
    }

    /// A page of projects.
    pub struct Projects {
        /// The projects.
        pub projects: Vec<Project>,
        /// The cursor of the next page, if there is one.
        pub next: Option<String>,
    }

    /// The result of renaming a project.
    pub struct ProjectRenamed {
        /// The project.
        pub project: Project,
    }

    /// The result of linking a folder.
    pub struct ProjectLinked {
        /// The project that it now belongs to.
        pub project: Project,
        /// How many memories came along.
        pub moved: usize,
        /// What had to be renamed or moved to `search` to fit.
        pub warnings: Vec<String>,
        /// The id of the change, if any memory moved.
        pub change: Option<String>,
    }

    /// The result of deleting a project.
    pub struct ProjectDeleted {
        /// The project that is gone.
        pub project: Project,
        /// How many memories were erased with it.
        pub erased: usize,
        /// Whether their bytes are still in the store's files, because a reader is using them.
        pub pending: bool,
        /// Where the erased bytes may still be, and why.
        pub warnings: Vec<String>,
    }

    /// The project that a folder belongs to.
    #[doc(hidden)]
    pub struct Located {
        /// The project, if there is one.
        pub project: Option<Project>,
        /// The path by which it was found.
        pub path: Option<String>,
        /// Whether it was registered just now.
        pub created: bool,
        /// Whether it is the repository's alone and has no `always` or `index` memory yet, and so may be a mistake.
        pub unused: bool,
        /// The name of an older project with the same remote, which the user may want to link to instead. It is given
        /// until the folder has a project that is in use.
        pub same_remote: Option<String>,
    }
}
