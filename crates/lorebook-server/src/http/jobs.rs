//! Running the jobs that are due. Every replica tries, and a lease in the database lets one through at a time.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use lorebook_api::{Api, GetDueJobs, Maintain, Result, build};
use lorebook_engine::Local;
use serde_json::json;

use super::Shared;

const PAUSE: Duration = Duration::from_secs(15);
/// The longest that one user's backlog holds up the next user's. The rest is done in the next round.
const TURN_SECONDS: u32 = 20;

/// The thread ends with the process, which a job is made to survive at any moment.
pub fn start(shared: Arc<Shared>) -> std::io::Result<()> {
    let work = move || {
        // Loaded now, so that neither the first request nor the jobs have to do without it.
        if let Err(error) = shared.engine.load_model() {
            shared.log.event("model_unavailable", json!({ "cause": error.message }));
        }
        loop {
            shared.rates.prune(Instant::now());
            match catch_unwind(AssertUnwindSafe(|| round(&shared))) {
                Ok(Ok(())) => {}
                Ok(Err(error)) => shared.log.event("jobs_failed", json!({ "code": error.code })),
                Err(_) => shared.log.event("jobs_failed", json!({ "code": "internal_error" })),
            }
            std::thread::sleep(PAUSE);
        }
    };
    std::thread::Builder::new().name("jobs".into()).spawn(work).map(drop)
}

/// One member's failure does not cost the others their turn.
fn round(shared: &Shared) -> Result<()> {
    let mut pruned = HashSet::new();
    let turn = |member: &Local| {
        if pruned.insert(member.member().0) {
            member.prune_keys()?;
        }
        run_due(shared, member)
    };
    shared.operator.clone().with_current_settings().writing_members()?.iter().map(turn).fold(Ok(()), Result::and)
}

fn run_due(shared: &Shared, member: &Local) -> Result<()> {
    if member.due_jobs(GetDueJobs::default())?.jobs.is_empty() {
        return Ok(());
    }
    let (org, user) = member.member();
    for run in member.maintain(build!(Maintain { due_only: true, seconds: Some(TURN_SECONDS) }))?.jobs {
        shared.metrics.count_job(&run);
        let code = run.error.map(|error| error.code);
        let fields = json!({ "job": run.job, "org": org, "user": user, "ms": run.milliseconds, "counts": run.counts, "code": code });
        shared.log.event("job", fields);
    }
    Ok(())
}
