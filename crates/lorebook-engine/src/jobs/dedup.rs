//! The dedup job: merging true repeats, and queueing other close pairs for review.

use std::collections::{HashMap, HashSet};

use lorebook_api::{Action, Result, Tally, Timestamp};
use lorebook_core::Record;
use lorebook_core::search::whole_vector;
use lorebook_core::tidy::duplicates::{self, Bars, Finding};
use lorebook_core::tidy::neighbours::{Point, close_pairs};
use lorebook_store::{Pair, Reader};

use super::{Done, Run, Step, Visit};
use crate::call::Call;
use crate::journal::Journal;

/// How many of its closest neighbours a memory is judged against.
const PARTNERS: usize = 3;

/// Two memories' ids, the newly changed one first, and their cosine.
type Close = ([String; 2], f32);

impl Run<'_> {
    pub(super) fn dedup(&mut self) -> Step {
        let Some(embedder) = self.embedder("nothing can be compared") else { return Ok(()) };
        let (call, label, thresholds) = (self.call, embedder.label(), embedder.thresholds());
        let merge = call.settings.jobs.duplicate_cosine.map_or(thresholds.duplicate, |cosine| cosine as f32);
        let bars = Bars { merge, review: thresholds.conflict, denial: thresholds.similar };
        self.visit_scopes(&format!("{label} {bars:?}"), |run, visit| {
            let mut new = HashSet::new();
            let mut examined = run.examine(visit, |record| {
                new.extend(duplicates::is_candidate(&record).then_some(record.id));
                None
            })?;
            let (close, unembedded) = run.close_to(&new, visit, label, bars.denial.min(merge))?;
            // What has no vector yet is due again at once.
            let wake_at = (!unembedded.is_empty()).then_some(Timestamp::UNIX_EPOCH);
            unembedded.into_iter().for_each(|id| examined.look_again(id, Timestamp::UNIX_EPOCH));
            run.settle(close, bars)?;
            run.remind(visit, examined)?;
            Ok(wake_at)
        })
    }

    /// Each new memory's closest neighbours, closest first, and the new memories that have no vector yet.
    fn close_to(&self, new: &HashSet<String>, visit: &Visit, label: &str, bar: f32) -> Step<(Vec<Close>, Vec<String>)> {
        let (mut ids, mut points, mut unembedded) = (Vec::new(), Vec::new(), Vec::new());
        if !new.is_empty() {
            self.call.read()?.each_fact_vector(&visit.scope, label, |id, packed| {
                match packed.and_then(whole_vector) {
                    Some(vector) => {
                        ids.push(id);
                        points.push(Point::new(&vector));
                    }
                    None => unembedded.extend(new.contains(&id).then_some(id)),
                }
            })?;
        }
        self.checkpoint()?;
        let is_new: Vec<bool> = ids.iter().map(|id| new.contains(id)).collect();
        let mut partners = vec![Vec::<(f32, usize)>::new(); ids.len()];
        close_pairs(&points, &is_new, bar, |a, b, cosine| {
            for (own, other) in [(a, b), (b, a)].into_iter().filter(|&(own, _)| is_new[own]) {
                let closest = &mut partners[own];
                if let Err(place) = closest.binary_search_by(|held| cosine.total_cmp(&held.0).then(held.1.cmp(&other)))
                {
                    closest.insert(place, (cosine, other));
                    closest.truncate(PARTNERS);
                }
            }
        });
        let ids = &ids;
        let pairs_of = |(own, closest): (usize, Vec<(f32, usize)>)| {
            closest.into_iter().map(move |(cosine, other)| ([ids[own].clone(), ids[other].clone()], cosine))
        };
        Ok((partners.into_iter().enumerate().flat_map(pairs_of).collect(), unembedded))
    }

    /// Merges first, so that nothing is queued against a memory that is about to go.
    fn settle(&mut self, close: Vec<Close>, bars: Bars) -> Step {
        let (mut merges, mut queue, mut has_review) = (Vec::new(), Vec::new(), HashSet::new());
        self.read_each(&close, |reader, pair @ ([own, _], cosine)| {
            // One question a memory is enough: a series of alike notes would otherwise flood the queue.
            if has_review.contains(own) && *cosine < bars.merge {
                return Ok(());
            }
            match judged(reader, pair.0.each_ref().map(String::as_str), *cosine, bars)? {
                Some((Finding::Merge, _)) => merges.push(pair.clone()),
                Some(_) if has_review.insert(own.clone()) => queue.push(pair.clone()),
                _ => {}
            }
            Ok(())
        })?;

        let (call, mut survivors) = (self.call, HashMap::<String, String>::new());
        self.write_each(Action::Merge, &[merges, queue].concat(), |journal, (ids, cosine), done| {
            let latest = |id| std::iter::successors(Some(id), |&id| survivors.get(id)).last().unwrap_or(id).as_str();
            match judged(journal, ids.each_ref().map(latest), *cosine, bars)? {
                Some((Finding::Merge, [older, newer])) => {
                    merge(call, journal, &older, &newer, done)?;
                    survivors.insert(newer.id, older.id);
                }
                Some((_, [older, newer])) => {
                    let (id, cosine) = (duplicates::pair_id(&older, &newer), f64::from(*cosine));
                    if journal.put_pair(&Pair { scope: older.scope, id, memories: [older.id, newer.id], cosine })? {
                        done.count(Tally::Queued);
                    }
                }
                None => {}
            }
            Ok(())
        })
    }
}

/// What to do about two memories as they now stand, and the two with the older first.
fn judged(reader: &Reader<'_>, ids: [&str; 2], cosine: f32, bars: Bars) -> Result<Option<(Finding, [Record; 2])>> {
    let (Some(first), Some(second)) = (reader.memory(ids[0])?, reader.memory(ids[1])?) else { return Ok(None) };
    let Some(finding) = duplicates::judge(&first, &second, cosine, bars) else { return Ok(None) };
    if reader.has_verdict(&duplicates::pair_id(&first, &second))? {
        return Ok(None);
    }
    let mut pair = [(reader.seq_of(ids[0])?, first), (reader.seq_of(ids[1])?, second)];
    pair.sort_by_key(|(seq, record)| (record.at, *seq));
    Ok(Some((finding, pair.map(|(_, record)| record))))
}

/// The older stays, since sessions may already know its id.
fn merge(call: &Call<'_>, journal: &mut Journal<'_>, older: &Record, newer: &Record, done: &mut Done) -> Result<()> {
    let merged = duplicates::merged(older, newer, &call.settings.decay, call.now);
    if lorebook_core::validation::check(&merged, &call.settings.limits).is_err() {
        return Ok(());
    }
    // If a person undoes this, it is not done again.
    journal.put_verdict(&older.scope, &duplicates::pair_id(older, newer))?;
    journal.update(older, merged)?;
    call.supersede(journal, newer, older)?;
    done.change(journal, Tally::Merged, &[newer])
}
