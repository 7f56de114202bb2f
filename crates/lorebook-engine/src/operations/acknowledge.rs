//! Recording a delivery, which is all that `context` ever writes.

use lorebook_api::{Code, Error, PendingDelivery, Result, Section};
use lorebook_core::MemoryId;
use lorebook_store::{Durability, LockScope};

use super::usage::{self, Contact};
use crate::Latency;
use crate::op_context::OpContext;
use crate::scope;

/// Expired memories are omissions too, and there may be any number of them.
const MOST_OMISSIONS: usize = 2_000;
const LARGEST_RECEIPT: usize = 2 << 20;
/// Sessions past their retention that one new session clears away.
const PRUNED_PER_SESSION: usize = 20;

pub fn acknowledge(cx: &OpContext<'_>, mut pending: PendingDelivery) -> Result<()> {
    pending.delivery.iter_mut().for_each(|delivery| delivery.omitted.truncate(MOST_OMISSIONS));
    if serde_json::to_vec(&pending).unwrap_or_default().len() > LARGEST_RECEIPT {
        let hint = "Send `pending` back as `hook_begin` gave it.";
        return Err(Error::new(Code::RequestTooLarge, "The receipt is over 2 MiB.", hint));
    }
    let PendingDelivery { mut session, delivery, told, .. } = pending;
    session.active_at = session.active_at.min(cx.now);
    // After a power cut, a hook that has lost a receipt only sends the block again.
    let durability =
        if delivery.is_some() && cx.latency == Latency::Normal { Durability::Full } else { Durability::Relaxed };
    let writer = cx.write_locking(durability, LockScope::Session(&session.id))?;
    // It has been in the caller's hands, so it gets the checks of any request.
    scope::for_read(cx, &writer, Some(&session.scope), Some(&session.id))?;
    let since = cx.settings.retention.receipts_since(cx.now);
    match writer.session(&session.id, since)? {
        // A hook's acknowledgement can be spooled, and arrive after a later one.
        Some(later) if (later.epoch, later.active_at) > (session.epoch, session.active_at) => {}
        Some(_) => writer.put_session(&session)?,
        None => {
            writer.prune_sessions(since, &session.id, PRUNED_PER_SESSION)?;
            writer.trim_sessions(cx.settings.retention.sessions - 1, PRUNED_PER_SESSION)?;
            writer.put_session(&session)?;
        }
    }
    if let Some(mut delivery) = delivery {
        // An erasure may have come since the block was made.
        let erased = writer.erased_ids(&session.scope)?;
        let named = delivery.included.iter().map(|item| &item.id).chain(delivery.omitted.iter().map(|item| &item.id));
        for id in named.filter(|id| erased.iter().any(|erased| *id == erased)).cloned().collect::<Vec<_>>() {
            delivery.erase(&id);
        }
        writer.put_delivery(&session.id, session.epoch, &delivery)?;
        writer.trim_deliveries(&session.id, cx.settings.retention.receipts)?;
        let matches = delivery.included.into_iter().filter(|item| item.section == Section::Recall);
        usage::record(
            cx,
            &writer,
            &matches.map(|item| MemoryId::new(item.id)).collect::<Vec<_>>(),
            Some(&session.id),
            Contact::Match,
        )?;
    }
    for (memory, change) in &told {
        writer.remove_notice(&MemoryId::new(memory), change)?;
    }
    writer.commit()
}
