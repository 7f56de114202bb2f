//! Reading which facts have another on their subject. A stored pair is checked as it is read.

use std::collections::HashSet;

use lorebook_api::Result;
use lorebook_core::context::Audience;
use lorebook_core::facts::subject::{self, RESTATED};
use lorebook_core::facts::{FactLink, is_fact};
use lorebook_core::tidy::{Claim, duplicates};
use lorebook_core::{MemoryId, Record, ScopeId, model};
use lorebook_store::Reader;

use crate::op_context::OpContext;
use crate::search::Search;

/// The newer facts that one fact brings along, and how far a chain of restatements is followed from each.
const MOST_BROUGHT: usize = 2;
const LONGEST_CHAIN: usize = 16;

/// The links that these memories are on either side of, the closest of each first. With `scopes`, both sides are there.
pub fn of(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    scopes: Option<&[&ScopeId]>,
    records: &[&Record],
) -> Result<Vec<FactLink>> {
    if !cx.settings.context.link_facts {
        return Ok(Vec::new());
    }
    let ids: Vec<&MemoryId> = records.iter().filter(|record| is_fact(record)).map(|record| &record.id).collect();
    let is_current = |record: &Record| {
        record.is_live() && !record.has_lapsed(cx.now) && scopes.is_none_or(|scopes| scopes.contains(&&record.scope))
    };
    let side = |id: &MemoryId| match records.iter().find(|record| record.id == *id) {
        Some(&record) => Ok(Some(record.clone()).filter(is_current)),
        None => reader.memory(id).map(|record| record.filter(is_current)),
    };
    let (mut links, mut read) = (Vec::new(), HashSet::new());
    for pair in reader.closest_pairs(&ids)?.into_iter().filter(|pair| read.insert(pair.id.clone())) {
        let (Some(first), Some(second)) = (side(&pair.memories[0])?, side(&pair.memories[1])?) else { continue };
        let (older, newer) = if first.at < second.at { (first, second) } else { (second, first) };
        let holds = older.at < newer.at && is_fact(&newer) && duplicates::pair_id(&older, &newer) == pair.id;
        if holds && Claim::of(&older.content).difference(&Claim::of(&newer.content)).is_some() {
            links.push(FactLink { older: older.id, newer, closeness: pair.closeness as f32 });
        }
    }
    Ok(links)
}

/// As [`of`], without those whose newer side is withheld from the audience.
pub fn for_audience(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    scopes: &[&ScopeId],
    audience: &Audience<'_>,
    records: &[&Record],
) -> Result<Vec<FactLink>> {
    let mut links = of(cx, reader, Some(scopes), records)?;
    links.retain(|FactLink { newer, .. }| {
        !audience.mutes(newer) && model::admits(&newer.models, audience.model) && !cx.is_expired(newer)
    });
    Ok(links)
}

/// The links in which `record` is the older.
pub fn from(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    scopes: Option<&[&ScopeId]>,
    record: &Record,
) -> Result<Vec<FactLink>> {
    Ok(of(cx, reader, scopes, &[record])?.into_iter().filter(|link| link.older == record.id).collect())
}

/// The newer facts that must go with `record` in answer to a search, the newest first.
pub fn newer_than(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    search: &Search<'_>,
    record: &Record,
) -> Result<Vec<Record>> {
    let step = |older: &Record, least: f32| -> Result<Vec<Record>> {
        let (scopes, mut newer) = (search.scope.map(|scope| scope.chain()), Vec::new());
        for link in from(cx, reader, scopes.as_deref(), older)? {
            if link.closeness >= least && bears_on(cx, reader, search, &link)? {
                newer.push(link.newer);
            }
        }
        Ok(newer)
    };
    let mut found = step(record, f32::MIN)?;
    found.truncate(MOST_BROUGHT);
    for mut latest in found.clone() {
        for _ in 0..LONGEST_CHAIN {
            let Some(later) = step(&latest, RESTATED)?.into_iter().max_by_key(|later| later.at) else { break };
            latest = later;
        }
        found.push(latest);
    }
    found.sort_by(|one, other| (other.at, &other.id).cmp(&(one.at, &one.id)));
    found.dedup_by(|one, other| one.id == other.id);
    Ok(found)
}

/// Nearly every fact has a nearest neighbour, so the newer must also be close to what was asked.
fn bears_on(cx: &OpContext<'_>, reader: &Reader<'_>, search: &Search<'_>, link: &FactLink) -> Result<bool> {
    let Some((query, unrelated)) = search.query_embedding().zip(cx.embedding.unrelated_to(search.text)) else {
        return Ok(link.is_firm());
    };
    let cosine = reader.vectors_of(&link.newer.id, &query.label)?.and_then(|packed| query.probe.cosine(&packed));
    Ok(link.announces_change() || cosine.map_or(link.is_firm(), |cosine| subject::may_answer(cosine, unrelated)))
}
