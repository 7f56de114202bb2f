//! The `lorebook` command. Each command, a file in `commands`, turns flags into a request and a response into text.

mod app;
mod cli;
mod commands;
mod input;
mod output;

use std::process::ExitCode;

use clap::Parser;
use lorebook_api::Error;

use app::App;
use cli::Cli;
use output::Output;

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(problem) => return report_usage(&problem),
    };
    let output = Output { json: cli.global.json };
    App::new(cli.global).and_then(|app| cli.command.run(&app)).unwrap_or_else(|error| output.fail(&error))
}

/// With `--json`, a bad flag is an error like any other.
fn report_usage(problem: &clap::Error) -> ExitCode {
    if !problem.use_stderr() || !std::env::args_os().any(|argument| argument == "--json") {
        problem.exit();
    }
    let rendered = problem.to_string();
    let statement = rendered.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    let message = lorebook_core::secrets::mask(&lorebook_core::text::one_line(statement)).0.into_owned();
    Output { json: true }.fail(&Error::invalid(message, "Run the command with --help to see its flags."))
}
