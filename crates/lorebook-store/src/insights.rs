//! Insights, and the evidence that they are made from.

use lorebook_core::insights::{Insight, InsightStatus};
use lorebook_core::{Record, Result, Timestamp};

use crate::rows::{self, COLUMNS};
use crate::sql::{Conditions, Row, Value, json, params};
use crate::transaction::VISIBLE;
use crate::{Reader, Writer};

const OWN_GISTS: &str = "org = ?1 AND owner = ?2 AND scope = ?3";

/// The scope is in a column of its own, because linking a folder moves it.
pub(crate) fn read_insight(row: &mut Row<'_>) -> Result<Insight> {
    Ok(Insight { scope: row.take()?, ..row.json()? })
}

impl Reader<'_> {
    fn insights_where(&self, conditions: &str, params: &[Value<'_>]) -> Result<Vec<Insight>> {
        self.all(&format!("SELECT scope, body FROM insights WHERE {VISIBLE}{conditions}"), params, read_insight)
    }

    pub fn insight(&self, id: &str) -> Result<Option<Insight>> {
        Ok(self.insights_where(" AND id = ?3", params![id])?.pop())
    }

    /// The insights of one scope or of all, in one status or in any.
    pub fn insights(&self, scope: Option<&str>, status: Option<InsightStatus>) -> Result<Vec<Insight>> {
        let mut conditions = Conditions::default();
        conditions.and("scope = ?", scope).and("status = ?", status.map(InsightStatus::as_str));
        self.insights_where(&conditions.sql, &conditions.params)
    }

    /// The insights that may be compared across projects. A keyed project's are its end user's business.
    pub fn insights_of_unkeyed_projects(&self) -> Result<Vec<Insight>> {
        let conditions = " AND status IN ('active', 'applied') AND scope IN (SELECT id FROM projects WHERE org = ?1 AND key IS NULL)";
        self.insights_where(conditions, params![])
    }

    pub fn unannounced_insights(&self, scope: &str, min_confidence: f64) -> Result<Vec<Insight>> {
        let conditions = " AND scope = ?3 AND status = 'active' AND announced = 0 AND confidence >= ?4 AND owner = ?2";
        self.insights_where(conditions, params![scope, min_confidence])
    }

    /// Visits the user's own evidence from `since` on: failed outcomes, and every kind that the index does not rule out.
    pub fn each_event(&self, scope: &str, since: Timestamp, mut visit: impl FnMut(Record)) -> Result<()> {
        let sql = format!(
            "SELECT {COLUMNS} FROM memories WHERE org = ?1 AND owner = ?2 AND scope = ?3 AND at >= ?4
             AND state = 'live' AND (kind NOT IN ('fact', 'preference', 'procedure', 'turn', 'scratch') OR outcome = 'failed')"
        );
        self.each(&sql, params![scope, since], |row| rows::read(row).map(&mut visit))
    }

    /// The scopes with a memory that has been used `uses` times or more.
    pub fn scopes_with_uses(&self, uses: usize) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT scope FROM memories WHERE org = ?1 AND uses > 0 AND uses >= ?3";
        self.all(sql, params![uses], |row| row.take())
    }

    /// Live memories with `uses` or more uses ever, each with how many of the user's sessions used it from `since` on.
    pub fn much_used(&self, scope: &str, uses: usize, since: Timestamp) -> Result<Vec<(usize, Record)>> {
        let lately = "SELECT count(*) FROM uses WHERE org = ?1 AND memory = memories.id AND at >= ?5 AND +owner = ?2";
        let sql = format!(
            "SELECT ({lately}), {COLUMNS} FROM memories
             WHERE {VISIBLE} AND scope = ?3 AND uses > 0 AND uses >= ?4 AND +state = 'live' AND kind <> 'turn'"
        );
        self.all(&sql, params![scope, uses, since], |row| Ok((row.take()?, rows::read(row)?)))
    }

    /// Visits the key and packed vector of each gist that is kept for a scope.
    pub fn each_gist(&self, scope: &str, mut visit: impl FnMut(String, &[u8])) -> Result<()> {
        self.each(&format!("SELECT key, packed FROM gists WHERE {OWN_GISTS}"), params![scope], |row| {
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

    pub fn put_gist(&self, scope: &str, key: &str, packed: &[u8]) -> Result<()> {
        let sql = "INSERT INTO gists VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO NOTHING";
        self.execute(sql, params![scope, key, packed]).map(drop)
    }

    pub fn delete_gist(&self, scope: &str, key: &str) -> Result<()> {
        self.execute(&format!("DELETE FROM gists WHERE {OWN_GISTS} AND key = ?4"), params![scope, key]).map(drop)
    }
}
