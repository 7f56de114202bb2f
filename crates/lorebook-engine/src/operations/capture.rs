//! Storing what happens in an agent's session. The rules are in `lorebook_core::capture`.

use std::collections::HashMap;

use lorebook_api::{
    Action, Capture, CaptureState, Captured, Error, Happening, Load, Result, Role, SwitchCapture, Visibility, build,
};
use lorebook_core::capture::{Cleaner, Draft, Effect, Trail};
use lorebook_core::context::{Conversation, as_handle};
use lorebook_core::record::GENERAL;
use lorebook_core::{Record, ScopeId, Usage, text, time};
use lorebook_store::{Durability, LockScope, Reader};

use super::embed::store_vectors;
use super::remember::try_embedding;
use crate::Latency;
use crate::embedding::Embedded;
use crate::ids::new_memory_id;
use crate::journal::Journal;
use crate::learning;
use crate::op_context::OpContext;
use crate::scope::{self, Situation, scope_required};

/// The longest text that a hook embeds itself, in bytes. A longer one is left to the background job.
const EMBEDDED_AT_ONCE: usize = 2_000;
const EVENTS_EMBEDDED: usize = 16;

pub fn capture(cx: &OpContext<'_>, request: Capture) -> Result<Captured> {
    let Capture { scope, session, mut events, .. } = request;
    events.splice(..0, Conversation::read(&request.messages)?.into_events());
    let situation = scope::for_write(cx, scope.as_deref(), Some(&session))?;
    let (scope, session) = (&situation.scope.id, situation.session_id.as_deref().unwrap_or(&session));
    let mut cleaner = Cleaner { sensitive_files: &cx.settings.capture.sensitive_files, ..Cleaner::default() };
    let mut captured = build!(Captured { redacted: events.iter_mut().map(|event| cleaner.clean(event)).sum() });
    events.iter_mut().for_each(|event| _ = event.at.get_or_insert(cx.now));
    let observe =
        |trail: &mut Trail| -> Vec<Effect> { events.iter().flat_map(|event| trail.observe(session, event)).collect() };

    // A dry run without the lock. Most events, such as a command that simply works, end here.
    let reader = cx.read()?;
    let before = reader.trail(scope, session)?;
    let mut trail = before.clone();
    let mut effects = observe(&mut trail);
    // Embedding is the costly part, and a message list repeats every earlier turn.
    let is_stored = |draft: &Draft| matches!(reader.from_source(scope, &draft.key), Ok(Some(_)));
    let machine = events.first().and_then(|event| event.origin.machine.as_deref());
    effects.retain(|effect| match effect {
        Effect::Store(draft) => !is_stored(draft),
        Effect::Fix(_) => true,
        Effect::Worked(line) => {
            learning::disproved_by(cx, &reader, scope, line, machine).is_ok_and(|found| !found.is_empty())
        }
    });
    if !capture_state(cx, &reader, &situation)?.enabled || (effects.is_empty() && trail == before) {
        return Ok(captured);
    }
    drop(reader);
    // The user waits on a hook until the reply, so what would start the model sooner is left until then.
    let is_put_off = cx.latency == Latency::Low && !cx.embedding.is_loaded();
    let vectors = if is_put_off { HashMap::new() } else { vectors_for(cx, effects, scope, session) };

    let mut journal = Journal::begin_in(cx, LockScope::Scope(scope), Action::Capture, Some(session.to_owned()))?;
    let mut trail = journal.trail(scope, session)?;
    for effect in observe(&mut trail) {
        match effect {
            Effect::Store(draft) => {
                let embedded = vectors.get(&draft.key);
                captured.stored.extend(store_draft(cx, &mut journal, draft, scope, session, embedded)?);
            }
            Effect::Fix(cure) => {
                captured.fixed.extend(learning::from_cure(cx, &mut journal, scope, cure)?.map(String::from))
            }
            Effect::Worked(line) => {
                for lesson in learning::disproved_by(cx, &journal, scope, &line, machine)? {
                    learning::count_disproof(cx, &journal, lesson, &trail.work.worked)?;
                }
            }
        }
    }
    journal.put_trail(scope, session, &trail, cx.now)?;
    journal.commit()?;
    if cx.latency == Latency::Low && events.iter().any(|event| matches!(event.happening, Happening::Reply { .. })) {
        // The events are stored, and the job makes up for a failure.
        _ = embed_turn(cx, scope, session);
    }
    Ok(captured)
}

/// Embeds the session's latest events that lack a vector, as far as there is time.
fn embed_turn(cx: &OpContext<'_>, scope: &ScopeId, session: &str) -> Result<()> {
    let (reader, mut waiting) = (cx.read()?, Vec::new());
    for shelf in reader.shelves(Some(scope))? {
        waiting.extend(reader.unembedded(Some(shelf.id), EVENTS_EMBEDDED)?);
    }
    drop(reader);
    let mut room = 2 * EMBEDDED_AT_ONCE;
    waiting.retain(|record| {
        let size = record.content.len();
        let fits = record.session.as_deref() == Some(session) && size <= EMBEDDED_AT_ONCE.min(room);
        room -= if fits { size } else { 0 };
        fits
    });
    if waiting.is_empty() { Ok(()) } else { store_vectors(cx, &waiting).map(drop) }
}

