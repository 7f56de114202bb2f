//! Changing one memory: `edit`, `confirm` and `restore`.

use lorebook_api::{Action, Changed, Code, Confirm, Edit, Error, Restore, Result, State, Surface, build};
use lorebook_core::search::passages;
use lorebook_core::{Record, Remedy, Usage, facts, model, text, time, validation};
use lorebook_store::{LockScope, Reader};

use super::remember::{supersede, try_embedding};
use crate::facts::{links, neighbours};
use crate::journal::Journal;
use crate::op_context::OpContext;
use crate::scope::{self, Reach, Situation};
use crate::{present, view};

pub fn edit(cx: &OpContext<'_>, request: Edit) -> Result<Changed> {
    let situation = scope::for_write(cx, request.scope.as_deref(), request.session.as_deref())?;
    let (scope, reference, session, if_version) =
        (request.scope.clone(), request.reference.clone(), request.session.clone(), request.if_version);
    if request == build!(Edit { scope, reference, session, if_version }) {
        return Err(Error::with_remedy(Code::InvalidInput, "The edit changes nothing.", Remedy::NameAChange));
    }
    revise(cx, &situation, Action::Edit, |reader| {
        let before = scope::find_live(cx, reader, &situation.scope, &request.reference, request.if_version)?;
        let mut after = apply_edit(cx, &before, request.clone())?;
        // Otherwise the new text would go behind a fact that came between the two.
        let is_reworded = after.content != before.content && !before.kind.is_event();
        if is_reworded && links::from(cx, reader, None, &before)?.iter().any(facts::FactLink::is_firm) {
            after.at = after.at.max(time::stored(cx.now));
        }
        Ok((before, after))
    })
}

pub fn confirm(cx: &OpContext<'_>, request: Confirm) -> Result<Changed> {
    let situation = scope::for_write(cx, request.scope.as_deref(), request.session.as_deref())?;
    revise(cx, &situation, Action::Confirm, |reader| {
        let before = scope::find_live(cx, reader, &situation.scope, &request.reference, request.if_version)?;
        let mut after =
            Record { cites: request.cites.clone().unwrap_or_else(|| before.cites.clone()), ..before.clone() };
        after.usage.touched_at = cx.now;
        after.expires_at.take_if(|_| before.has_lapsed(cx.now));
        Ok((before, after))
    })
}

pub fn restore(cx: &OpContext<'_>, request: Restore) -> Result<Changed> {
    let situation = scope::for_write(cx, request.scope.as_deref(), request.session.as_deref())?;
    revise(cx, &situation, Action::Restore, |reader| {
        let found = scope::find_memory(cx, reader, &situation.scope, &request.reference, Reach::Own)?;
        // By name, the caller means the one that is gone, even if a live memory has taken the name since.
        let namesakes = reader.named(&situation.scope.id, &request.reference.trim().to_lowercase())?;
        let before = namesakes.into_iter().find(|record| !record.is_live()).unwrap_or(found);
        let after = restored(cx, reader, &before)?;
        Ok((before, after))
    })
}

pub(super) fn restored(cx: &OpContext<'_>, reader: &Reader<'_>, before: &Record) -> Result<Record> {
    let mut after = Record { state: State::Live, superseded_by: None, ..before.clone() };
    if !before.is_live() {
        cx.touch(&mut after);
        // Otherwise what had faded into the trash would be swept straight back.
        if cx.settings.decay.is_faded(&after, cx.now) {
            after.usage = Usage { uses: after.usage.uses, ..Usage::new(None, cx.now) };
        }
    }
    let rival = rival_of(reader, before)?;
    Ok(rival.map(|rival| facts::with_standing_of(&after, &rival, &cx.settings.limits)).unwrap_or(after))
}

/// Stores `after` as the next version of `before`. If that restores a superseded memory, the two change places.
pub(super) fn put_version(
    cx: &OpContext<'_>,
    journal: &mut Journal<'_>,
    before: &Record,
    after: Record,
) -> Result<Record> {
    if let Some(rival) = rival_of(journal, before)?.filter(|_| after.is_live()) {
        supersede(cx, journal, &rival, &after)?;
    }
    journal.update(before, after)
}

/// What stands in a superseded memory's place, unless that was merged from it and so holds more than it does.
fn rival_of(reader: &Reader<'_>, record: &Record) -> Result<Option<Record>> {
    let Some(rival) = scope::successor_of(reader, record)? else { return Ok(None) };
    let next = record.superseded_by.as_ref().map(|id| reader.memory(id)).transpose()?.flatten();
    let parts = next.map(|next| reader.folded_into(&next)).transpose()?.unwrap_or_default();
    Ok(Some(rival).filter(|_| parts.iter().all(|part| part.id != record.id)))
}

