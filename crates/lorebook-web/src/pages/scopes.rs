//! The first page, where a scope is chosen.

use askama::Template;
use lorebook_api::{ListProjects, Projects, Result, build};

use crate::visit::{Frame, Visit};
use crate::{Response, words};

const PAGE: usize = 60;

#[derive(Template)]
#[template(path = "scopes.html")]
struct Page<'a> {
    frame: Frame<'a>,
    listed: Projects,
}

pub fn all(visit: &Visit<'_>) -> Result<Response> {
    let listed = visit.api.list_projects(build!(ListProjects { limit: Some(PAGE), cursor: visit.cursor() }))?;
    Ok(Response::html(&Page { frame: visit.frame(), listed }))
}
