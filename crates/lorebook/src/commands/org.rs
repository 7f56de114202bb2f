use std::process::ExitCode;

use lorebook_api::{Code, Error, Result};
use lorebook_engine::Engine;
use serde_json::json;

use crate::app::App;
use crate::output::{GOOD, NAME, QUIET};

/// Create and list organisations, which share a database and see nothing of each other
#[derive(clap::Args)]
#[command(after_help = "\
Every store starts with one, called `local`. This command needs the database itself, not a token.

Examples:
  lorebook org create acme
  lorebook --org acme user add ana
  lorebook --org acme token create first --user ana --role admin")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Create an organisation
    Create {
        /// Its name
        name: String,
    },
    /// List the organisations
    List,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    if app.destination()?.is_named_server() {
        let hint = "Run this where the server runs, with its --database or --home.";
        return Err(Error::new(Code::Forbidden, "No token can manage organisations.", hint));
    }
    let operator = Engine::open(app.options.clone())?.local();
    match args.action {
        Action::Create { name } => {
            let created = operator.create_organisation(&name)?;
            let name = name.trim().to_lowercase();
            app.output.show(&json!({ "organisation": name, "created": created }), |text| {
                text.add(GOOD.bold(), if created { "Created " } else { "Found " }).line(NAME, &name);
                text.line(QUIET, format!("Next: {} user add NAME", app.flags.command_in(Some(&name))));
            })
        }
        Action::List => {
            let names = operator.organisations()?;
            app.output.show(&json!({ "organisations": names }), |text| {
                for name in &names {
                    text.line(NAME, name);
                }
            })
        }
    }
}
