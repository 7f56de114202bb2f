use std::process::ExitCode;

use lorebook_api::{Changed, Confirm, Result, Show, build};

use crate::app::App;
use crate::output::memories::describe_changed;
use crate::several;

/// Say that memories still hold, which clears their expired and stale marks
#[derive(clap::Args)]
#[command(after_help = "\
Their cited files are recorded as they are now. One that has gone is no longer cited.

Example:
  lorebook confirm deploy style")]
pub struct Args {
    /// Their names or ids
    #[arg(value_name = "REF", required = true)]
    refs: Vec<String>,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    confirm(args.refs, app)
}

pub fn confirm(refs: Vec<String>, app: &App) -> Result<ExitCode> {
    let scope = app.one_scope()?;
    let change = |reference| confirm_one(scope.clone(), reference, app);
    several::for_each(app, refs, change, |text, changed| describe_changed(text, "Confirmed", changed))
}

fn confirm_one(scope: Option<String>, reference: String, app: &App) -> Result<Changed> {
    let api = app.api()?;
    // If it cannot be read, confirming it fails too, and with the better message.
    let shown = api.show(build!(Show { scope: scope.clone(), refs: vec![reference.clone()], peek: true }));
    let memory = shown.ok().and_then(|mut shown| shown.memories.pop());
    let cites = memory.map(|memory| app.workspace()?.cite_again(api, scope.as_deref(), &memory.cites)).transpose()?;
    let changed = api.confirm(build!(Confirm { scope, reference, cites }))?;
    app.output.warn(&changed.warnings);
    Ok(changed)
}
