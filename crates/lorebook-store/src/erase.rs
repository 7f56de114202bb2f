//! Destroying a memory or a project. [`crate::Store::scrub`] then clears the deleted bytes from the files.

use std::collections::HashSet;

use lorebook_core::context::{Delivery, Session};
use lorebook_core::{Error, MemoryId, Record, Result, ScopeId, Visibility, digest};

use crate::erasures::Erased;
use crate::insights::read_insight;
use crate::sql::{Backend, containing, json, params};
use crate::{LockScope, Reader, Writer};

/// The flag that lists the ids of what has been erased but not yet scrubbed.
pub(crate) const SCRUB_PENDING: &str = "scrub_pending";

/// The scope of the marks that a deleted project's events leave. Their keys name a session, and so hold anywhere.
const ANY_SCOPE: &str = "*";

/// How far the erased bytes have been cleared from the store's files.
#[derive(Debug, Default)]
pub struct Scrubbed {
    /// Why some are still there. A later call does the rest.
    pub held_up_by: Option<Error>,
    /// The files that cannot be edited, and are kept because they may be the only copy of something else.
    pub kept: Vec<String>,
}

/// The scope of the other marks of a deleted project, which hold for the next one with its name.
fn scope_after_deletion(name: &str) -> String {
    format!("{ANY_SCOPE}{}", digest::short(&name.to_lowercase()))
}

impl Reader<'_> {
    /// Whether `record` comes from a source that was read into a project that has since been erased.
    pub fn went_with_a_project(&self, record: &Record) -> Result<bool> {
        let namesake = self.project_name(&record.scope)?.map(|name| scope_after_deletion(&name));
        Ok(self
            .org_wide("erased")
            .and(
                "scope IN (?, ?) AND key = ? AND audience IN ('', ?2)",
                params![ANY_SCOPE, namesake, record.source_key.as_deref()],
            )
            .count()?
            > 0)
    }

    /// Every version that a memory has had, ending with `current`.
    pub fn versions_of(&self, current: &Record) -> Result<Vec<Record>> {
        let mut versions = self
            .org_wide("revisions")
            .and("memory = ? AND before IS NOT NULL", params![&current.id])
            .order_by("seq")
            .all("before", |row| row.json())?;
        versions.push(current.clone());
        Ok(versions)
    }

    /// The ids of the memories that have been erased from `scope` and from `global`.
    pub fn erased_ids(&self, scope: &ScopeId) -> Result<Vec<MemoryId>> {
        self.org_wide("erased")
            .and("scope IN (?, 'global') AND key > 'm.' AND key < 'm/'", params![scope])
            .all("key", |row| row.take())
    }

    /// Whether `record` has been erased from its scope, or with `or_alike` one of the same content or source.
    pub fn was_erased(&self, record: &Record, or_alike: bool) -> Result<bool> {
        let sql = "SELECT count(*) FROM erased WHERE org = ?1 AND scope = ?3 AND key IN (?4, ?5, ?6) AND audience IN ('', ?2)";
        let (content_key, source_key) =
            (or_alike.then(|| record.content_key()), record.source_key.as_deref().filter(|_| or_alike));
        Ok(self.unscoped().count(sql, params![&record.scope, &record.id, content_key, source_key])? > 0)
    }
}

