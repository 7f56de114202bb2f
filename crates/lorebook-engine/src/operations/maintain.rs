//! Running the jobs, and reporting on them.

use std::time::{Duration, Instant};

use lorebook_api::{
    Activity, DueJobs, GetActivity, GetDueJobs, Job, JobActivity, Maintain, Maintained, Result, Surface, build,
};
use lorebook_core::tidy::runs::RUNS_KEPT;
use lorebook_store::{Durability, Part, Reader};

use crate::call::Call;
use crate::jobs::Run;
use crate::jobs::turn::{self, Turn};
use crate::paging::{bounded, page_size};
use crate::scope::Scope;

/// How long a job that failed is left alone, so that every hook does not start it again.
const REST_SECONDS: i64 = 600;

impl Call<'_> {
    pub fn maintain(&self, request: Maintain) -> Result<Maintained> {
        let seconds = request.seconds.map(|seconds| bounded("time limit", seconds as usize, 86_400)).transpose()?;
        let scope = request.scope.as_deref().map(|scope| Scope::find(&self.read()?, scope)).transpose()?;
        if scope.is_none() {
            self.require_every_project("Running the jobs on every project")?;
        }
        let mut maintained = build!(Maintained { dry_run: request.dry_run });
        if request.due_only && self.due_jobs(GetDueJobs::default())?.jobs.is_empty() {
            return Ok(maintained);
        }
        let call = Call { surface: Surface::Job, ..*self };
        let turn = match (request.dry_run, request.due_only) {
            (true, _) => Some(Turn::rehearsal(&call)),
            (_, true) => Turn::try_take(&call)?,
            _ => Some(Turn::wait_for(&call)?),
        };
        let Some(turn) = turn else { return Ok(maintained) };

        let (started, only) = (Instant::now(), scope.as_ref().map(|scope| scope.id.as_str()));
        for &job in Job::ALL.iter().filter(|job| request.jobs.is_empty() || request.jobs.contains(job)) {
            if request.due_only && !self.is_due(&self.read()?, job)? {
                continue;
            }
            // A backlog of vectors must not starve the other jobs.
            let share = if job == Job::Embed { 500 } else { 1_000 };
            let deadline = seconds.map(|seconds| started + Duration::from_millis(seconds as u64 * share));
            let run = Run::of(job, &call, &turn, only, deadline, request.due_only);
            if !request.dry_run {
                let writer = self.write_part(Durability::Relaxed, Part::Jobs)?;
                let mut totals = writer.job_totals(job)?;
                totals.record(&run.report, only.is_none());
                writer.put_job_run(&run.report, &totals)?;
                writer.commit()?;
            }
            maintained.jobs.push(run.report);
            maintained.changes.extend(run.changes);
        }
        maintained.changes.truncate(crate::jobs::CHANGES_SHOWN);
        Ok(maintained)
    }

    pub fn due_jobs(&self, _: GetDueJobs) -> Result<DueJobs> {
        let reader = self.read()?;
        let mut jobs = Vec::new();
        if self.settings.jobs.background && !turn::is_taken(&reader, self.now)? {
            for &job in Job::ALL {
                jobs.extend(self.is_due(&reader, job)?.then_some(job));
            }
        }
        Ok(build!(DueJobs { jobs }))
    }

    pub fn activity(&self, request: GetActivity) -> Result<Activity> {
        self.require_every_project("Seeing what the jobs have done")?;
        let (reader, limit) = (self.read()?, page_size(request.limit, RUNS_KEPT)?);
        let of_job = |&job: &Job| {
            let (totals, runs, due) =
                (reader.job_totals(job)?, reader.job_runs(job, limit)?, self.is_due(&reader, job)?);
            Ok(build!(JobActivity {
                job,
                every_hours: self.settings.jobs.hours(job),
                due,
                next_at: totals.finished_at.filter(|_| !due).and_then(|last| self.settings.jobs.next_run(job, last)),
                last: runs.first().cloned(),
                run_count: totals.runs,
                failure_count: totals.failures,
                totals: totals.counts,
                runs,
            }))
        };
        let jobs = Job::ALL.iter().map(of_job).collect::<Result<_>>()?;
        Ok(build!(Activity { jobs, running: turn::is_taken(&reader, self.now)? }))
    }

    fn is_due(&self, reader: &Reader<'_>, job: Job) -> Result<bool> {
        let totals = reader.job_totals(job)?;
        if totals.failed_at.is_some_and(|at| (0..REST_SECONDS).contains(&self.now.duration_since(at).as_secs())) {
            return Ok(false);
        }
        match (job, self.embedding.label()) {
            (Job::Embed, Some(label)) => {
                Ok((self.embedding.is_ready() && reader.count_unembedded(label)? > 0) || reader.is_graph_behind()?)
            }
            (Job::Embed, None) => Ok(false),
            _ => Ok(self.settings.jobs.is_due(job, totals.finished_at, self.now)),
        }
    }
}
