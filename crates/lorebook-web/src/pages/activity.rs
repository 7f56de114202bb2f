//! How full the scope is, and what the background jobs have done.

use askama::Template;
use lorebook_api::{GetActivity, GetStatus, JobActivity, Result, Status, build};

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
    let activity = visit.api.activity(GetActivity::default())?;
    let jobs = activity.jobs.into_iter().map(|job| (Runs::of(&job.runs), job)).collect();
    Ok(Response::html(&Page { frame: visit.frame(), status, is_running: activity.running, jobs }))
}
