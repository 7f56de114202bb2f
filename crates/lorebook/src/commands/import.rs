use std::path::PathBuf;
use std::process::ExitCode;

use lorebook_api::{Api, Embed, Load, Refusal, Result, RunInsights, build};
use lorebook_core::text::{count_of, grouped};
use lorebook_formats::{DayOrder, Format, Options, Report, Sources};

use crate::app::App;
use crate::cli::word;
use crate::destination::Destination;
use crate::output::{BAD, CAUTION, GOOD, PLAIN, QUIET, Text, progress};

/// Refusals and projects listed to a person. JSON has them all.
const SHOWN: usize = 20;

/// Read memories from files, folders, agents' transcripts and other programs' exports. Doing it again changes nothing
#[derive(clap::Args)]
#[command(after_help = "\
Each file's format is detected. Secrets are masked. A bad record is reported, the rest go in, and the exit status is 1.

Examples:
  lorebook import ~/.claude/projects ~/.codex/sessions    each session goes to the project that it ran in
  lorebook import notes/ AGENTS.md --dry-run
  lorebook import chatgpt-export.zip --global
  lorebook import everything.jsonl                        restore what `export --all` wrote")]
pub struct Args {
    /// Files or folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Their format, if it is not detected
    #[arg(long, ignore_case = true, value_parser = word::<Format>(Format::WORDS))]
    format: Option<Format>,
    /// Put every note in this tier, those imported before too. Turns stay in `search`, and Lorebook's own exports as they were
    #[arg(long, ignore_case = true, value_parser = word::<Load>(Load::WORDS))]
    load: Option<Load>,
    /// Make the new memories private, whatever their files say
    #[arg(long)]
    private: bool,
    /// How to read a date such as 03/04/2026
    #[arg(long, ignore_case = true, value_name = "ORDER", value_parser = word::<DayOrder>(DayOrder::WORDS))]
    dates: Option<DayOrder>,
    /// Report what would happen, and store nothing
    #[arg(long)]
    dry_run: bool,
    /// Return once the memories can be found by keyword, and leave vectors and insights to the background job
    #[arg(long)]
    no_wait: bool,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let Args { paths, format, load, private, dates, dry_run, no_wait } = args;
    let sources = Sources::at(&paths)?;
    let mut destination = app.destination()?;
    let (chosen, here) = if app.flags.global || app.flags.project.is_some() || app.flags.all {
        (app.scope()?, None)
    } else {
        destination = destination.for_links_only();
        (None, here(dry_run, app)?)
    };
    let api = app.connect(&destination)?;
    let (encoding, given) = (app.flags.encoding, options_for(&destination, app)?);
    let options =
        Options { chosen, here, format, encoding, load, move_existing: true, private, dates, dry_run, ..given };
    let mut report = read(&*api, &sources, &options)?;
    if !dry_run && !no_wait {
        if let Err(error) = embed_all(&*api) {
            let warning = format!("The memories are found by keywords only until the model is available. {error}");
            report.outcome.warnings.push(warning);
        }
        find_patterns(&mut report, &*api);
    }
    app.output.warn(&report.outcome.warnings);
    app.output.show(&report, |text| describe(text, &report, dry_run))?;
    Ok(if report.outcome.refused.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The project around the working folder.
fn here(dry_run: bool, app: &App) -> Result<Option<String>> {
    if !dry_run {
        app.scope_to_save_in()?;
    }
    let destination = app.destination_here()?;
    let is_linked = destination.is_on_server() && !destination.is_named_server();
    // A link holds an id. Otherwise it is the name, since restoring a store may put another project in its place.
    Ok(app.project_here()?.map(|project| if is_linked { project.id } else { project.name }))
}

/// Options that obey this machine's policy.
pub fn options_for(destination: &Destination, app: &App) -> Result<Options> {
    let (policy, home) = (destination.migrated_policy(app.clock)?, app.options.home().to_owned());
    let sensitive_files = lorebook_engine::config::load(&app.options)?.capture.sensitive_files;
    Ok(Options { policy, home, sensitive_files, ..Options::default() })
}

/// Imports with a progress bar. Vectors are left waiting.
pub fn read(api: &dyn Api, sources: &Sources, options: &Options) -> Result<Report> {
    let bar = progress::bar("Reading".to_owned(), progress::BYTES, sources.bytes());
    lorebook_formats::import(api, sources, options, &|done| bar.set_position(done))
}

/// Runs insights, if the import brought in sessions.
pub fn find_patterns(report: &mut Report, api: &dyn Api) {
    let has_sessions = report
        .formats
        .iter()
        .any(|format| matches!(format, Format::ClaudeCode | Format::Codex | Format::Gemini | Format::OpenCode));
    if has_sessions && report.outcome.change.is_some() {
        let _spinner = progress::spinner("Looking for patterns");
        match api.run_insights(build!(RunInsights { all: true })) {
            Ok(found) => report.insights = found.new,
            Err(error) => report.outcome.warnings.push(format!("Insights are left to the background job. {error}")),
        }
    }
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

pub fn describe(text: &mut Text, report: &Report, dry_run: bool) {
    let outcome = &report.outcome;
    text.add(GOOD.bold(), if dry_run { "Would import " } else { "Imported " })
        .add(PLAIN, count_of(outcome.imported, "memory", "memories"));
    if outcome.updated > 0 {
        text.add(PLAIN, format!(" and {} {}", if dry_run { "update" } else { "updated" }, grouped(outcome.updated)));
    }
    let (unchanged, refused) = (grouped(outcome.unchanged), grouped(outcome.refused.len()));
    let masked = count_of(outcome.redacted, "secret", "secrets");
    text.line(QUIET, format!(" ({unchanged} unchanged, {refused} refused, {masked} masked)"));
    if report.files_read + report.files_unchanged + report.files_skipped > 1 {
        let [read, unchanged, skipped] = [report.files_read, report.files_unchanged, report.files_skipped].map(grouped);
        let known = if report.files_unchanged > 0 { format!(", {unchanged} not opened again") } else { String::new() };
        text.line(QUIET, format!("Files: {read} read{known}, {skipped} passed over as not memories."));
    }
    if let Some(first) = report.projects.first() {
        let more = if report.projects.len() > SHOWN { ", …" } else { "" };
        text.line(QUIET, format!("Projects: {}{more}", report.projects[..report.projects.len().min(SHOWN)].join(", ")));
        if let Some(change) = &outcome.change {
            text.line(QUIET, format!("`lorebook undo {change} --project {first:?}` reverses all of it."));
        }
    }
    if report.insights > 0 {
        let found = count_of(report.insights, "pattern", "patterns");
        text.line(PLAIN, format!("Found {found}: see `lorebook insights list --all`."));
    }
    if outcome.demoted > 0 {
        text.line(CAUTION, format!("{} did not fit a capped tier, and went in as `search`.", grouped(outcome.demoted)));
    }
    for refusal in outcome.refused.iter().take(SHOWN) {
        let error = &refusal.error;
        text.add(BAD, format!("{} [{}]: ", place_of(refusal), error.code))
            .add(PLAIN, &error.message)
            .line(QUIET, format!(" {}", error.hint));
    }
    if outcome.refused.len() > SHOWN {
        text.line(QUIET, "--json lists every refusal.");
    }
}

fn place_of(refusal: &Refusal) -> String {
    match (&refusal.file, refusal.line) {
        (Some(file), 0) => file.clone(),
        (Some(file), line) => format!("{file}, line {line}"),
        (None, line) => format!("line {line}"),
    }
}
