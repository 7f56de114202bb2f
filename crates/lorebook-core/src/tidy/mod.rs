//! The rules of the background jobs: when each is due, what may be merged, and what a person must decide.

mod claim;
pub mod consolidation;
pub mod duplicates;
pub mod neighbours;
pub mod runs;

pub use claim::{Claim, Difference};
use jiff::SignedDuration;

use crate::{Timestamp, word_enum};

word_enum! {
    /// A background job. They run in this order.
    #[derive(Default)]
    pub enum Job as "job" {
        /// Fills in missing vectors.
        #[default]
        Embed = "embed",
        /// Marks or trashes what has faded.
        Fade = "fade",
        /// Merges repeats, and queues other close pairs for review.
        Dedup = "dedup",
        /// Folds unimportant memories on one subject into one.
        Consolidate = "consolidate",
        /// Finds patterns across sessions.
        Insights = "insights",
        /// Has a language model read idle sessions. It is off until a provider is set.
        Distil = "distil",
    }
}

/// The settings of the jobs.
#[derive(Debug, Clone)]
pub struct JobSettings {
    /// Whether jobs run when they are due, or only on `maintain`.
    pub background: bool,
    pub fade_hours: f64,
    pub dedup_hours: f64,
    pub consolidate_hours: f64,
    pub insights_hours: f64,
    pub distil_hours: f64,
    /// Replaces the model's own threshold for merging.
    pub duplicate_cosine: Option<f64>,
    /// The importance under which memories may be consolidated.
    pub consolidate_below: f64,
    pub consolidate_min: usize,
    pub consolidate_max: usize,
}

impl Default for JobSettings {
    fn default() -> Self {
        Self {
            background: true,
            fade_hours: 1.0,
            dedup_hours: 6.0,
            consolidate_hours: 12.0,
            insights_hours: 12.0,
            distil_hours: 0.25,
            duplicate_cosine: None,
            consolidate_below: 0.3,
            consolidate_min: 3,
            consolidate_max: 10,
        }
    }
}

impl JobSettings {
    /// The hours between runs. `None` for a job that runs whenever it has work.
    pub fn hours(&self, job: Job) -> Option<f64> {
        match job {
            Job::Embed => None,
            Job::Fade => Some(self.fade_hours),
            Job::Dedup => Some(self.dedup_hours),
            Job::Consolidate => Some(self.consolidate_hours),
            Job::Insights => Some(self.insights_hours),
            Job::Distil => Some(self.distil_hours),
        }
    }

    /// When a job that ran at `last` is next due.
    pub fn next_run(&self, job: Job, last: Timestamp) -> Option<Timestamp> {
        let interval = SignedDuration::try_from_secs_f64(self.hours(job)? * 3600.0).unwrap_or(SignedDuration::MAX);
        Some(last.checked_add(interval).unwrap_or(Timestamp::MAX))
    }

    /// A last run in the future means that the clock jumped back. Waiting for it could stop the job for years.
    pub fn is_due(&self, job: Job, last: Option<Timestamp>, now: Timestamp) -> bool {
        last.is_none_or(|last| now < last || self.next_run(job, last).is_none_or(|next| next <= now))
    }
}
