//! The dedup job: merging true repeats, linking facts on one subject, and queueing other close pairs for review.

use std::collections::{HashMap, HashSet};

use lorebook_api::{Action, Result, Tally, Timestamp};
use lorebook_core::facts::{FactLink, is_fact};
use lorebook_core::tidy::duplicates::{self, Bars, Finding};
use lorebook_core::{MemoryId, Record};
use lorebook_store::{Pair, Reader};

use super::partners::{MOST_LOOK_UPS, PartnerSearch};
use super::{Done, Run, Step};
use crate::facts::neighbours;
use crate::journal::Journal;
use crate::op_context::OpContext;
use crate::operations::remember::supersede;
use crate::scope::Scope;

/// Few, because the index keeps what it reads only from its second opening on.
const SEARCHED_AT_ONCE: usize = 8;
/// So many variants of one sentence are a list, and not a conflict.
const LIST: usize = 4;

/// Two memories' ids, the newly changed one first, and their cosine.
type Close = ([MemoryId; 2], f32);

impl Run<'_> {
    pub(super) fn dedup(&mut self) -> Step {
        let Some(embedder) = self.embedder("nothing can be compared") else { return Ok(()) };
        let (cx, label, thresholds) = (self.cx, embedder.label(), embedder.thresholds());
        let merge = cx.settings.jobs.duplicate_cosine.map_or(thresholds.duplicate, |cosine| cosine as f32);
        let bars = Bars { merge, review: thresholds.conflict, similar: thresholds.similar };
        self.visit_scopes(&format!("{label} {bars:?}"), |run, visit| {
            let pending = run.pending(visit)?;
            let search = PartnerSearch::new(cx, &visit.scope, label, bars.similar.min(merge), &pending)?;
            run.in_slices(visit, &pending, |run, slice| {
                slice.records.retain(duplicates::is_candidate);
                let mut close = Vec::new();
                for batch in slice.records.chunks(SEARCHED_AT_ONCE) {
                    run.checkpoint()?;
                    for (record, partners) in batch.iter().zip(search.partners_of(batch)?) {
                        // What has no vector yet is due again at once.
                        slice.reminders.add(&record.id, partners.is_none().then_some(Timestamp::UNIX_EPOCH));
                        let pair = |(other, cosine)| ([record.id.clone(), other], cosine);
                        close.extend(partners.into_iter().flatten().map(pair));
                    }
                }
                run.settle(close, bars)?;
                // A search for each of so many would take far longer than the rest of the job.
                if pending.len() > MOST_LOOK_UPS { Ok(()) } else { run.link(&slice.records) }
            })
        })
    }

    /// Links what came by an import or a sync, as a save does. A fact that announces a change is also queued.
    fn link(&mut self, records: &[Record]) -> Step {
        let (cx, mut pairs) = (self.cx, Vec::new());
        let facts: Vec<&Record> = records.iter().filter(|record| is_fact(record)).collect();
        for batch in facts.chunks(SEARCHED_AT_ONCE) {
            self.read_each(batch, |reader, &record| {
                let mut earlier = neighbours::of(cx, reader, &Scope::with_id(&record.scope), record)?;
                earlier.retain(|other| other.record.at < record.at);
                for (rank, mut pair) in neighbours::pairs(record, &earlier).into_iter().enumerate() {
                    let [older, _] = pair.memories.clone();
                    let is_here = |other: &Record| other.id == older && other.scope == record.scope;
                    pair.is_queued = rank == 0
                        && earlier
                            .iter()
                            .any(|other| is_here(&other.record) && duplicates::is_candidate(&other.record))
                        && FactLink { older, newer: record.clone(), closeness: pair.closeness as f32 }
                            .announces_change();
                    pairs.push(pair);
                }
                Ok(())
            })?;
        }
        self.write_each(Action::Merge, &pairs, |journal, pair, done| {
            if journal.put_pair(pair)? && pair.is_queued && !journal.has_verdict(&pair.id)? {
                done.count(Tally::Queued);
            }
            Ok(())
        })
    }

    /// Merges first, so that nothing is queued against a memory that is about to go.
    fn settle(&mut self, close: Vec<Close>, bars: Bars) -> Step {
        let (mut merges, mut queue) = (Vec::new(), Vec::new());
        let mut variants: Vec<Close> = Vec::new();
        self.read_each(&close, |reader, pair @ (_, cosine)| {
            match judged(reader, pair.0.each_ref(), *cosine, bars)? {
                Some((Finding::Merge, _)) => merges.push(pair.clone()),
                Some((Finding::Variant, _)) => variants.push(pair.clone()),
                Some(_) => queue.push(pair.clone()),
                None => {}
            }
            Ok(())
        })?;
        queue.extend(outside_lists(&variants).cloned());

        let (cx, mut survivors) = (self.cx, HashMap::<MemoryId, MemoryId>::new());
        self.write_each(Action::Merge, &[merges, queue].concat(), |journal, (ids, cosine), done| {
            let latest = |id| std::iter::successors(Some(id), |&id| survivors.get(id)).last().unwrap_or(id);
            match judged(journal, ids.each_ref().map(latest), *cosine, bars)? {
                Some((Finding::Merge, [older, newer])) => {
                    merge(cx, journal, &older, &newer, done)?;
                    survivors.insert(newer.id, older.id);
                }
                Some((_, [older, newer])) => {
                    let is_new = journal.put_pair(&Pair::queued(&older, &newer, f64::from(*cosine)))?;
                    if is_new {
                        done.count(Tally::Queued);
                    }
                }
                None => {}
            }
            Ok(())
        })
    }
}

