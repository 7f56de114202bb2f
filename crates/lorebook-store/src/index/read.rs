//! A stored shelf, as ranking reads it.

use std::sync::Arc;

use lorebook_core::search::{ANALYSER, Catalog, Doc, Posting, Probe, Shelf, Slot};
use lorebook_core::{Record, Result};

use super::cache::{CachedChunk, CachedShelf, ShelfCache};
use super::postings::{self, SEGMENT_SLOTS};
use super::{DOCS_PER_CHUNK, ShelfInfo, VECTORS_PER_CHUNK};
use crate::Reader;
use crate::sql::{containing, params};

pub struct StoredShelf<'a> {
    pub(super) reader: &'a Reader<'a>,
    pub info: ShelfInfo,
    cached: Arc<CachedShelf>,
    /// Whether this process has searched it before, and so is likely to again.
    pub(super) is_familiar: bool,
    /// False when its vectors are from another model than the query's, and must not be compared with it.
    has_vectors: bool,
}

impl StoredShelf<'_> {
    /// The chunks of vectors that the query may be compared with.
    pub(super) fn chunks(&self) -> &[Arc<CachedChunk>] {
        if self.has_vectors { &self.cached.chunks } else { &[] }
    }
}

impl<'a> Reader<'a> {
    /// Opens a shelf for a search with the model that has `vector_label`.
    pub fn open_shelf(&'a self, info: ShelfInfo, vector_label: Option<&str>) -> Result<StoredShelf<'a>> {
        let cached = self.cached_shelf(&info)?;
        let has_vectors = vector_label == Some(&info.vector_label);
        Ok(StoredShelf { reader: self, info, is_familiar: cached.begin_search(), cached, has_vectors })
    }

    /// Reads now what a search of the shelf will need first.
    pub fn open_ahead(&self, info: &ShelfInfo) -> Result<()> {
        self.cached_shelf(info).map(drop)
    }

    fn cached_shelf(&self, info: &ShelfInfo) -> Result<Arc<CachedShelf>> {
        let read = |since, earlier| Ok((self.read_catalog(info, since, earlier)?, self.read_sketch_stamps(info)?));
        self.cache.unwrap_or(&ShelfCache::default()).open(info, read)
    }

    fn read_sketch_stamps(&self, shelf: &ShelfInfo) -> Result<Vec<Option<i64>>> {
        let mut stamps = vec![None; shelf.slots.div_ceil(VECTORS_PER_CHUNK) as usize];
        self.org_wide("sketches").and("shelf = ?", params![shelf.id]).each("block, generation", |row| {
            if let Some(stamp) = stamps.get_mut(row.take::<usize>()?) {
                *stamp = row.take()?;
            }
            Ok(())
        })?;
        Ok(stamps)
    }

    /// Brings `earlier`, which is of the generation `since`, up to date.
    fn read_catalog(&self, shelf: &ShelfInfo, since: i64, earlier: Catalog) -> Result<Catalog> {
        if shelf.analyser != ANALYSER {
            return Ok(Catalog::default());
        }
        earlier.revised(self.authors(shelf.id)?, |docs| {
            let (slots, mut has_altered) = (docs.len().max(shelf.slots as usize), false);
            docs.reserve(slots - docs.len());
            // A rebuild stamps its chunks before it raises the shelf's generation, so `since` itself is included.
            let sql = "SELECT block, docs FROM doc_blocks WHERE org = ?1 AND shelf = ?3 AND generation >= ?4";
            let known = docs.len();
            self.unscoped().each(sql, params![shelf.id, since], |row| {
                let first = (row.take::<Slot>()?.saturating_mul(DOCS_PER_CHUNK) as usize).min(slots);
                let mut stored = row.take::<&[u8]>()?.as_chunks().0.iter().map(Doc::from_bytes).take(slots - first);
                docs.resize(docs.len().max(first), Doc::default());
                for ((slot, doc), stored) in docs.iter_mut().enumerate().skip(first).zip(&mut stored) {
                    has_altered |= slot < known && *doc != stored;
                    *doc = stored;
                }
                docs.extend(stored);
                Ok(())
            })?;
            docs.resize(slots, Doc::default());
            Ok(has_altered)
        })
    }
}

impl Shelf for StoredShelf<'_> {
    fn catalog(&self) -> &Catalog {
        &self.cached.catalog
    }

    fn postings(&self, term: &str) -> Result<Vec<Posting>> {
        let sql = "SELECT list FROM postings WHERE org = ?1 AND shelf = ?3 AND segment = ?4 AND term = ?5";
        let mut found = Vec::new();
        let segments = 0..self.info.slots.div_ceil(SEGMENT_SLOTS);
        let keys = segments.map(|segment| [self.info.id.into(), segment.into(), term.into()]);
        self.reader.unscoped().each_of(sql, keys, |segment, row| {
            row.take().map(|list| found.extend(postings::decode(segment as Slot, list)))
        })?;
        Ok(found)
    }

    fn nearest(&self, probe: &Probe, admit: &dyn Fn(Slot) -> bool, count: usize) -> Result<Vec<(Slot, f32)>> {
        self.find_nearest(probe, admit, count)
    }

    fn cosines(&self, probe: &Probe, slots: &[Slot]) -> Result<Vec<Option<f32>>> {
        let mut cosines = vec![None; slots.len()];
        self.each_vector(slots, |place, packed| cosines[place] = probe.cosine(packed))?;
        Ok(cosines)
    }

    fn vectors(&self, slots: &[Slot]) -> Result<Vec<Option<Vec<u8>>>> {
        let mut vectors = vec![None; slots.len()];
        self.each_vector(slots, |place, packed| vectors[place] = Some(packed.to_vec()))?;
        Ok(vectors)
    }

    fn containing(&self, literal: &str, count: usize) -> Result<Vec<Slot>> {
        let sql = "SELECT slot FROM memories WHERE org = ?1 AND shelf = ?3 AND state <> 'trashed'
                   AND lower(content) LIKE lower(?4) ESCAPE '\\' ORDER BY slot DESC LIMIT ?5";
        let start: String = literal.chars().take(1_000).collect();
        self.reader.unscoped().all(sql, params![self.info.id, containing(&start), count], |row| row.take())
    }

    fn records(&self, slots: &[Slot]) -> Result<Vec<Option<Record>>> {
        let record = |&slot: &Slot| {
            Ok(self
                .reader
                .visible("memories")
                .and("shelf = ? AND slot = ?", params![self.info.id, slot])
                .records()?
                .pop())
        };
        slots.iter().map(record).collect()
    }
}
