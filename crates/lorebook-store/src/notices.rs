//! What a user has yet to hear of: an agent's changes to their own memories.

use lorebook_core::{MemoryId, Result};

use crate::sql::params;
use crate::{Reader, Writer};

impl Reader<'_> {
    /// Each memory's id, and that of the latest change.
    pub fn notices(&self) -> Result<Vec<(MemoryId, String)>> {
        self.own("notices").order_by("memory").all("memory, change", |row| Ok((row.take()?, row.take()?)))
    }
}

impl Writer<'_> {
    pub fn put_notice(&self, memory: &MemoryId, change: &str) -> Result<()> {
        let sql =
            "INSERT INTO notices VALUES (?1, ?2, ?3, ?4) ON CONFLICT (org, owner, memory) DO UPDATE SET change = ?4";
        self.execute(sql, params![memory, change]).map(drop)
    }

    /// One about a later change to the memory stays.
    pub fn remove_notice(&self, memory: &MemoryId, change: &str) -> Result<()> {
        self.execute(
            "DELETE FROM notices WHERE org = ?1 AND owner = ?2 AND memory = ?3 AND change = ?4",
            params![memory, change],
        )
        .map(drop)
    }
}
