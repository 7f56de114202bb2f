//! `lorebook off` and `lorebook on`.

use std::path::PathBuf;
use std::process::ExitCode;

use lorebook_api::{Error, Result};
use lorebook_workspace::Workspace;
use lorebook_workspace::policy::{Location, Policy, Switch, Target};
use serde_json::json;

use crate::app::App;
use crate::output::{CAUTION, GOOD, PLAIN, QUIET};

#[derive(clap::Args)]
pub struct Where {
    /// This folder and everything under it [default: the repository around the working folder]
    folder: Option<PathBuf>,
    /// Every repository with a remote that matches, such as github.com/acme or '*/acme/secret-*'
    #[arg(long, value_name = "PATTERN", conflicts_with = "folder")]
    remote: Option<String>,
}

pub mod off {
    use super::{App, ExitCode, Result, Where};

    /// Turn Lorebook off in a repository, a folder tree or the repositories of a remote
    #[derive(clap::Args)]
    #[command(after_help = "\
Where it is off, agents are told nothing, nothing is captured, and the MCP tools refuse. What happens meanwhile is
never imported. What was stored before stays, and your own commands still reach it.

Examples:
  lorebook off                              in this repository, and every clone of it
  lorebook off ~/clients
  lorebook off --remote github.com/acme
  lorebook off --global                     everywhere, except where you then run `lorebook on`")]
    pub struct Args {
        #[command(flatten)]
        location: Where,
    }

    pub fn run(args: Args, app: &App) -> Result<ExitCode> {
        args.location.switch(false, app)
    }
}

pub mod on {
    use super::{App, ExitCode, Result, Where};

    /// Turn Lorebook on again, or make an exception where it is off
    #[derive(clap::Args)]
    #[command(after_help = "\
Examples:
  lorebook on
  lorebook on ~/clients/open-source
  lorebook on --global                      undo `lorebook off --global`")]
    pub struct Args {
        #[command(flatten)]
        location: Where,
    }

    pub fn run(args: Args, app: &App) -> Result<ExitCode> {
        args.location.switch(true, app)
    }
}

impl Where {
    fn switch(self, is_on: bool, app: &App) -> Result<ExitCode> {
        let (target, now) = (self.target(app)?, app.clock.now());
        let location = target.path().map_or_else(|| Location::inside(&target), |path| Location::of(path.as_ref()));
        let policy = app.change_policy(|policy| {
            if is_on {
                policy.turn_on(Switch::Lorebook, &target, &location, now);
            } else {
                policy.turn_off(Switch::Lorebook, target.clone(), now);
            }
            policy.clone()
        })?;
        let rules = rules_of(&policy);
        app.output.show(&json!({ "enabled": is_on, "place": target.to_string(), "rules": rules }), |text| {
            let (style, word) = if is_on { (GOOD, "on") } else { (CAUTION, "off") };
            text.add(PLAIN, "Lorebook is ").add(style, word).line(PLAIN, format!(" {target}."));
            for rule in rules.iter().filter(|_| is_on || rules.len() > 1) {
                text.line(QUIET, format!("  {rule}"));
            }
        })
    }

    fn target(self, app: &App) -> Result<Target> {
        let flags = &app.flags;
        match (self.folder, self.remote, flags.global || flags.all, &flags.project) {
            (Some(folder), None, false, None) => Ok(Target::folder(Workspace::at(&folder)?.folder())),
            (None, Some(pattern), false, None) => Target::remotes(&pattern),
            (None, None, true, None) => Ok(Target::Everywhere),
            (None, None, false, None) => Ok(Target::around(&app.workspace()?)),
            _ => Err(Error::invalid(
                "It is not clear which place is meant.",
                "Pass a folder, --remote PATTERN or --global, and no --project.",
            )),
        }
    }
}

fn rules_of(policy: &Policy) -> Vec<String> {
    policy.rules_in_force().filter(|rule| !rule.target.is_session()).map(ToString::to_string).collect()
}
