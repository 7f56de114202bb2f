//! Receipts.

use lorebook_api::{
    Code, Error, GetSession, ListSessions, Read, Receipt, Result, SessionSummary, Sessions, ShowSession, build,
};
use lorebook_core::context::{Session, handle_of};
use lorebook_core::record::GLOBAL;
use lorebook_core::text;
use lorebook_store::Reader;

use crate::op_context::OpContext;
use crate::paging::{cut, page_size, position};
use crate::present::mention;
use crate::scope::{self, name_of};

const PAGE: usize = 50;

pub fn list_sessions(cx: &OpContext<'_>, request: ListSessions) -> Result<Sessions> {
    let size = page_size(request.limit, PAGE)?;
    let offset = position::<u32>(request.cursor.as_deref())?.unwrap_or(0) as usize;
    let reader = cx.read()?;
    let scope = scope::for_read(cx, &reader, request.scope.as_deref(), None)?.scope;
    let since = cx.settings.retention.receipts_since(cx.now);
    let mut sessions = reader.sessions(Some(scope.id.as_str()).filter(|_| !request.all), since, offset, size + 1)?;
    let next = cut(&mut sessions, size, |_| (offset + size).to_string());
    let sessions = sessions.iter().map(|session| summarise(cx, &reader, session)).collect::<Result<_>>()?;
    Ok(build!(Sessions { sessions, next }))
}

pub fn get_session(cx: &OpContext<'_>, request: GetSession) -> Result<SessionSummary> {
    let reader = cx.read()?;
    let session = scope::for_read(cx, &reader, None, Some(&request.session))?.session;
    summarise(cx, &reader, &session.ok_or_else(|| no_session(cx, &request.session))?)
}

pub fn show_session(cx: &OpContext<'_>, request: ShowSession) -> Result<Receipt> {
    let reader = cx.read()?;
    let situation = scope::for_read(cx, &reader, None, Some(&request.session))?;
    let session = situation.session.ok_or_else(|| no_session(cx, &request.session))?;
    let mut deliveries = reader.deliveries(&session.id, 0)?;
    if cx.identity.projects().is_some() {
        // The session may have begun in a project that this token does not see.
        let is_here = |scope: &str| [GLOBAL, &situation.scope.name].contains(&scope);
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
    Ok(build!(SessionSummary {
        id: session.id.clone(),
        handle: handle_of(&session.id),
        scope: name_of(reader, &session.scope)?,
        model: session.model_in(cx.settings).map(str::to_owned),
        started_at: session.started_at,
        active_at: session.active_at,
        compactions: session.epoch,
        delivery_count: reader.count_deliveries(&session.id)?,
    }))
}
