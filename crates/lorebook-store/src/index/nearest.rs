//! Comparing a query with a shelf's vectors.

use std::hint::black_box;
use std::ops::Range;

use lorebook_core::Result;
use lorebook_core::search::{Probe, Shortlist, Slot, best};

use super::cache::{CachedChunk, ChunkVectors};
use super::{StoredShelf, VECTORS_PER_CHUNK, slots_of_chunk};
use crate::sql::params;

/// A shelf up to this size is always compared in full.
const EXACT_SLOTS: Slot = 4_096;
const CACHE_LINE: usize = 64;

impl StoredShelf<'_> {
    /// Compares in full what the sketches put forward, and every chunk that has no sketch.
    pub(super) fn find_nearest(
        &self,
        probe: &Probe,
        admit: &dyn Fn(Slot) -> bool,
        count: usize,
    ) -> Result<Vec<(Slot, f32)>> {
        let mut scored = Vec::new();
        let mut score = |slot, packed: &[u8]| scored.extend(probe.cosine(packed).map(|cosine| (slot, cosine)));
        let mut shortlist = Shortlist::new(probe, admit, count, self.info.slots);
        let is_large = self.info.slots > EXACT_SLOTS && !self.chunks().is_empty();
        for (number, chunk) in (0..).zip(self.chunks()) {
            let slots = slots_of_chunk(number);
            if chunk.sketched.is_some() && is_large {
                self.with_sketch(number, chunk, |sketch| shortlist.scan(slots.start, sketch))?;
            } else {
                self.each_in_chunk(chunk, slots, |slot, packed| {
                    if admit(slot) {
                        score(slot, packed);
                    }
                })?;
            }
        }
        let listed = shortlist.finish();
        self.each_vector(&listed, |place, packed| score(listed[place], packed))?;
        Ok(best(scored, count))
    }

    /// Visits the packed vectors of those of `slots` that have any, with their place in `slots`.
    pub(super) fn each_vector(&self, slots: &[Slot], mut visit: impl FnMut(usize, &[u8])) -> Result<()> {
        let (mut place, mut cached, mut unread) = (0, Vec::new(), Vec::new());
        for run in slots.chunk_by(|&slot, &next| slot.checked_add(1) == Some(next) && next % VECTORS_PER_CHUNK > 0) {
            if let Some(chunk) = self.chunks().get((run[0] / VECTORS_PER_CHUNK) as usize) {
                let range = run[0]..run[0] + run.len() as Slot;
                match self.kept(chunk, &range)? {
                    Some(kept) => {
                        cached.extend((place..).zip(range).filter_map(|(place, slot)| Some((place, kept.get(slot)?))))
                    }
                    None => unread.push((place, range)),
                }
            }
            place += run.len();
        }
        // Touching them all first lets the processor's cache misses overlap.
        black_box(
            cached.iter().flat_map(|(_, packed)| packed.iter().step_by(CACHE_LINE)).fold(0, |all, byte| all | byte),
        );
        cached.into_iter().for_each(|(place, packed)| visit(place, packed));
        self.reader.each_vector_among(
            self.info.id,
            unread.iter().map(|(_, range)| range.clone()),
            |run, slot, packed| {
                let (place, range) = &unread[run];
                visit(place + (slot - range.start) as usize, packed);
            },
        )
    }

    fn each_in_chunk(&self, chunk: &CachedChunk, slots: Range<Slot>, mut visit: impl FnMut(Slot, &[u8])) -> Result<()> {
        let Some(vectors) = self.kept(chunk, &slots)? else {
            return self.reader.each_vector_in(self.info.id, slots, visit);
        };
        for slot in slots {
            vectors.get(slot).into_iter().for_each(|packed| visit(slot, packed));
        }
        Ok(())
    }

    /// The chunk's vectors, if they are cached or this look at `slots` makes them worth caching.
    fn kept<'b>(&self, chunk: &'b CachedChunk, slots: &Range<Slot>) -> Result<Option<&'b ChunkVectors>> {
        if self.is_familiar && chunk.vectors.get().is_none() && chunk.earns_a_place(slots.len()) {
            let mut vectors = ChunkVectors::default();
            let whole = slots_of_chunk(slots.start / VECTORS_PER_CHUNK);
            self.reader.each_vector_in(self.info.id, whole, |slot, packed| vectors.push(slot, packed))?;
            chunk.keep(vectors);
        }
        Ok(chunk.vectors.get())
    }

    fn with_sketch(&self, number: Slot, chunk: &CachedChunk, mut visit: impl FnMut(&[u8])) -> Result<()> {
        if let Some(sketch) = chunk.sketch.get() {
            visit(sketch);
            return Ok(());
        }
        self.reader.org_wide("sketches").and("shelf = ? AND block = ?", params![self.info.id, number]).each(
            "sketch",
            |row| {
                let sketch: &[u8] = row.take()?;
                visit(if self.is_familiar { chunk.sketch.get_or_init(|| sketch.to_vec()) } else { sketch });
                Ok(())
            },
        )
    }
}
