//! Storing vectors, and knowing which are missing. A shelf's vectors are all from the one model that it is labelled with.

use lorebook_core::{Record, Result};

use super::Place;
use crate::rows::{self, COLUMNS};
use crate::sql::params;
use crate::{Reader, Writer};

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
        self.count(&format!("SELECT (SELECT count(*) FROM unembedded WHERE org = ?1) + ({outdated})"), params![label])
    }

    /// The shelves whose vectors are from another model.
    pub fn shelves_not_labelled(&self, label: &str) -> Result<Vec<i64>> {
        self.all("SELECT id FROM shelves WHERE org = ?1 AND vector_label <> ?3", params![label], |row| row.take())
    }

    /// Memories that are waiting for a vector, on one shelf or on any, newest first. They may be another user's.
    pub fn unembedded(&self, shelf: Option<i64>, limit: usize) -> Result<Vec<Record>> {
        let (first, last) = shelf.map_or((0, i64::MAX), |shelf| (shelf, shelf));
        let waiting = "SELECT shelf, slot FROM unembedded WHERE org = ?1 AND shelf BETWEEN ?3 AND ?4 ORDER BY shelf DESC, slot DESC LIMIT ?5";
        let sql = format!("SELECT {COLUMNS} FROM memories WHERE org = ?1 AND shelf = ?3 AND slot = ?4");
        let places = self.all(waiting, params![first, last, limit], Place::read)?;
        places
            .iter()
            .filter_map(|place| self.one(&sql, params![place.shelf, place.slot], rows::read).transpose())
            .collect()
    }

    /// How many memories on a shelf are waiting for a vector.
    pub fn count_unembedded_on(&self, shelf: i64) -> Result<usize> {
        self.count("SELECT count(*) FROM unembedded WHERE org = ?1 AND shelf = ?3", params![shelf])
    }

    /// A memory's packed vectors, if it has any from the model with this label.
    pub fn vectors_of(&self, id: &str, label: &str) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT packed FROM memories JOIN vectors USING (org, shelf, slot) JOIN shelves ON shelves.id = shelf
                   WHERE memories.org = ?1 AND memories.id = ?3 AND vector_label = ?4";
        self.one(sql, params![id, label], |row| row.take().map(<[u8]>::to_vec))
    }
}

impl Writer<'_> {
    /// Stores the vectors made from `record`. Returns false if it has changed since, and they no longer apply.
    pub fn put_vectors(&self, record: &Record, vectors: Vectors<'_>) -> Result<bool> {
        let sql = "SELECT shelf, slot FROM memories WHERE org = ?1 AND id = ?3 AND version = ?4 AND state <> 'trashed'";
        let Some(place) = self.one(sql, params![&record.id, record.version], Place::read)? else { return Ok(false) };
        self.relabel(place.shelf, vectors.label)?;
        self.drop_vector(place)?;
        self.execute("INSERT INTO vectors VALUES (?1, ?3, ?4, ?5)", params![place.shelf, place.slot, vectors.packed])?;
        Ok(true)
    }

    /// Gives a shelf to the model with this label. Another model's vectors go back in the queue.
    pub fn relabel(&self, shelf: i64, label: &str) -> Result<()> {
        let sql = "UPDATE shelves SET vector_label = ?4 WHERE org = ?1 AND id = ?3 AND vector_label <> ?4";
        if self.execute(sql, params![shelf, label])? > 0 {
            let requeue = "INSERT INTO unembedded SELECT org, shelf, slot FROM vectors WHERE org = ?1 AND shelf = ?3 ON CONFLICT DO NOTHING";
            self.execute(requeue, params![shelf])?;
            self.execute("DELETE FROM vectors WHERE org = ?1 AND shelf = ?3", params![shelf])?;
        }
        Ok(())
    }

    pub(super) fn await_vector(&self, place: Place) -> Result<()> {
        self.execute(
            "INSERT INTO unembedded VALUES (?1, ?3, ?4) ON CONFLICT DO NOTHING",
            params![place.shelf, place.slot],
        )
        .map(drop)
    }

    pub(super) fn drop_vector(&self, place: Place) -> Result<()> {
        let key = params![place.shelf, place.slot];
        self.execute("DELETE FROM unembedded WHERE org = ?1 AND shelf = ?3 AND slot = ?4", key)?;
        self.execute("DELETE FROM vectors WHERE org = ?1 AND shelf = ?3 AND slot = ?4", key).map(drop)
    }
}
