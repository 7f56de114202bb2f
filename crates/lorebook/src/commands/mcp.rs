use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use lorebook_api::{Api, Citation, Code, Error, Result, Surface};
use lorebook_hosts::install::{Integration, Registration};
use lorebook_hosts::{Host, Platform};
use lorebook_server::mcp::{self, Server};
use lorebook_workspace::Workspace;
use lorebook_workspace::policy::{Location, Policy, Switch};

use crate::app::App;
use crate::background;
use crate::cli::word;
use crate::destination::Destination;
use crate::sharing::Checkout;
use crate::wiring::user_dirs;

/// Where hosts that do not start a server in the project say that it is. Cursor's holds a list.
const FOLDER_VARIABLES: [&str; 3] = ["CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "WORKSPACE_FOLDER_PATHS"];

/// Serve memory tools to an agent, over the Model Context Protocol on standard input and output
#[derive(clap::Args)]
#[command(after_help = "\
`lorebook setup` registers this with each host.

Examples:
  lorebook mcp
  lorebook mcp --project shop           for a host that has no working folder")]
pub struct Args {
    /// Offer no tools if `setup` has registered a server with this agent too
    #[arg(long, value_name = "HOST", ignore_case = true, value_parser = word::<Host>(Host::WORDS))]
    plugin: Option<Host>,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    if args.plugin.is_some_and(|host| user_dirs().is_ok_and(|dirs| Registration::exists(host, Integration::Mcp, &dirs)))
    {
        return mcp::serve_nothing().map(|()| ExitCode::SUCCESS);
    }
    let destination = app.destination()?;
    let own =
        (!destination.is_named_server()).then(|| destination.own().connect(Surface::Mcp, app.clock)).transpose()?;
    let named = FOLDER_VARIABLES.iter().filter_map(|name| std::env::var(name).ok());
    let folders = named.flat_map(|value| [PathBuf::from(&value), value.split(',').take(1).collect()]);
    let folder = folders.into_iter().find(|folder| folder.is_dir());
    // VS Code starts a user's servers in the home folder.
    let real = |folder: Option<PathBuf>| dunce::canonicalize(folder?).ok();
    let is_lost = folder.is_none() && real(Some(".".into())) == real(std::env::home_dir());
    let folder = folder.unwrap_or_else(|| ".".into());
    let project = if app.flags.global { app.scope()? } else { app.flags.project.clone() };

    background::start_thread(own.clone(), app.options.clone(), app.clock);
    let fixed = (app.flags.team || app.flags.local || destination.is_named_server()).then_some(destination);
    let (options, clock) = (app.options.clone(), app.clock);
    // The user may turn Lorebook off, log in or link the folder while the server runs.
    let open = move |root: Option<&str>| {
        let root = root.and_then(|uri| Platform::HERE.path_of_uri(uri)).map(PathBuf::from);
        let folder = root.filter(|root| root.is_dir()).unwrap_or_else(|| folder.clone());
        let (policy, location) = (Policy::read(options.home())?, Location::of(&folder).in_project(project.as_deref()));
        let destination = fixed.clone().unwrap_or_else(|| Destination::of(options.clone()));
        check_is_on(&policy, &location)?;
        let destination = destination.for_agent(&policy, &location, project.as_deref())?;
        let api = match (Checkout::in_use(&destination, &folder), own.clone()) {
            (Some(checkout), _) => checkout.connect(Surface::Mcp, clock)?,
            (_, Some(own)) if destination.server_url().is_none() => own,
            _ => destination.connect(Surface::Mcp, clock)?,
        };
        // A host with no working folder names its project, whose folders say whether it is off.
        if project.is_some() {
            let folders = lorebook_workspace::folders_of(&*api, project.as_deref())?;
            folders.iter().try_for_each(|folder| check_is_on(&policy, &Location::of(folder.path.as_ref())))?;
        }
        let workspace = LocalWorkspace { api: api.clone(), folder, project: project.clone() };
        Ok((api, Arc::new(workspace) as Arc<dyn mcp::Workspace>))
    };
    Server::opening(open).asking_for_root(is_lost).serve_stdio()?;
    Ok(ExitCode::SUCCESS)
}

fn check_is_on(policy: &Policy, location: &Location) -> Result<()> {
    if policy.allows(Switch::Lorebook, location) {
        return Ok(());
    }
    Err(Error::new(Code::Forbidden, "The user has turned Lorebook off here.", "Go on without its tools."))
}

struct LocalWorkspace {
    api: Arc<dyn Api>,
    folder: PathBuf,
    project: Option<String>,
}

impl mcp::Workspace for LocalWorkspace {
    fn branch(&self) -> Option<String> {
        lorebook_workspace::branch_at(&self.folder)
    }

    fn project(&self) -> Result<Option<String>> {
        if self.project.is_some() {
            return Ok(self.project.clone());
        }
        Ok(Workspace::at(&self.folder)?.locate(&*self.api)?.project.map(|project| project.id))
    }

    fn cite(&self, scope: &str, paths: &[String]) -> Result<Vec<Citation>> {
        Workspace::at(&self.folder)?.cite(&*self.api, Some(scope), paths)
    }

    fn cite_again(&self, scope: &str, earlier: &[Citation]) -> Result<Vec<Citation>> {
        Workspace::at(&self.folder)?.cite_again(&*self.api, Some(scope), earlier)
    }

    fn outdated(&self, scope: &str) -> Result<Vec<Citation>> {
        Workspace::at(&self.folder)?.outdated(&*self.api, Some(scope))
    }
}
