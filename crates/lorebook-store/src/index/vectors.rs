//! Storing vectors, and knowing which are missing. A shelf's vectors are all from the one model that it is labelled with.

use std::collections::BTreeSet;
use std::ops::Range;

use lorebook_core::search::{Slot, sketch};
use lorebook_core::{MemoryId, Record, Result, ScopeId};

use super::{DocAddress, VECTORS_PER_CHUNK, slots_of_chunk};
use crate::rows::{self, COLUMNS};
use crate::sql::params;
use crate::{LockScope, Reader, Writer};

/// A memory's packed vectors, and the label of the model that made them.
#[derive(Debug, Clone, Copy)]
pub struct Vectors<'a> {
    pub label: &'a str,
    pub packed: &'a [u8],
}

impl Reader<'_> {
    /// How many memories in the organisation lack a vector from the model with this label.
    pub fn count_unembedded(&self, label: &str) -> Result<usize> {
        let outdated = "SELECT count(*) FROM vectors WHERE org = ?1 AND shelf IN (SELECT id FROM shelves WHERE org = ?1 AND vector_label <> ?3)";
        self.unscoped()
            .count(&format!("SELECT (SELECT count(*) FROM unembedded WHERE org = ?1) + ({outdated})"), params![label])
    }

    /// The shelves whose vectors are from another model, each with its scope.
    pub fn shelves_not_labelled(&self, label: &str) -> Result<Vec<(i64, ScopeId)>> {
        self.org_wide("shelves")
            .and("vector_label <> ?", params![label])
            .all("id, scope", |row| Ok((row.take()?, row.take()?)))
    }

    /// Memories that are waiting for a vector, on one shelf or on any, newest first. They may be another user's.
    pub fn unembedded(&self, shelf: Option<i64>, limit: usize) -> Result<Vec<Record>> {
        let (first, last) = shelf.map_or((0, i64::MAX), |shelf| (shelf, shelf));
        let waiting = "SELECT shelf, slot FROM unembedded WHERE org = ?1 AND shelf BETWEEN ?3 AND ?4 ORDER BY shelf DESC, slot DESC LIMIT ?5";
        let sql = format!("SELECT {COLUMNS} FROM memories WHERE org = ?1 AND shelf = ?3 AND slot = ?4");
        let addresses = self.unscoped().all(waiting, params![first, last, limit], DocAddress::read)?;
        addresses
            .iter()
            .filter_map(|address| {
                self.unscoped().one(&sql, params![address.shelf, address.slot], rows::read).transpose()
            })
            .collect()
    }

    /// How many memories on a shelf are waiting for a vector.
    pub fn count_unembedded_on(&self, shelf: i64) -> Result<usize> {
        self.org_wide("unembedded").and("shelf = ?", params![shelf]).count()
    }

    /// Visits a shelf's packed vectors in the order of their slots.
    pub(crate) fn each_vector_in(
        &self,
        shelf: i64,
        slots: Range<Slot>,
        mut visit: impl FnMut(Slot, &[u8]),
    ) -> Result<()> {
        self.each_vector_among(shelf, [slots], |_, slot, packed| visit(slot, packed))
    }

    /// The same for several runs of slots. Each visit is told its run's number.
    pub(super) fn each_vector_among(
        &self,
        shelf: i64,
        runs: impl IntoIterator<Item = Range<Slot>>,
        mut visit: impl FnMut(usize, Slot, &[u8]),
    ) -> Result<()> {
        let sql =
            "SELECT slot, packed FROM vectors WHERE org = ?1 AND shelf = ?3 AND slot >= ?4 AND slot < ?5 ORDER BY slot";
        let runs = runs.into_iter().map(|slots| [shelf.into(), slots.start.into(), slots.end.into()]);
        self.unscoped().each_of(sql, runs, |run, row| {
            visit(run, row.take()?, row.take()?);
            Ok(())
        })
    }

    /// The oldest packed vectors on a shelf.
    pub fn first_vectors(&self, shelf: i64) -> Result<Option<Vec<u8>>> {
        self.org_wide("vectors")
            .and("shelf = ?", params![shelf])
            .order_by("slot")
            .limit(1)
            .one("packed", |row| row.take().map(<[u8]>::to_vec))
    }

    /// A memory's packed vectors, if it has any from the model with this label.
    pub fn vectors_of(&self, id: &MemoryId, label: &str) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT packed FROM memories JOIN vectors USING (org, shelf, slot) JOIN shelves ON shelves.id = shelf
                   WHERE memories.org = ?1 AND memories.id = ?3 AND vector_label = ?4";
        self.unscoped().one(sql, params![id, label], |row| row.take().map(<[u8]>::to_vec))
    }
}

