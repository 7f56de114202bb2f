//! Finding what the folder does not have yet. This only reads.

use std::collections::BTreeSet;

use lorebook_api::Result;
use lorebook_core::capture::failure_text;
use lorebook_core::sync::{Body, Entry, digest_of};
use lorebook_core::{MemoryId, Record, ScopeId, validation};
use lorebook_store::Reader;

use super::{Progress, chain_of, moves, projects, values};
use crate::op_context::OpContext;

/// Few enough that taking in one file never keeps a hook waiting for long.
const PAGE: usize = 200;

pub fn changes(cx: &OpContext<'_>, progress: &mut Progress) -> Result<Option<Vec<Entry>>> {
    // Revisions can commit out of order. With no writer at work, none is still to come.
    let settled = cx.write(lorebook_store::Durability::Relaxed)?.last_revision()?;
    let reader = cx.read()?;
    let mut revised = reader.revised_after(progress.revision, PAGE)?;
    revised.retain(|(position, _)| *position <= settled);
    let Some((last, _)) = revised.last() else { return Ok(None) };
    progress.revision = *last;
    memories(&reader, revised.into_iter().map(|(_, id)| id).collect(), progress.is_resending).map(Some)
}

pub fn rest(cx: &OpContext<'_>, progress: &mut Progress) -> Result<Vec<Entry>> {
    let reader = cx.read()?;
    let mut erased = BTreeSet::from_iter(if progress.is_resending { reader.erased_keys()? } else { Vec::new() });
    for (id, mark) in reader.unsent_erasures()? {
        erased.extend(mark.chain.forks_within(&id));
        erased.insert(id);
    }
    let mut entries: Vec<Entry> = erased.into_iter().map(Entry::erased).collect();
    // Otherwise a memory would fade on the machine that does not use it, and be trashed on all.
    let used = reader.used_since(progress.used_at.min(cx.now))?;
    progress.used_at = cx.now;
    entries.extend(memories(&reader, used.into_iter().collect(), false)?);
    entries.extend(moves::changed(&reader, progress.is_resending)?);
    entries.extend(values::changed(&reader, progress.is_resending)?);
    Ok(entries)
}

fn memories(reader: &Reader<'_>, ids: BTreeSet<MemoryId>, is_resending: bool) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for id in ids {
        let is_whole = |record: &Record| record.provenance.file.is_none() && !record.provenance.is_fragment;
        let Some(record) = reader.memory(&id)?.filter(is_whole) else { continue };
        let mark = reader.sync_mark(&id)?.unwrap_or_default();
        let chain = chain_of(reader, &record, &mark)?;
        if !mark.is_erased && (is_resending || mark.sent != digest_of(&chain, &record)) {
            let project = projects::reference(reader, &record.scope)?;
            let record = Box::new(Record { scope: ScopeId::default(), ..validation::masked(&portable(&record)) });
            entries.push(Entry { key: id.into(), project, body: Body::Memory { chain, rival: mark.rival, record } });
        }
    }
    Ok(entries)
}

/// `record` without what holds only on this machine.
pub fn portable(record: &Record) -> Record {
    let mut record = Record { allows_secret: None, ..record.clone() };
    record.provenance.synced = None;
    if record.provenance.is_of_machine() {
        record.content = failure_text(&record).to_owned();
        (record.provenance.fix, record.provenance.pitfall) = (None, None);
    }
    record
}
