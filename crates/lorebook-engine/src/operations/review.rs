//! The review queue. Whether an item still needs a person is decided as it is read.

use std::collections::{BTreeMap, BTreeSet};

use lorebook_api::{
    Action, Citation, Code, Concern, Difference, Error, Resolve, Resolved, Result, Review, ReviewItem, ReviewQueue,
    Verdict, build,
};
use lorebook_core::tidy::{Claim, duplicates};
use lorebook_core::{Record, text, validation};
use lorebook_store::{Pair, Reader};

use super::remember::supersede;
use crate::journal::Journal;
use crate::op_context::OpContext;
use crate::paging::{cut, page_size};
use crate::{present, scope};

const PAIRS_READ: usize = 200;

pub fn review(cx: &OpContext<'_>, request: Review) -> Result<ReviewQueue> {
    let (reader, size) = (cx.read()?, page_size(request.limit, 50)?);
    let scope = scope::for_read(cx, &reader, request.scope.as_deref(), None)?.scope;
    let scope = Some(scope.id.as_str()).filter(|_| !request.all);
    let is_wanted = |concern| request.concern.is_none_or(|wanted| wanted == concern);
    // Items are in the order of their ids, which puts memories (`m.`) before pairs (`r.`).
    let mut after = request.cursor.clone().unwrap_or_default();

    let mut items = Vec::new();
    for (id, (concern, record)) in stale_and_expired(cx, &reader, scope, &request.outdated)? {
        if id > after && is_wanted(concern) && items.len() <= size {
            let memories = vec![present::memory(cx, &reader, record, &request.outdated)?];
            items.push(build!(ReviewItem { id, concern, memories }));
        }
    }
    while items.len() <= size {
        let pairs = reader.pairs(scope, &after, PAIRS_READ)?;
        let Some(last) = pairs.last() else { break };
        after.clone_from(&last.id);
        for pair in pairs {
            let Some(records) = open_pair(&reader, &pair)? else { continue };
            let (concern, difference) = concern_of(&records);
            if is_wanted(concern) && items.len() <= size {
                let memories = present::memories(cx, &reader, records.into(), &request.outdated)?;
                let cosine = Some((pair.cosine * 1e3).round() / 1e3).filter(|&cosine| cosine > 0.0);
                items.push(build!(ReviewItem { id: pair.id, concern, memories, difference, cosine }));
            }
        }
    }
    let next = cut(&mut items, size, |item| item.id.clone());
    Ok(build!(ReviewQueue { items, next }))
}

/// The stale and the expired memories, by id.
fn stale_and_expired(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    scope: Option<&str>,
    outdated: &[Citation],
) -> Result<BTreeMap<String, (Concern, Record)>> {
    let mut doubtful = BTreeMap::new();
    for scope in BTreeSet::from_iter(reader.shelves(scope)?.into_iter().map(|shelf| shelf.scope)) {
        let expired = reader.standing(&scope)?.into_iter().filter(|record| cx.is_expired(record));
        doubtful.extend(expired.map(|record| (record.id.clone(), (Concern::Expired, record))));
        let is_stale = |record: &Record| record.cites.iter().any(|citation| outdated.contains(citation));
        let stale = reader.citing(&scope)?.into_iter().filter(is_stale);
        doubtful.extend(stale.map(|record| (record.id.clone(), (Concern::Stale, record))));
    }
    Ok(doubtful)
}

