use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use lorebook_api::{Api, Citation, Result, Surface};
use lorebook_server::mcp::{self, Server};
use lorebook_workspace::Workspace;

use crate::app::App;
use crate::background;

/// Where hosts that do not start a server in the project say that it is. Cursor's holds a list.
const FOLDER_VARIABLES: [&str; 3] = ["CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "WORKSPACE_FOLDER_PATHS"];

/// Serve memory tools to an agent, over the Model Context Protocol on standard input and output
#[derive(clap::Args)]
#[command(after_help = "\
`lorebook setup` registers this with each host.

Examples:
  lorebook mcp
  lorebook mcp --project shop           for a host that has no working folder")]
pub struct Args {}

pub fn run(_: Args, app: &App) -> Result<ExitCode> {
    let api = app.destination().connect(Surface::Mcp, app.clock)?;
    let named = FOLDER_VARIABLES.iter().filter_map(|name| std::env::var(name).ok());
    let folders = named.flat_map(|value| [PathBuf::from(&value), value.split(',').take(1).collect()]);
    let folder = folders.into_iter().find(|folder| folder.is_dir()).unwrap_or_else(|| ".".into());
    let project = if app.flags.global { app.scope()? } else { app.flags.project.clone() };

    background::start_thread(Some(api.clone()), app.options.clone(), app.clock);
    Server::new(api.clone(), Arc::new(Desk { api, folder, project })).serve_stdio()?;
    Ok(ExitCode::SUCCESS)
}

/// The folder is looked at on each call, since it may become a repository, or be linked, while the server runs.
struct Desk {
    api: Arc<dyn Api>,
    folder: PathBuf,
    project: Option<String>,
}

impl mcp::Workspace for Desk {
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