/// The pairs that are not part of a list.
fn outside_lists(variants: &[Close]) -> impl Iterator<Item = &Close> {
    let mut neighbours = HashMap::<&MemoryId, Vec<&MemoryId>>::new();
    for ([own, other], _) in variants {
        neighbours.entry(own).or_default().push(other);
        neighbours.entry(other).or_default().push(own);
    }
    variants.iter().filter(move |([own, _], _)| {
        let (mut group, mut unvisited) = (HashSet::new(), vec![own]);
        while let Some(id) = unvisited.pop().filter(|_| group.len() < LIST) {
            if group.insert(id) {
                unvisited.extend(&neighbours[id]);
            }
        }
        group.len() < LIST
    })
}

/// What to do about two memories as they now stand, and the two with the older first.
fn judged(reader: &Reader<'_>, ids: [&MemoryId; 2], cosine: f32, bars: Bars) -> Result<Option<(Finding, [Record; 2])>> {
    let (Some(first), Some(second)) = (reader.memory(ids[0])?, reader.memory(ids[1])?) else { return Ok(None) };
    let Some(finding) = duplicates::judge(&first, &second, cosine, bars) else { return Ok(None) };
    if reader.has_verdict(&duplicates::pair_id(&first, &second))? {
        return Ok(None);
    }
    let mut pair = [(reader.seq_of(ids[0])?, first), (reader.seq_of(ids[1])?, second)];
    // A merge keeps the one that was stored first. It cannot go by `at`, which an earlier merge may have moved.
    pair.sort_by_key(|(seq, record)| (if finding == Finding::Merge { record.created_at } else { record.at }, *seq));
    Ok(Some((finding, pair.map(|(_, record)| record))))
}

/// The older stays, since sessions may already know its id.
fn merge(cx: &OpContext<'_>, journal: &mut Journal<'_>, older: &Record, newer: &Record, done: &mut Done) -> Result<()> {
    let merged = duplicates::merged(older, newer, &cx.settings.decay, cx.now);
    if lorebook_core::validation::check(&merged, &cx.settings.limits).is_err() {
        return Ok(());
    }
    // If a person undoes this, it is not done again.
    journal.put_verdict(&older.scope, &duplicates::pair_id(older, newer))?;
    journal.update(older, merged)?;
    supersede(cx, journal, newer, older)?;
    done.change(journal, Tally::Merged, &[newer])
}
