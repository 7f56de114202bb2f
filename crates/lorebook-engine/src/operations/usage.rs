//! What reading a memory does to it.

use lorebook_api::Result;
use lorebook_core::native::Use;
use lorebook_core::{MemoryId, Record, Usage};
use lorebook_store::{Durability, LockScope, Writer};

use crate::ids::new_id;
use crate::op_context::OpContext;

/// How a memory was met.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Contact {
    /// A person looked at it. That puts off its expiry, and is no use.
    Look,
    /// An agent read it by name.
    Read,
    /// It was a confident match.
    Match,
}

/// Notes a read if the store can be written soon. An answer is worth more than its bookkeeping.
pub fn try_record(cx: &OpContext<'_>, ids: &[MemoryId], session: Option<&str>, contact: Contact) {
    if ids.is_empty() {
        return;
    }
    let _ = cx.write_locking(Durability::Optional, LockScope::Nothing).and_then(|writer| {
        record(cx, &writer, ids, session, contact)?;
        writer.commit()
    });
}

/// A use counts once for a memory in a session.
pub fn record(
    cx: &OpContext<'_>,
    writer: &Writer<'_>,
    ids: &[MemoryId],
    session: Option<&str>,
    contact: Contact,
) -> Result<()> {
    writer.scopes_of(ids)?.iter().try_for_each(|scope| writer.hold(LockScope::Scope(scope)))?;
    for id in ids {
        let Some(record) = writer.memory(id)?.filter(Record::is_live) else { continue };
        // Outside a session every use counts, and is dated as if it had a session to itself.
        let session = session.map_or_else(|| new_id('u'), |session| Ok(session.to_owned()))?;
        let used = Use { session, memory: id.clone(), at: cx.now, read: contact == Contact::Read };
        let counts = contact != Contact::Look && writer.put_use(&used)?;
        let usage = if counts { cx.settings.decay.after_use(&record, cx.now) } else { record.usage };
        // Only a confirmation brings back an expired memory, because its tier may have filled since.
        let touched_at = record.usage.touched_at;
        let touched_at = if cx.is_expired(&record) { touched_at } else { touched_at.max(cx.now) };
        writer.set_usage(id, &Usage { touched_at, ..usage })?;
    }
    Ok(())
}
