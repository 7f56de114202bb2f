use std::process::ExitCode;

use lorebook_api::{Result, Undo, build};

use crate::app::App;
use crate::output::GOOD;

/// Reverse a change
#[derive(clap::Args)]
#[command(after_help = "\
Each bare undo goes one step further back. To redo, undo the undo by its id.

Examples:
  lorebook undo
  lorebook undo c.7h2mw0qe5xk4")]
pub struct Args {
    /// The change's id [default: your last explicit change in this scope]
    change: Option<String>,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let undone = app.api()?.undo(build!(Undo { scope: app.one_scope()?, change: args.change }))?;
    app.output.show(&undone, |text| super::history::describe_reversal(text.add(GOOD.bold(), "Undid "), &undone.undone))
}
