//! What a process remembers of the shelves that it has searched.
//!
//! Most processes search once, and copying anything would only slow them down. So sketches are kept from a shelf's
//! second search on, and a chunk's vectors once single look-ups in it have cost about as much as reading it whole.
//! After a write, only what it changed is read again.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use lorebook_core::Result;
use lorebook_core::search::{Catalog, Slot};

use super::{ShelfInfo, VECTORS_PER_CHUNK};

const MOST_SHELVES: usize = 256;
/// Slots on all cached shelves together, beyond the one being searched. Each takes about 100 bytes.
const MOST_SLOTS: usize = 2_000_000;
const MOST_VECTOR_BYTES: usize = 48 << 20;
const LOOK_UPS_PER_CHUNK: usize = 128;

#[derive(Default)]
pub(crate) struct ShelfCache {
    shelves: Mutex<HashMap<i64, Arc<CachedShelf>>>,
    vector_bytes: Arc<AtomicUsize>,
}

/// One generation of a shelf.
#[derive(Clone, Default)]
pub struct CachedShelf {
    generation: i64,
    epoch: i64,
    pub catalog: Catalog,
    pub chunks: Vec<Arc<CachedChunk>>,
    /// Shared by all its generations.
    was_searched: Arc<AtomicBool>,
}

/// The vectors of [`VECTORS_PER_CHUNK`] slots.
pub struct CachedChunk {
    /// The shelf's generation when the chunk was sketched, if it has been. Any change to its vectors changes this.
    pub sketched: Option<i64>,
    pub sketch: OnceLock<Vec<u8>>,
    pub vectors: OnceLock<ChunkVectors>,
    look_ups: AtomicUsize,
    /// The total of all chunks' vectors, which this one's are part of while it lives.
    vector_bytes: Arc<AtomicUsize>,
}

/// Packed vectors by their slot's offset in the chunk.
#[derive(Default)]
pub struct ChunkVectors {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl ShelfCache {
    pub fn clear(&self) {
        self.lock().clear();
    }

    fn get(&self, info: &ShelfInfo) -> Option<Arc<CachedShelf>> {
        let is_current = |shelf: &&Arc<CachedShelf>| (shelf.epoch, shelf.generation) == (info.epoch, info.generation);
        self.lock().get(&info.id).filter(is_current).cloned()
    }

    /// `read` is given an earlier generation and its catalog, and gives today's catalog and each chunk's stamp.
    pub fn open(
        &self,
        info: &ShelfInfo,
        read: impl FnOnce(i64, Catalog) -> Result<(Catalog, Vec<Option<i64>>)>,
    ) -> Result<Arc<CachedShelf>> {
        if let Some(shelf) = self.get(info) {
            return Ok(shelf);
        }
        let earlier = self.lock().remove(&info.id).filter(|shelf| shelf.epoch == info.epoch);
        let earlier = earlier.map(Arc::unwrap_or_clone).unwrap_or_default();
        // Another thread may have cached a later snapshot than this one's.
        let is_older = earlier.generation <= info.generation;
        let (catalog, stamps) =
            if is_older { read(earlier.generation, earlier.catalog) } else { read(0, Catalog::default()) }?;
        let chunk = |(number, sketched): (usize, Option<i64>)| {
            let unchanged = earlier.chunks.get(number).filter(|chunk| sketched.is_some() && chunk.sketched == sketched);
            unchanged.cloned().unwrap_or_else(|| Arc::new(CachedChunk::new(sketched, &self.vector_bytes)))
        };
        let chunks = stamps.into_iter().enumerate().map(chunk).collect();
        let was_searched = earlier.was_searched;
        let ShelfInfo { generation, epoch, .. } = *info;
        let shelf = Arc::new(CachedShelf { generation, epoch, catalog, chunks, was_searched });

        let mut shelves = self.lock();
        let slots: usize = shelves.values().map(|shelf| shelf.catalog.docs().len()).sum();
        if shelves.len() >= MOST_SHELVES || slots > MOST_SLOTS {
            shelves.clear();
        }
        shelves.insert(info.id, Arc::clone(&shelf));
        Ok(shelf)
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<i64, Arc<CachedShelf>>> {
        self.shelves.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl CachedShelf {
    /// Counts a search, and says whether there has been one before.
    pub fn begin_search(&self) -> bool {
        self.was_searched.swap(true, Relaxed)
    }
}

impl CachedChunk {
    fn new(sketched: Option<i64>, vector_bytes: &Arc<AtomicUsize>) -> Self {
        Self {
            sketched,
            sketch: OnceLock::new(),
            vectors: OnceLock::new(),
            look_ups: AtomicUsize::new(0),
            vector_bytes: Arc::clone(vector_bytes),
        }
    }

    /// Counts `look_ups` more, and says whether the chunk is now worth keeping.
    pub fn earns_a_place(&self, look_ups: usize) -> bool {
        self.look_ups.fetch_add(look_ups, Relaxed) + look_ups >= LOOK_UPS_PER_CHUNK
            && self.vector_bytes.load(Relaxed) < MOST_VECTOR_BYTES
    }

    pub fn keep(&self, mut vectors: ChunkVectors) {
        self.vectors.get_or_init(|| {
            vectors.bytes.shrink_to_fit();
            self.vector_bytes.fetch_add(vectors.bytes.len(), Relaxed);
            vectors
        });
    }
}

impl Drop for CachedChunk {
    fn drop(&mut self) {
        self.vector_bytes.fetch_sub(self.vectors.get().map_or(0, |vectors| vectors.bytes.len()), Relaxed);
    }
}

impl ChunkVectors {
    /// Slots must come in rising order.
    pub fn push(&mut self, slot: Slot, packed: &[u8]) {
        self.ends.resize((slot % VECTORS_PER_CHUNK) as usize, self.bytes.len());
        self.bytes.extend_from_slice(packed);
        self.ends.push(self.bytes.len());
    }

    pub fn get(&self, slot: Slot) -> Option<&[u8]> {
        let offset = (slot % VECTORS_PER_CHUNK) as usize;
        let end = *self.ends.get(offset)?;
        let start = offset.checked_sub(1).map_or(0, |before| self.ends[before]);
        Some(&self.bytes[start..end]).filter(|packed| !packed.is_empty())
    }
}
