//! Making again whatever an audit finds to be wrong. No memory changes, so there is nothing for the history.

use std::collections::BTreeSet;

use lorebook_core::Result;
use lorebook_core::search::Slot;

use super::audit::{Audit, LEFT_OVER, MISPLACED, ShelfFaults};
use super::{DocAddress, SHELF_TABLES, VECTORS_PER_CHUNK, new_epoch};
use crate::rows::{self, COLUMNS};
use crate::sql::params;
use crate::{Durability, Identity, Store, Writer};

/// How the derived data of a whole store compares with its memories.
#[derive(Debug, Default)]
pub struct Agreement {
    pub memories: usize,
    /// The names of what disagrees.
    pub faulty: BTreeSet<&'static str>,
}

impl Store {
    /// Checks every organisation, each in one snapshot, and holds up no writer.
    pub fn audit(&self) -> Result<Agreement> {
        self.audit_each(|_| Ok(()))
    }

    /// As [`Self::audit`], and rebuilds what it reports. A broken vector goes back in the queue.
    pub fn repair(&self) -> Result<Agreement> {
        self.audit_each(|identity| {
            let mut writer = self.write(identity, Durability::Full)?;
            writer.repair_shelving()?;
            let Audit { shelves, gists, .. } = writer.audit()?;
            shelves.into_iter().try_for_each(|(shelf, faults)| writer.repair_shelf(shelf, faults))?;
            writer.execute_each(
                "DELETE FROM gists WHERE org = ?1 AND scope = ?3",
                gists.iter().map(|scope| [scope.into()]),
            )?;
            writer.commit()
        })
    }

    fn audit_each(&self, if_faulty: impl Fn(&Identity) -> Result<()>) -> Result<Agreement> {
        let mut agreement = Agreement::default();
        let organisations = self.read(&Identity::local())?.organisations()?;
        for (org, _) in organisations {
            let identity = Identity { org, ..Identity::local() };
            let audit = self.read(&identity)?.audit()?;
            if !audit.faulty.is_empty() {
                if_faulty(&identity)?;
            }
            agreement.memories += audit.memories;
            agreement.faulty.extend(audit.faulty);
        }
        Ok(agreement)
    }
}

impl Writer<'_> {
    /// Gives every memory a slot on its own shelf, and removes what belongs to no shelf.
    fn repair_shelving(&mut self) -> Result<()> {
        let last = "(SELECT max(slot) FROM memories WHERE org = ?1 AND shelf = shelves.id)";
        self.execute(&format!("UPDATE shelves SET slots = {last} + 1 WHERE org = ?1 AND slots <= {last}"), &[])?;
        self.execute("UPDATE shelves SET epoch = ?3 WHERE org = ?1", params![new_epoch()])?;
        for table in SHELF_TABLES {
            self.execute(&format!("DELETE FROM {table} WHERE {LEFT_OVER}"), &[])?;
        }
        let misplaced: Vec<i64> =
            self.unscoped()
                .all(&format!("SELECT seq FROM memories WHERE {MISPLACED} ORDER BY seq"), &[], |row| row.take())?;
        // A new shelf may be given the number that they still have, so they first leave for one that cannot exist.
        self.execute(&format!("UPDATE memories SET shelf = 0, slot = seq WHERE {MISPLACED}"), &[])?;
        let sql = format!("SELECT {COLUMNS} FROM memories WHERE org = ?1 AND seq = ?3");
        for seq in misplaced {
            let Some(record) = self.unscoped().one(&sql, params![seq], rows::read)? else { continue };
            let DocAddress { shelf, slot } = self.index_memory(None, &record)?;
            self.execute(
                "UPDATE memories SET shelf = ?4, slot = ?5 WHERE org = ?1 AND seq = ?3",
                params![seq, shelf, slot],
            )?;
        }
        self.flush_index()
    }

    fn repair_shelf(&mut self, shelf: i64, faults: ShelfFaults) -> Result<()> {
        self.rebuild_shelf(shelf)?;
        let digests = faults.digests.into_iter().map(|(slot, digest)| [shelf.into(), slot.into(), digest.into()]);
        self.execute_each("UPDATE memories SET content_key = ?5 WHERE org = ?1 AND shelf = ?3 AND slot = ?4", digests)?;

        faults.vectors.into_iter().try_for_each(|slot| self.drop_vector(DocAddress { shelf, slot }))?;
        let requeue = "INSERT INTO unembedded SELECT org, shelf, slot FROM memories
                       WHERE org = ?1 AND shelf = ?3 AND state <> 'trashed'
                       AND NOT EXISTS (SELECT 1 FROM vectors WHERE org = ?1 AND shelf = ?3 AND slot = memories.slot)
                       ON CONFLICT DO NOTHING";
        self.execute(requeue, params![shelf])?;
        self.execute("DELETE FROM sketches WHERE org = ?1 AND shelf = ?3", params![shelf])?;
        let slots = self.org_wide("shelves").and("id = ?", params![shelf]).one("slots", |row| row.take::<Slot>())?;
        self.index.vector_chunks.entry(shelf).or_default().extend(0..slots.unwrap_or(0) / VECTORS_PER_CHUNK);
        self.flush_index()
    }
}
