//! The background jobs. Each visits the scopes that have changed or come due, and works out what to do on a snapshot.
//! It then does that in short transactions, checking in each that the memories are still as it saw them.

mod consolidate;
mod dedup;
pub mod distil;
mod fade;
mod gists;
mod insights;
pub mod lease;
mod partners;
mod visits;

use std::time::{Duration, Instant};

use lorebook_api::{Action, Code, Embed, Job, JobChange, JobRun, Result, Tally, build};
use lorebook_core::tidy::runs;
use lorebook_core::{Record, ScopeId, text};
use lorebook_store::{LockScope, Reader};

use crate::journal::Journal;
use crate::op_context::OpContext;
use crate::operations::embed::embed;
use crate::scope::name_of;
use lease::JobLease;

/// How long a job holds the write lock at a time. It then stays away as long again, so that a hook gets in.
const LOCK_TIME: Duration = Duration::from_millis(10);
const EMBED_BATCH: usize = 64;
pub const CHANGES_SHOWN: usize = 100;
const PREVIEW_CHARS: usize = 80;

/// One job at work.
pub struct Run<'a> {
    cx: &'a OpContext<'a>,
    lease: &'a JobLease<'a>,
    /// The only scope to visit.
    only: Option<&'a ScopeId>,
    /// The scope that it is working on, which is all that its transactions lock.
    visiting: Option<ScopeId>,
    deadline: Option<Instant>,
    is_background: bool,
    pub report: JobRun,
    pub changes: Vec<JobChange>,
}

/// Why a job stopped early.
enum Stop {
    OutOfTime,
    Failed(lorebook_api::Error),
}

impl From<lorebook_api::Error> for Stop {
    fn from(error: lorebook_api::Error) -> Self {
        Self::Failed(error)
    }
}

type Step<T = ()> = Result<T, Stop>;

/// What the open transaction has done. It counts only once that has committed.
#[derive(Default)]
struct Done {
    counts: Vec<(Tally, usize)>,
    changes: Vec<JobChange>,
}

impl Done {
    fn count(&mut self, tally: Tally) {
        self.counts.push((tally, 1));
    }

    /// Notes that the journal's current change has put `gone` out of use or, in distilling, has written it.
    fn change(&mut self, journal: &Journal<'_>, tally: Tally, gone: &[&Record]) -> Result<()> {
        self.counts.push((tally, gone.len()));
        self.changes.push(build!(JobChange {
            change: Some(journal.change.id.clone()),
            action: journal.change.action,
            scope: name_of(journal, &gone[0].scope)?,
            memories: gone.iter().map(|record| record.id.to_string()).collect(),
            text: text::one_line(&text::clip(&gone[0].content, PREVIEW_CHARS)),
        }));
        Ok(())
    }
}

impl<'a> Run<'a> {
    /// Runs `job`. A failure is in the report, with whatever had been committed before it.
    pub fn of(
        job: Job,
        cx: &'a OpContext<'a>,
        lease: &'a JobLease<'a>,
        only: Option<&'a ScopeId>,
        deadline: Option<Instant>,
        is_background: bool,
    ) -> Self {
        let started = Instant::now();
        let report = build!(JobRun { job, at: cx.now });
        let mut run = Self { cx, lease, only, visiting: None, deadline, is_background, report, changes: Vec::new() };
        let outcome = match job {
            Job::Embed => run.embed(),
            Job::Fade => run.fade(),
            Job::Dedup => run.dedup(),
            Job::Consolidate => run.consolidate(),
            Job::Insights => run.insights(),
            Job::Distil => run.distil(),
        };
        // A model that has given no vector in all of its time has hung. Any other wait was only cut short.
        let has_hung = job == Job::Embed && run.report.counts.is_empty();
        let is_cut_short = !has_hung && run.is_out_of_time();
        let outcome = outcome.map_err(|stop| match stop {
            Stop::Failed(error) if error.code == Code::ModelUnavailable && is_cut_short => Stop::OutOfTime,
            other => other,
        });
        match outcome {
            Ok(()) => run.report.finished = true,
            Err(Stop::OutOfTime) => run.report.note = Some("It ran out of time. The next run carries on.".into()),
            Err(Stop::Failed(error)) => run.report.error = Some(error),
        }
        run.report.milliseconds = started.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
        run
    }

