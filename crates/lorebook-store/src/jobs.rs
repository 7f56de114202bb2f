//! What the background jobs keep, and how they find what has changed.

use std::collections::HashMap;

use lorebook_core::tidy::Job;
use lorebook_core::tidy::runs::{JobRun, Lease, Mark, RUNS_KEPT, Totals};
use lorebook_core::{MemoryId, Result, ScopeId, Timestamp};

use crate::sql::{json, params};
use crate::{Reader, Writer};

const LEASE: &str = "job_lease";
const OWN_JOB: &str = "org = ?1 AND owner = ?2 AND job = ?3";
const OWN_SUBJECT: &str = "org = ?1 AND owner = ?2 AND scope = ?3 AND subject = ?4";

/// A note that `memory` needs another look from `due_at` on.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reminder {
    pub due_at: Timestamp,
    pub memory: MemoryId,
}

impl Reader<'_> {
    pub fn lease(&self) -> Result<Option<Lease>> {
        Ok(self.flag(LEASE)?.and_then(|lease| serde_json::from_str(&lease).ok()))
    }

    pub fn job_totals(&self, job: Job) -> Result<Totals> {
        Ok(self
            .own("job_totals")
            .and("job = ?", params![job.as_str()])
            .one("body", |row| row.json())?
            .unwrap_or_default())
    }

    /// Newest first.
    pub fn job_runs(&self, job: Job, limit: usize) -> Result<Vec<JobRun>> {
        self.own("job_runs")
            .and("job = ?", params![job.as_str()])
            .order_by("number DESC")
            .limit(limit)
            .all("body", |row| row.json())
    }

    /// By scope.
    pub fn job_marks(&self, job: Job) -> Result<HashMap<ScopeId, Mark>> {
        Ok(self
            .own("job_marks")
            .and("job = ?", params![job.as_str()])
            .all("scope, body", |row| Ok((row.take()?, row.json()?)))?
            .into_iter()
            .collect())
    }

    /// The position of the newest revision in any scope.
    pub fn last_revision(&self) -> Result<i64> {
        Ok(self.org_wide("revisions").by_seq().order_by("seq DESC").limit(1).one("seq", |row| row.take())?.unwrap_or(0))
    }

    /// The ids of a scope's memories that have changed since a revision, or of all its live ones.
    pub fn changed_memories(&self, scope: &ScopeId, since: Option<i64>) -> Result<Vec<MemoryId>> {
        let Some(since) = since else {
            let live = self.visible("memories").and("scope = ? AND state = 'live'", params![scope]);
            return live.order_by("seq").all("id", |row| row.take());
        };
        let later = self.visible("revisions").and("seq > ?", params![since]);
        // With few revisions since, reading just those is cheapest. With many, most are other scopes'.
        let (later, in_scope) =
            if self.last_revision()? - since < 10_000 { (later.by_seq(), "+scope = ?") } else { (later, "scope = ?") };
        later.and(in_scope, params![scope]).all("DISTINCT +memory", |row| row.take())
    }

    /// A number that is larger for a memory that was stored later.
    pub fn seq_of(&self, id: &MemoryId) -> Result<Option<i64>> {
        self.org_wide("memories").and("id = ?", params![id]).one("seq", |row| row.take())
    }

    /// The reminders that are due by `now`.
    pub fn reminders(&self, job: Job, scope: &ScopeId, now: Timestamp) -> Result<Vec<Reminder>> {
        self.own("job_reminders")
            .and("job = ? AND scope = ? AND due_at <= ?", params![job.as_str(), scope, now])
            .all("memory, due_at", |row| Ok(Reminder { memory: row.take()?, due_at: row.take()? }))
    }

    /// When the earliest reminder is due.
    pub fn first_reminder(&self, job: Job, scope: &ScopeId) -> Result<Option<Timestamp>> {
        self.own("job_reminders")
            .and("job = ? AND scope = ?", params![job.as_str(), scope])
            .order_by("due_at")
            .limit(1)
            .one("due_at", |row| row.take())
    }

    /// The ids of the memories that wait for others on this subject. Any of them may have changed or gone since.
    pub fn waiting(&self, scope: &ScopeId, subject: &str) -> Result<Vec<MemoryId>> {
        self.own("job_waiting")
            .and("scope = ? AND subject = ?", params![scope, subject])
            .all("memory", |row| row.take())
    }

    /// Visits the id and vectors of a scope's live non-events. One with no vectors from this model has `None`.
    pub fn each_fact_vector(
        &self,
        scope: &ScopeId,
        label: &str,
        mut visit: impl FnMut(MemoryId, Option<&[u8]>),
    ) -> Result<()> {
        let columns =
            "id, (SELECT packed FROM vectors WHERE org = ?1 AND shelf = memories.shelf AND slot = memories.slot
                       AND shelf IN (SELECT id FROM shelves WHERE org = ?1 AND scope = ? AND vector_label = ?))";
        let facts =
            self.visible("memories").and("scope = ? AND state = 'live' AND content_key IS NOT NULL", params![scope]);
        facts.with_column_params(params![scope, label]).each(columns, |row| {
            visit(row.take()?, row.take()?);
            Ok(())
        })
    }
}

