use crate::{Action, Counts, Job, JobRun, Timestamp};

requests! {
    /// Which jobs to run, and how.
    pub struct Maintain {
        /// Visit only this scope. Embedding always covers the whole store.
        pub scope: Option<String>,
        /// Run only these. By default, all.
        pub jobs: Vec<Job>,
        /// Run as a background process does: only what is due, with no download, and not at all if another is at it.
        pub due_only: bool,
        /// Stop after about this long. The next run carries on.
        pub seconds: Option<u32>,
        /// Report what would happen, and change nothing.
        pub dry_run: bool,
    }

    /// Asks which jobs a background run would do. It is cheap enough for a hook.
    #[doc(hidden)]
    pub struct GetDueJobs {}

    /// How much of the jobs' past to give.
    pub struct GetActivity {
        /// The most runs for each job. By default, all 168 that are kept.
        pub limit: Option<usize>,
    }
}

responses! {
    /// The result of running the jobs.
    pub struct Maintained {
        /// One for each job that ran.
        pub jobs: Vec<JobRun>,
        /// The first 100 changes to memories.
        pub changes: Vec<JobChange>,
        /// Whether all of this is only what would happen.
        pub dry_run: bool,
    }

    /// A change that a job made.
    pub struct JobChange {
        /// What `undo` takes. A dry run has none.
        pub change: Option<String>,
        /// What it did.
        pub action: Action,
        /// The name of the scope that it was made in.
        pub scope: String,
        /// The ids of the memories that it trashed, superseded or distilled.
        pub memories: Vec<String>,
        /// The start of the first one's text.
        pub text: String,
    }

    /// What a background run would do.
    #[doc(hidden)]
    pub struct DueJobs {
        /// Empty while another process is running them, or if `jobs.background` is off.
        pub jobs: Vec<Job>,
    }

    /// What the jobs have done.
    pub struct Activity {
        /// One for each job, apart from one that is off and has never run.
        pub jobs: Vec<JobActivity>,
        /// Whether a process is running them now.
        pub running: bool,
    }

    /// What one job has done.
    pub struct JobActivity {
        /// The job.
        pub job: Job,
        /// The hours between its runs. Embedding runs as needed.
        pub every_hours: Option<f64>,
        /// Whether it is due now.
        pub due: bool,
        /// When it next will be, if it is not.
        #[schemars(with = "Option<crate::Rfc3339>")]
        pub next_at: Option<Timestamp>,
        /// Its last run.
        pub last: Option<JobRun>,
        /// How often it has ever run.
        pub run_count: usize,
        /// How many of those runs failed.
        pub failure_count: usize,
        /// Everything that it has ever done.
        pub totals: Counts,
        /// Its latest runs, newest first.
        pub runs: Vec<JobRun>,
    }
}
