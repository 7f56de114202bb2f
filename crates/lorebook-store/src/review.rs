//! Pairs of memories on one subject, those of them that wait for a person, and what has been settled.

use lorebook_core::tidy::duplicates::pair_id;
use lorebook_core::{MemoryId, Record, Result, ScopeId};

use crate::sql::{Row, params};
use crate::{Reader, Writer};

/// Two memories that were found close. It is checked again when it is read, since either may have changed.
#[derive(Debug, Clone, PartialEq)]
pub struct Pair {
    pub scope: ScopeId,
    pub id: String,
    pub memories: [MemoryId; 2],
    /// 0 if they were not compared by meaning.
    pub cosine: f64,
    /// See [`lorebook_core::facts::subject::Neighbour::closeness`].
    pub closeness: f64,
    /// Whether it is up for review.
    pub is_queued: bool,
}

impl Pair {
    /// A pair for a person to decide.
    pub fn queued(older: &Record, newer: &Record, cosine: f64) -> Self {
        let (id, memories) = (pair_id(older, newer), [older.id.clone(), newer.id.clone()]);
        Self { scope: older.scope.clone(), id, memories, cosine, closeness: 1.0, is_queued: true }
    }
}

const PAIR_COLUMNS: &str = "scope, id, first, second, cosine, closeness, is_queued";

fn read_pair(row: &mut Row<'_>) -> Result<Pair> {
    let (scope, id, memories) = (row.take()?, row.take()?, [row.take()?, row.take()?]);
    Ok(Pair { scope, id, memories, cosine: row.take()?, closeness: row.take()?, is_queued: row.take()? })
}

/// The pairs that hold the memory `?3` and meet `condition`, closest first. Each half has an index of its own.
fn pairs_with(condition: &str, limit: usize) -> String {
    let half = |side| format!("SELECT {PAIR_COLUMNS} FROM review_pairs WHERE org = ?1 AND {side} = ?3 AND {condition}");
    format!("{} UNION ALL {} ORDER BY closeness DESC, id LIMIT {limit}", half("first"), half("second"))
}

impl Reader<'_> {
    /// Queued pairs in one scope or in all, by id. Their memories may be another user's.
    pub fn pairs(&self, scope: Option<&ScopeId>, after: &str, limit: usize) -> Result<Vec<Pair>> {
        self.in_reach("review_pairs", "scope")
            .and_some("scope = ?", scope)
            .and("is_queued = 1 AND id > ?", params![after])
            .order_by("id")
            .limit(limit)
            .all(PAIR_COLUMNS, read_pair)
    }

    pub fn pair(&self, scope: &ScopeId, id: &str) -> Result<Option<Pair>> {
        self.in_reach("review_pairs", "scope")
            .and("scope = ? AND id = ? AND is_queued = 1", params![scope, id])
            .one(PAIR_COLUMNS, read_pair)
    }

    /// The closest few pairs of each of these memories, other than those that a person has kept. The other side may be
    /// one that the user cannot see.
    pub fn closest_pairs(&self, ids: &[&MemoryId]) -> Result<Vec<Pair>> {
        let sql = pairs_with("NOT EXISTS (SELECT 1 FROM verdicts WHERE org = ?1 AND key = review_pairs.id)", 12);
        let mut pairs = Vec::new();
        self.unscoped()
            .each_of(&sql, ids.iter().map(|&id| [id.into()]), |_, row| read_pair(row).map(|pair| pairs.push(pair)))?;
        Ok(pairs)
    }

    pub fn queued_pairs_with(&self, id: &MemoryId, limit: usize) -> Result<Vec<Pair>> {
        let is_live =
            |side| format!("EXISTS (SELECT 1 FROM memories WHERE org = ?1 AND id = {side} AND state = 'live')");
        let condition = format!("is_queued = 1 AND {} AND {}", is_live("first"), is_live("second"));
        self.unscoped().all(&pairs_with(&condition, limit), params![id], read_pair)
    }

    pub fn has_verdict(&self, key: &str) -> Result<bool> {
        Ok(self.org_wide("verdicts").and("key = ?", params![key]).count()? > 0)
    }

    /// A scope's live memories that cite a file.
    pub fn citing(&self, scope: &ScopeId) -> Result<Vec<Record>> {
        self.visible("memories").and("scope = ? AND state = 'live' AND cites IS NOT NULL", params![scope]).records()
    }
}

impl Writer<'_> {
    /// Returns whether it is new, or has only now been queued.
    pub fn put_pair(&self, pair: &Pair) -> Result<bool> {
        let sql = "INSERT INTO review_pairs VALUES (?1, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT (org, scope, id)
                   DO UPDATE SET is_queued = 1, cosine = excluded.cosine, closeness = excluded.closeness
                   WHERE review_pairs.is_queued < excluded.is_queued";
        let Pair { scope, id, memories: [first, second], cosine, closeness, is_queued } = pair;
        Ok(self.execute(sql, params![scope, id, first, second, *cosine, *closeness, *is_queued])? > 0)
    }

    pub fn delete_verdict(&self, key: &str) -> Result<()> {
        self.execute("DELETE FROM verdicts WHERE org = ?1 AND key = ?3", params![key]).map(drop)
    }

    pub fn put_verdict(&self, scope: &ScopeId, key: &str) -> Result<()> {
        self.execute("INSERT INTO verdicts VALUES (?1, ?3, ?4) ON CONFLICT DO NOTHING", params![key, scope]).map(drop)
    }
}
