//! Sessions: what each one did, and its receipt.

use std::collections::{BTreeSet, HashSet};

use lorebook_api::{
    Code, Error, GetSession, Kind, ListSessions, Match, Read, Recall, Receipt, Result, SessionSummary, Sessions,
    ShowSession, Timestamp, build,
};
use lorebook_core::capture::Trail;
use lorebook_core::context::{Session, handle_of};
use lorebook_core::learning::titles;
use lorebook_core::record::GLOBAL;
use lorebook_core::text;
use lorebook_store::{Reader, StoredTrail};

use crate::op_context::OpContext;
use crate::paging::{cut, page_size, position};
use crate::present::mention;
use crate::scope::{self, name_of};
use crate::story;

const PAGE: usize = 50;
const MOST_SEARCHED: usize = 10_000;
const TURNS_MATCHED: usize = 100;
const OUTCOME_CHARS: usize = 600;

pub fn list_sessions(cx: &OpContext<'_>, request: ListSessions) -> Result<Sessions> {
    let size = page_size(request.limit, PAGE)?;
    let offset = position::<u32>(request.cursor.as_deref())?.unwrap_or(0) as usize;
    let query = request.query.as_deref().map(str::trim).filter(|query| !query.is_empty());
    let speakers = query.map(|query| speaking_of(cx, &request, query)).transpose()?.unwrap_or_default();
    let reader = cx.read()?;
    let scope = scope::for_read(cx, &reader, request.scope.as_deref(), None)?.scope;
    let scope = Some(&scope.id).filter(|_| !request.all);
    let (since, until) = super::forget::time_span(cx, request.since.as_deref(), request.until.as_deref())?;
    let (since, file) = (since.unwrap_or(Timestamp::MIN), request.file.as_deref());
    let is_narrowed = file.is_some() || request.branch.is_some() || query.is_some();
    let depth = if is_narrowed || until.is_some() { MOST_SEARCHED } else { offset + size + 1 };

    let mut trails = reader.trails(scope, since, query.or(file).or(request.branch.as_deref()), depth)?;
    trails.retain(|stored| query.is_none_or(|query| stored.trail.work.mentions(query)));
    for session in speakers {
        let is_here = |stored: &StoredTrail| scope.is_none_or(|scope| *scope == stored.scope);
        trails.extend(reader.trail_of(&session)?.filter(is_here).filter(|own| own.trail.work.active_at >= Some(since)));
    }
    trails.retain(|StoredTrail { trail: Trail { work, .. }, .. }| {
        file.is_none_or(|file| work.edited(file)) && (request.branch.is_none() || work.branch == request.branch)
    });
    let mut sessions: Vec<Session> = trails.iter().map(stand_in).collect();
    if !is_narrowed {
        sessions.extend(reader.sessions(scope, since.max(cx.settings.retention.receipts_since(cx.now)), 0, depth)?);
    }
    sessions.sort_by(|one, other| (other.active_at, &one.id).cmp(&(one.active_at, &other.id)));
    let mut listed = HashSet::new();
    sessions
        .retain(|session| until.is_none_or(|until| session.started_at <= until) && listed.insert(session.id.clone()));
    let mut page: Vec<Session> = sessions.into_iter().skip(offset).take(size + 1).collect();
    let next = cut(&mut page, size, |_| (offset + size).to_string());
    let sessions =
        page.iter().map(|session| summarise(cx, &reader, &find(cx, &reader, &session.id)?)).collect::<Result<_>>()?;
    Ok(build!(Sessions { sessions, next }))
}

/// The sessions of the turns that match `query` best, and that are a sure match or hold all of its words.
fn speaking_of(cx: &OpContext<'_>, request: &ListSessions, query: &str) -> Result<BTreeSet<String>> {
    let (scope, all, words) = (request.scope.clone(), request.all, query.to_lowercase());
    let (kinds, k) = (vec![Kind::Turn], Some(TURNS_MATCHED));
    let found = super::recall(cx, build!(Recall { scope, all, query: query.to_owned(), kinds, k, peek: true }))?;
    let is_match = |turn: &Match| {
        let said = turn.memory.content.to_lowercase();
        turn.confident || words.split_whitespace().all(|word| said.contains(word))
    };
    Ok(found.results.into_iter().filter(is_match).filter_map(|turn| turn.memory.session).collect())
}

