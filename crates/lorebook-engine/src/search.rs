//! From a query to memories: the shelves to read, ranking, and then the rules about which hits may be shown.

use std::collections::HashSet;

use lorebook_api::{Kind, Result, State, Timestamp};
use lorebook_core::search::{Hit, MemoryShelf, Query, QueryVector, Shelf, Slot, rank, rank_deep};
use lorebook_core::{MemoryId, Record, ScopeId};
use lorebook_models::Reranker;
use lorebook_store::{DocAddress, Reader, ShelfInfo, StoredShelf};

use crate::embedding::QueryEmbedding;
use crate::op_context::OpContext;
use crate::scope::{self, Scope, successor_of};

/// The most that importance moves a score: enough for a near-tie, never for a better match.
const IMPORTANCE_WEIGHT: f32 = 0.05;
/// Past versions that are embedded on the spot for `as_of`. Any more are matched on keywords.
const PAST_VERSIONS_EMBEDDED: usize = 500;
/// Hits ranked beyond those asked for, since some will be hidden or repeated.
const SPARE_HITS: usize = 10;

pub struct Search<'a> {
    /// Every scope if absent.
    pub scope: Option<&'a Scope>,
    pub text: &'a str,
    /// It may wait for another thread. Without it, the search is by keywords.
    pub embed: Option<&'a dyn Fn() -> Option<&'a QueryEmbedding>>,
    pub kinds: &'a [Kind],
    pub tags: &'a [String],
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub as_of: Option<Timestamp>,
    pub confident_only: bool,
    /// Reads the best matches again.
    pub reranker: Option<&'a Reranker>,
    pub count: usize,
    /// Left out before any cut.
    pub skip: HashSet<DocAddress>,
    /// If present, everything else is left out before any cut.
    pub only: Option<HashSet<DocAddress>>,
    pub accept: &'a dyn Fn(&Record) -> bool,
}

impl<'a> Search<'a> {
    pub fn new(scope: Option<&'a Scope>, text: &'a str, count: usize) -> Self {
        let (kinds, tags, skip) = (&[], &[], HashSet::new());
        let (since, until, as_of) = (None, None, None);
        Self {
            scope,
            text,
            embed: None,
            kinds,
            tags,
            since,
            until,
            as_of,
            confident_only: false,
            reranker: None,
            count,
            skip,
            only: None,
            accept: &|_| true,
        }
    }

    pub fn query_embedding(&self) -> Option<&'a QueryEmbedding> {
        self.embed?()
    }
}

pub struct Found {
    pub record: Record,
    pub hit: Hit,
    /// Whether it is a turn that states a fact which holds no more.
    pub is_outdated: bool,
    /// The id of a newer memory on its subject.
    pub newer: Option<MemoryId>,
}

impl Found {
    pub fn new(record: Record, hit: Hit) -> Self {
        Self { record, hit, is_outdated: false, newer: None }
    }
}

/// The best live matches. A superseded one stands for its successor.
pub fn run(cx: &OpContext<'_>, reader: &Reader<'_>, search: &Search<'_>) -> Result<Vec<Found>> {
    let stored = open_shelves(reader, search.scope, search.embed.and(cx.embedding.label()))?;
    let mut skip = search.skip.clone();
    let past = search.as_of.map(|time| past_shelf(cx, reader, search, time, &mut skip)).transpose()?;
    let shelves: Vec<&dyn Shelf> =
        stored.iter().map(|shelf| shelf as _).chain(past.iter().map(|shelf| shelf as _)).collect();
    let is_skipped = |shelf: usize, slot: Slot| {
        let is_out = |place| skip.contains(&place) || search.only.as_ref().is_some_and(|only| !only.contains(&place));
        (!skip.is_empty() || search.only.is_some())
            && stored.get(shelf).is_some_and(|shelf| is_out(DocAddress { shelf: shelf.info.id, slot }))
    };
    let vector = || {
        let QueryEmbedding { probe, thresholds, .. } = search.query_embedding()?;
        Some(QueryVector { probe, confident_cosine: thresholds.confident })
    };
    let mut query = Query {
        text: search.text,
        vector: &vector,
        now: search.as_of.unwrap_or(cx.now),
        kinds: search.kinds,
        tags: search.tags,
        since: search.since,
        until: search.until.into_iter().chain(search.as_of).min(),
        confident_only: search.confident_only,
        depth: search.count + SPARE_HITS,
        skip: &is_skipped,
    };
    loop {
        let hits = match search.reranker {
            Some(reranker) => rank_deep(&shelves, &query, &|texts| reranker.score(search.text, texts))?,
            None => rank(&shelves, &query)?,
        };
        let are_all = hits.len() < query.depth;
        let found = shown_of(cx, reader, search, &shelves, hits)?;
        if are_all || found.len() == search.count {
            return Ok(found);
        }
        query.depth = query.depth.saturating_mul(4);
    }
}

