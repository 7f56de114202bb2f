use std::process::ExitCode;

use lorebook_api::{Error, Result};
use serde_json::json;

use crate::app::App;
use crate::hook::spool::Spool;
use crate::output::{GOOD, PLAIN};
use crate::remote::Login;

/// Go back from a team's server to this machine's own store
#[derive(clap::Args)]
#[command(after_help = "\
The token is removed from this machine, and stays valid until it is revoked.

Examples:
  lorebook logout")]
pub struct Args {}

pub fn run(_: Args, app: &App) -> Result<ExitCode> {
    let path = Login::path(&app.options);
    let was_logged_in = path.is_file();
    if was_logged_in {
        // What hooks captured for the team should go there, if it can.
        Spool::of(&app.destination()).catch_up(app.clock);
        std::fs::remove_file(&path).map_err(|cause| Error::file("remove", &path, cause))?;
    }
    app.output.show(&json!({ "logged_out": was_logged_in }), |text| {
        if was_logged_in {
            text.line(GOOD.bold(), "Logged out");
        } else {
            text.line(PLAIN, "You were not logged in.");
        }
    })
}
