//! An HNSW graph for each large shelf, in a table of its own, so that no other scope's vectors can crowd out its own.
//!
//! A background job adds the shelf's full chunks, and a save never waits for that. A search takes the graph's word only
//! for chunks that have not changed since, and reads the others as it does on SQLite.

use std::collections::{HashMap, HashSet};

use lorebook_core::search::{Probe, Slot, unpack};
use lorebook_core::{Result, ScopeId};

use crate::index::{VECTORS_PER_CHUNK, slots_of_chunk};
use crate::sql::{Backend, Lock, params};
use crate::{DocAddress, Durability, Identity, LockScope, Reader, ShelfInfo, Store, Writer};

/// The most dimensions that pgvector indexes. A wider vector goes in by its first ones, and is rescored in full.
const WIDEST: usize = 4_000;
/// The fewest neighbours that a search asks for, and the most that pgvector gives.
const BREADTH: std::ops::RangeInclusive<usize> = 400..=1_000;
/// One slot in this many shows how much a filter lets through. It is prime, so as not to keep step with any pattern.
const SAMPLE_STEP: usize = 61;

/// What a shelf's graph has found.
#[derive(Default)]
pub struct Neighbours {
    /// The chunks that need no other search.
    pub chunks: HashSet<Slot>,
    pub slots: Vec<Slot>,
}

/// A sketched chunk that its shelf's graph lacks, in part or wholly.
struct MissingChunk {
    shelf: i64,
    scope: ScopeId,
    chunk: Slot,
    generation: i64,
}