    fn embed(&mut self) -> Step {
        let Some(label) = self.cx.embedding.label() else { return Ok(()) };
        let mut remaining = self.cx.read()?.count_unembedded(label)?;
        if self.lease.is_dry_run() {
            self.count(Tally::Embedded, remaining);
            return Ok(());
        }
        while remaining > 0 {
            self.checkpoint()?;
            let batch = embed(self.cx, build!(Embed { limit: Some(EMBED_BATCH) }))?;
            self.count(Tally::Embedded, batch.embedded);
            remaining = if batch.embedded == 0 { 0 } else { batch.remaining };
        }
        Ok(())
    }

    /// Hands `read` each item with a snapshot, which is never held for long: an erasure has to wait for it.
    fn read_each<T>(&self, items: &[T], mut read: impl FnMut(&Reader<'_>, &T) -> Result<()>) -> Step {
        for batch in items.chunks(1_000) {
            self.checkpoint()?;
            let reader = self.cx.read()?;
            batch.iter().try_for_each(|item| read(&reader, item))?;
        }
        Ok(())
    }

    /// Hands `write` each item with a transaction. What it does to memories for one item is one change in history,
    /// and so is undone alone. A dry run rolls everything back.
    fn write_each<T>(
        &mut self,
        action: Action,
        items: &[T],
        mut write: impl FnMut(&mut Journal<'_>, &T, &mut Done) -> Result<()>,
    ) -> Step {
        let mut items = items.iter().peekable();
        while items.peek().is_some() {
            self.checkpoint()?;
            let lock = self.visiting.as_ref().map_or(LockScope::Everything, LockScope::Scope);
            let (mut journal, mut done) = (Journal::begin_in(self.cx, lock, action, None)?, Done::default());
            let locked = Instant::now();
            while let Some(item) = items.next_if(|_| locked.elapsed() < LOCK_TIME) {
                write(&mut journal, item, &mut done)?;
                journal.start_another_change()?;
            }
            if self.lease.is_dry_run() {
                drop(journal);
                done.changes.iter_mut().for_each(|change| change.change = None);
            } else {
                journal.commit()?;
            }
            self.report_on(done);
            if items.peek().is_some() {
                std::thread::sleep(locked.elapsed());
            }
        }
        Ok(())
    }

    fn report_on(&mut self, done: Done) {
        runs::add(&mut self.report.counts, done.counts);
        self.changes.extend(done.changes.into_iter().take(CHANGES_SHOWN.saturating_sub(self.changes.len())));
    }

    fn count(&mut self, tally: Tally, count: usize) {
        runs::add(&mut self.report.counts, [(tally, count)]);
    }

    fn is_out_of_time(&self) -> bool {
        self.deadline.is_some_and(|deadline| deadline <= Instant::now())
    }

    fn checkpoint(&self) -> Step {
        if self.is_out_of_time() {
            return Err(Stop::OutOfTime);
        }
        Ok(self.lease.renew()?)
    }

    /// The model, if it can be had. Otherwise the report says what is lost without it.
    fn embedder(&mut self, loss: &str) -> Option<std::sync::Arc<dyn lorebook_models::Embedder>> {
        let may_load = self.cx.embedding.is_ready() || !(self.is_background || self.lease.is_dry_run());
        let embedder = may_load.then(|| self.cx.embedding.embedder().ok()).flatten();
        if embedder.is_none() {
            self.report.note = Some(format!("With no embedding model, {loss}."));
        }
        embedder
    }
}
