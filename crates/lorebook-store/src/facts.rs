//! What is needed to tell a current fact from an outdated one.

use lorebook_core::{Record, Result, ScopeId, Timestamp};

use crate::Reader;
use crate::sql::params;

/// The condition of the index `memories_revised`, word for word.
const REVISED: &str = "kind NOT IN ('turn', 'error', 'correction', 'scratch')
    AND (state <> 'live' OR version > 1 OR expires_at IS NOT NULL)";

impl Reader<'_> {
    /// A scope's saved memories that have been changed, replaced or forgotten, or have passed their expiry date. The
    /// latest come first.
    pub fn revised(&self, scope: &ScopeId, now: Timestamp, limit: usize) -> Result<Vec<Record>> {
        self.visible("memories")
            .and(&format!("scope = ? AND {REVISED}"), params![scope])
            .and("state <> 'live' OR version > 1 OR expires_at <= ?", params![now])
            .order_by("updated_at DESC")
            .limit(limit)
            .records()
    }

    /// The last few earlier versions of each of these memories that the user could see.
    pub fn earlier_versions(&self, records: &[Record]) -> Result<Vec<Vec<Record>>> {
        let sql = "SELECT before FROM revisions WHERE org = ?1 AND memory = ?3 AND before IS NOT NULL
                   AND (visibility = 'shared' OR owner = ?2) ORDER BY seq DESC LIMIT 5";
        let mut versions = vec![Vec::new(); records.len()];
        self.unscoped().each_of(sql, records.iter().map(|record| [(&record.id).into()]), |place, row| {
            row.json().map(|version| versions[place].push(version))
        })?;
        Ok(versions)
    }
}