impl Reader<'_> {
    /// At least `count` admitted neighbours of `probe`. If the graph cannot give that many it answers for no chunk, so
    /// a filter never starves a search. `sketched` gives a chunk's present generation.
    pub(crate) fn ask_graph(
        &self,
        shelf: &ShelfInfo,
        sketched: impl Fn(Slot) -> Option<i64>,
        probe: &Probe,
        admit: &dyn Fn(Slot) -> bool,
        count: usize,
    ) -> Result<Neighbours> {
        if !matches!(self.backend(), Backend::Postgres { hnsw_from } if shelf.slots as usize >= hnsw_from) {
            return Ok(Neighbours::default());
        }
        let sample = (0..shelf.slots).step_by(SAMPLE_STEP);
        let thinning = sample.len() as f32 / sample.filter(|&slot| admit(slot)).count() as f32;
        let breadth = ((2.0 * count as f32 * thinning) as usize).max(*BREADTH.start());
        if !BREADTH.contains(&breadth) {
            return Ok(Neighbours::default());
        }
        let query = probe.unit();
        let stamps = self
            .org_wide("graph_blocks")
            .and("shelf = ? AND width = ?", params![shelf.id, query.len()])
            .all("block, generation", |row| Ok((row.take()?, row.take()?)))?;
        let current = stamps.into_iter().filter(|&(chunk, generation)| sketched(chunk) == generation);
        let chunks: HashSet<Slot> = current.map(|(chunk, _)| chunk).collect();
        if chunks.is_empty() {
            return Ok(Neighbours::default());
        }

        self.unscoped().each("SELECT set_config('hnsw.ef_search', ?3::text, true)", params![breadth], |_| Ok(()))?;
        // The index gives `breadth` rows. The inner query has the text parsed once, and not for each of them.
        let (order, most) = ("point <=> (SELECT ?3::halfvec)", BREADTH.end());
        let sql = format!("SELECT slot FROM graph_{} ORDER BY {order} LIMIT {most}", shelf.id);
        let mut slots: Vec<Slot> = self.unscoped().all(&sql, params![literal(&query)], |row| row.take())?;
        let mut seen = HashSet::new();
        slots.retain(|&slot| chunks.contains(&(slot / VECTORS_PER_CHUNK)) && admit(slot) && seen.insert(slot));
        // They come in nearly their true order, so a few spare are enough to rescore.
        slots.truncate(count + count / 4);
        Ok(if slots.len() < count { Neighbours::default() } else { Neighbours { chunks, slots } })
    }

    /// Whether a shelf's graph, if it has one, holds just the shelf's vectors in every chunk that it answers for.
    pub(crate) fn is_graph_sound(&self, shelf: i64) -> Result<bool> {
        if self.graph_width(shelf)?.is_none() {
            return Ok(true);
        }
        if self.unscoped().count(&format!("SELECT count(to_regclass('graph_{shelf}'))"), &[])? == 0 {
            return Ok(false);
        }
        let vectors = "SELECT slot FROM vectors WHERE org = ?1 AND shelf = ?3";
        let current = "SELECT block FROM graph_blocks JOIN sketches USING (org, shelf, block, generation)
                       WHERE org = ?1 AND shelf = ?3";
        let missing =
            format!("{vectors} AND slot / {VECTORS_PER_CHUNK} IN ({current}) EXCEPT SELECT slot FROM graph_{shelf}");
        let extra = format!("SELECT slot FROM graph_{shelf} EXCEPT {vectors}");
        Ok(self
            .unscoped()
            .count(&format!("SELECT count(*) FROM (({missing}) UNION ({extra})) AS wrong"), params![shelf])?
            == 0)
    }

    /// Whether [`Store::extend_graph`] has anything to do.
    pub fn is_graph_behind(&self) -> Result<bool> {
        Ok(!self.pending_chunks(1)?.is_empty())
    }

    /// Up to `limit`, all of one shelf.
    fn pending_chunks(&self, limit: usize) -> Result<Vec<MissingChunk>> {
        let Backend::Postgres { hnsw_from: least } = self.backend() else { return Ok(Vec::new()) };
        let sql = "SELECT shelf, scope, block, s.generation FROM sketches s JOIN shelves ON shelves.id = shelf
                   WHERE s.org = ?1 AND slots >= ?3 AND EXISTS (SELECT 1 FROM vectors WHERE org = ?1 AND shelf = s.shelf)
                   AND NOT EXISTS (SELECT 1 FROM graph_blocks
                                   WHERE org = ?1 AND (shelf, block, generation) = (s.shelf, s.block, s.generation))
                   ORDER BY shelf, block LIMIT ?4";
        let mut pending = self.unscoped().all(sql, params![least, limit], |row| {
            Ok(MissingChunk { shelf: row.take()?, scope: row.take()?, chunk: row.take()?, generation: row.take()? })
        })?;
        pending.truncate(pending.iter().take_while(|chunk| chunk.shelf == pending[0].shelf).count());
        Ok(pending)
    }

    /// The width of the vectors in a shelf's graph, if it has one.
    fn graph_width(&self, shelf: i64) -> Result<Option<usize>> {
        if self.backend() == Backend::Sqlite {
            return Ok(None);
        }
        self.org_wide("graph_blocks").and("shelf = ?", params![shelf]).limit(1).one("width", |row| row.take())
    }
}

impl Store {
    /// Adds a chunk to a graph, or starts a graph with up to `first_chunks`, which is several times quicker than adding
    /// them later. Returns how many went in. Only one process may do this at a time.
    pub fn extend_graph(&self, identity: &Identity, first_chunks: usize) -> Result<usize> {
        // The slow part holds no lock. What changes meanwhile is taken out again at the end.
        let writer = Writer::new(self.begin_writing(Durability::Relaxed, &[])?, identity, LockScope::Nothing);
        let mut pending = writer.pending_chunks(first_chunks)?;
        let Some((shelf, scope)) = pending.first().map(|first| (first.shelf, first.scope.clone())) else {
            return Ok(0);
        };
        let width = match writer.graph_width(shelf)? {
            Some(width) => {
                pending.truncate(1);
                writer.add_points(&pending[0], width).map(|()| width)?
            }
            None => writer.create_graph(shelf, &pending)?,
        };

        writer.connection.lock(Lock::Beside(identity.org))?;
        writer.hold(LockScope::Scope(&scope))?;
        let now: HashMap<Slot, i64> = writer
            .org_wide("sketches")
            .and("shelf = ?", params![shelf])
            .all("block, generation", |row| Ok((row.take()?, row.take()?)))?
            .into_iter()
            .collect();
        let mut added = 0;
        for MissingChunk { chunk, generation, .. } in pending {
            if now.get(&chunk) == Some(&generation) {
                let sql = "INSERT INTO graph_blocks VALUES (?1, ?3, ?4, ?5, ?6)
                           ON CONFLICT (org, shelf, block) DO UPDATE SET generation = ?5";
                added += writer.execute(sql, params![shelf, chunk, generation, width])?;
            } else {
                let (slots, sql) =
                    (slots_of_chunk(chunk), format!("DELETE FROM graph_{shelf} WHERE slot >= ?3 AND slot < ?4"));
                writer.execute(&sql, params![slots.start, slots.end])?;
            }
        }
        if added > 0 { writer.commit().map(|()| added) } else { Ok(0) }
    }
}

