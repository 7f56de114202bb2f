//! Telling a model what fixed a failure the last time.

use lorebook_api::{InsightStatus, Result};
use lorebook_core::Record;
use lorebook_core::capture::Recurrence;
use lorebook_core::context::{Item, Seen, Update};
use lorebook_core::learning::lesson;
use lorebook_store::Reader;

use crate::view::Viewer;

/// How many of a program's latest fixed errors are compared with a new failure.
const COMPARED: usize = 200;

/// Adds to `due` the latest fixed error that a failure repeats, unless the model already has it.
pub fn add_known_fix(
    reader: &Reader<'_>,
    viewer: &Viewer<'_>,
    command: &str,
    output: &str,
    seen: &Seen,
    due: &mut Update,
) -> Result<()> {
    let Some(recurrence) = Recurrence::new(command, output) else { return Ok(()) };
    let (audience, machine) = (viewer.audience(), viewer.session.origin.machine.as_ref());
    // Format 1 stored guesses as fixes, and those have no pitfall.
    let is_cured = |error: &Record| {
        let pitfall = error.provenance.pitfall.as_ref();
        pitfall.is_some_and(|pitfall| {
            pitfall.machine.is_none() || machine.is_none() || pitfall.machine.as_ref() == machine
        })
    };
    let is_match = |error: &Record| is_cured(error) && !audience.mutes(error) && recurrence.repeats(error);
    for scope in viewer.scope.chain() {
        let errors = reader.fixed_errors(scope, recurrence.program(), COMPARED)?;
        let cases: Vec<Record> = errors.into_iter().filter(is_match).collect();
        if let Some(error) = lesson::leading_case(&cases) {
            let key = error.provenance.pitfall.as_deref().map(lesson::key_of_pitfall).unwrap_or_default();
            let insight = lorebook_core::digest::derived_id('i', &[scope, &error.owner, &key]);
            let is_dismissed =
                reader.insight(&insight)?.is_some_and(|insight| insight.status == InsightStatus::Dismissed);
            // The model has just seen the same output, so that is left out.
            let (failed, fix) = (
                error.provenance.command.as_deref().unwrap_or_default(),
                error.provenance.fix.as_deref().unwrap_or_default(),
            );
            let item = Item::recalled(
                error,
                &format!("`{failed}` failed in the same way, and `{fix}` then worked."),
                &audience,
            );
            let has = |id: &str| seen.has_text_of(id) || due.included.iter().any(|item| item.id == id);
            let is_known = is_dismissed || has(&error.id) || has(&insight) || cases.iter().any(|case| has(&case.id));
            if !is_known && due.block.push_item_within(&item, &[viewer.cap]) {
                due.included.push(item.info);
            }
            break;
        }
    }
    Ok(())
}
