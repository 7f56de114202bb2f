use std::path::PathBuf;
use std::process::ExitCode;

use lorebook_api::{Api, Embed, Imported, Result};
use lorebook_core::text::{count_of, grouped};
use lorebook_formats::{Destination, Format, jsonl, load};

use crate::app::App;
use crate::cli::word;
use crate::input;
use crate::output::{BAD, CAUTION, GOOD, PLAIN, QUIET, Text, progress};

/// Refusals listed to a person. JSON has them all.
const REFUSALS_SHOWN: usize = 20;

/// Read memories from a file. Importing it again changes nothing
#[derive(clap::Args)]
#[command(
    after_help = r#"Each line is one JSON object; only "content" is required. Secrets are masked. A bad line is reported, the
rest go in, and the exit status is 1.

Examples:
  lorebook import notes.jsonl --dry-run
  lorebook import chats.jsonl --project shop
  lorebook import everything.jsonl              restore what `export --all` wrote"#
)]
pub struct Args {
    /// The file, or - for standard input
    path: PathBuf,
    /// Its format
    #[arg(long, ignore_case = true, value_parser = word::<Format>(Format::WORDS))]
    format: Option<Format>,
    /// Report what would happen, and store nothing
    #[arg(long)]
    dry_run: bool,
    /// Return once the memories can be found by keyword, and leave their vectors to the background job
    #[arg(long)]
    no_wait: bool,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let api = app.api()?;
    let destination = Destination { scope: app.scope()?, dry_run: args.dry_run };
    let size = args.path.metadata().map_or(0, |metadata| metadata.len());
    let reading = progress::bar("Reading".to_owned(), progress::BYTES, size);
    let mut report = load(api, jsonl::read(reading.wrap_read(input::open(&args.path)?)), &destination)?;
    reading.finish_and_clear();

    if !args.dry_run
        && !args.no_wait
        && let Err(error) = embed_all(api)
    {
        report.warnings.push(format!("The memories are found by keywords only until the model is available. {error}"));
    }
    app.output.warn(&report.warnings);
    app.output.show(&report, |text| describe(text, &report, args.dry_run))?;
    Ok(if report.refused.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn embed_all(api: &dyn Api) -> Result<()> {
    let mut bar = None;
    loop {
        let step = api.embed(Embed::default())?;
        if step.remaining == 0 || step.embedded == 0 {
            return Ok(());
        }
        let total = (step.embedded + step.remaining) as u64;
        bar.get_or_insert_with(|| progress::bar("Embedding".to_owned(), progress::ITEMS, total))
            .inc(step.embedded as u64);
    }
}

fn describe(text: &mut Text, report: &Imported, dry_run: bool) {
    text.add(GOOD.bold(), if dry_run { "Would import " } else { "Imported " })
        .add(PLAIN, count_of(report.imported, "memory", "memories"));
    let (unchanged, refused) = (grouped(report.unchanged), grouped(report.refused.len()));
    text.line(
        QUIET,
        format!(
            " ({unchanged} unchanged, {refused} refused, {} masked)",
            count_of(report.redacted, "secret", "secrets")
        ),
    );
    if report.demoted > 0 {
        text.line(CAUTION, format!("{} did not fit a capped tier, and went in as `search`.", grouped(report.demoted)));
    }
    for refusal in report.refused.iter().take(REFUSALS_SHOWN) {
        let error = &refusal.error;
        text.add(BAD, format!("line {} [{}]: ", refusal.line, error.code))
            .add(PLAIN, &error.message)
            .line(QUIET, format!(" {}", error.hint));
    }
    if report.refused.len() > REFUSALS_SHOWN {
        text.line(QUIET, "--json lists every refusal.");
    }
}