impl Writer<'_> {
    pub fn set_lease(&self, lease: Option<&Lease>) -> Result<()> {
        self.set_flag(LEASE, lease.and_then(|lease| serde_json::to_string(lease).ok()).as_deref())
    }

    /// Stores a run with the totals that include it, and drops the runs that are no longer kept.
    pub fn put_job_run(&self, run: &JobRun, totals: &Totals) -> Result<()> {
        let job = run.job.as_str();
        let sql =
            "INSERT INTO job_totals VALUES (?1, ?2, ?3, ?4) ON CONFLICT (org, owner, job) DO UPDATE SET body = ?4";
        self.execute(sql, params![job, json(totals)])?;
        self.execute("INSERT INTO job_runs VALUES (?1, ?2, ?3, ?4, ?5)", params![job, totals.runs, json(run)])?;
        let sql = format!("DELETE FROM job_runs WHERE {OWN_JOB} AND number <= ?4");
        self.execute(&sql, params![job, totals.runs.saturating_sub(RUNS_KEPT)]).map(drop)
    }

    /// Drops the uses from before `since` that no session's receipt holds. Everyone's, as no job runs for a reader.
    pub fn prune_uses(&self, since: Timestamp) -> Result<()> {
        let sql = "DELETE FROM uses WHERE org = ?1 AND at < ?3 AND NOT EXISTS
                   (SELECT 1 FROM sessions WHERE sessions.org = ?1 AND sessions.owner = uses.owner AND id = uses.session)";
        self.execute(sql, params![since]).map(drop)
    }

    pub fn put_job_mark(&self, job: Job, scope: &ScopeId, mark: &Mark) -> Result<()> {
        let sql = "INSERT INTO job_marks VALUES (?1, ?2, ?3, ?4, ?5)
                   ON CONFLICT (org, owner, job, scope) DO UPDATE SET body = ?5";
        self.execute(sql, params![job.as_str(), scope, json(mark)]).map(drop)
    }

    pub fn put_waiting(&self, scope: &ScopeId, subject: &str, memory: &MemoryId) -> Result<()> {
        let sql = "INSERT INTO job_waiting VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO NOTHING";
        self.execute(sql, params![scope, subject, memory]).map(drop)
    }

    pub fn delete_waiting(&self, scope: &ScopeId, subject: &str, memory: &MemoryId) -> Result<()> {
        let sql = format!("DELETE FROM job_waiting WHERE {OWN_SUBJECT} AND memory = ?5");
        self.execute(&sql, params![scope, subject, memory]).map(drop)
    }

    pub fn put_reminder(&self, job: Job, scope: &ScopeId, reminder: &Reminder) -> Result<()> {
        let sql = "INSERT INTO job_reminders VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO NOTHING";
        self.execute(sql, params![job.as_str(), scope, reminder.due_at, &reminder.memory]).map(drop)
    }

    pub fn delete_reminder(&self, job: Job, scope: &ScopeId, reminder: &Reminder) -> Result<()> {
        let sql = format!("DELETE FROM job_reminders WHERE {OWN_JOB} AND scope = ?4 AND due_at = ?5 AND memory = ?6");
        self.execute(&sql, params![job.as_str(), scope, reminder.due_at, &reminder.memory]).map(drop)
    }
}
