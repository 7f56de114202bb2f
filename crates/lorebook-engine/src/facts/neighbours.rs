//! Finding what a memory may be changing, and storing the pairs that are on one subject.

use lorebook_api::{Kind, Result};
use lorebook_core::Record;
use lorebook_core::facts::is_fact;
use lorebook_core::facts::subject::{self, COMPARED, Neighbour};
use lorebook_core::search::{Doc, Probe, Shelf, Slot, unpack, whole_vector};
use lorebook_core::tidy::duplicates::pair_id;
use lorebook_core::tidy::neighbours::Point;
use lorebook_store::{Durability, LockScope, Pair, Reader};

use crate::op_context::OpContext;
use crate::scope::Scope;
use crate::search::{self, Search};

/// The live memories nearest to a stored one, closest first. Turns are chatter, and never count. No model runs.
pub fn of(cx: &OpContext<'_>, reader: &Reader<'_>, scope: &Scope, record: &Record) -> Result<Vec<Neighbour>> {
    let label = cx.embedding.label();
    let packed = label.map(|label| reader.vectors_of(&record.id, label)).transpose()?.flatten();
    let mut neighbours = match packed.and_then(|packed| unpack(&packed).next()) {
        Some(vector) => by_meaning(reader, scope, label, &Probe::new(&vector))?,
        None => by_words(cx, reader, scope, record)?,
    };
    neighbours.retain(|other| other.record.id != record.id && !other.record.has_lapsed(cx.now));
    neighbours.truncate(COMPARED);
    subject::weigh(record, &mut neighbours, cx.embedding.unrelated_to(&record.content));
    Ok(neighbours)
}

/// The pairs that `record` forms with the neighbours on its subject, each with the older first.
pub fn pairs(record: &Record, neighbours: &[Neighbour]) -> Vec<Pair> {
    let pair = |Neighbour { record: other, vector, closeness }: &Neighbour| Pair {
        scope: record.scope.clone(),
        id: pair_id(record, other),
        memories: if other.at < record.at { [other, record] } else { [record, other] }.map(|side| side.id.clone()),
        cosine: vector.as_ref().map_or(0.0, |(cosine, _)| f64::from(*cosine)),
        closeness: f64::from(*closeness),
        is_queued: false,
    };
    // Of two that were said at once, neither is news of the other.
    subject::linked(record, neighbours).into_iter().filter(|other| other.record.at != record.at).map(pair).collect()
}

/// Links facts that have just been committed. That must not be reported as failed, and dedup makes up for a miss.
pub fn try_linking(cx: &OpContext<'_>, scope: &Scope, records: &[&Record]) {
    let find = || {
        let reader = cx.read()?;
        let facts = records.iter().filter(|record| record.is_live() && is_fact(record));
        facts.map(|fact| Ok(pairs(fact, &of(cx, &reader, scope, fact)?))).collect::<Result<Vec<_>>>()
    };
    _ = find().and_then(|pairs| store(cx, scope, &pairs.concat()));
}

pub fn store(cx: &OpContext<'_>, scope: &Scope, pairs: &[Pair]) -> Result<()> {
    if pairs.is_empty() {
        return Ok(());
    }
    let writer = cx.write_locking(Durability::Relaxed, LockScope::Scope(&scope.id))?;
    pairs.iter().try_for_each(|pair| writer.put_pair(pair).map(drop))?;
    writer.commit()
}

fn by_meaning(reader: &Reader<'_>, scope: &Scope, label: Option<&str>, probe: &Probe) -> Result<Vec<Neighbour>> {
    let shelves = search::open_shelves(reader, Some(scope), label)?;
    let mut nearest = Vec::new();
    for shelf in &shelves {
        let admit = |slot: Slot| shelf.catalog().docs().get(slot as usize).is_some_and(Doc::is_live_note);
        nearest.extend(shelf.nearest(probe, &admit, COMPARED + 1)?.into_iter().map(|found| (shelf, found)));
    }
    nearest.sort_by(|(_, (_, one)), (_, (_, other))| other.total_cmp(one));
    let mut neighbours = Vec::new();
    for (shelf, (slot, cosine)) in nearest.into_iter().take(COMPARED + 1) {
        let vector = shelf.vectors(&[slot])?.pop().flatten().as_deref().and_then(whole_vector);
        let vector = vector.map(|vector| (cosine, Point::new(&vector)));
        let record = shelf.records(&[slot])?.pop().flatten().filter(Record::is_live);
        neighbours.extend(record.map(|record| Neighbour { record, vector, closeness: 0.0 }));
    }
    Ok(neighbours)
}

fn by_words(cx: &OpContext<'_>, reader: &Reader<'_>, scope: &Scope, record: &Record) -> Result<Vec<Neighbour>> {
    let kinds: Vec<Kind> = Kind::ALL.iter().copied().filter(|&kind| kind != Kind::Turn).collect();
    let found =
        search::run(cx, reader, &Search { kinds: &kinds, ..Search::new(Some(scope), &record.content, COMPARED) })?;
    Ok(found.into_iter().map(|found| Neighbour { record: found.record, vector: None, closeness: 0.0 }).collect())
}
