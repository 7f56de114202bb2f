use std::io::IsTerminal;
use std::process::ExitCode;

use lorebook_api::{Api, Client, Error, Result, Whoami};
use lorebook_core::text::count_of;

use crate::app::App;
use crate::destination::{Destination, Login, check_encryption};
use crate::hook::log::write_json;
use crate::output::{GOOD, PLAIN, QUIET};

/// Connect this machine to a team's server, for the repositories that you then link
#[derive(clap::Args)]
#[command(after_help = "\
The token comes from LOREBOOK_TOKEN, or else from standard input. It is kept in the home, for your eyes only.

Examples:
  lorebook login https://memory.example.com
  lorebook project link shop                   then, in each repository to share")]
pub struct Args {
    /// The server's address
    url: String,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    check_encryption(args.url.trim(), &app.options)?;
    let token = app.options.access.token.as_deref().map_or_else(ask_for_token, |token| Ok(token.to_owned()))?;
    let client = Client::new(&args.url, &token)?;
    check_encryption(client.url(), &app.options)?;
    let caller = client.whoami(Whoami::default())?;
    let member = (caller.organisation.clone(), caller.user.clone());
    app.options.create_home()?;
    let (url, allows_http) = (client.url().to_owned(), lorebook_net::is_in_the_clear(client.url()));
    write_json(&Login::path(&app.options), &Login { url, token: token.trim().to_owned(), member, allows_http })?;
    // Hooks will not have the token in their environment.
    let mut options = app.options.clone();
    options.access.token = None;
    if let Err(error) = Destination::of(options).migrated_policy(app.clock) {
        app.output.note(&format!("Nothing is captured until the capture switches have been read. {error}"));
    }
    let team = Destination::of(app.options.clone()).logged_in_team()?;
    let links = team.map_or(Ok(0), |team| app.policy().map(|policy| policy.links_to(&team).count()))?;
    let shared = match links {
        0 => "Nothing is shared yet.".to_owned(),
        _ => format!("Sharing resumes in {} that you linked before.", count_of(links, "repository", "repositories")),
    };
    app.output.show(&caller, |text| {
        text.add(GOOD.bold(), "Logged in ").add(PLAIN, format!("to {} as ", client.url()));
        super::whoami::describe(text, &caller);
        text.line(QUIET, format!("{shared} In a repository, `lorebook project link NAME` shares it with the team."));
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
