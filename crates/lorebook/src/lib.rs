//! The `lorebook` command. Each command, a file in `commands`, turns flags into a request and a response into text.
//!
//! It is a library only so that the Python package can carry it. To use Lorebook from Rust, see `lorebook-api`.

mod app;
mod background;
mod browser;
mod cli;
mod commands;
mod destination;
mod help;
mod hook;
mod input;
mod output;
mod several;
mod sharing;
mod sync;
mod wiring;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use lorebook_api::Error;

use app::App;
use cli::Cli;
use output::Output;

/// The store, and after `lorebook login` the server too, that the command line would use with `options`.
#[doc(hidden)]
pub fn connect(options: lorebook_engine::Options) -> lorebook_api::Result<std::sync::Arc<dyn lorebook_api::Api>> {
    destination::Destination::of(options).connect(lorebook_api::Surface::Library, lorebook_engine::Clock::System)
}

/// As [`run`], inside another program, such as Python. `launcher` is the script that starts the command again.
#[doc(hidden)]
pub fn run_hosted(launcher: PathBuf, arguments: &[OsString]) -> ExitCode {
    wiring::LAUNCHER.get_or_init(|| launcher);
    run(arguments)
}

/// Runs a command line, whose first word is the program's name. It may end the process.
#[doc(hidden)]
pub fn run(arguments: &[OsString]) -> ExitCode {
    let is_hook = || commands::hook::is_meant(arguments);
    let output = Output { json: arguments.iter().any(|argument| argument == "--json") };
    let (output, outcome) = match Cli::read(arguments) {
        Ok(mut cli) => {
            cli.global.typed = arguments.iter().take_while(|argument| *argument != "--").cloned().collect();
            (Output { json: cli.global.json }, App::new(cli.global).and_then(|app| cli.command.run(&app)))
        }
        // With `--json`, a bad flag is an error like any other.
        Err(problem) if problem.use_stderr() && (output.json || is_hook()) => (output, Err(misuse(&problem))),
        Err(problem) => problem.exit(),
    };
    let status = outcome.unwrap_or_else(|error| {
        if !is_hook() {
            return output.fail(&error);
        }
        // A hook must not fail the agent's turn, nor print what the host would pass to the model.
        Output { json: false }.fail(&error);
        commands::hook::report_misuse(arguments, error);
        ExitCode::SUCCESS
    });
    output::loss().map_or(status, |error| Output { json: false }.fail(&error))
}

fn misuse(problem: &clap::Error) -> Error {
    let rendered = problem.to_string();
    let statement = rendered.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    let message = lorebook_core::secrets::mask(&lorebook_core::text::one_line(statement)).0.into_owned();
    Error::invalid(message, "Run the command with --help to see its flags.")
}
