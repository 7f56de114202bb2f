//! One step on many memories, as one change that one undo reverses.

use lorebook_api::{
    Action, ChangeSelection, Deletion, Edit, Error, Load, Result, SelectionChanged, State, Step, build,
};
use lorebook_core::{Record, validation};
use lorebook_store::{LockScope, Reader};

use super::edit::{apply_edit, put_version, restored};
use super::remember::try_embedding;
use crate::journal::Journal;
use crate::op_context::OpContext;
use crate::scope::{self, Reach, Scope};
use crate::view;

const MOST_SELECTED: usize = 1_000;

pub fn change_selection(cx: &OpContext<'_>, request: ChangeSelection) -> Result<SelectionChanged> {
    if !(1..=MOST_SELECTED).contains(&request.memories.len()) {
        return Err(Error::invalid("Select 1 to 1,000 memories.", "Tick the box of each one."));
    }
    let (scope, step) = (scope::for_write(cx, request.scope.as_deref(), None)?.scope, request.step);
    let (mut warnings, mut vectors) = (Vec::new(), Vec::new());
    for selected in &request.memories {
        let (before, after) = propose(cx, &cx.read()?, &scope, selected, step)?;
        // The trash keeps no vectors, and no model may run once the write is open.
        let needs_vectors = before.state == State::Trashed && after.is_live();
        let embedded = if needs_vectors { try_embedding(cx, &after, &mut warnings) } else { None };
        vectors.push((before.version, embedded));
    }

    let action = match step {
        Step::Forget => Action::Forget,
        Step::Restore => Action::Restore,
        _ => Action::Edit,
    };
    let mut journal = Journal::begin_in(cx, LockScope::Scope(&scope.id), action, None)?;
    let view = (step != Step::Forget).then(|| view::for_new_session(cx, &journal, &scope)).transpose()?;
    let mut changed = Vec::new();
    for (selected, (seen, embedded)) in request.memories.iter().zip(&vectors) {
        let (before, after) = propose(cx, &journal, &scope, selected, step)?;
        if after != before {
            let after = put_version(cx, &mut journal, &before, after)?;
            journal.add_vectors(&after, embedded.as_ref().filter(|_| before.version == *seen))?;
            changed.push(after);
        }
    }
    let advice = view::advise(cx, &journal, &scope, view, &changed.iter().collect::<Vec<_>>())?;
    warnings.extend(advice.warnings);
    warnings.dedup();
    let (count, displaced) = (changed.len(), advice.displaced);
    Ok(build!(SelectionChanged { count, displaced, warnings, change: journal.commit()? }))
}

/// A selected memory as it is, and as it would be after `step`.
fn propose(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    scope: &Scope,
    selected: &Deletion,
    step: Step,
) -> Result<(Record, Record)> {
    let before = match step {
        Step::Forget | Step::Restore => scope::find_memory(cx, reader, scope, &selected.reference, Reach::Own)?,
        _ => scope::find_live(cx, reader, scope, &selected.reference, None)?,
    };
    scope::check_version(&before, selected.if_version)?;
    let after = match step {
        Step::Forget if before.state == State::Trashed => before.clone(),
        Step::Forget => Record { state: State::Trashed, updated_at: cx.now, ..before.clone() },
        Step::Restore => restored(cx, reader, &before)?,
        Step::Shelve => apply_edit(cx, &before, build!(Edit { load: Some(Load::Search) }))?,
        _ => apply_edit(cx, &before, build!(Edit { pinned: Some(step == Step::Pin) }))?,
    };
    if after.is_live() {
        validation::check(&after, &cx.settings.limits)?;
    }
    Ok((before, after))
}
