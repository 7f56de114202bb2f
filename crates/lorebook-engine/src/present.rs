//! Stored records as the API shows them.

use lorebook_api::{Citation, Memory, Mention, Result, Surface, build};
use lorebook_core::{Record, validation};
use lorebook_store::Reader;

use crate::op_context::OpContext;
use crate::scope::name_of;

/// A stored memory as callers see it today.
pub fn memory(cx: &OpContext<'_>, reader: &Reader<'_>, record: Record, outdated: &[Citation]) -> Result<Memory> {
    let is_for_a_model = cx.surface == Surface::Mcp;
    let mut record = if is_for_a_model { validation::as_delivered(&record).into_owned() } else { record };
    record.provenance.synced = None;
    let decay = &cx.settings.decay;
    Ok(build!(Memory {
        scope: name_of(reader, &record.scope)?,
        importance: decay.importance(&record, cx.now),
        expired: cx.is_expired(&record),
        expires_at: record.expires_at,
        faded: decay.is_faded(&record, cx.now),
        stale: record.cites.iter().any(|citation| outdated.contains(citation)),
        uses: record.usage.uses,
        id: record.id.into(),
        name: record.name,
        description: record.description,
        content: record.content,
        load: record.load,
        kind: record.kind,
        block: record.block,
        tags: record.tags,
        pinned: record.pinned,
        version: record.version,
        state: record.state,
        superseded_by: record.superseded_by.map(String::from),
        models: record.models,
        overlays: record.overlays,
        cites: record.cites,
        paths: record.paths,
        metadata: record.metadata,
        provenance: record.provenance,
        outcome: record.outcome,
        owner: record.owner,
        visibility: record.visibility,
        session: record.session,
        role: record.role,
        author: record.author,
        at: record.at,
        source_ref: record.source_ref,
        created_at: record.created_at,
        updated_at: record.updated_at,
    }))
}

pub fn memories(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    records: Vec<Record>,
    outdated: &[Citation],
) -> Result<Vec<Memory>> {
    records.into_iter().map(|record| memory(cx, reader, record, outdated)).collect()
}

pub fn mention(reader: &Reader<'_>, record: Record) -> Result<Mention> {
    Ok(build!(Mention { scope: name_of(reader, &record.scope)?, id: record.id.into(), name: record.name }))
}
