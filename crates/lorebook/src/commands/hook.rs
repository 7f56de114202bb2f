use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use lorebook_api::{Error, Result};
use lorebook_hosts::Host;

use crate::app::App;
use crate::cli::{Global, word};
use crate::hook;

/// Answer one event from an agent, on standard input
#[derive(clap::Args)]
#[command(after_help = "\
`lorebook setup` registers this. It always exits 0; `lorebook doctor` shows what went wrong.

Examples:
  echo '{\"hook_event_name\": \"SessionStart\", \"session_id\": \"s1\"}' | lorebook hook claude-code")]
pub struct Args {
    /// The agent that the hook is registered with
    #[arg(ignore_case = true, value_parser = word::<Host>(&Host::words_with_hooks()))]
    host: Host,
    /// Do nothing if `setup` has registered hooks with that agent too
    #[arg(long)]
    plugin: bool,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    // To a host, any other status is an error to show, and 2 discards the user's prompt.
    let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| hook::run(args.host, args.plugin, app)));
    Ok(ExitCode::SUCCESS)
}

/// Whether a command line that may not parse was meant to run a hook.
pub fn is_meant(arguments: &[OsString]) -> bool {
    let is_command = |word: &&OsString| word.to_str().is_some_and(<super::Command as clap::Subcommand>::has_subcommand);
    let is_value = |at: usize| {
        ["--home", "--project", "-p", "--models-dir", "--server", "--org", "--as-user", "--database"]
            .iter()
            .any(|flag| arguments[at - 1] == *flag)
    };
    (1..arguments.len())
        .filter(|&at| !is_value(at))
        .map(|at| &arguments[at])
        .find(is_command)
        .is_some_and(|word| word == "hook")
}

/// Logs why such a command line could not run, if it says enough to know where.
pub fn report_misuse(arguments: &[OsString], error: Error) {
    let words = || arguments.iter().filter_map(|word| word.to_str());
    let spaced = words().skip_while(|word| *word != "--home").nth(1);
    let home = spaced.or_else(|| words().find_map(|word| word.strip_prefix("--home="))).map(PathBuf::from);
    let host = words().find(|word| Host::words_with_hooks().contains(word)).and_then(|word| word.parse().ok());
    if let (Some(host), Ok(app)) = (host, App::new(Global { home, ..Global::default() })) {
        hook::report_misuse(host, &app, error);
    }
}
