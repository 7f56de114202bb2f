use std::net::{IpAddr, Ipv4Addr};
use std::process::ExitCode;
use std::sync::Arc;

use lorebook_api::Result;
use lorebook_api::http::DEFAULT_PORT;
use lorebook_engine::Engine;
use lorebook_server::http::{PublicUrl, Server};
use serde_json::json;

use crate::app::App;
use crate::output::{GOOD, NAME, PLAIN, QUIET, Table, print_json};
use crate::sharing::ForPage;
use crate::{background, browser};

/// Serve the HTTP API, MCP and the web page, and run the jobs
#[derive(clap::Args)]
#[command(after_help = "\
Every request needs a token: see `lorebook token`. The log goes to standard error.

Examples:
  lorebook serve --open                 look at your memories in a browser
  lorebook serve --host 0.0.0.0 --public-url https://memory.example.com")]
pub struct Args {
    /// The port to listen on. 0 takes any free one
    #[arg(long, env = "LOREBOOK_PORT", default_value_t = DEFAULT_PORT, value_name = "N")]
    port: u16,
    /// The IP address to listen on
    #[arg(long, env = "LOREBOOK_HOST", default_value_t = Ipv4Addr::LOCALHOST.into(), value_name = "IP")]
    host: IpAddr,
    /// An address by which others reach the server. Requests for any other name are refused
    #[arg(long = "public-url", env = "LOREBOOK_PUBLIC_URL", value_delimiter = ',', value_name = "URL")]
    public_urls: Vec<String>,
    /// Open the web page in a browser, logged in
    #[arg(long)]
    open: bool,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let public_urls = args.public_urls.iter().map(|url| url.parse()).collect::<Result<Vec<PublicUrl>>>();
    let public_urls = public_urls.map_err(|error| error.within("--public-url"))?;
    let engine = Engine::open(app.options.clone())?;
    let store = engine.location();
    if let Some(team) = app.destination()?.server_url() {
        app.output.note(&format!("This serves {store}. Your other commands use the server at {team} instead."));
    }
    let checkouts = Arc::new(ForPage { destination: app.destination()?.own(), clock: app.clock });
    let server = Server::bind(engine, app.clock, (args.host, args.port).into(), public_urls, checkouts)?;
    let (url, login_url) = (server.url(), server.login_url()?);
    background::start_thread(None, app.options.clone(), app.clock);

    server.run(|| {
        if app.output.json {
            print_json(&json!({ "url": url, "login_url": login_url, "store": store }), false);
        } else {
            let mut table = Table::default();
            table.row([(QUIET, "Store"), (PLAIN, &store)]);
            table.row([(QUIET, "API"), (PLAIN, &format!("{url}/v1, described at {url}/openapi.json"))]);
            table.row([(QUIET, "MCP"), (PLAIN, &format!("{url}/mcp"))]);
            let mut text = crate::output::Text::default();
            table.write_to(text.add(GOOD.bold(), "Serving ").line(NAME, &url));
            match &login_url {
                Some(link) => text.line(PLAIN, "This link logs a browser in, once:").line(NAME, link),
                None => text.line(PLAIN, "`lorebook token link` gives a link that logs a browser in."),
            };
            text.print();
        }
        if args.open {
            browser::open(login_url.as_ref().unwrap_or(&url), app.output);
        }
    })?;
    Ok(ExitCode::SUCCESS)
}
