use std::process::ExitCode;

use lorebook_api::{GetActivity, Job, JobActivity, Result, build};
use lorebook_core::text::grouped;

use super::maintain::{counted, duration, result, style_of};
use crate::app::App;
use crate::cli::word;
use crate::output::memories::minute;
use crate::output::{CAUTION, PLAIN, QUIET, STRONG, Table, Text};

/// See what the background jobs have done, and when each is next due
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lorebook activity
  lorebook activity dedup --limit 10")]
pub struct Args {
    /// List this job's runs
    #[arg(ignore_case = true, value_parser = word::<Job>(Job::WORDS))]
    job: Option<Job>,
    /// How many runs to give for a job [default: all 168 that are kept]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let mut activity = app.api()?.activity(build!(GetActivity { limit: args.limit }))?;
    activity.jobs.retain(|of| args.job.is_none_or(|job| job == of.job));
    app.output.show(&activity, |text| {
        match &activity.jobs[..] {
            jobs if jobs.iter().all(|job| job.run_count == 0) => {
                _ = text.line(QUIET, "Nothing has run yet. Try `lorebook maintain`.")
            }
            [job] => runs(text, job),
            jobs => overview(text, jobs),
        }
        if activity.running {
            text.line(CAUTION, "A process is running the jobs now.");
        }
    })
}

fn overview(text: &mut Text, jobs: &[JobActivity]) {
    let mut latest = Table::with_headings(&["job", "next", "last run", "result"]);
    let mut totals = Table::with_headings(&["job", "runs", "failed", "in all"]);
    for job in jobs {
        let name = (STRONG, job.job.as_str());
        let next = job.next_at.map_or_else(|| if job.due { "now" } else { "as needed" }.to_owned(), minute);
        match &job.last {
            Some(run) => latest.row([name, (QUIET, &next), (QUIET, &minute(run.at)), (style_of(run), &result(run))]),
            None => latest.row([name, (QUIET, &next), (QUIET, "never")]),
        };
        let [runs, failed] = [job.run_count, job.failure_count].map(grouped);
        totals.row([name, (PLAIN, &runs), (PLAIN, &failed), (PLAIN, &counted(&job.totals))]);
    }
    latest.write_to(text);
    totals.write_to(text.blank_line());
}

fn runs(text: &mut Text, job: &JobActivity) {
    let mut table = Table::with_headings(&["at", "took", "result"]);
    for run in &job.runs {
        table.row([(QUIET, &minute(run.at)), (QUIET, &duration(run)), (style_of(run), &result(run))]);
    }
    table.write_to(text);
}
