//! The audit log.

use lorebook_core::history::{ChangeRecord, Revision};
use lorebook_core::{MemoryId, Record, Result, ScopeId, Timestamp, Visibility};

use crate::query::Query;
use crate::sql::{Row, json, params};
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
    pub scope: Option<&'a ScopeId>,
    pub memory: Option<&'a MemoryId>,
}

impl<'a> ChangeFilter<'a> {
    fn revisions(&self, reader: &'a Reader<'_>) -> Query<'a> {
        let scope = self.scope.filter(|_| self.memory.is_none());
        reader.visible("revisions").and_some("memory = ?", self.memory).and_some("scope = ?", scope)
    }

    fn revisions_in(&self, reader: &'a Reader<'_>, entry: &LoggedChange) -> Query<'a> {
        // One memory has few revisions, and an import's change may have a million.
        self.revisions(reader).and(if self.memory.is_some() { "+change = ?" } else { "change = ?" }, params![entry.seq])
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
        self.org_wide("changes").and("id = ?", params![id]).one(CHANGE_COLUMNS, read_change)
    }

    /// The latest change before position `before` that has a visible revision which `filter` admits.
    ///
    /// Stepping a change at a time skips an import's many revisions in one seek.
    pub fn change_before(&self, filter: &ChangeFilter<'_>, before: i64) -> Result<Option<LoggedChange>> {
        let order = if filter.memory.is_some() { "+change DESC" } else { "change DESC" };
        let latest = filter.revisions(self).and("change < ?", params![before]).order_by(order).limit(1);
        latest.follow("change", "changes").one(CHANGE_COLUMNS, read_change)
    }

    pub fn count_revisions(&self, entry: &LoggedChange, filter: &ChangeFilter<'_>) -> Result<usize> {
        filter.revisions_in(self, entry).count()
    }

    /// Whether a change also touched memories that the user cannot see, and that have not been put back since.
    pub fn stands_out_of_sight(&self, entry: &LoggedChange) -> Result<bool> {
        let undoing = "SELECT seq FROM changes WHERE org = ?1 AND seq > ? AND undoes = ? AND undone_by IS NULL";
        let stands = format!(
            "change = ? AND memory NOT IN (SELECT memory FROM revisions WHERE org = ?1 AND change IN ({undoing}))"
        );
        let params = params![entry.seq, entry.seq, &entry.change.id];
        Ok(self.org_wide("revisions").and(&stands, params).count()?
            > self.visible("revisions").and(&stands, params).count()?)
    }

    /// A change's revisions from before position `before`, last first, each with its own position.
    pub fn revisions(
        &self,
        entry: &LoggedChange,
        filter: &ChangeFilter<'_>,
        before: i64,
        limit: usize,
    ) -> Result<Vec<(i64, Revision)>> {
        let page = filter.revisions_in(self, entry).and("seq < ?", params![before]).order_by("seq DESC").limit(limit);
        page.all("seq, memory, before, after", |row| {
            let (seq, memory): (i64, MemoryId) = (row.take()?, row.take()?);
            let (before, stored_after): (_, Option<Record>) = (row.json()?, row.json()?);
            let after = stored_after.map_or_else(|| self.as_created(&memory, seq), |after| Ok(Some(after)))?;
            Ok((seq, Revision { change: entry.change.id.clone(), memory, before, after }))
        })
    }

    /// What the creation at position `seq` made, unless it has been erased.
    fn as_created(&self, memory: &MemoryId, seq: i64) -> Result<Option<Record>> {
        self.org_wide("revisions")
            .and("memory = ? AND seq > ?", params![memory, seq])
            .order_by("seq")
            .limit(1)
            .one("before", |row| row.json())?
            .map_or_else(|| self.memory(memory), Ok)
    }

    /// For each memory of `scope` (or of any) that has been changed since `time`, what it was then.
    pub fn versions_at(&self, scope: Option<&ScopeId>, time: Timestamp) -> Result<Vec<Record>> {
        let since = "before IS NOT NULL AND change IN (SELECT seq FROM changes WHERE org = ?1 AND at > ?)";
        let later = self.visible("revisions").and(since, params![time]).and_some("scope = ?", scope);
        later.group_by("memory").follow("min(seq)", "revisions").order_by("seq").all("before", |row| row.json())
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
