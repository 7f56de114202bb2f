use std::process::ExitCode;

use lorebook_api::{Error, Result};
use lorebook_core::text::count_of;
use serde_json::json;

use crate::app::App;
use crate::destination::{Destination, Login};
use crate::hook::spool::Spool;
use crate::output::{GOOD, PLAIN};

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
    let mut kept = 0;
    if was_logged_in {
        // What hooks captured for the team should go there, if it can.
        let destination = Destination::of(app.options.clone());
        if destination.logged_in_team().is_ok_and(|team| team.is_some())
            && destination.migrated_policy(app.clock).is_ok()
        {
            Spool::catch_up_all(&destination, app.clock);
        }
        if destination.server_url().is_some() && !destination.is_named_server() {
            kept = Spool::of(&destination).hand_over(&Spool::of(&destination.own()))?;
            Spool::catch_up_all(&destination.own(), app.clock);
        }
        std::fs::remove_file(&path).map_err(|cause| Error::file("remove", &path, cause))?;
    }
    app.output.show(&json!({ "logged_out": was_logged_in }), |text| {
        if was_logged_in {
            text.line(GOOD.bold(), "Logged out");
            if kept > 0 {
                let events = count_of(kept, "hook event", "hook events");
                text.line(PLAIN, format!("{events} could not be sent, and went to this machine's store instead."));
            }
        } else {
            text.line(PLAIN, "You were not logged in.");
        }
    })
}
