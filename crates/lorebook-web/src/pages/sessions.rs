//! Sessions, and the timeline of one.

use askama::Template;
use lorebook_api::{
    Code, Delivery, Kind, List, ListSessions, Memory, Read, Receipt, Result, SessionSummary, ShowSession, Timestamp,
    build,
};
use lorebook_core::time;

use crate::link::Link;
use crate::visit::{Frame, Visit};
use crate::{Response, words};

const PAGE: usize = 25;
const CAPTURES_SHOWN: usize = 100;
const TURNS_READ_FOR_TITLE: usize = 40;
/// Fewer are a prompt such as "commit" or "go on", which says nothing of the work.
const TITLE_WORDS: usize = 4;
const TITLE_CHARS: usize = 110;

#[derive(Template)]
#[template(path = "sessions.html")]
struct ListPage<'a> {
    frame: Frame<'a>,
    sessions: Vec<Titled>,
    next: Option<String>,
}

#[derive(Template)]
#[template(path = "session.html")]
struct Timeline<'a> {
    frame: Frame<'a>,
    title: String,
    /// An imported session has none, and an old one no longer.
    receipt: Option<&'a Receipt>,
    events: Vec<(Timestamp, Event<'a>)>,
    earlier: Option<Link>,
}

/// A session with a title, since most agents' ids mean nothing to a person.
pub struct Titled {
    pub session: SessionSummary,
    pub title: String,
    /// Whether it is the first in its list from its day, in UTC. The script goes by the reader's own days.
    starts_day: bool,
}

enum Event<'a> {
    Captured(&'a Memory),
    Delivered(&'a Delivery),
    Fetched(&'a Read),
}

pub fn list(visit: &Visit<'_>) -> Result<Response> {
    let request = build!(ListSessions { scope: visit.scope(), limit: Some(PAGE), cursor: visit.cursor() });
    let listed = visit.api.list_sessions(request)?;
    Ok(Response::html(&ListPage { frame: visit.frame(), sessions: titled(visit, listed.sessions)?, next: listed.next }))
}

pub fn titled(visit: &Visit<'_>, sessions: Vec<SessionSummary>) -> Result<Vec<Titled>> {
    let mut day = String::new();
    let with_title = |session: SessionSummary| {
        let starts_day = std::mem::replace(&mut day, words::date(&session.active_at)) != day;
        Ok(Titled { title: title_of(visit, &session.id)?, starts_day, session })
    };
    sessions.into_iter().map(with_title).collect()
}

/// The earliest of its latest prompts that says something.
fn title_of(visit: &Visit<'_>, session: &str) -> Result<String> {
    let (from_session, limit) = (Some(session.to_owned()), Some(TURNS_READ_FOR_TITLE));
    let turns =
        visit.api.list(build!(List { scope: visit.scope(), from_session, kind: Some(Kind::Turn), limit }))?.memories;
    let mut prompts = turns.iter().filter(|turn| turn.role.as_deref() == Some("user")).map(|turn| &turn.content);
    let telling = prompts.clone().rfind(|prompt| prompt.split_whitespace().nth(TITLE_WORDS - 1).is_some());
    let Some(prompt) = telling.or(prompts.next()) else { return Ok("No prompt was captured".to_owned()) };
    Ok(words::excerpt(&prompt.split_whitespace().take(TITLE_CHARS).collect::<Vec<_>>().join(" "), TITLE_CHARS))
}

pub fn show(visit: &Visit<'_>) -> Result<Response> {
    let asked = visit.query().get("id");
    let receipt = visit.api.show_session(build!(ShowSession { session: asked.to_owned() }));
    let id = receipt.as_ref().map_or(asked, |receipt| &receipt.session.id);
    // A global memory is delivered to every project, so a link may lead to another scope's session.
    let frame = visit.frame();
    if let Some(own) = receipt.as_ref().ok().map(|receipt| &receipt.session.scope).filter(|&own| *own != frame.scope) {
        return Ok(Response::see_other(&visit.here.with("scope", own)));
    }
    let captured = visit.api.list(build!(List {
        scope: visit.scope(),
        from_session: Some(id.to_owned()),
        limit: Some(CAPTURES_SHOWN),
        cursor: visit.cursor(),
    }))?;
    let receipt = match &receipt {
        Err(error) if error.code != Code::SessionNotFound || captured.memories.is_empty() => return Err(error.clone()),
        found => found.as_ref().ok(),
    };

    // Captures come in pages, and each page takes the deliveries and reads of its own stretch of time.
    let since = captured.next.as_ref().and(captured.memories.iter().map(|memory| memory.at).min());
    let until = visit.query().text("until").map(|until| time::parse(&until)).transpose()?.map(|period| period.start);
    let deliveries =
        receipt.iter().flat_map(|receipt| &receipt.deliveries).map(|sent| (sent.at, Event::Delivered(sent)));
    let reads = receipt.iter().flat_map(|receipt| &receipt.reads).map(|read| (read.at, Event::Fetched(read)));
    let is_on_page = |at: Timestamp| since.is_none_or(|since| since <= at) && until.is_none_or(|until| at < until);
    let captures = captured.memories.iter().rev().map(|memory| (memory.at, Event::Captured(memory)));
    let mut events: Vec<_> = captures.chain(deliveries.chain(reads).filter(|(at, _)| is_on_page(*at))).collect();
    events.sort_by_key(|(at, _)| *at);

    let earlier =
        captured.next.as_ref().zip(since).map(|(next, since)| visit.here.with("cursor", next).with("until", since));
    Ok(Response::html(&Timeline { frame, title: title_of(visit, id)?, receipt, events, earlier }))
}
