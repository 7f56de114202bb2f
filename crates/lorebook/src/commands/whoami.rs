use std::process::ExitCode;

use lorebook_api::{Caller, Result, Whoami};

use crate::app::App;
use crate::output::{NAME, PLAIN, Table, Text};

/// Say which user you are, with which rights, and on which server
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lorebook whoami")]
pub struct Args {}

pub fn run(_: Args, app: &App) -> Result<ExitCode> {
    let (caller, server) = (app.api()?.whoami(Whoami::default())?, app.destination()?.server_url());
    app.output.show(&caller, |text| {
        describe(text, &caller);
        let mut table = Table::default();
        table.field("server", server.map(|url| format!("{url} ({})", caller.version)).unwrap_or_default());
        if let Some(token) = &caller.token {
            table.field("token", format!("{} ({})", token.name, token.id));
            table.field("projects", token.projects.as_deref().unwrap_or_default().join(", "));
            table.field("expires", token.expires_at.map(lorebook_core::time::date).unwrap_or_default());
        }
        table.write_to(text);
    })
}

pub fn describe(text: &mut Text, caller: &Caller) {
    text.add(NAME, &caller.user).line(PLAIN, format!(", {} in the organisation {}", caller.role, caller.organisation));
}