pub fn switch_capture(cx: &OpContext<'_>, request: SwitchCapture) -> Result<CaptureState> {
    let situation = scope::for_read(cx, &cx.read()?, request.scope.as_deref(), request.session.as_deref())?;
    if let Some(enabled) = request.enabled {
        let project = || Some(situation.scope.id.to_string()).filter(|_| !situation.scope.is_global());
        let subject = session_subject(&situation).or_else(project).ok_or_else(scope_required)?;
        let writer = cx.write_locking(Durability::Full, LockScope::Nothing)?;
        writer.set_capture_off(&subject, !enabled)?;
        // None can make way as a session does, since that would turn capture back on.
        let most = cx.settings.retention.sessions;
        if !enabled && situation.session_id.is_some() && writer.capture_off()?.len() > most {
            let message = format!("Capture is already off in {} sessions and projects.", text::grouped(most));
            return Err(Error::invalid(message, "Turn it off for the whole project, or raise `retention.sessions`."));
        }
        writer.commit()?;
    }
    let reader = cx.read()?;
    let mut state = capture_state(cx, &reader, &situation)?;
    if let Some(session) = &situation.session_id {
        // A session whose turns were all erased has no trail, but its receipt is from before hosts were noted.
        let has_no_host = || situation.session.as_ref().is_some_and(|session| session.origin.host.is_none());
        state.is_from_format_1 = reader.trail_of(session)?.map_or_else(has_no_host, |own| own.trail.is_from_format_1);
    }
    if request.list {
        state.switched_off = reader.capture_off()?;
    }
    Ok(state)
}

fn capture_state(cx: &OpContext<'_>, reader: &Reader<'_>, situation: &Situation) -> Result<CaptureState> {
    let off_everywhere = !cx.settings.capture.enabled;
    let off_for_project = reader.is_capture_off(&situation.scope.id)?;
    let off_for_session = session_subject(situation).map_or(Ok(false), |subject| reader.is_capture_off(&subject))?;
    let enabled = cx.identity.role() >= Role::Writer && !(off_everywhere || off_for_project || off_for_session);
    let scope = situation.scope.name.clone();
    Ok(build!(CaptureState { scope, enabled, off_everywhere, off_for_project, off_for_session }))
}

/// The vectors of the drafts, by key. This runs the model, so no transaction may be open.
fn vectors_for(cx: &OpContext<'_>, effects: Vec<Effect>, scope: &ScopeId, session: &str) -> HashMap<String, Embedded> {
    let is_quick = |draft: &Draft| cx.latency == Latency::Normal || draft.content.len() <= EMBEDDED_AT_ONCE;
    let embed = |effect| match effect {
        Effect::Store(draft) if is_quick(&draft) => {
            let record = record_of(cx, draft, scope, session);
            record.source_key.clone().zip(try_embedding(cx, &record, &mut Vec::new()))
        }
        _ => None,
    };
    effects.into_iter().filter_map(embed).collect()
}

fn record_of(cx: &OpContext<'_>, draft: Draft, scope: &ScopeId, session: &str) -> Record {
    Record {
        scope: scope.to_owned(),
        owner: cx.identity.user.clone(),
        visibility: Visibility::Private,
        content: text::clip(&draft.content, cx.settings.limits.search_chars).into_owned(),
        load: Load::Search,
        kind: draft.kind,
        block: GENERAL.to_owned(),
        provenance: *draft.provenance,
        session: Some(session.to_owned()),
        role: draft.role.map(str::to_owned),
        at: draft.at.map_or(cx.now, time::stored),
        source_key: Some(draft.key),
        version: 1,
        created_at: cx.now,
        updated_at: cx.now,
        usage: Usage::new(None, cx.now),
        ..Record::default()
    }
}

/// Gives the new memory's id, or nothing if the event has been stored or erased before.
fn store_draft(
    cx: &OpContext<'_>,
    journal: &mut Journal<'_>,
    mut draft: Draft,
    scope: &ScopeId,
    session: &str,
    embedded: Option<&Embedded>,
) -> Result<Option<String>> {
    if text::is_blank(&draft.content) || journal.from_source(scope, &draft.key)?.is_some() {
        return Ok(None);
    }
    if let Some(reply) = draft.corrects.as_ref().map(|key| journal.from_source(scope, key)).transpose()?.flatten() {
        draft.provenance.corrects = Some(reply.id.into());
    }
    let record = Record { id: new_memory_id()?, ..record_of(cx, draft, scope, session) };
    if journal.was_erased(&record, true)? {
        return Ok(None);
    }
    journal.create(&record)?;
    journal.add_vectors(&record, embedded)?;
    learning::from_event(cx, journal, &record)?;
    Ok(Some(record.id.into()))
}

/// A handle stands for a session, so that its switch can be set by either name, even before the session starts.
fn session_subject(situation: &Situation) -> Option<String> {
    situation.session_id.as_ref().map(|id| as_handle(id))
}
