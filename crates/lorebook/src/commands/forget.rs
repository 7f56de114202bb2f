use std::process::ExitCode;

use lorebook_api::{Forget, Result, build};

use crate::app::App;
use crate::output::{CAUTION, GOOD, NAME, PLAIN, QUIET, Text};

/// Move a memory to the trash, or erase it for good
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lorebook forget deploy
  lorebook forget m.3f9kq2x7ab0c --erase")]
pub struct Args {
    /// Its name or id
    #[arg(value_name = "REF")]
    reference: String,
    /// Destroy every version of it, in the store's files too. This cannot be undone
    #[arg(long)]
    erase: bool,
    /// Refuse unless it is still at this version
    #[arg(long, value_name = "N")]
    if_version: Option<u32>,
    /// The session that this is done in
    #[arg(long)]
    session: Option<String>,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let Args { reference, erase, if_version, session } = args;
    forget(build!(Forget { scope: app.one_scope()?, reference, erase, if_version, session }), app)
}

pub fn forget(request: Forget, app: &App) -> Result<ExitCode> {
    let forgotten = app.api()?.forget(request)?;
    app.output.show(&forgotten, |text| {
        match &forgotten.memory {
            Some(memory) => text
                .add(GOOD.bold(), "Forgot ")
                .add(NAME, memory.label())
                .line(QUIET, " (`lorebook undo` brings it back)"),
            None => text.add(GOOD.bold(), "Erased ").line(NAME, &forgotten.id),
        };
        say_if_pending(text, forgotten.pending);
        for other in &forgotten.quoted_by {
            text.add(CAUTION, "Still quoted by ").add(NAME, &other.id).line(PLAIN, format!(" in {}", other.scope));
        }
    })
}

pub fn say_if_pending(text: &mut Text, pending: bool) {
    if pending {
        text.line(CAUTION, "Another process is reading the store, so the erased bytes are still in its files.");
        text.line(QUIET, "`lorebook status` clears them once that process has finished.");
    }
}
