//! The fade job. Importance is computed on read, so all that is left to do is to notice, and to empty out scratch.

use lorebook_api::{Action, Kind, Result, Tally};
use lorebook_core::{MemoryId, Record, digest, time};
use lorebook_store::{Durability, Filter};

use super::{Done, Run, Step};
use crate::journal::Journal;
use crate::op_context::OpContext;
use crate::operations::forget::{forget_where, scrub, trash};

/// Memories trashed by one change, at most.
const SWEEP: usize = 10;
const SESSIONS_PRUNED: usize = 100;

impl Run<'_> {
    pub(super) fn fade(&mut self) -> Step {
        let (cx, decay) = (self.cx, &self.cx.settings.decay);
        if !self.lease.is_dry_run() {
            clear_out(cx)?;
        }
        self.visit_scopes(&format!("{decay:?}"), |run, visit| {
            run.in_slices(visit, &run.pending(visit)?, |run, slice| {
                let (mut doomed, mut marked) = (Vec::new(), 0);
                for record in &slice.records {
                    if !decay.is_faded(record, cx.now) {
                        slice.reminders.add(&record.id, decay.falls_to(record, decay.faded_below));
                    } else if decay.is_due_for_trash(record, cx.now) {
                        doomed.push(&record.id);
                    } else {
                        marked += 1;
                    }
                }
                let sweeps: Vec<&[&MemoryId]> = doomed.chunks(SWEEP).collect();
                run.write_each(Action::Fade, &sweeps, |journal, ids, done| sweep(cx, journal, ids, done))?;
                run.count(Tally::Faded, marked);
                Ok(())
            })
        })
    }
}

/// Drops receipts, uses and turns that are past keeping, and finishes any erasure that a reader held up.
fn clear_out(cx: &OpContext<'_>) -> Result<()> {
    let writer = cx.write(Durability::Relaxed)?;
    writer.prune_sessions(cx.settings.retention.receipts_since(cx.now), "", SESSIONS_PRUNED)?;
    writer.prune_uses(time::days_before(cx.now, cx.settings.insights.use_days))?;
    writer.commit()?;
    if let Some(days) = cx.settings.retention.turn_days {
        let is_captured = |record: &Record| record.source_key.is_some() && record.session.is_some() && !record.pinned;
        for kind in [Kind::Turn, Kind::Correction] {
            let old = Filter { kind: Some(kind), until: Some(time::days_before(cx.now, days)), ..Filter::default() };
            forget_where(cx, old, true, |record| is_captured(record) && record.owner == cx.identity.user)?;
        }
    }
    scrub(cx);
    Ok(())
}

fn sweep(cx: &OpContext<'_>, journal: &mut Journal<'_>, ids: &[&MemoryId], done: &mut Done) -> Result<()> {
    let mut trashed = Vec::new();
    for id in ids {
        let is_still_due = |record: &Record| record.is_live() && cx.settings.decay.is_due_for_trash(record, cx.now);
        let Some(record) = journal.memory(id)?.filter(is_still_due) else { continue };
        // If a person undoes this, the memory stays until it has been used and has faded anew.
        let verdict = digest::key(&["faded", id, &record.usage.importance_at.to_string()]);
        if !journal.has_verdict(&verdict)? {
            journal.put_verdict(&record.scope, &verdict)?;
            trashed.push(trash(cx, journal, &record)?);
        }
    }
    if trashed.is_empty() { Ok(()) } else { done.change(journal, Tally::Trashed, &trashed.iter().collect::<Vec<_>>()) }
}
