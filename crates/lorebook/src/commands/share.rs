use std::process::ExitCode;

use lorebook_api::{Result, Surface};
use serde_json::json;

use crate::app::App;
use crate::output::{GOOD, PLAIN, QUIET};
use crate::sharing::{self, folder::NAME};

/// Put memories in this repository's .lorebook folder, for the team to get through git
#[derive(clap::Args)]
#[command(after_help = "\
Each becomes one Markdown file, for you to commit. You keep your own copy. Sharing from a repository trusts it.

Examples:
  lorebook share deploy test-database
  lorebook share i.3f9kq2x7ab0c          something learnt, from `lorebook insights`")]
pub struct Args {
    /// The name or id of a memory, or the id of an insight
    #[arg(value_name = "REF", required = true)]
    references: Vec<String>,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let checkout = app.checkout()?;
    if checkout.is_linked() {
        return Err(sharing::on_a_server());
    }
    let paths = checkout.share(&checkout.own_store(Surface::Cli, app.clock)?, app.one_scope()?, args.references)?;
    app.output.warn(&checkout.take_notices());

    app.output.show(&json!({ "files": paths }), |text| {
        for path in &paths {
            text.add(GOOD.bold(), "Shared ").line(PLAIN, path);
        }
        text.line(QUIET, format!("Commit {NAME} to pass it on."));
    })
}
