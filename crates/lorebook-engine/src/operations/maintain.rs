//! Running the jobs, and reporting on them.

use std::time::{Duration, Instant};

use lorebook_api::{
    Activity, DueJobs, GetActivity, GetDueJobs, Job, JobActivity, Maintain, Maintained, Result, Surface, build,
};
use lorebook_core::tidy::runs::RUNS_KEPT;
use lorebook_store::{Durability, LockScope, Reader};

use crate::jobs::Run;
use crate::jobs::lease::{self, JobLease};
use crate::op_context::OpContext;
use crate::paging::{bounded, page_size};
use crate::rights;
use crate::scope::Scope;

/// How long a job that failed is left alone, so that every hook does not start it again.
const REST_SECONDS: i64 = 600;

pub fn maintain(cx: &OpContext<'_>, request: Maintain) -> Result<Maintained> {
    let seconds = request.seconds.map(|seconds| bounded("time limit", seconds as usize, 86_400)).transpose()?;
    let scope = request.scope.as_deref().map(|scope| Scope::find(&cx.read()?, scope)).transpose()?;
    if scope.is_none() {
        rights::require_every_project(cx, "Running the jobs on every project")?;
    }
    let mut maintained = build!(Maintained { dry_run: request.dry_run });
    if request.due_only && due_now(cx)?.is_empty() {
        return Ok(maintained);
    }
    let cx = &OpContext { surface: Surface::Job, ..*cx };
    let started = Instant::now();
    let lease = match (request.dry_run, request.due_only) {
        (true, _) => Some(JobLease::dry_run(cx)),
        (_, true) => JobLease::try_take(cx)?,
        _ => Some(JobLease::wait_for(cx, seconds.map(|seconds| Duration::from_secs(seconds as u64)))?),
    };
    let Some(lease) = lease else { return Ok(maintained) };

    let only = scope.as_ref().map(|scope| &scope.id);
    for &job in Job::ALL.iter().filter(|job| request.jobs.is_empty() || request.jobs.contains(job)) {
        if is_off(cx, job) || request.due_only && !is_due(cx, &cx.read()?, job)? {
            continue;
        }
        // A backlog of vectors must not starve the other jobs.
        let share = if job == Job::Embed { 500 } else { 1_000 };
        let deadline = seconds.map(|seconds| started + Duration::from_millis(seconds as u64 * share));
        let timed = OpContext { embedding: &cx.embedding.until(deadline), ..*cx };
        let run = Run::of(job, &timed, &lease, only, deadline, request.due_only);
        if !request.dry_run {
            let writer = cx.write_locking(Durability::Relaxed, LockScope::Jobs)?;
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

/// What a background process may start. Whoever runs `maintain` has asked for the jobs, whatever the setting.
pub fn due_jobs(cx: &OpContext<'_>, _: GetDueJobs) -> Result<DueJobs> {
    Ok(build!(DueJobs { jobs: if cx.settings.jobs.background { due_now(cx)? } else { Vec::new() } }))
}

fn due_now(cx: &OpContext<'_>) -> Result<Vec<Job>> {
    let reader = cx.read()?;
    let mut jobs = Vec::new();
    if !lease::is_taken(&reader, cx.now)? {
        for &job in Job::ALL {
            jobs.extend(is_due(cx, &reader, job)?.then_some(job));
        }
    }
    Ok(jobs)
}

pub fn activity(cx: &OpContext<'_>, request: GetActivity) -> Result<Activity> {
    rights::require_every_project(cx, "Seeing what the jobs have done")?;
    let (reader, limit) = (&cx.read()?, page_size(request.limit, RUNS_KEPT)?);
    let of_job = |&job: &Job| {
        let (totals, runs, due) = (reader.job_totals(job)?, reader.job_runs(job, limit)?, is_due(cx, reader, job)?);
        Ok(build!(JobActivity {
            job,
            every_hours: cx.settings.jobs.hours(job),
            due,
            next_at: totals
                .finished_at
                .filter(|_| !due)
                .and_then(|last| cx.settings.jobs.next_run(job, last))
                .filter(|next| *next > cx.now),
            last: runs.first().cloned(),
            run_count: totals.runs,
            failure_count: totals.failures,
            totals: totals.counts,
            runs,
        }))
    };
    let mut jobs: Vec<JobActivity> = Job::ALL.iter().map(of_job).collect::<Result<_>>()?;
    jobs.retain(|of| of.run_count > 0 || !is_off(cx, of.job));
    Ok(build!(Activity { jobs, running: lease::is_taken(reader, cx.now)? }))
}

fn is_off(cx: &OpContext<'_>, job: Job) -> bool {
    job == Job::Distil && !cx.settings.distil.is_on()
}

fn is_due(cx: &OpContext<'_>, reader: &Reader<'_>, job: Job) -> Result<bool> {
    let totals = reader.job_totals(job)?;
    if totals.failed_at.is_some_and(|at| (0..REST_SECONDS).contains(&cx.now.duration_since(at).as_secs())) {
        return Ok(false);
    }
    match (job, cx.embedding.label()) {
        (Job::Embed, Some(label)) => Ok(cx.embedding.is_ready() && reader.count_unembedded(label)? > 0),
        (Job::Embed, None) => Ok(false),
        (Job::Distil, _) => Ok(!is_off(cx, job)
            && cx.settings.jobs.is_due(job, totals.finished_at, cx.now)
            && crate::jobs::distil::has_work(cx, reader)?),
        (Job::Fade | Job::Dedup | Job::Consolidate | Job::Insights, _) => {
            Ok(cx.settings.jobs.is_due(job, totals.finished_at, cx.now))
        }
    }
}