pub fn resolve(cx: &OpContext<'_>, request: Resolve) -> Result<Resolved> {
    let situation = scope::for_write(cx, request.scope.as_deref(), request.session.as_deref())?;
    if request.content.is_some() && request.verdict != Verdict::Merge {
        return Err(Error::invalid("Only a merge takes new text.", "Merge the pair, or leave the text out."));
    }
    let action = if request.verdict == Verdict::Merge { Action::Merge } else { Action::Supersede };
    let mut journal = Journal::begin(cx, action, situation.session_id)?;
    let not_found = || {
        let message =
            format!("There is no pair {:?} to review in {}.", text::clip(&request.id, 40), situation.scope.name);
        Error::new(Code::ReviewItemNotFound, message, "One of its memories may have changed. See `lorebook review`.")
    };
    let pair = journal.pair(&situation.scope.id, &request.id.trim().to_lowercase())?.ok_or_else(not_found)?;
    if request.verdict == Verdict::Reopen {
        journal.delete_verdict(&pair.id)?;
    }
    let records = open_pair(&journal, &pair)?.ok_or_else(not_found)?;

    // The pair stays stored, out of sight, so that an undo brings it back to the queue.
    let live = match request.verdict {
        Verdict::Keep => journal.put_verdict(&pair.scope, &pair.id).map(|()| records.into())?,
        Verdict::Reopen => records.into(),
        _ => vec![replace(cx, &mut journal, &records, request)?],
    };
    let memories = present::memories(cx, &journal, live, &[])?;
    Ok(build!(Resolved { memories, change: journal.commit()? }))
}

/// Merges or supersedes, and gives the memory that stays.
fn replace(cx: &OpContext<'_>, journal: &mut Journal<'_>, records: &[Record; 2], request: Resolve) -> Result<Record> {
    let [older, newer] = records;
    let is_merge = request.verdict == Verdict::Merge;
    let standing = |record: &Record| (record.pinned, record.name.is_some(), std::cmp::Reverse(record.load));
    let is_named = |record: &Record, name: &str| [record.label(), &record.id].contains(&&*name.trim().to_lowercase());
    let (winner, loser) = match request.winner.as_deref() {
        Some(name) if is_named(older, name) => (older, newer),
        Some(name) if !is_named(newer, name) => {
            let hint = format!("Name {} or {}.", older.label(), newer.label());
            return Err(Error::invalid(format!("{:?} is not one of the pair.", text::clip(name, 80)), hint));
        }
        None if is_merge && standing(older) > standing(newer) => (older, newer),
        _ => (newer, older),
    };
    if is_merge && winner.visibility != loser.visibility {
        let hint = "Supersede one, keep both, or give them the same visibility first.";
        return Err(Error::invalid("One of the pair is private and the other shared.", hint));
    }
    supersede(cx, journal, loser, winner)?;
    if !is_merge {
        return Ok(winner.clone());
    }
    let mut merged = duplicates::merged(winner, loser, &cx.settings.decay, cx.now);
    let is_conflict = concern_of(records).0 == Concern::Conflict;
    let both = || is_conflict.then(|| format!("{}\n\n{}", older.content, newer.content));
    merged.content = request.content.or_else(both).unwrap_or(merged.content);
    cx.touch(&mut merged);
    validation::normalise(&mut merged)?;
    validation::check(&merged, &cx.settings.limits)?;
    validation::check_secrets(&merged, Some(winner))?;
    journal.update(winner, merged)
}

/// A pair's memories, if both are still there for this user to see, with the texts that were compared.
fn open_pair(reader: &Reader<'_>, pair: &Pair) -> Result<Option<[Record; 2]>> {
    let [first, second] = pair.memories.each_ref().map(|id| reader.memory(id));
    let (Some(first), Some(second)) = (first?, second?) else { return Ok(None) };
    let is_here = |record: &Record| duplicates::is_candidate(record) && record.scope == pair.scope;
    let is_open = is_here(&first) && is_here(&second) && duplicates::pair_id(&first, &second) == pair.id;
    Ok((is_open && !reader.has_verdict(&pair.id)?).then_some([first, second]))
}

fn concern_of([first, second]: &[Record; 2]) -> (Concern, Option<Difference>) {
    let (one, other) = (Claim::of(&first.content), Claim::of(&second.content));
    let difference = one.difference(&other);
    let is_conflict = match difference {
        None => false,
        Some(Difference::Wording) => one.varies_one_word_of(&other),
        Some(_) => true,
    };
    (if is_conflict { Concern::Conflict } else { Concern::Duplicate }, difference)
}
