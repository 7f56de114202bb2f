//! A scope's first screen: what the agent knows, whether that helps, and what waits for a person.

use std::path::PathBuf;

use askama::Template;
use lorebook_api::{
    GetStats, GetStatus, Insight, InsightType, ListInsights, ListSessions, Memory, Mistakes, Result, Review,
    ReviewItem, SessionSummary, Stats, Status, build,
};

use super::insights::with_evidence;
use crate::visit::{Frame, Visit};
use crate::weeks::{self, Chart};
use crate::{Response, charts, words};

/// Of each list. Its own page has the rest.
const SHOWN: usize = 4;
/// They stand above the recent work, and must not push it off the screen.
const DOUBTS_SHOWN: usize = 2;
/// A subagent's session, or one that was only opened, has no work to show.
const SESSIONS_READ: usize = 20;

#[derive(Template)]
#[template(path = "overview.html")]
struct Page<'a> {
    frame: Frame<'a>,
    status: Status,
    stats: Stats,
    weekly: [Chart; 2],
    learnt: Vec<(Insight, Vec<Memory>)>,
    sessions: Vec<SessionSummary>,
    to_review: Vec<ReviewItem>,
    checkout: Option<PathBuf>,
}

impl Page<'_> {
    fn is_empty(&self) -> bool {
        self.status.block_chars == 0 && self.sessions.is_empty() && self.status.tiers.iter().all(|tier| tier.count == 0)
    }

    /// Whether the card is still here that a refused form came from.
    fn has_refused_card(&self) -> bool {
        self.learnt.iter().any(|(insight, _)| insight.id == self.frame.visit.form.get("id"))
    }

    fn mistakes(&self, insight: &Insight) -> Option<&Mistakes> {
        self.stats.pitfalls.iter().find(|pitfall| pitfall.id == insight.id)
    }
}

pub fn show(visit: &Visit<'_>) -> Result<Response> {
    let (api, scope) = (visit.api, || visit.scope());
    let stats = api.stats(build!(GetStats { scope: scope() }))?;
    let sessions = api.list_sessions(build!(ListSessions { scope: scope(), limit: Some(SESSIONS_READ) }))?.sessions;
    let review = build!(Review { scope: scope(), limit: Some(DOUBTS_SHOWN), outdated: visit.outdated()? });
    Ok(Response::html(&Page {
        frame: visit.frame(),
        status: api.status(build!(GetStatus { scope: scope() }))?,
        weekly: weeks::charts(&stats, visit.now),
        stats,
        learnt: learnt(visit)?.into_iter().map(|insight| with_evidence(visit, insight)).collect::<Result<_>>()?,
        sessions: sessions.into_iter().filter(|session| session.title.is_some()).take(SHOWN).collect(),
        to_review: api.review(review)?.items,
        checkout: visit.checkout()?,
    }))
}

/// Rules and pitfalls by turns, since the agent is told those unasked, and then any other pattern.
fn learnt(visit: &Visit<'_>) -> Result<Vec<Insight>> {
    let list = |insight_type| {
        let request = build!(ListInsights { scope: visit.scope(), insight_type, limit: Some(SHOWN) });
        visit.api.list_insights(request).map(|listed| listed.insights.into_iter())
    };
    let (rules, pitfalls) = (list(Some(InsightType::StandingRule))?, list(Some(InsightType::Pitfall))?);
    let mut lessons: Vec<_> = rules.enumerate().chain(pitfalls.enumerate()).collect();
    lessons.sort_by_key(|(place, _)| *place);
    let mut learnt: Vec<Insight> = lessons.into_iter().map(|(_, lesson)| lesson).collect();
    if learnt.len() < SHOWN {
        learnt.extend(list(None)?.filter(|other| !other.insight_type.is_lesson()));
    }
    learnt.truncate(SHOWN);
    Ok(learnt)
}
