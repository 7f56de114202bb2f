//! One block that a session was sent, with each memory as it was at the time.

use askama::Template;
use lorebook_api::{
    Code, Delivery, Error, GetSession, History, Included, InsightStatus, Memory, Result, Section, ShowInsight,
    ShowSession, State, Timestamp, build,
};
use lorebook_core::digest;

use crate::link::Link;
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
    /// Absent once it has been erased or its history has gone, and for the record of a session, which has none.
    text: Option<String>,
    /// What has become of it, if anything.
    since: Option<&'static str>,
    label: String,
    link: Option<Link>,
}

pub fn show(visit: &Visit<'_>) -> Result<Response> {
    visit.as_agent(draw)
}

fn draw(visit: &Visit<'_>) -> Result<Response> {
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
    let bare = || Sent { included, text: None, since: None, label: included.label().to_owned(), link: None };
    let found = match included.section {
        Section::Rule | Section::Pitfall if digest::is_id('i', &included.id) => lesson(visit, bare()),
        Section::Work => work(visit, bare()),
        _ => memory(visit, bare(), at),
    };
    found.or_else(|error| match error.code {
        Code::MemoryNotFound | Code::InsightNotFound | Code::SessionNotFound => {
            Ok(Sent { since: Some("erased or moved since"), ..bare() })
        }
        _ => Err(error),
    })
}

/// A lesson has no history, but the receipt's digest tells whether its words are still the same.
fn lesson<'a>(visit: &Visit<'_>, sent: Sent<'a>) -> Result<Sent<'a>> {
    let now = visit.api.show_insight(build!(ShowInsight { scope: visit.scope(), id: sent.included.id.clone() }))?;
    let text = Some(now.instruction).filter(|words| digest::short(words) == sent.included.digest);
    let since = match now.status {
        InsightStatus::Dismissed => Some("dismissed since"),
        InsightStatus::Retired => Some("retired since"),
        _ => text.is_none().then_some("reworded since"),
    };
    let label = if text.is_some() { now.id.clone() } else { now.title };
    Ok(Sent { text, since, label, link: Some(visit.to("/insights").with("id", now.id)), ..sent })
}

fn work<'a>(visit: &Visit<'_>, sent: Sent<'a>) -> Result<Sent<'a>> {
    let session = visit.api.get_session(build!(GetSession { session: sent.included.id.clone() }))?;
    Ok(Sent { label: words::session(&session), link: Some(visit.to("/sessions/show").with("id", session.id)), ..sent })
}

fn memory<'a>(visit: &Visit<'_>, sent: Sent<'a>, at: Timestamp) -> Result<Sent<'a>> {
    let now = visit.memory(&sent.included.id)?;
    let text_of = |memory: &Memory| match (&memory.description, sent.included.section) {
        (Some(description), Section::Index) => description.clone(),
        _ => memory.content.clone(),
    };
    // A repository's file has its history in git.
    if let Some(file) = now.provenance.file.clone() {
        let text = (digest::short(&now.content) == sent.included.digest).then(|| text_of(&now));
        return Ok(Sent { since: text.is_none().then_some("changed since"), text, label: file, ..sent });
    }
    let text = version_at(visit, &now, at)?.as_ref().map(text_of);
    let since = match now.state {
        State::Trashed => Some("forgotten since"),
        State::Superseded => Some("superseded since"),
        _ => (text != Some(text_of(&now))).then_some("changed since"),
    };
    Ok(Sent { text, since, link: Some(visit.to("/memories/show").with("id", &now.id)), ..sent })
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
