use std::process::ExitCode;

use lorebook_api::{AddUser, ListUsers, RemoveUser, Result, build};
use lorebook_core::text::count_of;

use crate::app::App;
use crate::cli::Page;
use crate::output::{GOOD, NAME, PLAIN, QUIET, Table};

/// Add, list and remove the users of a team
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lorebook user add ana
  lorebook token create laptop --user ana
  lorebook user remove ana                     what they shared stays")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add a user
    Add {
        /// The name that history shows, such as an email address
        name: String,
    },
    /// List the users
    List(Page),
    /// Remove a user, and end their tokens
    Remove {
        /// Their name
        name: String,
        /// Erase their private memories and receipts too. This cannot be undone
        #[arg(long)]
        erase: bool,
    },
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let (api, output) = (app.api()?, app.output);
    match args.action {
        Action::Add { name } => {
            let lorebook = app.flags.command_in(app.flags.org.as_deref());
            let added = api.add_user(build!(AddUser { name }))?;
            output.show(&added, |text| {
                text.add(GOOD.bold(), if added.created { "Added " } else { "Found " }).line(NAME, &added.user.name);
                text.line(QUIET, format!("Next: {lorebook} token create laptop --user '{}'", added.user.name));
            })
        }
        Action::List(Page { limit, cursor }) => {
            let listed = api.list_users(build!(ListUsers { limit, cursor }))?;
            output.show(&listed, |text| {
                let mut table = Table::with_headings(&["name", "tokens"]);
                for user in &listed.users {
                    table.row([(NAME, &user.name), (PLAIN, &user.tokens.to_string())]);
                }
                table.write_to(text);
                text.more(listed.next.as_deref());
            })
        }
        Action::Remove { name, erase } => {
            let removed = api.remove_user(build!(RemoveUser { name, erase }))?;
            output.show(&removed, |text| {
                let tokens = count_of(removed.user.tokens, "token", "tokens");
                let erased = count_of(removed.erased, "private memory", "private memories");
                text.add(GOOD.bold(), "Removed ").add(NAME, &removed.user.name);
                text.line(QUIET, format!(" ({tokens} ended, {erased} erased)"));
                super::forget::caution(text, &removed.warnings);
            })
        }
    }
}
