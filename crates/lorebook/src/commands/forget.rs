use std::process::ExitCode;

use lorebook_api::{Error, Forget, Forgotten, Result, build};

use crate::app::App;
use crate::output::{CAUTION, GOOD, NAME, PLAIN, QUIET, Text};
use crate::several;

/// Move memories to the trash, or erase them for good
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lorebook forget deploy style
  lorebook forget m.3f9kq2x7ab0c --erase")]
pub struct Args {
    /// Their names or ids
    #[arg(value_name = "REF", required = true)]
    refs: Vec<String>,
    /// Destroy every version of them, in the store's files too. This cannot be undone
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
    let Args { refs, erase, if_version, session } = args;
    if if_version.is_some() && refs.len() > 1 {
        return Err(Error::invalid(
            "--if-version is for one memory.",
            "Use `lorebook consolidate --delete REF@VERSION`.",
        ));
    }
    forget(refs, &build!(Forget { scope: app.one_scope()?, erase, if_version, session }), app)
}

/// Makes `request` for each of `refs`.
pub fn forget(refs: Vec<String>, request: &Forget, app: &App) -> Result<ExitCode> {
    let is_alone = refs.len() == 1;
    let change = |reference| {
        let mut request = request.clone();
        request.reference = reference;
        app.api()?.forget(request)
    };
    several::for_each(app, refs, change, |text, forgotten| describe(text, forgotten, is_alone))
}

fn describe(text: &mut Text, forgotten: &Forgotten, is_alone: bool) {
    let back = if is_alone { "undo".to_owned() } else { format!("restore {}", forgotten.id) };
    match &forgotten.memory {
        Some(memory) => text
            .add(GOOD.bold(), "Forgot ")
            .add(NAME, memory.label())
            .line(QUIET, format!(" (`lorebook {back}` brings it back)")),
        None => text.add(GOOD.bold(), "Erased ").line(NAME, &forgotten.id),
    };
    say_if_pending(text, forgotten.pending);
    for other in &forgotten.quoted_by {
        text.add(CAUTION, "Still quoted by ").add(NAME, &other.id).line(PLAIN, format!(" in {}", other.scope));
    }
}

pub fn say_if_pending(text: &mut Text, pending: bool) {
    if pending {
        text.line(CAUTION, "Another process is reading the store, so the erased bytes are still in its files.");
        text.line(QUIET, "`lorebook status` clears them once that process has finished.");
    }
}
