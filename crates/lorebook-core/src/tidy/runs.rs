//! What the jobs keep about their own runs. None of it holds a memory's text.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Job;
use crate::{Error, Timestamp, word_enum};

/// How many of a job's runs are kept: a week of hourly ones.
pub const RUNS_KEPT: usize = 168;

word_enum! {
    /// Something that a job counts.
    #[non_exhaustive]
    pub enum Tally as "tally" {
        /// Memories looked at.
        Examined = "examined",
        /// Memories that got their vectors.
        Embedded = "embedded",
        /// Memories found to have faded, and left in place.
        Faded = "faded",
        /// Faded memories moved to the trash.
        Trashed = "trashed",
        /// Repeats merged into another memory.
        Merged = "merged",
        /// Pairs sent to review.
        Queued = "queued",
        /// Memories folded into a consolidated one.
        Consolidated = "consolidated",
        /// New insights.
        Found = "found",
        /// Insights whose evidence or scores changed.
        Updated = "updated",
        /// Insights whose evidence has gone.
        Retired = "retired",
        /// Sessions that a language model read.
        Read = "read",
        /// Sessions that held nothing worth sending to it.
        Skipped = "skipped",
        /// Memories that it added.
        Added = "added",
        /// Memories that it replaced.
        Superseded = "superseded",
        /// Memories that it heard again.
        Confirmed = "confirmed",
        /// Summaries that it wrote.
        Summarised = "summarised",
        /// Its operations that were malformed, unsafe or without evidence.
        Dropped = "dropped",
        /// Tokens spent on it.
        Tokens = "tokens",
    }
}

/// Counts of what was committed. Zeros are left out.
pub type Counts = BTreeMap<Tally, usize>;

/// Adds `more` to `counts`.
pub fn add(counts: &mut Counts, more: impl IntoIterator<Item = (Tally, usize)>) {
    more.into_iter()
        .filter(|(_, count)| *count > 0)
        .for_each(|(tally, count)| *counts.entry(tally).or_default() += count);
}

/// One run of one job.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct JobRun {
    /// The job.
    pub job: Job,
    /// When it started.
    #[schemars(with = "crate::time::Rfc3339")]
    pub at: Timestamp,
    /// How long it took.
    pub milliseconds: u64,
    /// What it did.
    pub counts: Counts,
    /// False if it failed or ran out of time. The next run carries on.
    pub finished: bool,
    /// Why it failed.
    pub error: Option<Error>,
    /// What it had to leave undone, and why.
    pub note: Option<String>,
}

/// All of a job's runs, added up.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Totals {
    pub runs: usize,
    pub failures: usize,
    pub counts: Counts,
    /// When it last went through every scope.
    pub finished_at: Option<Timestamp>,
    /// When it failed, if that was its last run.
    pub failed_at: Option<Timestamp>,
}

impl Totals {
    /// Adds a run. One that was limited to a scope says nothing about when the job is next due.
    pub fn record(&mut self, run: &JobRun, of_every_scope: bool) {
        self.runs += 1;
        self.failures += usize::from(run.error.is_some());
        add(&mut self.counts, run.counts.clone());
        self.failed_at = run.error.is_some().then_some(run.at);
        if run.finished && of_every_scope {
            self.finished_at = Some(run.at);
        }
    }
}

/// How far a job has come in one scope.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Mark {
    /// The last pass that it finished.
    pub done: Option<Pass>,
    /// A pass that was cut short.
    pub unfinished: Option<Pass>,
    /// When time alone will give it more to do.
    pub wake_at: Option<Timestamp>,
    /// A digest of the settings and model that it worked with. Under others it starts again.
    pub rules: String,
}

impl Mark {
    pub fn has_work(&self, generation: i64, now: Timestamp) -> bool {
        self.done.is_none_or(|done| done.generation != generation) || self.wake_at.is_some_and(|wake_at| wake_at <= now)
    }
}

/// One pass through a scope's changed and due memories, in the order of their storing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pass {
    /// The newest revision when it began.
    pub revision: i64,
    /// How often the scope had been written by then.
    pub generation: i64,
    /// The position of the last memory that it had dealt with when it was cut short.
    pub after: i64,
}

/// One process's turn at running the jobs. It lapses unless it is renewed, so a killed process blocks nobody for long.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lease {
    pub holder: String,
    /// When it was last renewed, by the system's clock.
    pub renewed_at: Timestamp,
    /// The same moment by the holder's clock, which a simulation may have set.
    pub renewed_at_by_holder: Timestamp,
}

impl Lease {
    const SECONDS: i64 = 15;

    /// Either clock moving on ends it, and so does either jumping back.
    pub fn holds(&self, system: Timestamp, own: Timestamp) -> bool {
        let is_near = |a: Timestamp, b: Timestamp, seconds| a.duration_since(b).as_secs().abs() < seconds;
        is_near(system, self.renewed_at, Self::SECONDS) && is_near(own, self.renewed_at_by_holder, 4 * Self::SECONDS)
    }
}
