//! Checking everything that is derived from the memories, by working it out again from their rows.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use lorebook_core::search::{ANALYSER, Analysed, Doc, Slot, passages, sketch, unpack};
use lorebook_core::{Kind, Record, Result, ScopeId, State};

use super::postings::{self, SEGMENT_SLOTS};
use super::{DOCS_PER_CHUNK, SHELF_COLUMNS, SHELF_TABLES, ShelfInfo, VECTORS_PER_CHUNK, slots_of_chunk};
use crate::Reader;
use crate::rows::{self, COLUMNS};
use crate::sql::params;

/// The condition for a memory that is not on the shelf of its scope and audience.
pub(super) const MISPLACED: &str = "org = ?1 AND NOT EXISTS (SELECT 1 FROM shelves WHERE shelves.id = memories.shelf
    AND shelves.org = ?1 AND shelves.scope = memories.scope
    AND audience = CASE WHEN visibility = 'shared' THEN '' ELSE owner END)";
/// The condition for a row of the index whose shelf has gone.
pub(super) const LEFT_OVER: &str = "org = ?1 AND shelf NOT IN (SELECT id FROM shelves WHERE org = ?1)";
const ROWS_AT_ONCE: usize = 500;

lorebook_core::word_enum! {
    /// Something that is made from the memories, and can be made again.
    pub enum Derived as "derived data" {
        /// Which shelf each memory is on, and each shelf's count of slots.
        Shelves = "shelves",
        Postings = "postings",
        Catalog = "catalog",
        Authors = "authors",
        /// The digests that find a repeat.
        Digests = "digests",
        /// The vectors, and the queue of memories that have none yet.
        Vectors = "vectors",
        Sketches = "sketches",
        Gists = "gists",
    }
}

/// Where one organisation's derived data disagrees with its memories.
#[derive(Debug, Default)]
pub(super) struct Audit {
    pub memories: usize,
    pub faulty: BTreeSet<&'static str>,
    pub shelves: BTreeMap<i64, ShelfFaults>,
    /// The scopes that have a broken gist.
    pub gists: BTreeSet<ScopeId>,
}

#[derive(Debug, Default)]
pub(super) struct ShelfFaults {
    pub parts: Vec<Derived>,
    /// The slots whose vector, or place in the queue, is wrong.
    pub vectors: Vec<Slot>,
    /// The right digest for each slot that has a wrong one.
    pub digests: Vec<(Slot, Option<String>)>,
}

impl ShelfFaults {
    fn check(&mut self, part: Derived, is_sound: bool) {
        if !is_sound && !self.parts.contains(&part) {
            self.parts.push(part);
        }
    }
}

/// What a shelf's index holds, from which each memory takes its own away. Nothing may be left.
#[derive(Default)]
struct Stored {
    /// The sum of every posting's hash.
    postings: u64,
    docs: HashMap<Slot, Doc>,
    authors: HashSet<String>,
    /// How many passages each vector has, or `None` if it is broken.
    vectors: HashMap<Slot, Option<usize>>,
    queue: HashSet<Slot>,
}

/// A turn is linked to the one that was before it when it was last written. The rows tell which that was only up to
/// the first memory that has been changed or erased.
#[derive(Default)]
struct Turns {
    unchanged: Slot,
    last: HashMap<String, (Slot, Doc)>,
}

impl Turns {
    fn expected(&mut self, slot: Slot, record: &Record, entry: &Analysed, stored: Doc) -> Doc {
        self.unchanged += Slot::from(slot == self.unchanged && record.version == 1);
        match record.session.as_ref().filter(|_| record.kind == Kind::Turn) {
            None => Doc::new(record, entry, slot, None),
            Some(_) if slot >= self.unchanged => stored.revised(record, entry),
            Some(session) => {
                let doc = Doc::new(record, entry, slot, self.last.get(session).copied());
                self.last.insert(session.clone(), (slot, doc));
                doc
            }
        }
    }
}