impl Writer<'_> {
    /// Stores the vectors made from `record`. Returns false if it has changed since, and they no longer apply.
    pub fn put_vectors(&mut self, record: &Record, vectors: Vectors<'_>) -> Result<bool> {
        self.require(LockScope::Scope(&record.scope))?;
        let Some(address) = self
            .org_wide("memories")
            .and("id = ? AND version = ? AND state <> 'trashed'", params![&record.id, record.version])
            .one("shelf, slot", DocAddress::read)?
        else {
            return Ok(false);
        };
        self.relabel(address.shelf, vectors.label)?;
        self.drop_vector(address)?;
        self.execute(
            "INSERT INTO vectors VALUES (?1, ?3, ?4, ?5)",
            params![address.shelf, address.slot, vectors.packed],
        )?;
        Ok(true)
    }

    /// Gives a shelf to the model with this label. Another model's vectors go back in the queue.
    pub fn relabel(&mut self, shelf: i64, label: &str) -> Result<()> {
        let sql = "UPDATE shelves SET vector_label = ?4 WHERE org = ?1 AND id = ?3 AND vector_label <> ?4";
        if self.execute(sql, params![shelf, label])? > 0 {
            let requeue = "INSERT INTO unembedded SELECT org, shelf, slot FROM vectors WHERE org = ?1 AND shelf = ?3 ON CONFLICT DO NOTHING";
            self.execute(requeue, params![shelf])?;
            self.execute("DELETE FROM vectors WHERE org = ?1 AND shelf = ?3", params![shelf])?;
            self.execute("DELETE FROM sketches WHERE org = ?1 AND shelf = ?3", params![shelf])?;
            self.index.vector_chunks.entry(shelf).or_default();
        }
        Ok(())
    }

    /// Tells caches that a shelf's vectors have changed, and sketches the changed chunks afresh. The last chunk is
    /// left until it is full, so that a save does not pay for it.
    pub(super) fn sketch_chunks(&self, shelf: i64, chunks: &BTreeSet<Slot>) -> Result<()> {
        let sql =
            "UPDATE shelves SET generation = generation + 1 WHERE org = ?1 AND id = ?3 RETURNING generation, slots";
        let updated = self.unscoped().one(sql, params![shelf], |row| Ok((row.take::<i64>()?, row.take::<Slot>()?)))?;
        let Some((generation, slots)) = updated else { return Ok(()) };
        for &chunk in chunks.range(..slots / VECTORS_PER_CHUNK) {
            let mut memories = Vec::new();
            self.each_vector_in(shelf, slots_of_chunk(chunk), |slot, packed| {
                memories.push(((slot % VECTORS_PER_CHUNK) as i16, packed.to_vec()));
            })?;
            let sketch = sketch(memories.iter().map(|(offset, packed)| (*offset, packed.as_slice())));
            let sql = "INSERT INTO sketches VALUES (?1, ?3, ?4, ?5, ?6) ON CONFLICT (org, shelf, block)
                       DO UPDATE SET generation = excluded.generation, sketch = excluded.sketch";
            self.execute(sql, params![shelf, chunk, generation, sketch.as_slice()])?;
        }
        Ok(())
    }

    pub(super) fn await_vector(&self, address: DocAddress) -> Result<()> {
        self.execute(
            "INSERT INTO unembedded VALUES (?1, ?3, ?4) ON CONFLICT DO NOTHING",
            params![address.shelf, address.slot],
        )
        .map(drop)
    }

    pub(super) fn drop_vector(&mut self, address: DocAddress) -> Result<()> {
        self.index.vector_chunks.entry(address.shelf).or_default().insert(address.slot / VECTORS_PER_CHUNK);
        let key = params![address.shelf, address.slot];
        self.execute("DELETE FROM unembedded WHERE org = ?1 AND shelf = ?3 AND slot = ?4", key)?;
        self.execute("DELETE FROM vectors WHERE org = ?1 AND shelf = ?3 AND slot = ?4", key).map(drop)
    }
}
