//! Sessions and their receipts. They are private to their user.

use std::time::Duration;

use lorebook_core::context::{Delivery, Session, handle_of};
use lorebook_core::native::Use;
use lorebook_core::{Result, Timestamp};

use crate::sql::{Conditions, Row, json, params};
use crate::{Reader, Writer};

const OWN: &str = "org = ?1 AND owner = ?2";
/// The finest difference between two stored times.
const TICK: Duration = Duration::from_micros(1);

/// The column's scope is the current one: linking a folder moves its sessions.
pub(crate) fn read_session(row: &mut Row<'_>) -> Result<Session> {
    Ok(Session { scope: row.take()?, ..row.json()? })
}

pub(crate) fn read_use(row: &mut Row<'_>) -> Result<Use> {
    Ok(Use { session: row.take()?, memory: row.take()?, at: row.take()?, read: row.take()? })
}

impl Reader<'_> {
    /// The session with this id or handle, if it has been active since `since`.
    pub fn session(&self, reference: &str, since: Timestamp) -> Result<Option<Session>> {
        let is_handle = lorebook_core::digest::is_id('s', reference);
        let sql =
            format!("SELECT scope, body FROM sessions WHERE {OWN} AND handle IN (?3, ?4) AND +active_at >= ?5 LIMIT 1");
        self.one(&sql, params![handle_of(reference), is_handle.then_some(reference), since], read_session)
    }

    /// Sessions active since `since`, the most recent first.
    pub fn sessions(&self, scope: Option<&str>, since: Timestamp, offset: usize, limit: usize) -> Result<Vec<Session>> {
        let mut conditions = Conditions::default();
        conditions.and("active_at >= ?", Some(since)).and("scope = ?", scope);
        let order = format!("ORDER BY active_at DESC, id LIMIT {limit} OFFSET {offset}");
        self.all(
            &format!("SELECT scope, body FROM sessions WHERE {OWN} /* scope in reach */{} {order}", conditions.sql),
            &conditions.params,
            read_session,
        )
    }

    /// The latest session in `scope`. A save asks this, so only the user's last 500 sessions are looked at.
    pub fn latest_session(&self, scope: &str, since: Timestamp) -> Result<Option<Session>> {
        let recent = format!(
            "SELECT scope, body, active_at FROM sessions WHERE {OWN} AND active_at >= ?3 ORDER BY active_at DESC LIMIT 500"
        );
        let sql =
            format!("SELECT scope, body FROM ({recent}) AS recent WHERE scope = ?4 ORDER BY active_at DESC LIMIT 1");
        self.one(&sql, params![since, scope], read_session)
    }

    /// A session's deliveries from compaction number `epoch` on, oldest first.
    pub fn deliveries(&self, session: &str, epoch: u32) -> Result<Vec<Delivery>> {
        let sql = format!("SELECT body FROM deliveries WHERE {OWN} AND session = ?3 AND epoch >= ?4 ORDER BY seq");
        self.all(&sql, params![session, epoch], |row| row.json())
    }

    pub fn delivery(&self, session: &str, id: &str) -> Result<Option<Delivery>> {
        self.one(
            &format!("SELECT body FROM deliveries WHERE {OWN} AND session = ?3 AND id = ?4"),
            params![session, id],
            |row| row.json(),
        )
    }

    pub fn count_deliveries(&self, session: &str) -> Result<usize> {
        self.count(&format!("SELECT count(*) FROM deliveries WHERE {OWN} AND session = ?3"), params![session])
    }

    /// The latest deliveries that carried a memory, each with its session.
    pub fn deliveries_of(&self, memory: &str, session: Option<&str>, limit: usize) -> Result<Vec<(String, Delivery)>> {
        let mut conditions = Conditions::default();
        conditions
            .and("EXISTS (SELECT 1 FROM delivery_items WHERE delivery = deliveries.seq AND memory = ?)", Some(memory))
            .and("session = ?", session);
        let sql = format!(
            "SELECT session, body FROM deliveries WHERE {OWN}{} ORDER BY seq DESC LIMIT {limit}",
            conditions.sql
        );
        self.all(&sql, &conditions.params, |row| Ok((row.take()?, row.json()?)))
    }

    pub fn uses(&self, session: &str) -> Result<Vec<Use>> {
        let sql =
            format!("SELECT session, memory, at, read FROM uses WHERE {OWN} AND session = ?3 ORDER BY at, memory");
        self.all(&sql, params![session], read_use)
    }
}

