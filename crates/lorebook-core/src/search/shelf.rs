//! What ranking asks of an index, and an index held in memory.

use std::collections::{BTreeSet, HashMap};

use super::{Analysed, Catalog, Doc, Probe, Slot, best};
use crate::{Kind, Record, Result, State};

/// A memory that has a term.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Posting {
    /// The memory.
    pub slot: Slot,
    /// How often it has the term.
    pub count: u8,
}

/// One partition of the index: a scope's shared memories, or one user's private ones there.
pub trait Shelf {
    /// The description of every slot.
    fn catalog(&self) -> &Catalog;

    /// The memories that have `term`, in any order.
    fn postings(&self, term: &str) -> Result<Vec<Posting>>;

    /// The `count` admitted memories closest to `probe`, with their cosines, closest first.
    fn nearest(&self, probe: &Probe, admit: &dyn Fn(Slot) -> bool, count: usize) -> Result<Vec<(Slot, f32)>>;

    /// The cosine of each slot, or `None` where it has no vector.
    fn cosines(&self, probe: &Probe, slots: &[Slot]) -> Result<Vec<Option<f32>>> {
        Ok(self.vectors(slots)?.into_iter().map(|packed| probe.cosine(&packed?)).collect())
    }

    /// The packed vectors of each slot, or `None` where it has none.
    fn vectors(&self, slots: &[Slot]) -> Result<Vec<Option<Vec<u8>>>>;

    /// Up to `count` memories whose content holds `literal`, letter case aside. It may read the whole shelf.
    fn containing(&self, literal: &str, count: usize) -> Result<Vec<Slot>>;

    /// The memory in each slot.
    fn records(&self, slots: &[Slot]) -> Result<Vec<Option<Record>>>;
}

/// A shelf indexed on the spot, such as the memories that were current at some earlier time.
#[derive(Debug, Clone, Default)]
pub struct MemoryShelf {
    catalog: Catalog,
    postings: HashMap<String, Vec<Posting>>,
    memories: Vec<(Record, Option<Vec<u8>>)>,
}

impl MemoryShelf {
    /// Gives each memory the slot of its position. Its vectors, if any, are as [`super::pack_vectors`] made them.
    pub fn new(memories: Vec<(Record, Option<Vec<u8>>)>) -> Self {
        let mut docs = vec![Doc::default(); memories.len()];
        let mut postings = HashMap::<String, Vec<Posting>>::new();
        let mut last_turns = HashMap::new();
        let mut authors = BTreeSet::new();
        for (slot, (record, _)) in (0..).zip(&memories).filter(|(_, (record, _))| record.state != State::Trashed) {
            let entry = Analysed::of(record);
            let session = record.session.as_deref().filter(|_| record.kind == Kind::Turn);
            let previous = session.and_then(|session| last_turns.insert(session, slot));
            docs[slot as usize] = Doc::new(record, &entry, slot, previous.map(|slot| (slot, docs[slot as usize])));
            authors.extend(record.author.clone());
            for (term, count) in entry.terms {
                postings.entry(term).or_default().push(Posting { slot, count });
            }
        }
        Self { catalog: Catalog::new(docs, authors.into_iter().collect()), postings, memories }
    }

    fn memory(&self, slot: Slot) -> Option<&(Record, Option<Vec<u8>>)> {
        self.catalog.doc(slot).and(self.memories.get(slot as usize))
    }

    fn cosine(&self, probe: &Probe, slot: Slot) -> Option<f32> {
        probe.cosine(self.memory(slot)?.1.as_deref()?)
    }

    fn slots(&self) -> impl DoubleEndedIterator<Item = Slot> {
        0..self.memories.len() as Slot
    }
}

impl Shelf for MemoryShelf {
    fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    fn postings(&self, term: &str) -> Result<Vec<Posting>> {
        Ok(self.postings.get(term).cloned().unwrap_or_default())
    }

    fn nearest(&self, probe: &Probe, admit: &dyn Fn(Slot) -> bool, count: usize) -> Result<Vec<(Slot, f32)>> {
        let admitted = self.slots().filter(|&slot| admit(slot));
        Ok(best(admitted.filter_map(|slot| Some((slot, self.cosine(probe, slot)?))).collect(), count))
    }

    fn vectors(&self, slots: &[Slot]) -> Result<Vec<Option<Vec<u8>>>> {
        Ok(slots.iter().map(|&slot| self.memory(slot)?.1.clone()).collect())
    }

    fn containing(&self, literal: &str, count: usize) -> Result<Vec<Slot>> {
        let literal = literal.to_lowercase();
        let holds =
            |slot| self.memory(slot).is_some_and(|(record, _)| record.content.to_lowercase().contains(&literal));
        Ok(self.slots().rev().filter(|&slot| holds(slot)).take(count).collect())
    }

    fn records(&self, slots: &[Slot]) -> Result<Vec<Option<Record>>> {
        Ok(slots.iter().map(|&slot| self.memory(slot).map(|(record, _)| record.clone())).collect())
    }
}