impl Reader<'_> {
    /// Covers the whole organisation, whoever may see it.
    pub(super) fn audit(&self) -> Result<Audit> {
        let memories = self.org_wide("memories").count()?;
        let mut audit = Audit { memories, ..Audit::default() };
        let strays = SHELF_TABLES.iter().map(|table| (*table, LEFT_OVER)).chain([("memories", MISPLACED)]);
        for (table, condition) in strays {
            if self.unscoped().count(&format!("SELECT count(*) FROM {table} WHERE {condition}"), &[])? > 0 {
                audit.faulty.insert(Derived::Shelves.as_str());
            }
        }
        for shelf in self.org_wide("shelves").all(SHELF_COLUMNS, ShelfInfo::read)? {
            let faults = self.audit_shelf(&shelf)?;
            if !faults.parts.is_empty() {
                audit.faulty.extend(faults.parts.iter().map(|part| part.as_str()));
                audit.shelves.insert(shelf.id, faults);
            }
        }
        self.org_wide("gists").each("scope, packed", |row| {
            let scope = row.take()?;
            if count_passages(row.take()?).is_none() {
                audit.faulty.insert(Derived::Gists.as_str());
                audit.gists.insert(scope);
            }
            Ok(())
        })?;
        Ok(audit)
    }

    fn audit_shelf(&self, shelf: &ShelfInfo) -> Result<ShelfFaults> {
        let mut faults = ShelfFaults::default();
        let (mut stored, mut turns) = (self.stored_index(shelf, &mut faults)?, Turns::default());
        let sql = format!(
            "SELECT slot, content_key, {COLUMNS} FROM memories WHERE org = ?1 AND shelf = ?3 AND slot >= ?4
             ORDER BY slot LIMIT {ROWS_AT_ONCE}"
        );
        let mut next = Some(0);
        while let Some(first) = next {
            let batch: Vec<(Slot, Option<String>, Record)> =
                self.unscoped()
                    .all(&sql, params![shelf.id, first], |row| Ok((row.take()?, row.take()?, rows::read(row)?)))?;
            next = batch.last().and_then(|(slot, ..)| slot.checked_add(1));
            for (slot, digest, record) in batch {
                faults.check(Derived::Shelves, slot < shelf.slots);
                let expected = (!record.kind.is_event()).then(|| record.content_key());
                faults.digests.extend((digest != expected).then_some((slot, expected)));
                if record.state != State::Trashed {
                    stored.take(slot, &record, &mut turns, &mut faults);
                }
            }
        }
        faults.check(Derived::Postings, stored.postings == 0);
        faults.check(Derived::Catalog, stored.docs.is_empty());
        // Another version's analysis is not wrong, and is replaced on the shelf's next use.
        if shelf.analyser != ANALYSER {
            faults.parts.retain(|part| ![Derived::Postings, Derived::Catalog].contains(part));
        }
        faults.vectors.extend(stored.vectors.into_keys().chain(stored.queue));
        faults.check(Derived::Vectors, faults.vectors.is_empty());
        faults.check(Derived::Digests, faults.digests.is_empty());
        faults.check(Derived::Sketches, self.are_sketches_sound(shelf)?);
        Ok(faults)
    }

    fn stored_index(&self, shelf: &ShelfInfo, faults: &mut ShelfFaults) -> Result<Stored> {
        let (mut stored, key) = (Stored::default(), params![shelf.id]);
        let from = |columns, table| format!("SELECT {columns} FROM {table} WHERE org = ?1 AND shelf = ?3");
        self.unscoped().each(&from("segment, term, list", "postings"), key, |row| {
            let (segment, term, list): (Slot, String, &[u8]) = (row.take()?, row.take()?, row.take()?);
            // Writing a list out again must change nothing, which rules out stray bytes.
            faults.check(Derived::Postings, postings::revise(segment, list, &BTreeMap::new()) == list);
            for posting in postings::decode(segment, list) {
                faults.check(Derived::Postings, posting.slot / SEGMENT_SLOTS == segment);
                stored.postings = stored.postings.wrapping_add(hash(&term, posting.slot, posting.count));
            }
            Ok(())
        })?;
        self.unscoped().each(&from("block, generation, docs", "doc_blocks"), key, |row| {
            let (chunk, generation, docs): (Slot, i64, &[u8]) = (row.take()?, row.take()?, row.take()?);
            let (docs, rest) = docs.as_chunks();
            let fits = rest.is_empty() && docs.len() <= DOCS_PER_CHUNK as usize;
            faults.check(Derived::Catalog, fits && (0..=shelf.generation).contains(&generation));
            let slots = chunk.saturating_mul(DOCS_PER_CHUNK)..Slot::MAX;
            stored.docs.extend(slots.zip(docs.iter().map(Doc::from_bytes)).filter(|(_, doc)| !doc.is_vacant()));
            Ok(())
        })?;
        self.each_vector_in(shelf.id, 0..Slot::MAX, |slot, packed| {
            _ = stored.vectors.insert(slot, count_passages(packed))
        })?;
        stored.queue = self.unscoped().all(&from("slot", "unembedded"), key, |row| row.take())?.into_iter().collect();
        stored.authors = self.authors(shelf.id)?.into_iter().collect();
        Ok(stored)
    }

    /// A chunk may lack a sketch, and is then compared in full.
    fn are_sketches_sound(&self, shelf: &ShelfInfo) -> Result<bool> {
        let sql = "SELECT block, sketch FROM sketches WHERE org = ?1 AND shelf = ?3";
        for (chunk, stored) in self
            .unscoped()
            .all(sql, params![shelf.id], |row| Ok((row.take::<Slot>()?, row.take::<&[u8]>()?.to_vec())))?
        {
            if chunk >= shelf.slots / VECTORS_PER_CHUNK {
                return Ok(false);
            }
            let mut vectors = Vec::new();
            self.each_vector_in(shelf.id, slots_of_chunk(chunk), |slot, packed| {
                vectors.push(((slot % VECTORS_PER_CHUNK) as i16, packed.to_vec()));
            })?;
            if stored != sketch(vectors.iter().map(|(offset, packed)| (*offset, packed.as_slice()))) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl Stored {
    fn take(&mut self, slot: Slot, record: &Record, turns: &mut Turns, faults: &mut ShelfFaults) {
        let entry = Analysed::of(record);
        for (term, count) in &entry.terms {
            self.postings = self.postings.wrapping_sub(hash(term, slot, *count));
        }
        let doc = self.docs.remove(&slot).unwrap_or_default();
        faults.check(Derived::Catalog, doc == turns.expected(slot, record, &entry, doc));
        faults.check(Derived::Authors, record.author.as_ref().is_none_or(|author| self.authors.contains(author)));
        let is_sound = match (self.vectors.remove(&slot), self.queue.remove(&slot)) {
            (Some(count), false) => count == Some(passages(record).len()),
            (vector, is_queued) => vector.is_none() && is_queued,
        };
        faults.vectors.extend((!is_sound).then_some(slot));
    }
}

fn hash(term: &str, slot: Slot, count: u8) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one((term, slot, count))
}

/// Packing gives each vector a length of one, or none, which few changes to its bytes leave it with.
fn count_passages(packed: &[u8]) -> Option<usize> {
    let (mut count, mut size) = (0, size_of::<u16>());
    for vector in unpack(packed) {
        let square: f64 = vector.iter().map(|&component| f64::from(component).powi(2)).sum();
        (square == 0.0 || (square - 1.0).abs() < 1e-6).then_some(())?;
        (count, size) = (count + 1, size + size_of::<f32>() + vector.len());
    }
    (count > 0 && size == packed.len()).then_some(count)
}
