use std::path::{Path, PathBuf};
use std::process::ExitCode;

use indicatif::HumanBytes;
use lorebook_api::{Code, Error, Result};
use lorebook_core::text::count_of;
use lorebook_engine::recovery::{self, Backups, Reason};
use serde_json::json;

use crate::app::App;
use crate::output::{GOOD, NAME, PLAIN, QUIET, Table, progress};

/// Copy the whole store, or put a copy back. Agents can go on working meanwhile
#[derive(clap::Args)]
#[command(after_help = "\
Erasing also reaches the backups in the home. It cannot reach one that is kept elsewhere.

Examples:
  lorebook backup                            into the home's `backups` folder
  lorebook backup /mnt/usb/
  lorebook backup --list
  lorebook backup --restore backup-20260301T090000Z.db")]
pub struct Args {
    /// A new file to write, or a folder to write it in
    #[arg(value_name = "PATH", conflicts_with_all = ["list", "restore"])]
    destination: Option<PathBuf>,
    /// List the backups in the home
    #[arg(long, conflicts_with = "restore")]
    list: bool,
    /// Replace the store with this backup, given by its path or its name in the list. The store is kept as a backup
    #[arg(long, value_name = "FILE")]
    restore: Option<PathBuf>,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    if app.destination()?.is_named_server() {
        let hint = "Run this where the server runs, with its --home. `lorebook export --all` saves what you may see.";
        return Err(Error::new(
            Code::NotSupported,
            "A server's store cannot be backed up or restored from here.",
            hint,
        ));
    }
    if app.flags.project.is_some() || app.flags.global || app.flags.org.is_some() || app.flags.as_user.is_some() {
        let hint = "Leave out the scope, --org and --as-user, or use `lorebook export` for a part.";
        return Err(Error::invalid("A backup is of the whole store.", hint));
    }
    let backups = recovery::backups(&app.options)?;
    match args.restore {
        Some(source) => restore(&backups, &source, app),
        None if args.list => list(&backups, app),
        None => take(&backups, args.destination.as_deref(), app),
    }
}

fn take(backups: &Backups, destination: Option<&Path>, app: &App) -> Result<ExitCode> {
    if app.options.database().exists() {
        app.connect(&app.destination()?.own()).ok();
    }
    let spinner = progress::spinner("Backing up");
    let backup = backups.take(destination, app.clock.now())?;
    drop(spinner);
    let in_home = backups.includes(backup.path.as_ref());
    app.output.show(&json!({ "backup": backup, "in_home": in_home }), |text| {
        text.add(GOOD.bold(), "Backed up ").add(PLAIN, "to ").add(NAME, &backup.path);
        text.line(QUIET, format!(" ({})", HumanBytes(backup.bytes)));
        if !in_home {
            text.line(QUIET, "It is not among the home's backups, so text that you erase later will stay in it.");
        }
    })
}

fn list(backups: &Backups, app: &App) -> Result<ExitCode> {
    let backups = backups.list()?;
    app.output.show(&json!({ "backups": backups }), |text| {
        if backups.is_empty() {
            text.line(QUIET, "There are no backups in the home. `lorebook backup` makes one.");
            return;
        }
        let mut table = Table::with_headings(&["path", "size"]);
        for backup in &backups {
            table.row([(NAME, &backup.path), (PLAIN, &HumanBytes(backup.bytes).to_string())]);
        }
        table.write_to(text);
    })
}

fn restore(backups: &Backups, source: &Path, app: &App) -> Result<ExitCode> {
    let spinner = progress::spinner("Restoring");
    let restored = backups.restore(source, app.clock.now())?;
    drop(spinner);
    app.output.warn(&restored.warnings);
    app.output.show(&restored, |text| {
        text.add(GOOD.bold(), "Restored ").line(PLAIN, count_of(restored.memories, "memory", "memories"));
        if restored.left_out > 0 {
            let left_out = count_of(restored.left_out, "memory that has", "memories that have");
            text.line(PLAIN, format!("Left out {left_out} been erased since."));
        }
        if let Some(replaced) = &restored.replaced {
            let note = match replaced.reason {
                Reason::Damaged => format!("The damaged store is kept as {}", replaced.path),
                _ => format!("`lorebook backup --restore {:?}` goes back.", replaced.path),
            };
            text.line(QUIET, note);
        }
    })
}
