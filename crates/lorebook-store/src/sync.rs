//! What a store knows of the folder that it syncs through. It is in the database so that a restored backup forgets it
//! together with the changes themselves, and reads them again.

use lorebook_core::capture::Trail;
use lorebook_core::project::Folder;
use lorebook_core::sync::Mark;
use lorebook_core::{MemoryId, Result, ScopeId, Timestamp, build};

use crate::sql::{json, params};
use crate::{Reader, Writer};

/// Starts the marker of a repository that only another machine has a clone of.
const ELSEWHERE: &str = "elsewhere:";

impl Reader<'_> {
    pub fn sync_mark(&self, key: &str) -> Result<Option<Mark>> {
        self.own("sync_marks").and("key = ?", params![key]).one("body", |row| row.json())
    }

    /// The marks whose keys start with `prefix`.
    pub fn sync_marks(&self, prefix: &str) -> Result<Vec<(String, Mark)>> {
        let (first, last) = (prefix.to_owned(), format!("{prefix}{}", char::MAX));
        let within = self.own("sync_marks").and("key >= ? AND key < ?", params![&first, &last]);
        within.all("key, body", |row| Ok((row.take()?, row.json()?)))
    }

    /// The marks of the memories that are no longer here, and whose erasure has yet to be sent.
    pub fn unsent_erasures(&self) -> Result<Vec<(String, Mark)>> {
        let is_gone = "NOT EXISTS (SELECT 1 FROM memories WHERE memories.org = ?1 AND memories.id = sync_marks.key)";
        let gone = self.own("sync_marks").and("key LIKE 'm.%' AND is_erased = 0", &[]).and(is_gone, &[]);
        gone.all("key, body", |row| Ok((row.take()?, row.json()?)))
    }

    pub fn erased_keys(&self) -> Result<Vec<String>> {
        self.own("sync_marks").and("is_erased = 1", &[]).all("key", |row| row.take())
    }

    /// The ids of the rival edits of a memory.
    pub fn rivals_of(&self, id: &MemoryId) -> Result<Vec<MemoryId>> {
        self.own("sync_marks").and("rival = ?", params![id]).all("key", |row| row.take())
    }

    /// Whether a memory was erased here, even if a backup has been restored since.
    pub fn was_ever_erased(&self, id: &MemoryId) -> Result<bool> {
        Ok(self.org_wide("erasures").and("kind = 'memory' AND subject = ?", params![id]).count()? > 0)
    }

    /// The first revisions after position `after`, each with the id of its memory.
    pub fn revised_after(&self, after: i64, limit: usize) -> Result<Vec<(i64, MemoryId)>> {
        let later = self.visible("revisions").and("seq > ?", params![after]).by_seq();
        later.order_by("seq").limit(limit).all("seq, memory", |row| Ok((row.take()?, row.take()?)))
    }

    /// The memories that the user's sessions have used since `since`.
    pub fn used_since(&self, since: Timestamp) -> Result<Vec<MemoryId>> {
        self.own("uses").and("at >= ?", params![since]).all("DISTINCT memory", |row| row.take())
    }

    /// The scope, the session and the body of each of the user's trails, the latest first.
    pub fn every_trail(&self) -> Result<Vec<(ScopeId, String, Timestamp, Trail)>> {
        self.own("trails")
            .order_by("active_at DESC, scope")
            .all("scope, session, active_at, body", |row| Ok((row.take()?, row.take()?, row.take()?, row.json()?)))
    }

    pub fn trail_as_stored(&self, scope: &ScopeId, session: &str) -> Result<Option<(Timestamp, Trail)>> {
        let trail = self.own("trails").and("session = ? AND scope = ?", params![session, scope]);
        trail.one("active_at, body", |row| Ok((row.take()?, row.json()?)))
    }

    /// The scope and the key of each verdict.
    pub fn every_verdict(&self) -> Result<Vec<(ScopeId, String)>> {
        self.in_reach("verdicts", "scope").all("scope, key", |row| Ok((row.take()?, row.take()?)))
    }

    /// The remotes of a project's repositories in order, whether or not they have clones here.
    pub fn remotes_of(&self, project: &ScopeId) -> Result<Vec<String>> {
        let known = self.own("folders").and("project = ? AND remote IS NOT NULL", params![project]);
        known.order_by("remote").all("remote", |row| row.take())
    }

    /// The project that came from another machine, and waits for a clone of this remote.
    pub fn project_awaiting(&self, remote: &str) -> Result<Option<ScopeId>> {
        self.own("folders").and("marker = ?", params![format!("{ELSEWHERE}{remote}")]).one("project", |row| row.take())
    }
}

impl Writer<'_> {
    pub fn put_sync_mark(&self, key: &str, mark: &Mark) -> Result<()> {
        let sql = "INSERT INTO sync_marks VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (org, owner, key)
                   DO UPDATE SET is_erased = excluded.is_erased, rival = excluded.rival, body = excluded.body";
        self.execute(sql, params![key, mark.is_erased, mark.rival.as_ref(), json(mark)]).map(drop)
    }

    pub fn delete_sync_marks(&self, prefix: &str) -> Result<()> {
        let sql = "DELETE FROM sync_marks WHERE org = ?1 AND owner = ?2 AND key LIKE ?3";
        self.execute(sql, params![format!("{prefix}%")]).map(drop)
    }

    pub fn delete_trails_of(&self, session: &str) -> Result<()> {
        self.execute("DELETE FROM trails WHERE org = ?1 AND owner = ?2 AND session = ?3", params![session]).map(drop)
    }

    /// Ties a project to a remote that has no clone here.
    pub fn await_clone(&self, project: &ScopeId, remote: &str) -> Result<()> {
        let marker = format!("{ELSEWHERE}{remote}");
        let folder = build!(Folder { path: marker.clone(), marker: Some(marker), remote: Some(remote.to_owned()) });
        self.link_folder(&folder, project)
    }

    pub fn stop_awaiting(&self, remote: &str) -> Result<()> {
        let sql = "DELETE FROM folders WHERE org = ?1 AND owner = ?2 AND marker = ?3";
        self.execute(sql, params![format!("{ELSEWHERE}{remote}")]).map(drop)
    }
}
