//! Several deletes and saves as one change.

use lorebook_api::{Action, Consolidate, Consolidated, Error, RememberBatch, RememberedBatch, Result, build};
use lorebook_store::LockScope;

use super::forget::trash;
use super::remember::{prepare, save};
use crate::facts::neighbours;
use crate::journal::Journal;
use crate::op_context::OpContext;
use crate::scope::{self, Scope};
use crate::{present, view};

/// Two full tiers can be replaced at once.
const MOST_STEPS: usize = 1_000;

pub fn consolidate(cx: &OpContext<'_>, request: Consolidate) -> Result<Consolidated> {
    if !(1..=MOST_STEPS).contains(&(request.delete.len() + request.save.len())) {
        let hint = "List them under `delete` and `save`.";
        return Err(Error::invalid("A consolidation takes 1 to 1,000 deletes and saves.", hint));
    }
    all_or_nothing(cx, Action::Consolidate, "save", request).map(|(consolidated, _)| consolidated)
}

pub fn remember_batch(cx: &OpContext<'_>, request: RememberBatch) -> Result<RememberedBatch> {
    let RememberBatch { scope, session, memories: save, .. } = request;
    if !(1..=MOST_STEPS).contains(&save.len()) {
        return Err(Error::invalid("A batch takes 1 to 1,000 memories.", "Send more in several batches."));
    }
    let (Consolidated { saved: memories, displaced, warnings, change, .. }, created_count) =
        all_or_nothing(cx, Action::Remember, "memories", build!(Consolidate { scope, session, save }))?;
    Ok(build!(RememberedBatch { memories, created_count, displaced, warnings, change }))
}

/// Also says how many of the saves were new. An error calls their list `saves`.
fn all_or_nothing(
    cx: &OpContext<'_>,
    action: Action,
    saves: &str,
    request: Consolidate,
) -> Result<(Consolidated, usize)> {
    let situation = scope::for_write(cx, request.scope.as_deref(), request.session.as_deref())?;
    let scope = &situation.scope;
    let at = |list: &str, position: usize| {
        let place = format!("{list}[{position}]");
        move |error: Error| error.restated(error.code, format!("In {place}: {error} Nothing was changed."))
    };
    let mut warnings = Vec::new();
    let mut drafts = Vec::new();
    for (position, save) in request.save.into_iter().enumerate() {
        if save.scope.as_deref().map(|own| Scope::find(&cx.read()?, own)).transpose()?.is_some_and(|own| own != *scope)
        {
            return Err(at(saves, position)(Error::invalid("It names another scope.", "Change one scope at a time.")));
        }
        drafts.push(prepare(cx, &situation, save, &mut warnings).map_err(at(saves, position))?);
    }

    let mut journal = Journal::begin_in(cx, LockScope::Scope(&scope.id), action, situation.session_id.clone())?;
    let before = view::for_new_session(cx, &journal, scope)?;
    let (mut deleted, mut saved, mut created) = (Vec::new(), Vec::new(), 0);
    for (position, deletion) in request.delete.iter().enumerate() {
        let record = scope::find_live(cx, &journal, scope, &deletion.reference, deletion.if_version);
        deleted.push(trash(cx, &mut journal, &record.map_err(at("delete", position))?)?);
    }
    for (position, draft) in drafts.iter().enumerate() {
        let outcome = save(cx, &mut journal, &situation, draft).map_err(at(saves, position))?;
        created += usize::from(outcome.created);
        saved.push(outcome.record);
    }
    let advice = view::advise(cx, &journal, scope, Some(before), &saved.iter().collect::<Vec<_>>())?;
    warnings.extend(advice.warnings);
    warnings.dedup();
    let records = saved.clone();
    let (deleted, saved) =
        (present::memories(cx, &journal, deleted, &[])?, present::memories(cx, &journal, saved, &[])?);
    let change = journal.commit()?;
    neighbours::try_linking(cx, scope, &records.iter().collect::<Vec<_>>());
    Ok((build!(Consolidated { deleted, saved, displaced: advice.displaced, warnings, change }), created))
}
