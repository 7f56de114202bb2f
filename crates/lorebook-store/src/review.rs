//! Close pairs that wait for a person, and what has been settled.

use lorebook_core::{Record, Result};

use crate::sql::{Row, params};
use crate::{Reader, Writer};

/// Two memories that dedup found close. It is checked again when it is read, since either may have changed.
#[derive(Debug, Clone, PartialEq)]
pub struct Pair {
    pub scope: String,
    pub id: String,
    pub memories: [String; 2],
    pub cosine: f64,
}

const PAIR_COLUMNS: &str = "scope, id, first, second, cosine";

fn read_pair(row: &mut Row<'_>) -> Result<Pair> {
    Ok(Pair { scope: row.take()?, id: row.take()?, memories: [row.take()?, row.take()?], cosine: row.take()? })
}

impl Reader<'_> {
    /// Pairs in one scope or in all, by id. Their memories may be another user's.
    pub fn pairs(&self, scope: Option<&str>, after: &str, limit: usize) -> Result<Vec<Pair>> {
        self.in_reach("review_pairs", "scope")
            .and_some("scope = ?", scope)
            .and("id > ?", params![after])
            .order_by("id")
            .limit(limit)
            .all(PAIR_COLUMNS, read_pair)
    }

    pub fn pair(&self, scope: &str, id: &str) -> Result<Option<Pair>> {
        self.in_reach("review_pairs", "scope")
            .and("scope = ? AND id = ?", params![scope, id])
            .one(PAIR_COLUMNS, read_pair)
    }

    pub fn has_verdict(&self, key: &str) -> Result<bool> {
        Ok(self.org_wide("verdicts").and("key = ?", params![key]).count()? > 0)
    }

    /// A scope's live memories that cite a file.
    pub fn citing(&self, scope: &str) -> Result<Vec<Record>> {
        self.visible("memories").and("scope = ? AND state = 'live' AND cites IS NOT NULL", params![scope]).records()
    }
}

impl Writer<'_> {
    /// Returns whether it is new.
    pub fn put_pair(&self, pair: &Pair) -> Result<bool> {
        let sql = "INSERT INTO review_pairs VALUES (?1, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO NOTHING";
        let [first, second] = &pair.memories;
        Ok(self.execute(sql, params![&pair.scope, &pair.id, first, second, pair.cosine])? > 0)
    }

    pub fn delete_verdict(&self, key: &str) -> Result<()> {
        self.execute("DELETE FROM verdicts WHERE org = ?1 AND key = ?3", params![key]).map(drop)
    }

    pub fn put_verdict(&self, scope: &str, key: &str) -> Result<()> {
        self.execute("INSERT INTO verdicts VALUES (?1, ?3, ?4) ON CONFLICT DO NOTHING", params![key, scope]).map(drop)
    }
}