/// The first of `hits` that may be shown, with importance settling near-ties.
fn shown_of(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    search: &Search<'_>,
    shelves: &[&dyn Shelf],
    hits: Vec<Hit>,
) -> Result<Vec<Found>> {
    let mut found: Vec<Found> = Vec::new();
    let mut shown = HashSet::new();
    for mut hit in hits {
        // Past the count, only a near-tie can still get in.
        if found
            .get(search.count - 1)
            .is_some_and(|last| hit.score < last.hit.score - 2.0 * IMPORTANCE_WEIGHT || found.len() > 2 * search.count)
        {
            break;
        }
        let Some(matched) = shelves[hit.shelf].records(&[hit.slot])?.pop().flatten() else { continue };
        let Some(record) = shown_for(cx, reader, search, matched)? else { continue };
        let is_too_faded = search.confident_only && !hit.strong && cx.settings.decay.is_faded(&record, cx.now);
        // A correction and the turn that it was heard in say the same, which is worth sending once.
        let said = if search.confident_only { record.content.clone() } else { record.id.to_string() };
        if !is_too_faded && shown.insert(said) {
            let importance = cx.settings.decay.importance(&record, cx.now) as f32;
            hit.add("importance", IMPORTANCE_WEIGHT * (importance - 0.5));
            found.push(Found::new(record, hit));
        }
    }
    found.sort_by(|a, b| b.hit.score.total_cmp(&a.hit.score));
    found.truncate(search.count);
    Ok(found)
}

/// What a match is shown as, if at all.
pub fn shown_for(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    search: &Search<'_>,
    matched: Record,
) -> Result<Option<Record>> {
    let is_replaced = search.as_of.is_none() && matched.state == State::Superseded;
    let current = if is_replaced { successor_of(reader, &matched)? } else { Some(matched) };
    let is_wanted = |record: &Record| {
        record.is_live()
            && !record.has_lapsed(search.as_of.unwrap_or(cx.now))
            && (search.kinds.is_empty() || search.kinds.contains(&record.kind))
    };
    let Some(record) = current.filter(is_wanted).filter(search.accept) else { return Ok(None) };
    let is_hidden = search.scope.map_or(Ok(false), |scope| scope::is_overridden(cx, reader, scope, &record))?;
    Ok((!is_hidden).then_some(record))
}

/// What the memories changed since `time` were then. Their present versions are added to `skip`.
fn past_shelf(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    search: &Search<'_>,
    time: Timestamp,
    skip: &mut HashSet<DocAddress>,
) -> Result<MemoryShelf> {
    let mut versions = Vec::new();
    for scope in scopes_of(search.scope) {
        versions.extend(reader.versions_at(scope, time)?);
    }
    for version in &versions {
        skip.extend(reader.address_of(&version.id)?);
    }
    versions.retain(Record::is_live);
    let embedded = search
        .query_embedding()
        .and_then(|_| cx.embedding.of_records(&versions[..versions.len().min(PAST_VERSIONS_EMBEDDED)]).ok());
    let mut vectors = embedded.into_iter().flatten().map(|embedded| embedded.vectors().packed.to_vec());
    Ok(MemoryShelf::new(versions.into_iter().map(|version| (version, vectors.next())).collect()))
}

fn scopes_of(scope: Option<&Scope>) -> Vec<Option<&ScopeId>> {
    scope.map_or(vec![None], |scope| scope.chain().into_iter().map(Some).collect())
}

pub fn shelves_of(reader: &Reader<'_>, scope: Option<&Scope>) -> Result<Vec<ShelfInfo>> {
    Ok(scopes_of(scope).into_iter().map(|scope| reader.shelves(scope)).collect::<Result<Vec<_>>>()?.concat())
}

pub fn open_shelves<'r>(
    reader: &'r Reader<'r>,
    scope: Option<&Scope>,
    label: Option<&str>,
) -> Result<Vec<StoredShelf<'r>>> {
    shelves_of(reader, scope)?.into_iter().map(|shelf| reader.open_shelf(shelf, label)).collect()
}
