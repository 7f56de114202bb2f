//! Filling in vectors. The model runs between transactions, never inside one.

use std::collections::BTreeSet;

use lorebook_api::{Embed, Embedded, Result, build};
use lorebook_core::{Record, ScopeId};
use lorebook_store::{Durability, LockScope, ShelfInfo};

use crate::embedding::QueryEmbedding;
use crate::op_context::OpContext;
use crate::paging::page_size;

const BATCH: usize = 256;
const NO_MODEL: &str = "";

pub fn embed(cx: &OpContext<'_>, request: Embed) -> Result<Embedded> {
    let limit = page_size(request.limit, BATCH)?;
    let Some(label) = cx.embedding.label() else { return Ok(Embedded::default()) };
    if cx.read()?.count_unembedded(label)? == 0 {
        return Ok(Embedded::default());
    }
    // Another model's vectors are only given up once this one is known to load.
    cx.embedding.embedder()?;
    let outdated = cx.read()?.shelves_not_labelled(label)?;
    outdated.into_iter().try_for_each(|(shelf, scope)| relabel(cx, shelf, &scope, label))?;
    let waiting = cx.read()?.unembedded(None, limit)?;
    let embedded = store_vectors(cx, &waiting)?;
    Ok(build!(Embedded { embedded, remaining: cx.read()?.count_unembedded(label)? }))
}

/// Embeds up to `limit` of a shelf's waiting memories, and says how many that leaves.
pub fn catch_up(cx: &OpContext<'_>, shelf: &ShelfInfo, query: &QueryEmbedding, limit: usize) -> Result<usize> {
    // An endpoint may serve a new model under the old name, and only the width gives that away.
    let is_other_width =
        cx.read()?.first_vectors(shelf.id)?.is_some_and(|packed| query.probe.cosine(&packed).is_none());
    if is_other_width {
        relabel(cx, shelf.id, &shelf.scope, NO_MODEL)?;
    }
    if is_other_width || shelf.vector_label != query.label {
        relabel(cx, shelf.id, &shelf.scope, &query.label)?;
    }
    let waiting = cx.read()?.unembedded(Some(shelf.id), limit)?;
    if waiting.is_empty() {
        return Ok(0);
    }
    store_vectors(cx, &waiting)?;
    cx.read()?.count_unembedded_on(shelf.id)
}

fn relabel(cx: &OpContext<'_>, shelf: i64, scope: &ScopeId, label: &str) -> Result<()> {
    let mut writer = cx.write_locking(Durability::Relaxed, LockScope::Scope(scope))?;
    writer.relabel(shelf, label)?;
    writer.commit()
}

pub fn store_vectors(cx: &OpContext<'_>, records: &[Record]) -> Result<usize> {
    let embedded = cx.embedding.of_records(records)?;
    let mut writer = cx.write_locking(Durability::Relaxed, LockScope::Nothing)?;
    let scopes = BTreeSet::from_iter(records.iter().map(|record| &record.scope));
    scopes.into_iter().try_for_each(|scope| writer.hold(LockScope::Scope(scope)))?;
    let mut stored = 0;
    for (record, embedded) in records.iter().zip(&embedded) {
        stored += usize::from(writer.put_vectors(record, embedded.vectors())?);
    }
    writer.commit().map(|()| stored)
}
