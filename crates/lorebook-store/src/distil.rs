//! What the distil job reads, how far it has come, and what it has spent.

use std::ops::RangeInclusive;

use lorebook_core::distil::{Progress, Spending};
use lorebook_core::{Record, Result, ScopeId, Timestamp};

use crate::sql::{json, params};
use crate::{Reader, Writer};

const SPENDING: &str = "distil_spending";
const IS_DISTILLED: &str = "distilled_by IS NOT NULL";

impl Reader<'_> {
    /// The scope and the id of each of the user's sessions with unread turns that was last active `then`, oldest first.
    pub fn unread_sessions(
        &self,
        scope: Option<&ScopeId>,
        then: RangeInclusive<Timestamp>,
        limit: usize,
    ) -> Result<Vec<(ScopeId, String)>> {
        self.own("trails")
            .within_reach("scope")
            .and("unread = 1 AND active_at >= ? AND active_at <= ?", params![*then.start(), *then.end()])
            .and_some("scope = ?", scope)
            .order_by("active_at, session")
            .limit(limit)
            .all("scope, session", |row| Ok((row.take()?, row.take()?)))
    }

    /// A session's captured turns in any state, in the order of their storing.
    pub fn captured_turns(&self, scope: &ScopeId, session: &str) -> Result<Vec<Record>> {
        let mut turns = self
            .own("memories")
            .and("scope = ? AND session = ? AND kind = 'turn'", params![scope, session])
            .order_by("seq")
            .records()?;
        let is_as_said = |turn: &Record| turn.provenance.distilled_by.is_none() && !turn.provenance.is_fragment;
        turns.retain(|turn| turn.source_key.is_some() && is_as_said(turn));
        Ok(turns)
    }

    /// A scope's live memories that are in the opening block or were distilled, newest first.
    pub fn standing_or_distilled(&self, scope: &ScopeId, limit: usize) -> Result<Vec<Record>> {
        let distilled = self
            .own("memories")
            .and("scope = ? AND state = 'live' AND load = 'search' AND kind <> 'turn'", params![scope])
            .and(IS_DISTILLED, &[]);
        Ok([self.standing(scope)?, distilled.order_by("seq DESC").limit(limit).records()?].concat())
    }

    /// The memories and summaries, in any state, that a model made from this turn.
    pub fn distilled_from(&self, turn: &Record) -> Result<Vec<Record>> {
        let mut distilled =
            self.visible("memories").and("scope = ?", params![&turn.scope]).and(IS_DISTILLED, &[]).records()?;
        distilled.retain(|memory| memory.provenance.quotes.iter().any(|quoted| *quoted == turn.id));
        Ok(distilled)
    }

    pub fn spending(&self) -> Result<Spending> {
        Ok(self.flag(SPENDING)?.and_then(|spending| serde_json::from_str(&spending).ok()).unwrap_or_default())
    }
}

impl Writer<'_> {
    pub fn set_spending(&self, spending: &Spending) -> Result<()> {
        self.set_flag(SPENDING, serde_json::to_string(spending).ok().as_deref())
    }

    /// This is no activity of the session's, and does not bring back a trail that has been erased.
    pub fn set_progress(&self, scope: &ScopeId, session: &str, progress: Progress) -> Result<()> {
        let mut trail = self.trail(scope, session)?;
        trail.distilled = progress;
        let sql =
            "UPDATE trails SET body = ?5, unread = ?6 WHERE org = ?1 AND owner = ?2 AND session = ?3 AND scope = ?4";
        self.execute(sql, params![session, scope, json(&trail), trail.is_unread()]).map(drop)
    }
}
