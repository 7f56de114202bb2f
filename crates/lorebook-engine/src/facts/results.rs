//! Bringing what a search has found up to date.

use lorebook_api::Result;
use lorebook_core::Record;
use lorebook_core::facts::subject::singles_out;
use lorebook_core::search::Hit;
use lorebook_store::Reader;

use super::links;
use super::past::{Fate, Past};
use crate::op_context::OpContext;
use crate::search::{self, Found, Search};

/// Below these first results, only a confident one brings a newer fact along. The others just name it.
const LEADING: usize = 3;

/// Marks the turns that state an outdated fact, and puts newer facts ahead of the older ones on their subject.
pub fn for_recall(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    search: &Search<'_>,
    found: Vec<Found>,
) -> Result<Vec<Found>> {
    if search.as_of.is_some() {
        return Ok(found);
    }
    let (mut past, mut results) = (Past::new(cx, reader), Vec::<Found>::new());
    for (rank, mut older) in found.into_iter().enumerate() {
        let mut newer = match past.fate_of(&older.record)? {
            Some(fate) => {
                older.is_outdated = true;
                if let Fate::Replaced(successor) = fate { vec![*successor] } else { Vec::new() }
            }
            None => links::newer_than(cx, reader, search, &older.record)?,
        };
        newer = shown(cx, reader, search, newer)?;
        older.newer = newer.first().map(|newest| newest.id.clone());
        if let Some(brought) = results.iter_mut().find(|brought| brought.record.id == older.record.id) {
            older.hit.add("newer", brought.hit.score - older.hit.score);
            older.hit.confident |= brought.hit.confident;
            *brought = older;
            continue;
        }
        newer.retain(|newer| results.iter().all(|listed| listed.record.id != newer.id));
        let is_listed = !(older.is_outdated && search.confident_only);
        // What was asked for is never pushed out by a guess.
        let room = search.count.saturating_sub(results.len() + usize::from(!older.is_outdated));
        newer.truncate(if rank < LEADING || older.hit.confident { room } else { 0 });
        let is_behind = |newer: &Record| !older.is_outdated && singles_out(search.text, &older.record, &newer.content);
        let hit = Hit { signals: vec![("newer", older.hit.score)], ..older.hit.clone() };
        let brought = |record| Found::new(record, hit.clone());
        let (behind, ahead): (Vec<_>, Vec<_>) = newer.into_iter().partition(is_behind);
        older.hit.confident &= !older.is_outdated;
        results.extend(ahead.into_iter().map(brought));
        results.extend(Some(older).filter(|_| is_listed));
        results.extend(behind.into_iter().map(brought));
    }
    results.truncate(search.count);
    Ok(results)
}

/// `records` without the turns that state an outdated fact. A fact that has replaced one stands in their place.
pub fn without_outdated_turns(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    search: &Search<'_>,
    records: Vec<Record>,
) -> Result<Vec<Record>> {
    let (mut past, mut current) = (Past::new(cx, reader), Vec::<Record>::new());
    for record in records {
        let record = match past.fate_of(&record)? {
            None => Some(record),
            Some(Fate::Replaced(successor)) => search::shown_for(cx, reader, search, *successor)?,
            Some(Fate::Forgotten) => None,
        };
        current.extend(record.filter(|record| current.iter().all(|listed| listed.id != record.id)));
    }
    Ok(current)
}

/// Puts ahead of each fact the newer ones on its subject, with a default for what goes with them.
pub fn with_newer<T: Default>(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    search: &Search<'_>,
    chosen: Vec<(Record, T)>,
) -> Result<Vec<(Record, T)>> {
    let mut ordered = Vec::<(Record, T)>::new();
    for entry in chosen {
        let newer = shown(cx, reader, search, links::newer_than(cx, reader, search, &entry.0)?)?;
        for entry in newer.into_iter().map(|newer| (newer, T::default())).chain([entry]) {
            if ordered.iter().all(|(listed, _)| listed.id != entry.0.id) {
                ordered.push(entry);
            }
        }
    }
    Ok(ordered)
}

/// Those that pass the search's filters, as its own matches have.
fn shown(cx: &OpContext<'_>, reader: &Reader<'_>, search: &Search<'_>, records: Vec<Record>) -> Result<Vec<Record>> {
    let passes = |record: &Record| {
        search.tags.iter().all(|tag| record.tags.contains(tag))
            && search.since.is_none_or(|since| record.at >= since)
            && search.until.is_none_or(|until| record.at <= until)
    };
    let passed = records.into_iter().filter(passes);
    passed.filter_map(|record| search::shown_for(cx, reader, search, record).transpose()).collect()
}
