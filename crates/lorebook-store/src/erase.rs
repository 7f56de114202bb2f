//! Destroying a memory or a project. [`crate::Store::scrub`] then clears the deleted bytes from the files.

use lorebook_core::context::{Delivery, Session};
use lorebook_core::{Record, Result, Visibility};

use crate::erasures::Erased;
use crate::sql::{containing, json, params};
use crate::{Part, Reader, Writer};

/// The flag that lists the ids of what has been erased but not yet scrubbed.
pub(crate) const SCRUB_PENDING: &str = "scrub_pending";

impl Reader<'_> {
    /// Every version that a memory has had, ending with `current`.
    pub fn versions_of(&self, current: &Record) -> Result<Vec<Record>> {
        let sql = "SELECT before FROM revisions WHERE org = ?1 AND memory = ?3 AND before IS NOT NULL ORDER BY seq";
        let mut versions = self.all(sql, params![&current.id], |row| row.json())?;
        versions.push(current.clone());
        Ok(versions)
    }

    /// The ids of the memories that have been erased from `scope` and from `global`.
    pub fn erased_ids(&self, scope: &str) -> Result<Vec<String>> {
        let sql = "SELECT key FROM erased WHERE org = ?1 AND scope IN (?3, 'global') AND key > 'm.' AND key < 'm/'";
        self.all(sql, params![scope], |row| row.take())
    }

    /// Whether `record` has been erased from its scope, or with `or_alike` one of the same content or source.
    pub fn was_erased(&self, record: &Record, or_alike: bool) -> Result<bool> {
        let sql = "SELECT count(*) FROM erased WHERE org = ?1 AND scope = ?3 AND key IN (?4, ?5, ?6) AND audience IN ('', ?2)";
        let (content_key, source_key) =
            (or_alike.then(|| record.content_key()), record.source_key.as_deref().filter(|_| or_alike));
        Ok(self.count(sql, params![&record.scope, &record.id, content_key, source_key])? > 0)
    }
}

impl Writer<'_> {
    /// Removes every version of a memory, and what was derived from it. Its history keeps only that it existed.
    pub fn erase(&mut self, record: &Record) -> Result<()> {
        self.require(Part::Everything)?;
        let id = &record.id;
        let versions = self.versions_of(record)?;
        for version in &versions {
            // An event's words can recur innocently, so only its source identifies it.
            let content_key = (!version.kind.is_event()).then(|| version.content_key());
            for key in [Some(id.clone()), content_key, version.source_key.clone()].iter().flatten() {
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
        self.execute("DELETE FROM trails WHERE org = ?1 AND session = ?3", params![record.session.as_deref()])?;
        self.execute("DELETE FROM bookmarks WHERE org = ?1 AND session = ?3", params![record.session.as_deref()])?;
        self.erase_from_deliveries(id)?;
        self.note_erasure(Erased::Memory, id)?;
        self.await_scrub(id)
    }

    /// `only_for` is the owner of a private memory.
    pub fn mark_erased(&self, scope: &str, key: &str, only_for: Option<&str>) -> Result<()> {
        let sql = "INSERT INTO erased VALUES (?1, ?3, ?4, ?5) ON CONFLICT DO NOTHING";
        self.execute(sql, params![scope, key, only_for.unwrap_or_default()]).map(drop)
    }

    /// Removes a project and everything in it, whoever owns it. Returns how many memories went.
    pub fn delete_project(&mut self, id: &str) -> Result<usize> {
        self.require(Part::Everything)?;
        self.drop_shelves(id)?;
        let changes = "DELETE FROM changes WHERE +org = ?1 AND seq IN (SELECT change FROM revisions WHERE org = ?1 AND scope = ?3)
                       AND NOT EXISTS (SELECT 1 FROM revisions WHERE org = ?1 AND change = changes.seq AND +scope <> ?3)";
        self.execute(changes, params![id])?;
        self.drop_bookmarks()?;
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
        if self.is_postgres() {
            return Ok(());
        }
        let earlier = self.flag(SCRUB_PENDING)?.unwrap_or_default();
        self.set_flag(SCRUB_PENDING, Some(&format!("{earlier} {id}")))
    }

    fn erase_from_deliveries(&self, id: &str) -> Result<()> {
        // A memory that overrode another is named beside that one's omission.
        let sql = "SELECT seq, body FROM deliveries WHERE org = ?1 AND body LIKE ?3 ESCAPE '\\'";
        for (seq, mut delivery) in
            self.all(sql, params![containing(id)], |row| Ok((row.take::<i64>()?, row.json::<Delivery>()?)))?
        {
            delivery.erase(id);
            self.execute("UPDATE deliveries SET body = ?4 WHERE org = ?1 AND seq = ?3", params![seq, json(&delivery)])?;
        }
        Ok(())
    }

    /// A name can be made from the text, and sessions keep the names that they mute or preload.
    fn erase_from_sessions(&self, name: &str, id: &str) -> Result<()> {
        let sql = "SELECT owner, body FROM sessions WHERE org = ?1 AND body LIKE ?3 ESCAPE '\\'";
        let sessions = self.all(sql, params![containing(&format!("\"{name}\""))], |row| {
            Ok((row.take::<String>()?, row.json::<Session>()?))
        })?;
        for (owner, mut session) in sessions {
            let listed = session.mute.iter_mut().chain(&mut session.preload).flatten();
            listed.filter(|listed| *listed == name).for_each(|listed| id.clone_into(listed));
            let sql = "UPDATE sessions SET body = ?5 WHERE org = ?1 AND owner = ?3 AND id = ?4";
            self.execute(sql, params![&owner, &session.id, json(&session)])?;
        }
        Ok(())
    }
}
