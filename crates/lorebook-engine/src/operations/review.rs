//! The review queue. Whether an item still needs a person is decided as it is read.

mod group;

use std::collections::{BTreeMap, BTreeSet};

use lorebook_api::{
    Action, Citation, Code, Concern, Error, Resolve, Resolved, Result, Review, ReviewItem, ReviewQueue, Verdict, build,
};
use lorebook_core::tidy::duplicates;
use lorebook_core::{Record, ScopeId, facts, text, validation};
use lorebook_store::{Pair, Reader};

use super::remember::supersede;
use crate::journal::Journal;
use crate::op_context::OpContext;
use crate::paging::{cut, page_size};
use crate::{present, scope};
use group::{Group, Groups};

const PAIRS_READ: usize = 200;

pub fn review(cx: &OpContext<'_>, request: Review) -> Result<ReviewQueue> {
    let (reader, size) = (cx.read()?, page_size(request.limit, 50)?);
    let scope = scope::for_read(cx, &reader, request.scope.as_deref(), None)?.scope;
    let scope = Some(&scope.id).filter(|_| !request.all);
    let is_wanted = |concern| request.concern.is_none_or(|wanted| wanted == concern);
    // Items are in the order of their ids, which puts memories (`m.`) before groups (`r.`).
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
            if items.len() > size {
                break;
            }
            let group = Groups { cx, reader: &reader, are_kept: false }.around(&pair)?;
            if let Some(Group { members, concern, difference, .. }) =
                group.filter(|group| group.is_listed && is_wanted(group.concern))
            {
                let memories = present::memories(cx, &reader, members, &request.outdated)?;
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
    scope: Option<&ScopeId>,
    outdated: &[Citation],
) -> Result<BTreeMap<String, (Concern, Record)>> {
    let mut doubtful = BTreeMap::new();
    for scope in BTreeSet::from_iter(reader.shelves(scope)?.into_iter().map(|shelf| shelf.scope)) {
        let expired =
            reader.standing(&scope)?.into_iter().filter(|record| cx.is_expired(record) && !record.has_lapsed(cx.now));
        doubtful.extend(expired.map(|record| (record.id.to_string(), (Concern::Expired, record))));
        let is_stale = |record: &Record| record.cites.iter().any(|citation| outdated.contains(citation));
        let stale = reader.citing(&scope)?.into_iter().filter(is_stale);
        doubtful.extend(stale.map(|record| (record.id.to_string(), (Concern::Stale, record))));
    }
    Ok(doubtful)
}

pub fn resolve(cx: &OpContext<'_>, request: Resolve) -> Result<Resolved> {
    let situation = scope::for_write(cx, request.scope.as_deref(), request.session.as_deref())?;
    if request.content.is_some() && request.verdict != Verdict::Merge {
        return Err(Error::invalid("Only a merge takes new text.", "Merge them, or leave the text out."));
    }
    let action = if request.verdict == Verdict::Merge { Action::Merge } else { Action::Supersede };
    let mut journal = Journal::begin(cx, action, situation.session_id)?;
    let not_found = || {
        let message =
            format!("There is nothing to review as {:?} in {}.", text::clip(&request.id, 40), situation.scope.name);
        Error::new(Code::ReviewItemNotFound, message, "One of its memories may have changed. See `lorebook review`.")
    };
    let pair = journal.pair(&situation.scope.id, &request.id.trim().to_lowercase())?.ok_or_else(not_found)?;
    if request.verdict == Verdict::Reopen {
        let kept = Groups { cx, reader: &journal, are_kept: true }.around(&pair)?;
        kept.iter().flat_map(Group::pair_ids).try_for_each(|id| journal.delete_verdict(&id))?;
    }
    let group = Groups { cx, reader: &journal, are_kept: false }.around(&pair)?.ok_or_else(not_found)?;

    // The pairs stay stored, out of sight, so that an undo brings them back to the queue.
    let live = match request.verdict {
        Verdict::Keep => {
            group.pair_ids().try_for_each(|id| journal.put_verdict(&pair.scope, &id))?;
            group.members
        }
        Verdict::Reopen => group.members,
        _ => vec![replace(cx, &mut journal, &group, request)?],
    };
    let memories = present::memories(cx, &journal, live, &[])?;
    Ok(build!(Resolved { memories, change: journal.commit()? }))
}

/// Merges or supersedes, and gives the memory that stays.
fn replace(cx: &OpContext<'_>, journal: &mut Journal<'_>, group: &Group, request: Resolve) -> Result<Record> {
    let (winner, is_merge) = (winner_of(&group.members, &request)?, request.verdict == Verdict::Merge);
    if is_merge && group.members.iter().any(|member| member.visibility != winner.visibility) {
        let hint = "Supersede one, keep them all, or give them the same visibility first.";
        return Err(Error::invalid("One of them is private and another shared.", hint));
    }
    let (mut kept, mut outsiders) = (winner.clone(), Vec::new());
    for member in &group.members {
        let pairs = Groups { cx, reader: journal, are_kept: false }.pairs_with(member)?;
        outsiders.extend(pairs.into_iter().flat_map(|(_, sides)| sides).filter(|side| !group.members.contains(side)));
    }
    for loser in group.members.iter().rev().filter(|member| member.id != winner.id) {
        supersede(cx, journal, loser, winner)?;
        kept = facts::with_standing_of(&kept, loser, &cx.settings.limits);
    }
    if is_merge {
        let pool = |pooled, loser| duplicates::merged(&pooled, loser, &cx.settings.decay, cx.now);
        let Record { tags, usage, at, .. } =
            group.members.iter().filter(|member| member.id != winner.id).fold(winner.clone(), pool);
        let texts = Vec::from_iter(group.members.iter().map(|member| &*member.content));
        let all = (group.concern == Concern::Conflict).then(|| texts.join("\n\n"));
        kept = Record { tags, usage, at, content: request.content.or(all).unwrap_or(kept.content), ..kept };
        validation::normalise(&mut kept)?;
        validation::check(&kept, &cx.settings.limits)?;
        validation::check_secrets(&kept, Some(winner))?;
    }
    if is_merge || kept != *winner {
        cx.touch(&mut kept);
        kept = journal.update(winner, kept)?;
    }
    // What was at odds with one that has gone is now at odds with the one that stays.
    for other in &outsiders {
        let [older, newer] = if other.at < kept.at { [other, &kept] } else { [&kept, other] };
        journal.put_pair(&Pair::queued(older, newer, 0.0))?;
    }
    Ok(kept)
}

fn winner_of<'m>(members: &'m [Record], request: &Resolve) -> Result<&'m Record> {
    let standing = |record: &&Record| (record.pinned, record.name.is_some(), std::cmp::Reverse(record.load));
    let winner = match request.winner.as_deref().map(|name| name.trim().to_lowercase()) {
        Some(name) => members.iter().find(|member| [member.label(), &member.id].contains(&&*name)),
        None if request.verdict == Verdict::Merge => members.iter().max_by_key(standing),
        None => members.last(),
    };
    winner.ok_or_else(|| {
        let named = text::clip(request.winner.as_deref().unwrap_or_default(), 80);
        let labels = Vec::from_iter(members.iter().map(Record::label)).join(" or ");
        Error::invalid(format!("{named:?} is not one of them."), format!("Name {labels}."))
    })
}
