//! What capture keeps besides memories: each session's trail, and where it is turned off. Both are a user's own.

use lorebook_core::capture::Trail;
use lorebook_core::{Record, Result, Timestamp};

use crate::sql::{containing, json, params};
use crate::{Reader, Writer};

impl Reader<'_> {
    pub fn trail(&self, scope: &str, session: &str) -> Result<Trail> {
        Ok(self
            .own("trails")
            .and("session = ? AND scope = ?", params![session, scope])
            .one("body", |row| row.json())?
            .unwrap_or_default())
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
    pub fn fixed_errors(&self, scope: &str, program: &str, limit: usize) -> Result<Vec<Record>> {
        self.visible("memories")
            .and("scope = ? AND state = 'live' AND kind = 'error' AND fixed_command IS NOT NULL", params![scope])
            .and(r"fixed_command LIKE ? ESCAPE '\'", params![containing(program)])
            .order_by("seq DESC")
            .limit(limit)
            .records()
    }
}

impl Writer<'_> {
    pub fn put_trail(&self, scope: &str, session: &str, trail: &Trail, now: Timestamp) -> Result<()> {
        let sql = "INSERT INTO trails VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (org, owner, session, scope)
                   DO UPDATE SET active_at = excluded.active_at, body = excluded.body";
        self.execute(sql, params![session, scope, now, json(trail)]).map(drop)
    }

    pub fn prune_trails(&self, since: Timestamp) -> Result<()> {
        self.execute("DELETE FROM trails WHERE org = ?1 AND owner = ?2 AND active_at < ?3", params![since]).map(drop)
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
