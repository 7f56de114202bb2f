//! What is due whatever the prompt says: the opening block, or what has changed since the model saw it.

use lorebook_api::{Delivery, DeliveryKind, Included, Result};
use lorebook_core::context::{Block, Conversation, Seen, Session, Trigger, Update};
use lorebook_core::{MemoryId, Record, digest, validation};
use lorebook_store::Reader;

use crate::op_context::OpContext;
use crate::scope::Situation;
use crate::view::{View, Viewer};

/// The opening block if the model has none, else at the start of a turn the differences, else nothing.
pub(super) fn standing_due(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    viewer: &Viewer<'_>,
    view: &View,
    opening: Block,
    seen: &Seen,
    triggers: &[Trigger],
) -> Result<Update> {
    let starts_turn = triggers.iter().any(Trigger::starts_turn);
    let needs_opening = !seen.has_opening || (seen.holds_erased() && starts_turn);
    if !triggers.is_empty() && needs_opening && !opening.is_empty() {
        let included = view.plan.included.iter().map(|item| item.info.clone()).collect();
        return Ok(Update { block: opening, included, removed: Vec::new() });
    }
    if starts_turn {
        let withdrawn = withdrawn_matches(cx, reader, viewer, seen)?;
        let update = Update::new(seen, &view.plan, &withdrawn, &viewer.frame(), viewer.cap);
        if !update.block.is_empty() {
            return Ok(update);
        }
    }
    Ok(Update { block: Block::new(DeliveryKind::Recall, &viewer.frame()), included: Vec::new(), removed: Vec::new() })
}

/// Earlier matches that have since been changed, removed or muted.
fn withdrawn_matches<'s>(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    viewer: &Viewer<'_>,
    seen: &'s Seen,
) -> Result<Vec<&'s Included>> {
    let audience = viewer.audience();
    let mut withdrawn = Vec::new();
    for item in seen.recalled.iter().filter(|item| seen.standing.iter().all(|standing| standing.id != item.id)) {
        let holds = |record: &Record| {
            record.is_live()
                && !record.has_lapsed(cx.now)
                && !audience.mutes(record)
                && digest::short(&audience.content_of(&validation::as_delivered(record))) == item.digest
        };
        if !reader.memory(&MemoryId::new(&item.id))?.as_ref().is_some_and(holds) {
            withdrawn.push(item);
        }
    }
    Ok(withdrawn)
}

/// The deliveries that the model still has: those found in its messages, or else all since the last compaction.
pub(super) fn deliveries_present(
    reader: &Reader<'_>,
    situation: &Situation,
    session: &Session,
    conversation: Option<&Conversation<'_>>,
) -> Result<Vec<Delivery>> {
    let mut present = Vec::new();
    match conversation {
        _ if situation.session.is_none() => {}
        None => present = reader.deliveries(&session.id, session.epoch)?,
        Some(conversation) => {
            for (id, text) in &conversation.blocks {
                present.extend(
                    reader.delivery(&session.id, id)?.filter(|delivery| delivery.digest == digest::key(&[text])),
                );
            }
        }
    }
    Ok(present)
}
