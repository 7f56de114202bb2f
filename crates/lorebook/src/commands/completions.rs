use std::io::Write;
use std::process::ExitCode;

use clap::CommandFactory;
use lorebook_api::Result;

use crate::app::App;
use crate::cli::Cli;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  source <(lorebook completions bash)
  lorebook completions fish > ~/.config/fish/completions/lorebook.fish")]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "lorebook", &mut script);
    app.output.show(&serde_json::json!({ "script": String::from_utf8_lossy(&script) }), |_| {
        let _ = std::io::stdout().write_all(&script);
    })
}
