use std::process::ExitCode;
use std::time::Duration;

use lorebook_api::{
    Action, Api, Code, Counts, Error, Job, JobChange, JobRun, Maintain, Maintained, Result, Tally, build,
};
use lorebook_core::distil::DistilSettings;
use lorebook_core::text::grouped;
use lorebook_core::tidy::runs;
use lorebook_engine::config;

use crate::app::App;
use crate::cli::word;
use crate::output::{BAD, CAUTION, NAME, PLAIN, QUIET, STRONG, Table, Text, progress};

/// How long past its time limit a background run may take to finish the step that it is in.
const GRACE_SECONDS: u64 = 5;
const PART_SECONDS: u32 = 10;
const CHANGES_SHOWN: usize = 20;

/// Run the background jobs now: embed, fade, dedup, consolidate, insights and, if it is on, distil
#[derive(clap::Args)]
#[command(after_help = "\
It covers every scope, unless --project or --global names one. Each change is in `lorebook history` and can be undone.

Examples:
  lorebook maintain --dry-run
  lorebook maintain --job dedup --project shop")]
pub struct Args {
    /// Say what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Run only this job; repeat for several
    #[arg(long = "job", value_name = "JOB", ignore_case = true, value_parser = word::<Job>(Job::WORDS))]
    jobs: Vec<Job>,
    /// Run as a hook's child does: only what is due, and nothing if another process is at it
    #[arg(long)]
    due_only: bool,
    /// Stop after about this long; the next run carries on
    #[arg(long, value_name = "N")]
    seconds: Option<u32>,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let Args { dry_run, jobs, due_only, seconds } = args;
    if let Some(seconds) = seconds.filter(|_| due_only) {
        // An answer that has been paid for is worth the wait.
        let distil = config::load(&app.options).ok().map(|settings| settings.distil).filter(DistilSettings::is_on);
        let grace = GRACE_SECONDS + distil.map_or(0, |distil| distil.timeout_seconds as u64);
        // Nobody is watching this process, and being cut short loses nothing that was committed.
        std::thread::spawn(move || {
            std::thread::sleep(Duration::from_secs(u64::from(seconds) + grace));
            std::process::exit(1);
        });
    }
    if due_only && !dry_run {
        crate::sync::run_if_due(&app.destination()?, app.clock);
    }
    if !dry_run {
        crate::sharing::drop_removed(&app.destination()?, app.clock)?;
    }
    let scope = if app.flags.global || app.flags.project.is_some() { app.scope()? } else { None };
    let spinner = progress::bar("Running the jobs".into(), progress::ELAPSED, 0);
    spinner.enable_steady_tick(Duration::from_millis(200));
    let is_in_parts = app.destination_here()?.is_on_server() && seconds.is_none() && !dry_run;
    let wants_distil = jobs.contains(&Job::Distil) && !due_only;
    let request = build!(Maintain { scope, jobs, due_only, seconds, dry_run });
    let maintained = if is_in_parts { in_parts(app.api()?, request)? } else { app.api()?.maintain(request)? };
    drop(spinner);
    if wants_distil && maintained.jobs.iter().all(|run| run.job != Job::Distil) {
        let hint = "Set distil.provider and distil.model where the store is. `lorebook config` lists their settings.";
        return Err(Error::new(Code::InvalidSetting, "The distil job is off.", hint));
    }

    app.output.show(&maintained, |text| describe(text, &maintained))?;
    // Everything else works without a model, so a missing one is reported and is no failure.
    let mut errors = maintained.jobs.iter().filter_map(|run| run.error.as_ref());
    Ok(if errors.any(|error| error.code != Code::ModelUnavailable) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// A server limits each request's time, so each job is asked to carry on until it has finished.
fn in_parts(api: &dyn Api, mut request: Maintain) -> Result<Maintained> {
    request.seconds = Some(PART_SECONDS);
    let mut whole = Maintained::default();
    for &job in Job::ALL.iter().filter(|job| request.jobs.is_empty() || request.jobs.contains(job)) {
        let mut so_far: Option<JobRun> = None;
        while so_far.as_ref().is_none_or(|run| !run.finished && run.error.is_none()) {
            let mut part = request.clone();
            part.jobs = vec![job];
            let Maintained { mut jobs, changes, .. } = api.maintain(part)?;
            whole.changes.extend(changes);
            let Some(mut run) = jobs.pop() else { break };
            if let Some(earlier) = so_far.take() {
                runs::add(&mut run.counts, earlier.counts);
                run.milliseconds += earlier.milliseconds;
            }
            so_far = Some(run);
        }
        whole.jobs.extend(so_far);
    }
    Ok(whole)
}

fn describe(text: &mut Text, maintained: &Maintained) {
    if maintained.jobs.is_empty() {
        text.line(QUIET, "No job is due, or another process is running them.");
    }
    let mut table = Table::default();
    for run in &maintained.jobs {
        table.row([(STRONG, run.job.as_str()), (QUIET, &duration(run)), (style_of(run), &result(run))]);
    }
    table.write_to(text);

    let mut table = Table::default();
    for change in maintained.changes.iter().take(CHANGES_SHOWN) {
        let id = change.change.as_deref().unwrap_or_default();
        table.row([(NAME, id), (QUIET, &change.scope), (PLAIN, &deed(change)), (PLAIN, &change.text)]);
    }
    if !maintained.changes.is_empty() {
        table.write_to(text.blank_line());
    }
    let did = |tally| maintained.jobs.iter().any(|run| run.counts.contains_key(&tally));
    let pointers = [
        (
            !maintained.changes.is_empty(),
            "`lorebook history` has every change, and `lorebook undo CHANGE` reverses one.",
        ),
        (did(Tally::Queued), "`lorebook review` shows what needs a decision."),
        (did(Tally::Found), "`lorebook insights` shows what was found."),
    ];
    if maintained.dry_run {
        text.line(CAUTION, "This was a dry run: nothing has changed.");
    } else {
        pointers.iter().filter(|(applies, _)| *applies).for_each(|(_, pointer)| _ = text.line(QUIET, pointer));
    }
}

fn deed(change: &JobChange) -> String {
    match change.action {
        Action::Merge => "merged".to_owned(),
        Action::Distil => "distilled".to_owned(),
        Action::Fade => format!("trashed {}", change.memories.len()),
        _ => format!("consolidated {}", change.memories.len()),
    }
}

pub fn duration(run: &JobRun) -> String {
    if run.milliseconds < 1_000 {
        format!("{} ms", run.milliseconds)
    } else {
        format!("{:.1} s", run.milliseconds as f64 / 1e3)
    }
}

pub fn style_of(run: &JobRun) -> anstyle::Style {
    match (&run.error, &run.note) {
        (Some(_), _) => BAD,
        (_, Some(_)) => CAUTION,
        _ => PLAIN,
    }
}

/// `120 examined, 2 merged`, and then whatever went wrong.
pub fn result(run: &JobRun) -> String {
    let trouble = run.error.as_ref().map(|error| format!("Failed: {error} {}", error.hint)).or(run.note.clone());
    match trouble {
        None => counted(&run.counts),
        Some(trouble) if run.counts.is_empty() => trouble,
        Some(trouble) => format!("{}. {trouble}", counted(&run.counts)),
    }
}

pub fn counted(counts: &Counts) -> String {
    let parts: Vec<String> = counts.iter().map(|(tally, &count)| format!("{} {tally}", grouped(count))).collect();
    if parts.is_empty() { "nothing to do".to_owned() } else { parts.join(", ") }
}
