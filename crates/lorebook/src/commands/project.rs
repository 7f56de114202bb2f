use std::path::PathBuf;
use std::process::ExitCode;

use lorebook_api::{
    CreateProject, DeleteProject, Error, Folder, LinkProject, ListProjects, Project, RenameProject, Result, Surface,
    build,
};
use lorebook_core::text::count_of;
use lorebook_workspace::Workspace;
use lorebook_workspace::policy::{Link, Location, Target};
use serde_json::json;

use crate::app::App;
use crate::cli::Page;
use crate::destination::Destination;
use crate::input;
use crate::output::{GOOD, NAME, PLAIN, QUIET, Table};

/// Create, list, rename, link and delete projects
#[derive(clap::Args)]
#[command(after_help = "\
A git repository becomes a project by itself, the first time that Lorebook is used in it.

Examples:
  lorebook project list
  lorebook project link shop                   this folder now belongs to shop
  lorebook project create --key user-4711      one project for each end user of an application
  lorebook project delete key:user-4711 --erase")]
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
    /// Stop sharing a folder with the team. What the server has stays there
    Unlink {
        /// The folder [default: the repository around the working folder, or else the working folder]
        folder: Option<PathBuf>,
    },
    /// Delete a project
    Delete {
        /// Its name, its id, or key:KEY
        name: String,
        /// Erase its memories too. This cannot be undone
        #[arg(long)]
        erase: bool,
        /// Erase without being asked first, as happens anyway where there is no terminal
        #[arg(long, short)]
        yes: bool,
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
        Action::Unlink { folder } => unlink(folder, app),
        Action::Delete { name, erase, yes } => {
            let question = format!("The project {name} and all its memories will be erased for good. Go ahead? [y/n]");
            if erase && !yes && input::can_ask(app) && input::choose(&question, "yn") != Some('y') {
                return Err(Error::invalid("Nothing has been changed.", "Pass --yes to agree."));
            }
            let deleted = api.delete_project(build!(DeleteProject { project: name, erase }))?;
            if let Some(team) = Destination::of(app.options.clone()).logged_in_team()? {
                app.change_policy(|policy| policy.unlink_project(&team, &deleted.project.id))?;
            }
            output.show(&deleted, |text| {
                text.add(GOOD.bold(), "Deleted ").add(NAME, &deleted.project.name);
                text.line(QUIET, format!(" ({} erased)", count_of(deleted.erased, "memory", "memories")));
                super::forget::caution(text, &deleted.warnings);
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

fn link(project: String, named: Option<PathBuf>, app: &App) -> Result<ExitCode> {
    let (folder, target) = identify(named, app)?;
    let request = build!(LinkProject { project, folder: folder.clone() });
    let linked = app.api()?.link_project(request)?;
    let mut shared_with = None;
    if let Some(team) = Destination::of(app.options.clone()).logged_in_team()? {
        let Project { id, name, .. } = linked.project.clone();
        if app.flags.team || !app.flags.local && !is_own(&id, app)? {
            shared_with = Some(team.url.clone());
            app.change_policy(|policy| policy.link(Link { team, target, project: id, name, is_offer: false }))?;
        } else {
            app.change_policy(|policy| policy.unlink(&team, &target))?;
        }
    }
    app.output.warn(&linked.warnings);
    app.output.show(&linked, |text| {
        text.add(GOOD.bold(), "Linked ").add(PLAIN, format!("{} to ", folder.path)).add(NAME, &linked.project.name);
        text.line(QUIET, format!(" ({} came along)", count_of(linked.moved, "memory", "memories")));
        if let Some(url) = shared_with {
            text.line(PLAIN, format!("From now on its memory goes to {url}."));
            text.line(
                QUIET,
                "What it has on this machine stays here. To send that: `lorebook export --local | lorebook import -`.",
            );
        }
    })
}

fn is_own(project: &str, app: &App) -> Result<bool> {
    let own = app.destination()?.own().connect(Surface::Cli, app.clock)?;
    Ok(crate::destination::projects(&*own)?.iter().any(|own| own.id == project))
}

fn unlink(named: Option<PathBuf>, app: &App) -> Result<ExitCode> {
    let (folder, target) = identify(named, app)?;
    let team = Destination::of(app.options.clone()).logged_in_team()?;
    let team = team.ok_or_else(|| Error::invalid("You are not logged in to a server.", "Nothing is being shared."))?;
    let was_linked = app.change_policy(|policy| policy.unlink(&team, &target))?;
    let policy = app.policy()?;
    if let Some((_, above)) =
        policy.link_at(&team, &Location::of(folder.path.as_ref())).filter(|(link, _)| !link.is_offer)
    {
        let hint = format!("Run `lorebook project unlink {above}`, or `lorebook off {}`.", folder.path);
        return Err(Error::invalid(format!("{} is shared as a part of {above}.", folder.path), hint));
    }
    app.output.show(&json!({ "unlinked": was_linked }), |text| {
        text.line(PLAIN, format!("The memory of {} stays on this machine.", folder.path));
    })
}

/// A folder as a store knows it, and as the policy does.
fn identify(named: Option<PathBuf>, app: &App) -> Result<(Folder, Target)> {
    Ok(match named {
        Some(named) => {
            let workspace = Workspace::at(&named)?;
            (workspace.exact_identity(), Target::folder(workspace.folder()))
        }
        None => (app.workspace()?.identity(), Target::around(&app.workspace()?)),
    })
}
