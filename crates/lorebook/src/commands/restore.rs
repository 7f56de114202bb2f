use std::process::ExitCode;

use lorebook_api::{Restore, Result, build};

use crate::app::App;
use crate::output::memories::show_changed;

/// Bring back a forgotten memory, or swap a superseded one with its successor
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lorebook list --state trashed
  lorebook restore deploy")]
pub struct Args {
    /// Its name or id
    #[arg(value_name = "REF")]
    reference: String,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let changed = app.api()?.restore(build!(Restore { scope: app.one_scope()?, reference: args.reference }))?;
    show_changed(app.output, "Restored", &changed)
}
