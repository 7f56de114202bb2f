//! How far each of a user's transcripts has been imported. Losing one only costs reading its file again.

use lorebook_core::Result;
use serde_json::Value;

use crate::sql::params;
use crate::{Reader, Writer};

impl Reader<'_> {
    /// The session and the place.
    pub fn bookmark(&self, source: &str) -> Result<Option<(String, Value)>> {
        self.own("bookmarks")
            .and("source = ?", params![source])
            .one("session, body", |row| Ok((row.take()?, row.json()?)))
    }
}

impl Writer<'_> {
    pub fn put_bookmark(&self, source: &str, session: &str, place: &Value) -> Result<()> {
        let sql = "INSERT INTO bookmarks VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (org, owner, source)
                   DO UPDATE SET session = excluded.session, body = excluded.body";
        self.execute(sql, params![source, session, &place.to_string()]).map(drop)
    }

    pub fn drop_bookmarks(&self) -> Result<()> {
        self.execute("DELETE FROM bookmarks WHERE org = ?1", params![]).map(drop)
    }
}
