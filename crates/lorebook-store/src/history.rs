//! The audit log.

use lorebook_core::history::{ChangeRecord, Revision};
use lorebook_core::{Record, Result, Timestamp, Visibility};

use crate::sql::{Conditions, Row, json, params};
use crate::transaction::VISIBLE;
use crate::{Reader, Writer};

pub(crate) const CHANGE_COLUMNS: &str = "seq, id, at, action, actor, surface, session, undoes, undone_by";

/// A change, with its position in the log.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LoggedChange {
    pub seq: i64,
    pub change: ChangeRecord,
}

/// Which revisions count.
#[derive(Debug, Clone, Copy, Default)]
pub struct ChangeFilter<'a> {
    pub scope: Option<&'a str>,
    pub memory: Option<&'a str>,
}

impl<'a> ChangeFilter<'a> {
    fn conditions(&self) -> Conditions<'a> {
        let mut conditions = Conditions::default();
        conditions.and("memory = ?", self.memory).and("scope = ?", self.scope.filter(|_| self.memory.is_none()));
        conditions
    }

    fn within(&self, entry: &LoggedChange) -> Conditions<'a> {
        let mut conditions = self.conditions();
        // One memory has few revisions, and an import's change may have a million.
        conditions.and(if self.memory.is_some() { "+change = ?" } else { "change = ?" }, Some(entry.seq));
        conditions
    }
}

pub(crate) fn read_change(row: &mut Row<'_>) -> Result<LoggedChange> {
    Ok(LoggedChange {
        seq: row.take()?,
        change: ChangeRecord {
            id: row.take()?,
            at: row.take()?,
            action: row.word()?,
            actor: row.take()?,
            surface: row.word()?,
            session: row.take()?,
            undoes: row.take()?,
            undone_by: row.take()?,
        },
    })
}

impl Reader<'_> {
    pub fn change(&self, id: &str) -> Result<Option<LoggedChange>> {
        self.one(&format!("SELECT {CHANGE_COLUMNS} FROM changes WHERE org = ?1 AND id = ?3"), params![id], read_change)
    }

    /// The latest change before position `before` that has a visible revision which `filter` admits.
    ///
    /// Stepping a change at a time skips an import's many revisions in one seek.
    pub fn change_before(&self, filter: &ChangeFilter<'_>, before: i64) -> Result<Option<LoggedChange>> {
        let mut conditions = filter.conditions();
        conditions.and("change < ?", Some(before));
        let order = if filter.memory.is_some() { "+change" } else { "change" };
        let latest =
            format!("SELECT change FROM revisions WHERE {VISIBLE}{} ORDER BY {order} DESC LIMIT 1", conditions.sql);
        self.one(
            &format!("SELECT {CHANGE_COLUMNS} FROM changes WHERE seq = ({latest})"),
            &conditions.params,
            read_change,
        )
    }

    pub fn count_revisions(&self, entry: &LoggedChange, filter: &ChangeFilter<'_>) -> Result<usize> {
        let conditions = filter.within(entry);
        self.count(&format!("SELECT count(*) FROM revisions WHERE {VISIBLE}{}", conditions.sql), &conditions.params)
    }

    /// Whether a change also touched memories that the user cannot see, and that have not been put back since.
    pub fn stands_out_of_sight(&self, entry: &LoggedChange) -> Result<bool> {
        let undoing = "SELECT seq FROM changes WHERE org = ?1 AND seq > ?3 AND undoes = ?4 AND undone_by IS NULL";
        let put_back = format!("SELECT memory FROM revisions WHERE org = ?1 AND change IN ({undoing})");
        let sql = format!(
            "SELECT count(*) FROM revisions WHERE org = ?1 AND change = ?3 AND NOT ({VISIBLE}) AND memory NOT IN ({put_back})"
        );
        Ok(self.count(&sql, params![entry.seq, &entry.change.id])? > 0)
    }

    /// A change's revisions from before position `before`, last first, each with its own position.
    pub fn revisions(
        &self,
        entry: &LoggedChange,
        filter: &ChangeFilter<'_>,
        before: i64,
        limit: usize,
    ) -> Result<Vec<(i64, Revision)>> {
        let mut conditions = filter.within(entry);
        conditions.and("seq < ?", Some(before));
        let sql = format!(
            "SELECT seq, memory, before, after FROM revisions WHERE {VISIBLE}{} ORDER BY seq DESC LIMIT {limit}",
            conditions.sql
        );
        self.all(&sql, &conditions.params, |row| {
            let (seq, memory): (i64, String) = (row.take()?, row.take()?);
            let (before, stored_after): (_, Option<Record>) = (row.json()?, row.json()?);
            let after = stored_after.map_or_else(|| self.as_created(&memory, seq), |after| Ok(Some(after)))?;
            Ok((seq, Revision { change: entry.change.id.clone(), memory, before, after }))
        })
    }

    /// What the creation at position `seq` made, unless it has been erased.
    fn as_created(&self, memory: &str, seq: i64) -> Result<Option<Record>> {
        let sql = "SELECT before FROM revisions WHERE org = ?1 AND memory = ?3 AND seq > ?4 ORDER BY seq LIMIT 1";
        self.one(sql, params![memory, seq], |row| row.json())?.map_or_else(|| self.memory(memory), Ok)
    }

    /// For each memory of `scope` (or of any) that has been changed since `time`, what it was then.
    pub fn versions_at(&self, scope: Option<&str>, time: Timestamp) -> Result<Vec<Record>> {
        let mut conditions = Conditions::default();
        conditions
            .and("change IN (SELECT seq FROM changes WHERE org = ?1 AND at > ?)", Some(time))
            .and("scope = ?", scope);
        let firsts = format!(
            "SELECT min(seq) FROM revisions WHERE {VISIBLE} AND before IS NOT NULL{} GROUP BY memory",
            conditions.sql
        );
        self.all(
            &format!("SELECT before FROM revisions WHERE seq IN ({firsts}) ORDER BY seq"),
            &conditions.params,
            |row| row.json(),
        )
    }
}

