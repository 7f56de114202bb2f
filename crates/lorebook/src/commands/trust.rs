use std::process::ExitCode;

use lorebook_api::{Result, Surface};
use lorebook_core::text::count_of;
use serde_json::json;

use crate::app::App;
use crate::output::{CAUTION, GOOD, PLAIN, QUIET};
use crate::sharing::{Trust, describe_problem};

/// Let agents have the memories in this repository's .lorebook folder
#[derive(clap::Args)]
#[command(after_help = "\
Trust covers the default branch and your own changes. What somebody else's branch changes waits for --accept.

Examples:
  lorebook trust
  lorebook trust --show
  lorebook trust --accept")]
pub struct Args {
    /// Change nothing, and list the files that wait or cannot be read
    #[arg(long, conflicts_with_all = ["accept", "revoke"])]
    show: bool,
    /// Also accept the changes that wait on this branch, as they are now
    #[arg(long, conflicts_with = "revoke")]
    accept: bool,
    /// Stop using the repository's memories
    #[arg(long)]
    revoke: bool,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let checkout = app.checkout()?;
    let mut trust = if args.revoke { Trust::default() } else { checkout.trust() };
    if args.accept {
        trust.accepted.extend(checkout.survey()?.waiting);
    }
    if !args.show {
        trust.is_trusted = !args.revoke;
        checkout.set_trust(&trust)?;
        checkout.refresh(&checkout.own_store(Surface::Cli, app.clock)?)?;
        checkout.take_notices();
    }
    let survey = checkout.survey()?;
    let waiting: Vec<&String> = survey.waiting.iter().map(|(path, _)| path).collect();
    let problems: Vec<String> = survey.problems.iter().map(describe_problem).collect();
    let memories = survey.memories.len();
    let report = json!({ "trusted": trust.is_trusted, "memories": memories, "waiting": waiting, "problems": problems });
    app.output.show(&report, |text| {
        let (style, state) = if trust.is_trusted { (GOOD, "Trusted: ") } else { (CAUTION, "Not trusted: ") };
        let count = count_of(memories, "memory", "memories");
        text.add(style.bold(), state).line(PLAIN, format!("this repository shares {count}."));
        for problem in &problems {
            text.line(CAUTION, problem);
        }
        for path in &waiting {
            text.add(CAUTION, "Waiting: ").line(PLAIN, path);
        }
        if !waiting.is_empty() {
            text.line(QUIET, "Read what this branch does to them. `lorebook trust --accept` then accepts it.");
        }
    })
}
