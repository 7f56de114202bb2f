//! Every change in a scope, or to one memory.

use askama::Template;
use lorebook_api::{History, Result, build};

use crate::changes::Entry;
use crate::diff::Mark;
use crate::visit::{Frame, Visit};
use crate::{Response, words};

const PAGE: usize = 25;

#[derive(Template)]
#[template(path = "audit.html")]
struct Page<'a> {
    frame: Frame<'a>,
    entries: Vec<Entry>,
    next: Option<String>,
}

pub fn log(visit: &Visit<'_>) -> Result<Response> {
    let (reference, cursor) = (visit.query().text("id"), visit.cursor());
    let log = visit.api.history(build!(History { scope: visit.scope(), reference, limit: Some(PAGE), cursor }))?;
    let entries = log.changes.into_iter().map(Entry::of).collect();
    Ok(Response::html(&Page { frame: visit.frame(), entries, next: log.next }))
}
