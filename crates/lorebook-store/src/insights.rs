//! Insights, and the evidence that they are made from.

use lorebook_core::insights::{Insight, InsightStatus};
use lorebook_core::{Record, Result, ScopeId, Timestamp};

use crate::rows::{self, COLUMNS};
use crate::sql::{Row, json, params};
use crate::{Reader, Writer};

pub(crate) const INSIGHT_COLUMNS: &str = "scope, body";
const OWN_GISTS: &str = "org = ?1 AND owner = ?2 AND scope = ?3";

/// The scope is in a column of its own, because linking a folder moves it.
pub(crate) fn read_insight(row: &mut Row<'_>) -> Result<Insight> {
    Ok(Insight { scope: row.take()?, ..row.json()? })
}

impl Reader<'_> {
    pub fn insight(&self, id: &str) -> Result<Option<Insight>> {
        self.visible("insights").and("id = ?", params![id]).one(INSIGHT_COLUMNS, read_insight)
    }

    /// The insights of one scope or of all, in one status or in any.
    pub fn insights(&self, scope: Option<&ScopeId>, status: Option<InsightStatus>) -> Result<Vec<Insight>> {
        self.visible("insights")
            .and_some("scope = ?", scope)
            .and_some("status = ?", status.map(InsightStatus::as_str))
            .all(INSIGHT_COLUMNS, read_insight)
    }

    /// The insights that may be compared across projects. A keyed project's are its end user's business.
    pub fn insights_of_unkeyed_projects(&self) -> Result<Vec<Insight>> {
        self.visible("insights")
            .and("status IN ('active', 'applied')", &[])
            .and("scope IN (SELECT id FROM projects WHERE org = ?1 AND key IS NULL)", &[])
            .all(INSIGHT_COLUMNS, read_insight)
    }

    pub fn unannounced_insights(&self, scope: &ScopeId, min_confidence: f64) -> Result<Vec<Insight>> {
        let condition = "scope = ? AND status = 'active' AND announced = 0 AND confidence >= ? AND owner = ?2";
        self.visible("insights").and(condition, params![scope, min_confidence]).all(INSIGHT_COLUMNS, read_insight)
    }

    /// Visits the user's own evidence from `since` on: failed outcomes, and every kind that the index does not rule out.
    pub fn each_event(&self, scope: &ScopeId, since: Timestamp, mut visit: impl FnMut(Record)) -> Result<()> {
        self.own("memories")
            .and("scope = ? AND at >= ? AND state = 'live'", params![scope, since])
            .and("kind NOT IN ('fact', 'preference', 'procedure', 'turn', 'scratch') OR outcome = 'failed'", &[])
            .each(COLUMNS, |row| rows::read(row).map(&mut visit))
    }

    /// The scopes with a memory that has been used `uses` times or more.
    pub fn scopes_with_uses(&self, uses: usize) -> Result<Vec<ScopeId>> {
        self.org_wide("memories").and("uses > 0 AND uses >= ?", params![uses]).all("DISTINCT scope", |row| row.take())
    }

    /// Live memories with `uses` or more uses ever, each with how many of the user's sessions used it from `since` on.
    pub fn much_used(&self, scope: &ScopeId, uses: usize, since: Timestamp) -> Result<Vec<(usize, Record)>> {
        let lately = "SELECT count(*) FROM uses WHERE org = ?1 AND memory = memories.id AND at >= ? AND +owner = ?2";
        self.visible("memories")
            .and("scope = ? AND uses > 0 AND uses >= ? AND +state = 'live' AND kind <> 'turn'", params![scope, uses])
            .with_column_params(params![since])
            .all(&format!("({lately}), {COLUMNS}"), |row| Ok((row.take()?, rows::read(row)?)))
    }

    /// Visits the key and packed vector of each gist that is kept for a scope.
    pub fn each_gist(&self, scope: &ScopeId, mut visit: impl FnMut(String, &[u8])) -> Result<()> {
        self.own("gists").and("scope = ?", params![scope]).each("key, packed", |row| {
            visit(row.take()?, row.take()?);
            Ok(())
        })
    }
}

impl Writer<'_> {
    pub fn put_insight(&self, insight: &Insight) -> Result<()> {
        let sql = "INSERT INTO insights VALUES (?1, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10) ON CONFLICT (org, id)
                   DO UPDATE SET visibility = ?6, status = ?7, announced = ?8, confidence = ?9, body = ?10";
        let Insight { id, scope, status, pattern, announced, .. } = insight;
        let (visibility, status) = (pattern.visibility.as_str(), status.as_str());
        let values =
            params![id, scope, &pattern.owner, visibility, status, *announced, insight.confidence(), json(insight)];
        self.execute(sql, values).map(drop)
    }

    pub fn put_gist(&self, scope: &ScopeId, key: &str, packed: &[u8]) -> Result<()> {
        let sql = "INSERT INTO gists VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO NOTHING";
        self.execute(sql, params![scope, key, packed]).map(drop)
    }

    pub fn delete_gist(&self, scope: &ScopeId, key: &str) -> Result<()> {
        self.execute(&format!("DELETE FROM gists WHERE {OWN_GISTS} AND key = ?4"), params![scope, key]).map(drop)
    }
}
