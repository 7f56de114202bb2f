use std::io::IsTerminal;
use std::process::ExitCode;

use lorebook_api::{Api, Client, Error, Result, Whoami};

use crate::app::App;
use crate::hook::log::write_json;
use crate::output::{GOOD, PLAIN, QUIET};
use crate::remote::{Login, TOKEN};

/// Connect this machine's commands, hooks and MCP to a team's server
#[derive(clap::Args)]
#[command(after_help = "\
The token comes from LOREBOOK_TOKEN, or else from standard input. It is kept in the home, for your eyes only.

Examples:
  lorebook login https://memory.example.com
  lorebook project link shop                   then, in each repository")]
pub struct Args {
    /// The server's address
    url: String,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let token = app.options.variable(TOKEN).map_or_else(ask_for_token, |token| Ok(token.to_owned()))?;
    let client = Client::new(&args.url, &token)?;
    let caller = client.whoami(Whoami::default())?;
    let member = (caller.organisation.clone(), caller.user.clone());
    app.options.create_home()?;
    write_json(
        &Login::path(&app.options),
        &Login { url: client.url().to_owned(), token: token.trim().to_owned(), member },
    )?;
    if lorebook_net::is_in_the_clear(client.url()) {
        app.output.note("This address is not HTTPS, so the token and your memories cross the network unencrypted.");
    }
    app.output.show(&caller, |text| {
        text.add(GOOD.bold(), "Logged in ").add(PLAIN, format!("to {} as ", client.url()));
        super::whoami::describe(text, &caller);
        text.line(QUIET, "In each repository, `lorebook project link NAME` joins one of `lorebook project list`.");
    })
}

fn ask_for_token() -> Result<String> {
    let unreadable = |cause| Error::file("read", "standard input".as_ref(), cause);
    let terminal = console::Term::stderr();
    if std::io::stdin().is_terminal() && terminal.is_term() {
        return terminal.write_str("Token: ").and_then(|()| terminal.read_secure_line()).map_err(unreadable);
    }
    let line = std::io::stdin().lines().next().transpose().map_err(unreadable)?;
    Ok(line.unwrap_or_default().trim_start_matches('\u{feff}').to_owned())
}