impl Writer<'_> {
    /// Returns the width of its vectors.
    fn create_graph(&self, shelf: i64, chunks: &[MissingChunk]) -> Result<usize> {
        let newest = self
            .org_wide("vectors")
            .and("shelf = ?", params![shelf])
            .order_by("slot DESC")
            .limit(1)
            .one("packed", |row| Ok(unpack(row.take()?).next()))?;
        let width = newest.flatten().map_or(1, |vector| vector.len());
        let columns = format!("slot BIGINT, passage BIGINT, point halfvec({}) NOT NULL", width.min(WIDEST));
        self.execute(&format!("CREATE TABLE graph_{shelf} ({columns}, PRIMARY KEY (slot, passage))"), &[])?;
        chunks.iter().try_for_each(|chunk| self.add_points(chunk, width))?;
        // Parallel workers would need more shared memory than a container has by default.
        let settings = "SELECT set_config('maintenance_work_mem', '256MB', true),
                               set_config('max_parallel_maintenance_workers', '0', true)";
        self.execute(settings, &[])?;
        self.execute(&format!("CREATE INDEX ON graph_{shelf} USING hnsw (point halfvec_cosine_ops)"), &[])?;
        Ok(width)
    }

    fn add_points(&self, pending: &MissingChunk, width: usize) -> Result<()> {
        let mut points = Vec::new();
        self.each_vector_in(pending.shelf, slots_of_chunk(pending.chunk), |slot, packed| {
            let passages = unpack(packed).filter(|vector| vector.len() == width).enumerate();
            points.extend(passages.map(|(passage, vector)| [slot.into(), passage.into(), literal(&vector).into()]));
        })?;
        let sql = format!("INSERT INTO graph_{} VALUES (?3, ?4, ?5::halfvec) ON CONFLICT DO NOTHING", pending.shelf);
        self.execute_each(&sql, points)
    }

    pub(crate) fn drop_from_graph(&self, address: DocAddress) -> Result<()> {
        if self.graph_width(address.shelf)?.is_some() {
            self.execute(&format!("DELETE FROM graph_{} WHERE slot = ?3", address.shelf), params![address.slot])?;
        }
        Ok(())
    }

    pub(crate) fn drop_graph(&self, shelf: i64) -> Result<()> {
        if self.graph_width(shelf)?.is_some() {
            self.execute("DELETE FROM graph_blocks WHERE org = ?1 AND shelf = ?3", params![shelf])?;
            self.execute(&format!("DROP TABLE IF EXISTS graph_{shelf}"), &[])?;
        }
        Ok(())
    }
}

/// A cosine ignores length, so a vector is written as whole numbers that half precision holds exactly.
fn literal(vector: &[f32]) -> String {
    let vector = &vector[..vector.len().min(WIDEST)];
    let largest = vector.iter().fold(0.0_f32, |largest, component| largest.max(component.abs()));
    format!("{:?}", Vec::from_iter(vector.iter().map(|component| (component / largest * 2047.0).round() as i16)))
}
