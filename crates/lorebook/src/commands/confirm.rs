use std::process::ExitCode;

use lorebook_api::{Confirm, Result, Show, build};

use crate::app::App;
use crate::output::memories::show_changed;

/// Say that a memory still holds, which clears its expired and stale marks
#[derive(clap::Args)]
#[command(after_help = "\
Its cited files are recorded as they are now. One that has gone is no longer cited.

Example:
  lorebook confirm deploy")]
pub struct Args {
    /// Its name or id
    #[arg(value_name = "REF")]
    reference: String,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    confirm(args.reference, app)
}

pub fn confirm(reference: String, app: &App) -> Result<ExitCode> {
    let (api, scope) = (app.api()?, app.one_scope()?);
    // If it cannot be read, confirming it fails too, and with the better message.
    let shown = api.show(build!(Show { scope: scope.clone(), refs: vec![reference.clone()], peek: true }));
    let memory = shown.ok().and_then(|mut shown| shown.memories.pop());
    let cites = memory.map(|memory| app.workspace()?.cite_again(api, scope.as_deref(), &memory.cites)).transpose()?;
    show_changed(app.output, "Confirmed", &api.confirm(build!(Confirm { scope, reference, cites }))?)
}
