//! A stored shelf, as ranking reads it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use lorebook_core::search::{self, ANALYSER, Catalog, Doc, Posting, Probe, Shelf, Slot};
use lorebook_core::{Record, Result};

use super::postings::{self, SEGMENT_SLOTS};
use super::{DOCS_PER_BLOCK, ShelfInfo};
use crate::Reader;
use crate::sql::{containing, params};

/// Shelves that a long-lived process keeps in memory.
const CACHED_SHELVES: usize = 256;

/// Catalogs by shelf, each with the generation that it was read at.
#[derive(Default)]
pub(crate) struct CatalogCache(Mutex<HashMap<i64, (i64, Arc<Catalog>)>>);

impl CatalogCache {
    fn get_or_read(&self, shelf: &ShelfInfo, read: impl FnOnce() -> Result<Arc<Catalog>>) -> Result<Arc<Catalog>> {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, catalog)) = lock().get(&shelf.id).filter(|(generation, _)| *generation == shelf.generation) {
            return Ok(Arc::clone(catalog));
        }
        let catalog = read()?;
        let mut cached = lock();
        if cached.len() >= CACHED_SHELVES {
            cached.clear();
        }
        cached.insert(shelf.id, (shelf.generation, Arc::clone(&catalog)));
        Ok(catalog)
    }
}

pub struct StoredShelf<'a> {
    reader: &'a Reader<'a>,
    pub info: ShelfInfo,
    catalog: Arc<Catalog>,
    /// False when its vectors are from another model than the query's, and must not be compared with it.
    has_vectors: bool,
}

impl<'a> Reader<'a> {
    /// Opens a shelf for a search with the model that has `vector_label`.
    pub fn open_shelf(&'a self, info: ShelfInfo, vector_label: Option<&str>) -> Result<StoredShelf<'a>> {
        let read = || self.read_catalog(&info).map(Arc::new);
        let catalog = self.catalogs.map_or_else(read, |cache| cache.get_or_read(&info, read))?;
        Ok(StoredShelf { reader: self, has_vectors: vector_label == Some(&info.vector_label), info, catalog })
    }

    fn read_catalog(&self, shelf: &ShelfInfo) -> Result<Catalog> {
        if shelf.analyser != ANALYSER {
            return Ok(Catalog::default());
        }
        let mut docs = Vec::with_capacity(shelf.slots as usize);
        let sql = "SELECT block, docs FROM doc_blocks WHERE org = ?1 AND shelf = ?3 ORDER BY block";
        self.each(sql, params![shelf.id], |row| {
            docs.resize(row.take::<Slot>()?.saturating_mul(DOCS_PER_BLOCK).min(shelf.slots) as usize, Doc::default());
            docs.extend(row.take::<&[u8]>()?.as_chunks().0.iter().map(Doc::from_bytes));
            Ok(())
        })?;
        let authors =
            self.all("SELECT name FROM shelf_authors WHERE org = ?1 AND shelf = ?3", params![shelf.id], |row| {
                row.take()
            })?;
        Ok(Catalog::new(docs, authors))
    }
}

impl Shelf for StoredShelf<'_> {
    fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    fn postings(&self, term: &str) -> Result<Vec<Posting>> {
        let sql = "SELECT list FROM postings WHERE org = ?1 AND shelf = ?3 AND segment = ?4 AND term = ?5";
        let mut found = Vec::new();
        for segment in 0..self.info.slots.div_ceil(SEGMENT_SLOTS) {
            self.reader.each(sql, params![self.info.id, segment, term], |row| {
                row.take().map(|list| found.extend(postings::decode(segment, list)))
            })?;
        }
        Ok(found)
    }

    fn nearest(&self, probe: &Probe, admit: &dyn Fn(Slot) -> bool, count: usize) -> Result<Vec<(Slot, f32)>> {
        let mut scored = Vec::new();
        if self.has_vectors {
            self.reader.each(
                "SELECT slot, packed FROM vectors WHERE org = ?1 AND shelf = ?3",
                params![self.info.id],
                |row| {
                    let slot = row.take()?;
                    if admit(slot) {
                        scored.extend(probe.cosine(row.take()?).map(|cosine| (slot, cosine)));
                    }
                    Ok(())
                },
            )?;
        }
        Ok(search::best(scored, count))
    }

    fn vectors(&self, slots: &[Slot]) -> Result<Vec<Option<Vec<u8>>>> {
        let sql = "SELECT packed FROM vectors WHERE org = ?1 AND shelf = ?3 AND slot = ?4";
        let packed =
            |&slot: &Slot| self.reader.one(sql, params![self.info.id, slot], |row| row.take().map(<[u8]>::to_vec));
        slots.iter().map(|slot| if self.has_vectors { packed(slot) } else { Ok(None) }).collect()
    }

    fn containing(&self, literal: &str, count: usize) -> Result<Vec<Slot>> {
        let sql = "SELECT slot FROM memories WHERE org = ?1 AND shelf = ?3 AND state <> 'trashed'
                   AND lower(content) LIKE lower(?4) ESCAPE '\\' ORDER BY slot DESC LIMIT ?5";
        let start: String = literal.chars().take(1_000).collect();
        self.reader.all(sql, params![self.info.id, containing(&start), count], |row| row.take())
    }

    fn records(&self, slots: &[Slot]) -> Result<Vec<Option<Record>>> {
        let record = |&slot: &Slot| {
            Ok(self.reader.memories_where("shelf = ?3 AND slot = ?4", params![self.info.id, slot])?.pop())
        };
        slots.iter().map(record).collect()
    }
}
