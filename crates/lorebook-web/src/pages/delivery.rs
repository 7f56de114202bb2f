//! One block that a session was sent, with each memory as it was at the time.

use askama::Template;
use lorebook_api::{
    Code, Delivery, Error, History, Included, Memory, Result, Section, ShowSession, State, Timestamp, build,
};

use crate::visit::{Frame, Visit};
use crate::{Response, words};

const PAGE: usize = 40;
const CHANGES_READ: usize = 10;

#[derive(Template)]
#[template(path = "delivery.html")]
struct Page<'a> {
    frame: Frame<'a>,
    delivery: &'a Delivery,
    items: Vec<Sent<'a>>,
    next: Option<usize>,
}

struct Sent<'a> {
    included: &'a Included,
    /// Absent once it has been erased, or its history has gone.
    text: Option<String>,
    /// What has become of it, if anything.
    since: Option<&'static str>,
    can_be_opened: bool,
}

pub fn show(visit: &Visit<'_>) -> Result<Response> {
    let query = visit.query();
    let receipt = visit.api.show_session(build!(ShowSession { session: query.get("id").to_owned() }))?;
    let unknown = || Error::new(Code::SessionNotFound, "That session was sent no such block.", "");
    let delivery = receipt.deliveries.iter().find(|sent| sent.id == query.get("block")).ok_or_else(unknown)?;
    let first: usize = query.number("cursor")?.unwrap_or(0);
    let shown = delivery.included.iter().skip(first).take(PAGE);
    let items = shown.map(|included| as_sent(visit, included, delivery.at)).collect::<Result<_>>()?;
    let next = Some(first.saturating_add(PAGE)).filter(|&next| next < delivery.included.len());
    Ok(Response::html(&Page { frame: visit.frame(), delivery, items, next }))
}

fn as_sent<'a>(visit: &Visit<'_>, included: &'a Included, at: Timestamp) -> Result<Sent<'a>> {
    let now = match visit.memory(&included.id) {
        Err(error) if error.code == Code::MemoryNotFound => {
            return Ok(Sent { included, text: None, since: Some("erased or moved since"), can_be_opened: false });
        }
        found => found?,
    };
    let text_of = |memory: &Memory| match (&memory.description, included.section) {
        (Some(description), Section::Index) => description.clone(),
        _ => memory.content.clone(),
    };
    let text = version_at(visit, &now, at)?.as_ref().map(text_of);
    let since = match now.state {
        State::Trashed => Some("forgotten since"),
        State::Superseded => Some("superseded since"),
        _ => (text != Some(text_of(&now))).then_some("changed since"),
    };
    Ok(Sent { included, text, since, can_be_opened: true })
}

/// A memory before the first change to it after `at`.
fn version_at(visit: &Visit<'_>, now: &Memory, at: Timestamp) -> Result<Option<Memory>> {
    let (mut then, mut cursor) = (Some(now.clone()), None);
    loop {
        let (scope, reference) = (Some(now.scope.clone()), Some(now.id.clone()));
        let log = visit.api.history(build!(History { scope, reference, cursor, limit: Some(CHANGES_READ) }))?;
        for change in log.changes {
            if change.at <= at {
                return Ok(then);
            }
            then = change.memories.into_iter().next().and_then(|sides| sides.before);
        }
        cursor = log.next;
        if cursor.is_none() {
            return Ok(then);
        }
    }
}
