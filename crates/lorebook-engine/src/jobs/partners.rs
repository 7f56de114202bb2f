//! Finding the memories that are closest to the changed ones.

use std::collections::{HashMap, HashSet};

use lorebook_api::Result;
use lorebook_core::search::{Doc, Probe, Shelf, Slot, whole_vector};
use lorebook_core::tidy::neighbours::{Point, close_pairs};
use lorebook_core::{MemoryId, Record, ScopeId};
use lorebook_store::StoredShelf;

use super::visits::DueMemory;
use crate::op_context::OpContext;

/// How many of its closest neighbours a memory is judged against.
const PARTNERS: usize = 3;
/// Beyond this many memories, reading every vector once is cheaper than asking the index about each.
pub const MOST_LOOK_UPS: usize = 1_000;

/// Ids with their cosines, closest first.
pub type Partners = Vec<(MemoryId, f32)>;

pub struct PartnerSearch<'a> {
    cx: &'a OpContext<'a>,
    scope: &'a ScopeId,
    label: &'a str,
    bar: f32,
    /// Present if the partners of all pending memories were found in one go.
    found: Option<AllPartners>,
}

struct AllPartners {
    ids: Vec<MemoryId>,
    /// For each pending memory that has a vector, cosines and places in `ids`.
    closest: HashMap<MemoryId, Vec<(f32, usize)>>,
}

impl<'a> PartnerSearch<'a> {
    /// A search among the scope's live non-events, by the model with this `label`, for those at `bar` or closer.
    pub fn new(
        cx: &'a OpContext<'a>,
        scope: &'a ScopeId,
        label: &'a str,
        bar: f32,
        pending: &[DueMemory],
    ) -> Result<Self> {
        let search = Self { cx, scope, label, bar, found: None };
        let found = (pending.len() > MOST_LOOK_UPS).then(|| search.find_all(pending)).transpose()?;
        Ok(Self { found, ..search })
    }

    /// The partners of each of these pending memories, or `None` for one that has no vector yet.
    pub fn partners_of(&self, records: &[Record]) -> Result<Vec<Option<Partners>>> {
        if let Some(AllPartners { ids, closest }) = &self.found {
            let named = |list: &Vec<(f32, usize)>| list.iter().map(|&(cosine, at)| (ids[at].clone(), cosine)).collect();
            return Ok(records.iter().map(|record| closest.get(&record.id).map(named)).collect());
        }
        let reader = self.cx.read()?;
        let open = |info| reader.open_shelf(info, Some(self.label));
        let shelves = reader.shelves(Some(self.scope))?.into_iter().map(open).collect::<Result<Vec<_>>>()?;
        let partners = |record: &Record| {
            let vector = reader.vectors_of(&record.id, self.label)?.as_deref().and_then(whole_vector);
            vector.map(|vector| self.look_up(&shelves, &record.id, &vector)).transpose()
        };
        records.iter().map(partners).collect()
    }

    fn look_up(&self, shelves: &[StoredShelf<'_>], id: &MemoryId, vector: &[f32]) -> Result<Partners> {
        let (probe, point, mut partners) = (Probe::new(vector), Point::new(vector), Partners::new());
        for shelf in shelves {
            let admit = |slot: Slot| shelf.catalog().docs().get(slot as usize).is_some_and(Doc::is_live_statement);
            // The index ranks a long memory by its closest passage, so it is asked for a few more.
            let slots: Vec<Slot> = shelf.nearest(&probe, &admit, 4 * PARTNERS)?.iter().map(|found| found.0).collect();
            for (&slot, packed) in slots.iter().zip(shelf.vectors(&slots)?) {
                let cosine = packed.as_deref().and_then(whole_vector).map(|other| point.cosine(&Point::new(&other)));
                if let Some(cosine) = cosine.filter(|&cosine| cosine >= self.bar) {
                    let other = shelf.records(&[slot])?.pop().flatten().filter(|other| other.id != *id);
                    partners.extend(other.map(|other| (other.id, cosine)));
                }
            }
        }
        partners.sort_by(|a, b| b.1.total_cmp(&a.1));
        partners.truncate(PARTNERS);
        Ok(partners)
    }

    fn find_all(&self, pending: &[DueMemory]) -> Result<AllPartners> {
        let (mut ids, mut points) = (Vec::new(), Vec::new());
        self.cx.read()?.each_fact_vector(self.scope, self.label, |id, packed| {
            if let Some(vector) = packed.and_then(whole_vector) {
                ids.push(id);
                points.push(Point::new(&vector));
            }
        })?;
        let pending: HashSet<&MemoryId> = pending.iter().map(|memory| &memory.id).collect();
        let is_new: Vec<bool> = ids.iter().map(|id| pending.contains(id)).collect();
        let mut lists = vec![Vec::<(f32, usize)>::new(); ids.len()];
        close_pairs(&points, &is_new, self.bar, |a, b, cosine| {
            for (own, other) in [(a, b), (b, a)].into_iter().filter(|&(own, _)| is_new[own]) {
                let list = &mut lists[own];
                if let Err(place) = list.binary_search_by(|held| cosine.total_cmp(&held.0).then(held.1.cmp(&other))) {
                    list.insert(place, (cosine, other));
                    list.truncate(PARTNERS);
                }
            }
        });
        drop(points);
        let of_pending = lists.into_iter().enumerate().filter(|&(place, _)| is_new[place]);
        Ok(AllPartners { closest: of_pending.map(|(place, list)| (ids[place].clone(), list)).collect(), ids })
    }
}
