use std::path::{Path, PathBuf};
use std::process::ExitCode;

use lorebook_api::{Code, Error, Result};
use lorebook_core::text::count_of;
use serde_json::json;

use crate::app::App;
use crate::output::{CAUTION, GOOD, PLAIN, QUIET};
use crate::sync::{self, Report, Setup};

/// Exchange changes with your other machines, through a folder that you keep in step
#[derive(clap::Args)]
#[command(after_help = "\
Name the folder once on each machine. From then on, the background jobs keep it current.
It gets your private memories too, unencrypted, so use a folder that only you can read.

Examples:
  lorebook sync ~/Sync/lorebook
  lorebook sync                    exchange changes now
  lorebook sync --stop")]
pub struct Args {
    /// A folder that Syncthing, Dropbox, git or the like carries between your machines
    folder: Option<PathBuf>,
    /// From now on, send and take captured prompts and replies too
    #[arg(long)]
    turns: bool,
    /// From now on, leave them out again
    #[arg(long, conflicts_with = "turns")]
    no_turns: bool,
    /// Stop syncing. The memories here and the files in the folder stay
    #[arg(long, conflicts_with_all = ["folder", "turns", "no_turns"])]
    stop: bool,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let destination = app.destination()?;
    if destination.is_named_server() {
        let hint = "Use that server from each machine, or leave out --server.";
        return Err(Error::new(Code::NotSupported, "What is on a server is not synced.", hint));
    }
    let mut setup = Setup::read(&app.options);
    let before = setup.clone();
    if let Some(folder) = &args.folder {
        (setup.folder, setup.is_on) = (prepared(folder, app)?, true);
    } else if !setup.is_on {
        return Err(Error::invalid("This machine does not sync.", "Name a folder: `lorebook sync FOLDER`."));
    }
    setup.turns = (setup.turns || args.turns) && !args.no_turns;
    setup.is_on = !args.stop;
    if setup != before {
        setup.save(&app.options)?;
    }
    if args.stop {
        return app.output.show(&json!({ "stopped": true }), |text| {
            text.add(GOOD.bold(), "Stopped ").line(PLAIN, format!("syncing with {}", setup.folder.display()));
        });
    }
    let report = sync::run(&destination, app.clock)?;
    app.output.warn(&report.warnings);
    app.output.show(&report, |text| {
        let Report { sent, received, erased, conflicts, incomplete, .. } = report;
        text.add(GOOD.bold(), "Synced ").add(PLAIN, format!("with {}", setup.folder.display()));
        text.line(QUIET, format!(" ({sent} sent, {received} received, {erased} erased)"));
        if conflicts > 0 {
            let count = count_of(conflicts, "memory was", "memories were");
            text.line(CAUTION, format!("{count} changed on two machines. Both are kept: see `lorebook review --all`."));
        }
        if incomplete > 0 {
            text.line(QUIET, format!("{} still arriving.", count_of(incomplete, "file is", "files are")));
        }
    })
}

fn prepared(folder: &Path, app: &App) -> Result<PathBuf> {
    let create = || std::fs::create_dir_all(folder).and_then(|()| dunce::canonicalize(folder));
    let folder = create().map_err(|cause| Error::file("create the folder", folder, cause))?;
    app.options.create_home()?;
    if dunce::canonicalize(app.options.home()).is_ok_and(|home| home.starts_with(&folder)) {
        let message = "Lorebook's home is in that folder, and a sync tool would damage its database.";
        return Err(Error::invalid(message, "Choose a folder that does not hold it."));
    }
    Ok(folder)
}
