//! What capture keeps besides memories: each session's trail, and where it is turned off. Both are a user's own.

use lorebook_core::capture::Trail;
use lorebook_core::context::handle_of;
use lorebook_core::digest;
use lorebook_core::{Record, Result, ScopeId, Timestamp};

use crate::sql::{containing, json, params};
use crate::{Reader, Writer};

const TRAIL_COLUMNS: &str = "session, scope, active_at, body";

pub struct StoredTrail {
    pub session: String,
    pub scope: ScopeId,
    pub trail: Trail,
}

fn read_trail(row: &mut crate::sql::Row<'_>) -> Result<StoredTrail> {
    let (session, scope, active_at) = (row.take()?, row.take()?, row.take()?);
    let mut trail: Trail = row.json()?;
    // Format 1 kept no record of the work.
    trail.work.active_at.get_or_insert(active_at);
    Ok(StoredTrail { session, scope, trail })
}

impl Reader<'_> {
    pub fn trail(&self, scope: &ScopeId, session: &str) -> Result<Trail> {
        Ok(self
            .own("trails")
            .and("session = ? AND scope = ?", params![session, scope])
            .one("body", |row| row.json())?
            .unwrap_or_default())
    }

    /// The user's captured sessions, the most recently active first. `mention` is only a prefilter: it may be anywhere
    /// in a trail's JSON, so the caller checks the field that it means.
    pub fn trails(
        &self,
        scope: Option<&ScopeId>,
        since: Timestamp,
        mention: Option<&str>,
        limit: usize,
    ) -> Result<Vec<StoredTrail>> {
        let lately =
            self.own("trails").within_reach("scope").and("active_at >= ?", params![since]).and_some("scope = ?", scope);
        let mentioning = lately.and_some(r"body LIKE ? ESCAPE '\'", mention.map(containing));
        mentioning.order_by("active_at DESC, session").limit(limit).all(TRAIL_COLUMNS, read_trail)
    }

    /// The latest trail of the session with this id or handle.
    pub fn trail_of(&self, reference: &str) -> Result<Option<StoredTrail>> {
        let column = if digest::is_id('s', reference) { "handle = ?" } else { "session = ?" };
        let own = self.own("trails").within_reach("scope").and(column, params![reference]);
        own.order_by("active_at DESC").limit(1).one(TRAIL_COLUMNS, read_trail)
    }

    /// The user's latest prompts    /// The user's latest prompts in a scope, without the long ones, which are pasted.
    pub fn typed_prompts(&self, scope: &ScopeId, limit: usize) -> Result<Vec<Record>> {
        self.own("memories")
            .and(
                "scope = ? AND kind = 'turn' AND role = 'user' AND +state = 'live' AND length(content) <= 1200",
                params![scope],
            )
            .order_by("at DESC")
            .limit(limit)
            .records()
    }

    /// `subject` is a project's id or a session's handle.
    pub fn is_capture_off(&self, subject: &str) -> Result<bool> {
        Ok(self.own("capture_off").and("subject = ?", params![subject]).count()? > 0)
    }

    /// The projects and sessions for which the user has turned capture off.
    pub fn capture_off(&self) -> Result<Vec<String>> {
        self.own("capture_off").order_by("subject").all("subject", |row| row.take())
    }

    /// The newest live errors that have a fix and whose command mentions `program`.
    pub fn fixed_errors(&self, scope: &ScopeId, program: &str, limit: usize) -> Result<Vec<Record>> {
        self.visible("memories")
            .and("scope = ? AND state = 'live' AND kind = 'error' AND fixed_command IS NOT NULL", params![scope])
            .and(r"fixed_command LIKE ? ESCAPE '\'", params![containing(program)])
            .order_by("seq DESC")
            .limit(limit)
            .records()
    }
}

impl Writer<'_> {
    pub fn put_trail(&self, scope: &ScopeId, session: &str, trail: &Trail, now: Timestamp) -> Result<()> {
        let sql = "INSERT INTO trails VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT (org, owner, session, scope)
                   DO UPDATE SET active_at = excluded.active_at, body = excluded.body, handle = excluded.handle,
                   unread = excluded.unread";
        self.execute(sql, params![session, scope, now, json(trail), handle_of(session), trail.is_unread()]).map(drop)
    }

    pub fn set_capture_off(&self, subject: &str, off: bool) -> Result<()> {
        let sql = if off {
            "INSERT INTO capture_off VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING"
        } else {
            "DELETE FROM capture_off WHERE org = ?1 AND owner = ?2 AND subject = ?3"
        };
        self.execute(sql, params![subject]).map(drop)
    }
}