/// Stores the new version that `propose` makes. It is asked twice: to embed outside the lock, and again under it.
fn revise(
    cx: &OpContext<'_>,
    situation: &Situation,
    action: Action,
    propose: impl Fn(&Reader<'_>) -> Result<(Record, Record)>,
) -> Result<Changed> {
    let mut warnings = Vec::new();
    let (seen, proposed) = propose(&cx.read()?)?;
    validation::check(&proposed, &cx.settings.limits)?;
    let needs_vectors = seen.state == State::Trashed || passages(&seen) != passages(&proposed);
    let embedded = if needs_vectors { try_embedding(cx, &proposed, &mut warnings) } else { None };

    let mut journal =
        Journal::begin_in(cx, LockScope::Scope(&situation.scope.id), action, situation.session_id.clone())?;
    let (before, after) = propose(&journal)?;
    validation::check(&after, &cx.settings.limits)?;
    let view = view::before_write(cx, &journal, &situation.scope, &[&after])?;
    let after = if after == before { after } else { put_version(cx, &mut journal, &before, after)? };
    journal
        .add_vectors(&after, embedded.as_ref().filter(|_| (&before.id, before.version) == (&seen.id, seen.version)))?;
    let advice = view::advise(cx, &journal, &situation.scope, view, &[&after])?;
    warnings.extend(advice.warnings);
    let memory = present::memory(cx, &journal, after.clone(), &[])?;
    let change = journal.commit()?;
    if !before.is_live() || before.content != after.content {
        neighbours::try_linking(cx, &situation.scope, &[&after]);
    }
    Ok(build!(Changed { memory, displaced: advice.displaced, warnings, change }))
}

pub fn apply_edit(cx: &OpContext<'_>, before: &Record, edit: Edit) -> Result<Record> {
    let mut after = before.clone();
    match (edit.overlay.as_deref().map(model::overlay_key).transpose()?, edit.content) {
        (Some(_), None) => {
            return Err(Error::with_remedy(Code::InvalidInput, "The overlay has no text.", Remedy::GiveOverlayText));
        }
        (Some(key), Some(text)) if text::is_blank(&text) => drop(after.overlays.remove(&key)),
        (Some(key), Some(text)) => drop(after.overlays.insert(key, text)),
        (None, content) => set(&mut after.content, content),
    }
    let or_none = |text: String| Some(text).filter(|text| !text.is_empty());
    set(&mut after.name, edit.name.map(or_none));
    set(&mut after.description, edit.description.map(or_none));
    set(&mut after.load, edit.load);
    set(&mut after.kind, edit.kind);
    set(&mut after.block, edit.block);
    set(&mut after.tags, edit.tags);
    set(&mut after.pinned, edit.pinned);
    set(&mut after.models, edit.models);
    set(&mut after.cites, edit.cites);
    set(&mut after.paths, edit.paths);
    set(&mut after.metadata, edit.metadata);
    set(&mut after.outcome, edit.outcome.map(Some));
    set(&mut after.visibility, edit.visibility);
    if let Some(written) = edit.expires_at {
        after.expires_at = or_none(written).map(|written| time::parse_future(&written, cx.now)).transpose()?;
        validation::check_expiry(after.expires_at, cx.now)?;
    }
    // Fading so far is charged at the old speed, and from now at the new one.
    if (after.load, after.kind, after.pinned) != (before.load, before.kind, before.pinned) || edit.importance.is_some()
    {
        after.usage = cx.settings.decay.settled(before, cx.now);
    }
    set(&mut after.usage.importance, edit.importance);
    validation::drop_private(&mut after);
    if cx.surface == Surface::Mcp {
        validation::unmask(&mut after, before)?;
    } else if after.content != before.content || after.pinned && !before.pinned {
        after.by_agent = false;
    }
    validation::normalise(&mut after)?;
    if edit.allow_secret {
        after.allows_secret = Some(true);
    } else {
        validation::check_secrets(&after, Some(before))?;
    }
    if after != *before || cx.is_expired(before) {
        cx.touch(&mut after);
    }
    Ok(after)
}

fn set<T>(field: &mut T, value: Option<T>) {
    if let Some(value) = value {
        *field = value;
    }
}
