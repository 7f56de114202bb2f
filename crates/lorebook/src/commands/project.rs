use std::path::PathBuf;
use std::process::ExitCode;

use lorebook_api::{CreateProject, DeleteProject, LinkProject, ListProjects, RenameProject, Result, build};
use lorebook_core::text::count_of;
use lorebook_workspace::Workspace;

use crate::app::App;
use crate::cli::Page;
use crate::output::{GOOD, NAME, PLAIN, QUIET, Table};

/// Create, list, rename, link and delete projects
#[derive(clap::Args)]
#[command(after_help = "\
A git repository becomes a project by itself, the first time that Lorebook is used in it.

Examples:
  lorebook project list
  lorebook project link shop                   this folder now belongs to shop
  lorebook project create --key user-4711      one project for each end user of an application")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Create a project
    Create {
        /// Its name
        #[arg(required_unless_present = "key")]
        name: Option<String>,
        /// An application's own id for it. The project that already has this key is returned instead
        #[arg(long)]
        key: Option<String>,
    },
    /// List projects and their folders
    List(Page),
    /// Rename a project
    Rename {
        /// Its name or id
        old: String,
        /// Its new name
        new: String,
    },
    /// Tie a folder to a project, and bring along the memories that the folder had
    Link {
        /// The project's name or id
        name: String,
        /// The folder [default: the repository around the working folder, or else the working folder]
        folder: Option<PathBuf>,
    },
    /// Delete a project
    Delete {
        /// Its name or id
        name: String,
        /// Erase its memories too. This cannot be undone
        #[arg(long)]
        erase: bool,
    },
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let (api, output) = (app.api()?, app.output);
    match args.action {
        Action::Create { name, key } => {
            let made = api.create_project(build!(CreateProject { name, key }))?;
            output.show(&made, |text| {
                text.add(GOOD.bold(), if made.created { "Created " } else { "Found " }).line(NAME, &made.project.name);
            })
        }
        Action::List(page) => list(page, app),
        Action::Rename { old, new } => {
            let renamed = api.rename_project(build!(RenameProject { project: old.clone(), name: new }))?;
            output.show(&renamed, |text| {
                text.add(GOOD.bold(), "Renamed ").add(PLAIN, format!("{old} to ")).line(NAME, &renamed.project.name);
            })
        }
        Action::Link { name, folder } => link(name, folder, app),
        Action::Delete { name, erase } => {
            let deleted = api.delete_project(build!(DeleteProject { project: name, erase }))?;
            output.show(&deleted, |text| {
                text.add(GOOD.bold(), "Deleted ").add(NAME, &deleted.project.name);
                text.line(QUIET, format!(" ({} erased)", count_of(deleted.erased, "memory", "memories")));
                super::forget::say_if_pending(text, deleted.pending);
            })
        }
    }
}

fn list(Page { limit, cursor }: Page, app: &App) -> Result<ExitCode> {
    let listed = app.api()?.list_projects(build!(ListProjects { limit, cursor }))?;
    app.output.show(&listed, |text| {
        if listed.projects.is_empty() {
            text.line(
                QUIET,
                "No projects yet. Use Lorebook inside a git repository, or run `lorebook project create NAME`.",
            );
            return;
        }
        let mut table = Table::with_headings(&["name", "id", "folders"]);
        for project in &listed.projects {
            let folders: Vec<&str> = project.folders.iter().map(|folder| folder.path.as_str()).collect();
            table.row([(NAME, &project.name), (QUIET, &project.id), (PLAIN, &folders.join(", "))]);
        }
        table.write_to(text);
        text.more(listed.next.as_deref());
    })
}

fn link(project: String, folder: Option<PathBuf>, app: &App) -> Result<ExitCode> {
    let folder = match folder {
        Some(folder) => Workspace::at(&folder)?.exact_identity(),
        None => app.workspace()?.identity(),
    };
    let linked = app.api()?.link_project(build!(LinkProject { project, folder: folder.clone() }))?;
    app.output.warn(&linked.warnings);
    app.output.show(&linked, |text| {
        text.add(GOOD.bold(), "Linked ").add(PLAIN, format!("{} to ", folder.path)).add(NAME, &linked.project.name);
        text.line(QUIET, format!(" ({} came along)", count_of(linked.moved, "memory", "memories")));
    })
}