impl Writer<'_> {
    /// Adds a change to the log, unless it is there already.
    pub fn put_change(&self, change: &ChangeRecord) -> Result<()> {
        let sql = "INSERT INTO changes (org, id, at, action, actor, surface, session, undoes, undone_by)
                   VALUES (?1, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10) ON CONFLICT DO NOTHING";
        let ChangeRecord { id, at, action, actor, surface, session, undoes, undone_by } = change;
        self.execute(sql, params![id, *at, action.as_str(), actor, surface.as_str(), session, undoes, undone_by])
            .map(drop)
    }

    pub fn set_undone_by(&self, change: &str, undone_by: Option<&str>) -> Result<()> {
        self.execute("UPDATE changes SET undone_by = ?4 WHERE org = ?1 AND id = ?3", params![change, undone_by])
            .map(drop)
    }

    /// Logs what `change` did to `memory`. Both sides are absent for a creation and for an erasure.
    pub fn put_revision(&self, change: &str, memory: &Record, sides: Option<(&Record, &Record)>) -> Result<()> {
        let sql = "INSERT INTO revisions (org, change, memory, scope, owner, visibility, before, after)
                   SELECT ?1, seq, ?4, ?5, ?6, ?7, ?8, ?9 FROM changes WHERE org = ?1 AND id = ?3";
        let (before, after) = sides.unzip();
        let was_private = before.is_some_and(|before| before.visibility == Visibility::Private);
        if was_private && after.is_some_and(|after| after.visibility == Visibility::Shared) {
            // Needed when an export is restored, which knows only what the memory has become.
            self.execute(
                "UPDATE revisions SET visibility = 'private' WHERE org = ?1 AND memory = ?3",
                params![&memory.id],
            )?;
        }
        let visibility = if was_private { Visibility::Private } else { memory.visibility }.as_str();
        self.execute(
            sql,
            params![change, &memory.id, &memory.scope, &memory.owner, visibility, json(&before), json(&after)],
        )
        .map(drop)
    }
}
