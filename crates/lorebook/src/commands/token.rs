use std::process::ExitCode;

use lorebook_api::http::DEFAULT_PORT;
use lorebook_api::{CreateLogin, CreateToken, ListTokens, Result, RevokeToken, Role, Token, build};
use lorebook_core::time;
use serde_json::json;

use crate::app::App;
use crate::browser;
use crate::cli::{Page, word};
use crate::output::{GOOD, NAME, PLAIN, QUIET, STRONG, Table};

/// Create, list and revoke the tokens that a server accepts
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lorebook token create scripts                          your own, which reads and writes
  lorebook token create laptop --user ana --expires 90d
  lorebook token create ci --role reader --projects shop,api --rate-limit 600
  lorebook token link --open                             log a browser in")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Create a token. It is shown only this once
    Create(Create),
    /// List tokens
    List {
        /// Only this user's
        #[arg(long, value_name = "NAME")]
        user: Option<String>,
        #[command(flatten)]
        page: Page,
    },
    /// End a token at once, with the browser logins that came from it
    Revoke {
        /// Its id or name
        token: String,
    },
    /// Print a link that logs a browser in, once, within 15 minutes
    Link {
        /// The server's address [default: the server in use, or else http://127.0.0.1:7411]
        #[arg(long)]
        url: Option<String>,
        /// Open it in a browser
        #[arg(long)]
        open: bool,
    },
}

#[derive(clap::Args)]
struct Create {
    /// What it is for
    name: String,
    /// The user that it acts as [default: you]
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// What it may do [default: writer]
    #[arg(long, ignore_case = true, value_parser = word::<Role>(Role::WORDS))]
    role: Option<Role>,
    /// The only projects that it sees, beside global
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    projects: Vec<String>,
    /// When it stops working: a date, or a span such as 90d
    #[arg(long, value_name = "TIME")]
    expires: Option<String>,
    /// The most requests in a minute, on each server
    #[arg(long, value_name = "N")]
    rate_limit: Option<u32>,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    match args.action {
        Action::Create(token) => create(token, app),
        Action::List { user, page } => list(user, page, app),
        Action::Link { url, open } => link(url, open, app),
        Action::Revoke { token } => {
            let result = app.api()?.revoke_token(build!(RevokeToken { reference: token }))?;
            app.output.show(&result, |text| {
                let Token { name, user, .. } = &result.revoked;
                text.add(GOOD.bold(), "Revoked ").add(NAME, name).line(PLAIN, format!(" of {user}"));
            })
        }
    }
}

fn create(Create { name, user, role, mut projects, expires, rate_limit }: Create, app: &App) -> Result<ExitCode> {
    let expires_at = expires.map(|written| time::parse_future(&written, app.clock.now())).transpose();
    let expires_at = expires_at.map_err(|error| error.within("--expires"))?;
    // Whoever writes --project here means to limit the token, and must not get one that sees everything.
    projects.extend(app.flags.project.clone());
    let projects = Some(projects).filter(|projects| !projects.is_empty());
    let made = app.api()?.create_token(build!(CreateToken { name, user, role, projects, rate_limit, expires_at }))?;
    app.output.show(&made, |text| {
        let Token { name, user, role, .. } = &made.rights;
        text.add(GOOD.bold(), "Created ").add(NAME, name).add(PLAIN, format!(" for {user}, as {role}"));
        text.line(QUIET, ". Copy it now: it is not shown again.").line(STRONG, &made.token);
    })
}

fn list(user: Option<String>, Page { limit, cursor }: Page, app: &App) -> Result<ExitCode> {
    let listed = app.api()?.list_tokens(build!(ListTokens { user, limit, cursor }))?;
    app.output.show(&listed, |text| {
        if listed.tokens.is_empty() {
            text.line(QUIET, "No tokens yet. `lorebook token create NAME` makes one.");
            return;
        }
        let mut table = Table::with_headings(&["name", "id", "user", "role", "expires", "a minute", "projects"]);
        for token in &listed.tokens {
            let is_over = token.has_expired(app.clock.now());
            table.row([
                (NAME, &token.name),
                (QUIET, &token.id),
                (PLAIN, &token.user),
                (PLAIN, token.role.as_str()),
                (PLAIN, &if is_over { "expired".into() } else { token.expires_at.map_or("never".into(), time::date) }),
                (PLAIN, &token.rate_limit.map_or("any".into(), |limit| limit.to_string())),
                (PLAIN, &token.projects.as_ref().map_or("all".into(), |projects| projects.join(", "))),
            ]);
        }
        table.write_to(text);
        text.more(listed.next.as_deref());
    })
}

fn link(url: Option<String>, open: bool, app: &App) -> Result<ExitCode> {
    let login = app.api()?.create_login(CreateLogin::default())?;
    let server = url.or(app.destination()?.server_url());
    let server = server.unwrap_or(format!("http://127.0.0.1:{DEFAULT_PORT}"));
    let url = format!("{}{}", server.trim_end_matches('/'), login.path);
    if open {
        browser::open(&url, app.output);
    }
    app.output.show(&json!({ "url": url, "expires_at": login.expires_at }), |text| {
        text.line(PLAIN, &url);
    })
}
