//! Telling a model what fixed a failure the last time.

use lorebook_api::Result;
use lorebook_core::Record;
use lorebook_core::capture::{Recurrence, with_fix};
use lorebook_core::context::{Item, Seen, Update};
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
    let (recurrence, audience) = (Recurrence::new(command, output), viewer.audience());
    let is_match = |error: &Record| !audience.mutes(error) && recurrence.repeats(error);
    for scope in viewer.scope.chain() {
        let errors = reader.fixed_errors(scope, recurrence.program(), COMPARED)?;
        if let Some(error) = errors.into_iter().find(is_match) {
            // The model has just seen the same output, so that is left out.
            let command = error.provenance.command.as_deref().unwrap_or_default();
            let opening = format!("`{command}` failed in the same way.");
            let item = Item::recalled(&error, &with_fix(opening, &error), &audience);
            let is_known = seen.has_text_of(&error.id) || due.included.iter().any(|item| item.id == error.id);
            if !is_known && due.block.push_item_within(&item, &[viewer.cap]) {
                due.included.push(item.info);
            }
            break;
        }
    }
    Ok(())
}
