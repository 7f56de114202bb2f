//! The session that is asking, with the settings that it asks for.

use lorebook_api::{Code, Error, GetContext, Result, Surface};
use lorebook_core::context::{Session, Trigger};
use lorebook_core::{Remedy, names, text};
use lorebook_store::Reader;

use super::Occasion;
use crate::op_context::OpContext;
use crate::scope::{self, Reach, Scope, Situation};
use crate::{learning, view};

const LARGEST_BUDGET: i64 = 10_000_000;
const MOST_NAMES: usize = 1_000;

/// The stored session, or a new one, with the request's settings checked and applied.
pub(super) fn session_for(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    situation: &Situation,
    request: &GetContext,
) -> Result<Session> {
    let new =
        || Session { id: situation.session_id.clone().unwrap_or_default(), started_at: cx.now, ..Session::default() };
    let mut session = situation.session.clone().unwrap_or_else(new);
    session.scope.clone_from(&situation.scope.id);
    session.active_at = session.active_at.max(cx.now);
    session.cap = request.cap.or(session.cap);
    if session.id.is_empty() && session.cap.is_none() && request.budget.is_none() {
        // A preview shows what the user's agent would get.
        session.cap = view::next_session(cx, reader, &situation.scope)?.cap;
    }
    if let Some(model) = request.model.as_deref().map(str::trim).filter(|model| !model.is_empty()) {
        session.model = Some(text::clip(model, 200).into_owned());
    }
    if let Some(budget) = request.budget {
        let usable = usize::try_from(budget).ok().filter(|_| (1..=LARGEST_BUDGET).contains(&budget));
        let refusal = || bad_setting(format!("The budget cannot be {budget}."), "Use 1 to 10,000,000 characters.");
        session.budget = Some(usable.ok_or_else(refusal)?);
    }
    if let Some(mute) = &request.mute {
        session.mute = Some(references("mute", mute)?);
    }
    if let Some(preload) = &request.preload {
        let preload = references("preload", preload)?;
        // One that was accepted earlier may have been forgotten since, which must not end the session.
        let is_new = |reference: &&String| !session.preload.iter().flatten().any(|earlier| earlier == *reference);
        preload
            .iter()
            .filter(is_new)
            .try_for_each(|reference| check_preload(cx, reader, &situation.scope, reference))?;
        session.preload = Some(preload);
    }
    Ok(session)
}

/// Keeps what the caller has told of the session's host and folder, and starts a new epoch after a compaction.
pub(super) fn note_occasion(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    situation: &Situation,
    occasion: &Occasion<'_>,
    session: &mut Session,
) -> Result<()> {
    let uncommitted = occasion.uncommitted.iter().filter(|pending| pending.session.id == session.id);
    session.epoch = uncommitted.map(|pending| pending.session.epoch).fold(session.epoch, Ord::max);
    if let Some(origin) = &occasion.origin {
        session.origin.clone_from(origin);
    }
    session.open_branches = occasion.open_branches.clone().or(session.open_branches.take());
    let is_mcp_alone = cx.surface == Surface::Mcp && situation.session.is_none();
    session.lacks_file_hooks = occasion.lacks_file_hooks.unwrap_or(session.lacks_file_hooks || is_mcp_alone);
    if let Some(instructions) = &occasion.instructions {
        let lessons = learning::lessons(cx, reader, &situation.scope.id, |_| !instructions.is_empty())?.into_iter();
        session.instructed =
            lessons.filter(|lesson| lesson.is_stated_in(instructions)).map(|lesson| lesson.insight.id).collect();
    }
    if occasion.triggers.contains(&Trigger::Compacted) {
        session.compact(cx.now);
    }
    Ok(())
}

fn check_preload(cx: &OpContext<'_>, reader: &Reader<'_>, scope: &Scope, reference: &str) -> Result<()> {
    let message = format!("Cannot preload {reference:?}: {} has no such live memory.", scope.name);
    match scope::find_memory(cx, reader, scope, reference, Reach::Inherited) {
        Ok(record) if record.is_live() => Ok(()),
        Ok(record) => Err(Error::with_remedy(Code::InvalidContextSettings, message, Remedy::Restore(record.id))),
        Err(error) if error.code == Code::MemoryNotFound => Err(error.restated(Code::InvalidContextSettings, message)),
        Err(error) => Err(error),
    }
}

fn references(setting: &str, typed: &[String]) -> Result<Vec<String>> {
    if typed.len() > MOST_NAMES {
        return Err(bad_setting(format!("The {setting} list has over 1,000 names."), "Name fewer."));
    }
    let checked = typed.iter().filter(|name| !name.is_empty()).map(|name| names::reference(name));
    checked.collect::<Result<_>>().map_err(|error| bad_setting(format!("In {setting}: {error}"), error.hint))
}

fn bad_setting(message: String, hint: impl Into<String>) -> Error {
    Error::new(Code::InvalidContextSettings, message, hint)
}
