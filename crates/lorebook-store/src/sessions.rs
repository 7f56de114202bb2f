//! Sessions and their receipts. They are private to their user.

use std::time::Duration;

use lorebook_core::context::{Delivery, Session, handle_of};
use lorebook_core::native::Use;
use lorebook_core::{MemoryId, Result, ScopeId, Timestamp};

use crate::erasures::Erased;
use crate::sql::{Row, containing, json, params};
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
        self.own("sessions")
            .and(
                "handle IN (?, ?) AND +active_at >= ?",
                params![handle_of(reference), is_handle.then_some(reference), since],
            )
            .limit(1)
            .one("scope, body", read_session)
    }

    /// Sessions active since `since`, the most recent first.
    pub fn sessions(
        &self,
        scope: Option<&ScopeId>,
        since: Timestamp,
        offset: usize,
        limit: usize,
    ) -> Result<Vec<Session>> {
        let active = self
            .own("sessions")
            .within_reach("scope")
            .and("active_at >= ?", params![since])
            .and_some("scope = ?", scope);
        active.order_by("active_at DESC, id").limit(limit).offset(offset).all("scope, body", read_session)
    }

    /// The latest session in `scope`. A save asks this, so only the user's last 500 sessions are looked at.
    pub fn latest_session(&self, scope: &ScopeId, since: Timestamp) -> Result<Option<Session>> {
        let recent = format!(
            "SELECT scope, body, active_at FROM sessions WHERE {OWN} AND active_at >= ?3 ORDER BY active_at DESC LIMIT 500"
        );
        let sql =
            format!("SELECT scope, body FROM ({recent}) AS recent WHERE scope = ?4 ORDER BY active_at DESC LIMIT 1");
        self.unscoped().one(&sql, params![since, scope], read_session)
    }

    /// A session's deliveries from compaction number `epoch` on, oldest first.
    pub fn deliveries(&self, session: &str, epoch: u32) -> Result<Vec<Delivery>> {
        self.own("deliveries")
            .and("session = ? AND epoch >= ?", params![session, epoch])
            .order_by("seq")
            .all("body", |row| row.json())
    }

    pub fn delivery(&self, session: &str, id: &str) -> Result<Option<Delivery>> {
        self.own("deliveries").and("session = ? AND id = ?", params![session, id]).one("body", |row| row.json())
    }

    /// When each block was sent to the sessions of `scope` that have been active since `since`, and its size.
    pub fn sizes_sent(&self, scope: &ScopeId, since: Timestamp) -> Result<Vec<(Timestamp, usize)>> {
        #[derive(Default, serde::Deserialize)]
        struct Sent {
            at: Timestamp,
            chars: usize,
        }
        let sessions = format!("session IN (SELECT id FROM sessions WHERE {OWN} AND scope = ? AND active_at >= ?)");
        let sent = self.own("deliveries").and(&sessions, params![scope, since]);
        sent.all("body", |row| row.json().map(|Sent { at, chars }| (at, chars)))
    }

    pub fn count_deliveries(&self, session: &str) -> Result<usize> {
        self.own("deliveries").and("session = ?", params![session]).count()
    }

    /// The latest deliveries that carried a memory, each with its session.
    pub fn deliveries_of(
        &self,
        memory: &MemoryId,
        session: Option<&str>,
        limit: usize,
    ) -> Result<Vec<(String, Delivery)>> {
        let carried = self.org_wide("delivery_items").and("delivery = deliveries.seq AND memory = ?", params![memory]);
        let deliveries = self.own("deliveries").and_exists(carried).and_some("session = ?", session);
        deliveries.order_by("seq DESC").limit(limit).all("session, body", |row| Ok((row.take()?, row.json()?)))
    }

    pub fn uses(&self, session: &str) -> Result<Vec<Use>> {
        self.own("uses")
            .and("session = ?", params![session])
            .order_by("at, memory")
            .all("session, memory, at, read", read_use)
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
        let stored =
            self.unscoped().one(sql, params![session, &delivery.id, epoch, json(delivery)], |row| row.take::<i64>())?;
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

    /// Erases what is kept of a session beside its memories, in `scope` or else in all. Its subagents' receipts go too.
    pub fn erase_session(&self, id: &str, scope: Option<&ScopeId>) -> Result<()> {
        let own = |table| self.own(table).within_reach("scope").and_some("scope = ?", scope);
        let trails: Vec<ScopeId> = own("trails").and("session = ?", params![id]).all("scope", |row| row.take())?;
        for scope in &trails {
            self.execute(
                &format!("DELETE FROM trails WHERE {OWN} AND session = ?3 AND scope = ?4"),
                params![id, scope],
            )?;
        }
        let subagent = format!("{id}/");
        let alike = own("sessions").and(r"id LIKE ? ESCAPE '\'", params![containing(id)]);
        let mut ids: Vec<String> = alike.all("id", |row| row.take())?;
        ids.retain(|other| other == id || other.starts_with(&subagent));
        ids.iter().try_for_each(|id| self.erase_receipt(&handle_of(id)))?;
        if trails.is_empty() { Ok(()) } else { self.await_scrub(&handle_of(id)) }
    }

    pub(crate) fn erase_receipt(&self, handle: &str) -> Result<()> {
        let session = format!("FROM sessions WHERE {OWN} AND handle = ?3");
        for table in ["deliveries", "uses"] {
            let sql = format!("DELETE FROM {table} WHERE {OWN} AND session IN (SELECT id {session})");
            self.execute(&sql, params![handle])?;
        }
        self.execute(&format!("DELETE {session}"), params![handle])?;
        // Later sessions were told of it, and their receipts hold a digest of the words.
        self.erase_from_deliveries(&containing(handle), &[handle].into())?;
        self.note_erasure(Erased::Receipt, &format!("{handle} {}", self.identity.user))?;
        self.await_scrub(handle)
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
        let idle: Vec<(String, Timestamp)> = self
            .own("sessions")
            .order_by("active_at DESC")
            .limit(limit)
            .offset(kept)
            .all("id, active_at", |row| Ok((row.take()?, row.take()?)))?;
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
        let ids: Vec<String> = self.unscoped().all(&sql, params![since, first, limit], |row| row.take())?;
        ids.iter().try_for_each(|id| self.delete_session(id, since))
    }
}
