use std::process::ExitCode;

use lorebook_api::{Result, Show, build};

use crate::app::App;
use crate::output::memories;

/// Read memories in full
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  lorebook show deploy m.3f9kq2x7ab0c")]
pub struct Args {
    /// Their names or ids
    #[arg(value_name = "REF", required = true)]
    refs: Vec<String>,
    /// Read as this session's agent: its mutes apply, and its receipt lists the read
    #[arg(long)]
    session: Option<String>,
    /// Record nothing; otherwise a read puts off a memory's expiry
    #[arg(long)]
    peek: bool,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let Args { refs, session, peek } = args;
    let scope = app.scope()?;
    let outdated = app.outdated(scope.as_deref())?;
    let shown = app.api()?.show(build!(Show { scope, all: app.flags.all, refs, session, peek, outdated }))?;
    app.output.show(&shown, |text| {
        for (position, memory) in shown.memories.iter().enumerate() {
            if position > 0 {
                text.blank_line();
            }
            memories::in_full(text, memory);
        }
    })
}