impl Writer<'_> {
    /// Removes every version of some memories, and what was derived from them. History keeps only that they existed.
    pub fn erase(&mut self, records: &[Record]) -> Result<()> {
        self.require(LockScope::Everything)?;
        let Some(first) = records.first() else { return Ok(()) };
        records.iter().try_for_each(|record| self.erase_one(record))?;
        let ids: HashSet<&str> = records.iter().map(|record| record.id.as_str()).collect();
        // One pass serves them all. The pattern only spares parsing the rows that cannot name any.
        let mention = containing(if ids.len() == 1 { first.id.as_str() } else { "m." });
        self.erase_from_deliveries(&mention, &ids)?;
        let sql = "SELECT scope, body FROM insights WHERE org = ?1 AND body LIKE ?3 ESCAPE '\\'";
        for mut insight in self.unscoped().all(sql, params![mention], read_insight)? {
            let mentioned =
                Vec::from_iter(insight.pattern.evidence.iter().filter(|id| ids.contains(id.as_str())).cloned());
            mentioned.iter().for_each(|id| insight.erase(id));
            if !mentioned.is_empty() {
                self.put_insight(&insight)?;
            }
        }
        self.await_scrub(&first.id)
    }

    fn erase_one(&mut self, record: &Record) -> Result<()> {
        let id = &record.id;
        let versions = self.versions_of(record)?;
        for version in &versions {
            // An event's words can recur innocently, so only its source identifies it.
            let content_key = (!version.kind.is_event()).then(|| version.content_key());
            for key in [Some(id.to_string()), content_key, version.source_key.clone()].iter().flatten() {
                self.mark_erased(
                    &record.scope,
                    key,
                    (version.visibility == Visibility::Private).then_some(&record.owner),
                )?;
            }
            version.name.iter().try_for_each(|name| self.erase_from_sessions(name, id))?;
        }
        self.erase_derived(record, &versions)?;
        self.unindex_memory(record)?;
        self.execute("DELETE FROM memories WHERE org = ?1 AND id = ?3", params![id])?;
        self.execute("DELETE FROM uses WHERE org = ?1 AND memory = ?3", params![id])?;
        self.execute("UPDATE revisions SET before = NULL, after = NULL WHERE org = ?1 AND memory = ?3", params![id])?;
        self.erase_session_state(record)?;
        self.note_erasure(Erased::Memory, id)
    }

    /// What capture keeps of a session between its events may quote them.
    pub(crate) fn erase_session_state(&self, record: &Record) -> Result<()> {
        let of_session = "org = ?1 AND owner = ?3 AND session = ?4 AND scope = ?5";
        let key = params![&record.owner, record.session.as_deref(), &record.scope];
        let is_empty = format!("NOT EXISTS (SELECT 1 FROM memories WHERE {of_session})");
        self.execute(&format!("DELETE FROM trails WHERE {of_session} AND {is_empty}"), key)?;
        let sql = format!("SELECT body FROM trails WHERE {of_session}");
        if let Some(mut trail) = self.unscoped().one(&sql, key, |row| row.json::<lorebook_core::capture::Trail>())? {
            trail.catch_up(trail.work.erasures.saturating_add(1));
            self.execute(
                &format!("UPDATE trails SET body = ?6 WHERE {of_session}"),
                &[key.as_slice(), &[json(&trail)]].concat(),
            )?;
        }
        self.execute("DELETE FROM bookmarks WHERE org = ?1 AND session = ?3", params![record.session.as_deref()])
            .map(drop)
    }

    /// `only_for` is the owner of a private memory.
    pub fn mark_erased(&self, scope: &ScopeId, key: &str, only_for: Option<&str>) -> Result<()> {
        let sql = "INSERT INTO erased VALUES (?1, ?3, ?4, ?5) ON CONFLICT DO NOTHING";
        self.execute(sql, params![scope, key, only_for.unwrap_or_default()]).map(drop)
    }

    /// Removes a project and everything in it, whoever owns it. Returns how many memories went.
    pub fn delete_project(&mut self, id: &ScopeId) -> Result<usize> {
        self.require(LockScope::Everything)?;
        self.drop_shelves(id)?;
        self.drop_copies(Some(id), None, None)?;
        let changes = "DELETE FROM changes WHERE +org = ?1 AND seq IN (SELECT change FROM revisions WHERE org = ?1 AND scope = ?3)
                       AND NOT EXISTS (SELECT 1 FROM revisions WHERE org = ?1 AND change = changes.seq AND +scope <> ?3)";
        self.execute(changes, params![id])?;
        self.drop_bookmarks()?;
        let namesake = scope_after_deletion(&self.project_name(id)?.unwrap_or_default());
        let marks = "INSERT INTO erased SELECT DISTINCT org, CASE WHEN session IS NOT NULL AND content_key IS NULL THEN ?5 ELSE ?4 END,
                     source_key, CASE WHEN visibility = 'private' THEN owner ELSE '' END
                     FROM memories WHERE org = ?1 AND scope = ?3 AND source_key IS NOT NULL ON CONFLICT DO NOTHING";
        self.execute(marks, params![id, &namesake, ANY_SCOPE])?;
        let earlier = "INSERT INTO erased SELECT org, ?4, key, audience FROM erased WHERE org = ?1 AND scope = ?3
                       ON CONFLICT DO NOTHING";
        self.execute(earlier, params![id, &namesake])?;
        let sessions = "(owner, session) IN (SELECT owner, id FROM sessions WHERE org = ?1 AND scope = ?3)";
        let removals = [
            ("deliveries", sessions),
            ("uses", sessions),
            ("sessions", "scope = ?3"),
            ("trails", "scope = ?3"),
            ("capture_off", "subject = ?3"),
            ("revisions", "scope = ?3"),
            ("erased", "scope = ?3"),
            ("insights", "scope = ?3"),
            ("gists", "scope = ?3"),
            ("review_pairs", "scope = ?3"),
            ("verdicts", "scope = ?3"),
            ("job_marks", "scope = ?3"),
            ("job_reminders", "scope = ?3"),
            ("job_waiting", "scope = ?3"),
            ("folders", "project = ?3"),
            ("projects", "id = ?3"),
        ];
        for (table, condition) in removals {
            self.execute(&format!("DELETE FROM {table} WHERE org = ?1 AND {condition}"), params![id])?;
        }
        // In a backup, they may still be in the project that they were moved from.
        self.note_erasures(Erased::Memory, "SELECT id FROM memories WHERE org = ?1 AND scope = ?3", id)?;
        let erased = self.execute("DELETE FROM memories WHERE org = ?1 AND scope = ?3", params![id])?;
        if erased > 0 {
            self.note_erasure(Erased::Project, id)?;
            self.await_scrub(id)?;
        }
        Ok(erased)
    }

    pub(crate) fn await_scrub(&self, id: &str) -> Result<()> {
        self.withhold_answers()?;
        // Only SQLite's files are ours to rewrite.
        if self.backend() != Backend::Sqlite {
            return Ok(());
        }
        let earlier = self.flag(SCRUB_PENDING)?.unwrap_or_default();
        self.set_flag(SCRUB_PENDING, Some(&format!("{earlier} {id}")))
    }

    pub(crate) fn erase_from_deliveries(&self, mention: &str, ids: &HashSet<&str>) -> Result<()> {
        // `delivery_items` lacks what was left out or withdrawn. The pattern is only a prefilter.
        let sql = "SELECT seq, body FROM deliveries WHERE org = ?1 AND body LIKE ?3 ESCAPE '\\'";
        for (seq, mut delivery) in
            self.unscoped().all(sql, params![mention], |row| Ok((row.take::<i64>()?, row.json::<Delivery>()?)))?
        {
            let mentioned = Vec::from_iter(delivery.ids().filter_map(|id| ids.get(id.as_str())));
            if mentioned.is_empty() {
                continue;
            }
            mentioned.iter().for_each(|id| delivery.erase(id));
            self.execute("UPDATE deliveries SET body = ?4 WHERE org = ?1 AND seq = ?3", params![seq, json(&delivery)])?;
        }
        Ok(())
    }

    /// A name can be made from the text, and sessions keep the names that they mute or preload.
    fn erase_from_sessions(&self, name: &str, id: &MemoryId) -> Result<()> {
        // The pattern is only a prefilter.
        let sessions = self
            .org_wide("sessions")
            .and("body LIKE ? ESCAPE '\\'", params![containing(&format!("\"{name}\""))])
            .all("owner, body", |row| Ok((row.take::<String>()?, row.json::<Session>()?)))?;
        for (owner, mut session) in sessions {
            let listed = session.mute.iter_mut().chain(&mut session.preload).flatten();
            listed.filter(|listed| *listed == name).for_each(|listed| *listed = id.to_string());
            let sql = "UPDATE sessions SET body = ?5 WHERE org = ?1 AND owner = ?3 AND id = ?4";
            self.execute(sql, params![&owner, &session.id, json(&session)])?;
        }
        Ok(())
    }
}