impl Writer<'_> {
    pub fn put_session(&self, session: &Session) -> Result<()> {
        let sql = "INSERT INTO sessions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (org, owner, id)
                   DO UPDATE SET scope = excluded.scope, active_at = excluded.active_at, body = excluded.body";
        self.execute(
            sql,
            params![&session.id, handle_of(&session.id), &session.scope, session.active_at, json(session)],
        )
        .map(drop)
    }

    /// Records a delivery, unless a retry already has. Returns whether it is new.
    pub fn put_delivery(&self, session: &str, epoch: u32, delivery: &Delivery) -> Result<bool> {
        let sql = "INSERT INTO deliveries (org, owner, session, id, epoch, body) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
                   ON CONFLICT DO NOTHING RETURNING seq";
        let stored = self.one(sql, params![session, &delivery.id, epoch, json(delivery)], |row| row.take::<i64>())?;
        let Some(seq) = stored else { return Ok(false) };
        let items = delivery.included.iter().map(|item| [seq.into(), item.id.as_str().into()]);
        self.execute_each("INSERT INTO delivery_items VALUES (?1, ?3, ?4) ON CONFLICT DO NOTHING", items).map(|()| true)
    }

    /// Records a use. Returns whether it is the session's first of that memory.
    pub fn put_use(&self, used: &Use) -> Result<bool> {
        let sql = "INSERT INTO uses VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO NOTHING";
        let is_first = self.execute(sql, params![&used.session, &used.memory, used.at, used.read])? > 0;
        if used.read && !is_first {
            let sql = format!("UPDATE uses SET read = 1 WHERE {OWN} AND session = ?3 AND memory = ?4");
            self.execute(&sql, params![&used.session, &used.memory])?;
        }
        Ok(is_first)
    }

    /// Drops a session with its receipts, unless another writer has just resumed it.
    fn delete_session(&self, id: &str, since: Timestamp) -> Result<()> {
        let sql = format!("DELETE FROM sessions WHERE {OWN} AND id = ?3 AND +active_at < ?4");
        if self.execute(&sql, params![id, since])? > 0 {
            for table in ["deliveries", "uses"] {
                self.execute(&format!("DELETE FROM {table} WHERE {OWN} AND session = ?3"), params![id])?;
            }
        }
        Ok(())
    }

    /// Drops up to `limit` of the sessions that are not among the `kept` most recently active.
    pub fn trim_sessions(&self, kept: usize, limit: usize) -> Result<()> {
        let sql = format!("SELECT id, active_at FROM sessions WHERE {OWN} ORDER BY active_at DESC LIMIT ?3 OFFSET ?4");
        let idle: Vec<(String, Timestamp)> =
            self.all(&sql, params![limit, kept], |row| Ok((row.take()?, row.take()?)))?;
        idle.iter().try_for_each(|(id, at)| self.delete_session(id, at.checked_add(TICK).unwrap_or(*at)))
    }

    /// Drops all but a session's `kept` newest receipts. A model whose opening block is forgotten so gets a new one.
    pub fn trim_deliveries(&self, session: &str, kept: usize) -> Result<()> {
        let own = format!("FROM deliveries WHERE {OWN} AND session = ?3");
        let sql = format!("DELETE {own} AND seq <= (SELECT seq {own} ORDER BY seq DESC LIMIT 1 OFFSET ?4)");
        self.execute(&sql, params![session, kept]).map(drop)
    }

    /// Drops up to `limit` sessions that have not been active since `since`, starting with `first` if it is one.
    pub fn prune_sessions(&self, since: Timestamp, first: &str, limit: usize) -> Result<()> {
        let sql = format!("SELECT id FROM sessions WHERE {OWN} AND active_at < ?3 ORDER BY id <> ?4, id LIMIT ?5");
        let ids: Vec<String> = self.all(&sql, params![since, first, limit], |row| row.take())?;
        ids.iter().try_for_each(|id| self.delete_session(id, since))
    }
}
