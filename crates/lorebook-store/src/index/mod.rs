//! The search index: postings, fixed-size descriptions and vectors, partitioned into shelves.
//!
//! A shelf holds a scope's shared memories, or one user's private ones there. A search reads only the shelves that it
//! may see, so neither its cost nor its term statistics depend on anything else in the store.

mod audit;
mod cache;
mod nearest;
mod postings;
mod read;
mod repair;
mod vectors;
mod write;

#[cfg(test)]
pub(crate) mod tests;

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use lorebook_core::search::Slot;
use lorebook_core::{Result, ScopeId};

pub(crate) use cache::ShelfCache;
pub use read::StoredShelf;
pub use repair::Agreement;
pub use vectors::Vectors;
pub(crate) use write::IndexChanges;

use crate::Reader;
use crate::sql::{Row, params};

/// Descriptions in one row of `doc_blocks`.
const DOCS_PER_CHUNK: Slot = 256;
/// Memories in one row of `sketches`.
pub(crate) const VECTORS_PER_CHUNK: Slot = 1_024;
/// The tables whose rows each belong to a shelf.
const SHELF_TABLES: [&str; 6] = ["postings", "doc_blocks", "shelf_authors", "vectors", "sketches", "unembedded"];
const SHELF_COLUMNS: &str = "id, scope, slots, generation, epoch, analyser, vector_label";

pub(crate) fn slots_of_chunk(chunk: Slot) -> Range<Slot> {
    chunk * VECTORS_PER_CHUNK..(chunk + 1) * VECTORS_PER_CHUNK
}

/// Whether a table can be made again from the memories.
pub(crate) fn is_derived(table: &str) -> bool {
    SHELF_TABLES.contains(&table) || ["shelves", "gists"].contains(&table)
}

/// An epoch that no shelf has had, in this store or in a copy of it.
pub(crate) fn new_epoch() -> i64 {
    RandomState::new().hash_one(()).cast_signed()
}

/// Where a memory is in the index.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct DocAddress {
    pub shelf: i64,
    pub slot: Slot,
}

impl DocAddress {
    pub(crate) fn read(row: &mut Row<'_>) -> Result<Self> {
        Ok(Self { shelf: row.take()?, slot: row.take()? })
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ShelfInfo {
    pub id: i64,
    pub scope: ScopeId,
    pub slots: Slot,
    pub generation: i64,
    /// Nothing that was cached in another epoch holds, whatever its generation.
    pub epoch: i64,
    /// The version of the text analysis that made its postings.
    pub analyser: u32,
    /// The model that made its vectors.
    pub vector_label: String,
}

impl ShelfInfo {
    fn read(row: &mut Row<'_>) -> Result<Self> {
        Ok(Self {
            id: row.take()?,
            scope: row.take()?,
            slots: row.take()?,
            generation: row.take()?,
            epoch: row.take()?,
            analyser: row.take()?,
            vector_label: row.take()?,
        })
    }
}

impl Reader<'_> {
    /// The shelves that the user may search in `scope`, or in every scope.
    pub fn shelves(&self, scope: Option<&ScopeId>) -> Result<Vec<ShelfInfo>> {
        let shelves = self.in_reach("shelves", "scope").and("audience IN ('', ?2)", &[]).and_some("scope = ?", scope);
        let shelves = if scope.is_none() { shelves.and(crate::checkouts::NO_COPIES, &[]) } else { shelves };
        shelves.order_by("scope, audience").all(SHELF_COLUMNS, ShelfInfo::read)
    }

    /// The names of those who wrote a shelf's memories.
    pub fn authors(&self, shelf: i64) -> Result<Vec<String>> {
        self.org_wide("shelf_authors").and("shelf = ?", params![shelf]).all("name", |row| row.take())
    }
}