/// A session that has only been captured or imported, or whose receipt is no longer kept.
fn stand_in(StoredTrail { session, scope, trail }: &StoredTrail) -> Session {
    let active_at = trail.work.active_at.unwrap_or_default();
    let started_at = trail.work.started_at.unwrap_or(active_at);
    Session { id: session.clone(), scope: scope.clone(), started_at, active_at, ..Session::default() }
}

pub fn find(cx: &OpContext<'_>, reader: &Reader<'_>, reference: &str) -> Result<Session> {
    match scope::for_read(cx, reader, None, Some(reference))?.session {
        Some(session) => Ok(session),
        None => reader.trail_of(reference)?.as_ref().map(stand_in).ok_or_else(|| no_session(cx, reference)),
    }
}

pub fn get_session(cx: &OpContext<'_>, request: GetSession) -> Result<SessionSummary> {
    let reader = cx.read()?;
    summarise(cx, &reader, &find(cx, &reader, &request.session)?)
}

pub fn show_session(cx: &OpContext<'_>, request: ShowSession) -> Result<Receipt> {
    let reader = cx.read()?;
    let session = find(cx, &reader, &request.session)?;
    let project = name_of(&reader, &session.scope)?;
    let mut deliveries = reader.deliveries(&session.id, 0)?;
    if cx.identity.projects().is_some() {
        // The session may have begun in a project that this token does not see.
        let is_here = |scope: &str| [GLOBAL, &project].contains(&scope);
        for delivery in &mut deliveries {
            delivery.included.retain(|item| is_here(&item.scope));
            delivery.omitted.retain(|item| is_here(&item.scope) && item.by.is_none());
        }
    }
    let was_sent = |id: &str| deliveries.iter().flat_map(|delivery| &delivery.included).any(|item| item.id == id);
    let mut reads = Vec::new();
    for used in reader.uses(&session.id)?.into_iter().filter(|used| used.read || !was_sent(&used.memory)) {
        if let Some(record) = reader.memory(&used.memory)? {
            reads.push(build!(Read { memory: mention(&reader, record)?, at: used.at, by_name: used.read }));
        }
    }
    Ok(build!(Receipt {
        session: summarise(cx, &reader, &session)?,
        settings: session.settings_in(cx.settings),
        cap: session.cap,
        index_chars: deliveries.last().map_or(0, |delivery| delivery.index_chars),
        deliveries,
        reads,
    }))
}

pub fn no_session(cx: &OpContext<'_>, reference: &str) -> Error {
    let days = cx.settings.retention.receipt_days;
    let hint = format!("`lorebook session list` shows them. Receipts are kept for {days} days.");
    Error::new(Code::SessionNotFound, format!("There is no session {:?}.", text::clip(reference, 80)), hint)
}

fn summarise(cx: &OpContext<'_>, reader: &Reader<'_>, session: &Session) -> Result<SessionSummary> {
    let story = reader.trail_of(&session.id)?.map(|trail| story::of(reader, trail)).transpose()?.unwrap_or_default();
    Ok(build!(SessionSummary {
        id: session.id.clone(),
        handle: handle_of(&session.id),
        scope: name_of(reader, &session.scope)?,
        model: session.model_in(cx.settings).map(str::to_owned),
        started_at: session.started_at,
        active_at: session.active_at.max(story.active_at()),
        title: story.title.as_deref().map(titles::of),
        outcome: story.outcome_in(OUTCOME_CHARS),
        open: story.open(),
        host: story.work.host.or(session.origin.host.clone()),
        branch: story.work.branch.or(session.origin.branch.clone()),
        files: story.work.files,
        commits: story.work.commits,
        compactions: session.epoch,
        delivery_count: reader.count_deliveries(&session.id)?,
    }))
}
