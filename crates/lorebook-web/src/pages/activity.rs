//! How full the scope is, and what the background jobs have done.

use askama::Template;
use lorebook_api::{Activity, GetActivity, GetStatus, JobActivity, Result, Status, build};

use crate::charts::{self, Runs};
use crate::visit::{Frame, Visit};
use crate::{Response, words};

#[derive(Template)]
#[template(path = "activity.html")]
struct Page<'a> {
    frame: Frame<'a>,
    status: Status,
    is_running: bool,
    jobs: Vec<(Runs, JobActivity)>,
}

pub fn jobs(visit: &Visit<'_>) -> Result<Response> {
    let status = visit.api.status(build!(GetStatus { scope: visit.scope() }))?;
    let frame = visit.frame();
    // The jobs' totals cover every project, and they run only for those who can write.
    let has_jobs = !frame.is_limited() && frame.can_write();
    let activity = if has_jobs { visit.api.activity(GetActivity::default())? } else { Activity::default() };
    let jobs = activity.jobs.into_iter().map(|job| (Runs::of(&job.runs), job)).collect();
    Ok(Response::html(&Page { frame, status, is_running: activity.running, jobs }))
}
