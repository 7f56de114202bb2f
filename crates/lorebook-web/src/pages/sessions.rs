//! Sessions, and the timeline of one.

use std::borrow::Borrow;

use askama::Template;
use lorebook_api::{
    Code, Delivery, DeliveryKind, Kind, List, ListSessions, Memory, Read, Receipt, Result, SessionSummary, ShowSession,
    Timestamp, build,
};
use lorebook_core::time;

use crate::link::Link;
use crate::visit::{Frame, Visit};
use crate::{Response, words};

const PAGE: usize = 25;
const CAPTURES_SHOWN: usize = 100;
/// Of the files that match a search, in one row.
const FILES_SHOWN: usize = 3;

#[derive(Template)]
#[template(path = "sessions.html")]
struct ListPage<'a> {
    frame: Frame<'a>,
    sessions: Vec<SessionSummary>,
    next: Option<String>,
}

#[derive(Template)]
#[template(path = "session.html")]
struct Timeline<'a> {
    frame: Frame<'a>,
    /// Turns that were imported from anything but an agent's transcript have none.
    receipt: Option<&'a Receipt>,
    events: Vec<(Timestamp, Event<'a>)>,
    earlier: Option<Link>,
}

impl ListPage<'_> {
    /// Whether it is the first in the list from its day, in UTC. The script goes by the reader's own days.
    fn starts_day(&self, place: impl Borrow<usize>) -> bool {
        let day = |place: usize| self.sessions.get(place).map(|session| words::date(&session.active_at));
        place.borrow().checked_sub(1).and_then(day) != day(*place.borrow())
    }

    fn files_found<'s>(&self, session: &'s SessionSummary) -> Vec<&'s String> {
        let query = self.frame.asked("q").trim();
        session.files.iter().filter(|file| !query.is_empty() && file.contains(query)).take(FILES_SHOWN).collect()
    }
}

impl Timeline<'_> {
    /// That of an imported session holds only defaults, which it never ran with.
    fn filled_receipt(&self) -> Option<&Receipt> {
        self.receipt.filter(|receipt| !receipt.deliveries.is_empty() || !receipt.reads.is_empty())
    }
}

enum Event<'a> {
    Captured(&'a Memory),
    Delivered(&'a Delivery),
    Fetched(&'a Read),
}

pub fn list(visit: &Visit<'_>) -> Result<Response> {
    // The script asks for a part, and takes it from the whole page.
    let visit = &Visit { here: visit.here.without("part"), ..visit.clone() };
    let (query, cursor) = (visit.query().text("q"), visit.cursor());
    let listed =
        visit.api.list_sessions(build!(ListSessions { scope: visit.scope(), query, limit: Some(PAGE), cursor }))?;
    Ok(Response::html(&ListPage { frame: visit.frame(), sessions: listed.sessions, next: listed.next }))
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
    let opens = |event: &Event<'_>| matches!(event, Event::Delivered(sent) if sent.kind == DeliveryKind::Opening);
    events.sort_by_key(|(at, event)| (*at, !opens(event)));

    let earlier =
        captured.next.as_ref().zip(since).map(|(next, since)| visit.here.with("cursor", next).with("until", since));
    Ok(Response::html(&Timeline { frame, receipt, events, earlier }))
}
