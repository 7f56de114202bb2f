//! A scope's first screen: what the agent knows, what has been learnt, and what waits for a person.

use askama::Template;
use lorebook_api::{GetStatus, Insight, ListInsights, ListSessions, Memory, Result, Review, ReviewItem, Status, build};

use super::insights::with_evidence;
use super::sessions::{Titled, titled};
use crate::visit::{Frame, Visit};
use crate::{Response, charts, words};

/// Of each list. Its own page has the rest.
const SHOWN: usize = 4;

#[derive(Template)]
#[template(path = "overview.html")]
struct Page<'a> {
    frame: Frame<'a>,
    status: Status,
    learnt: Vec<(Insight, Vec<Memory>)>,
    sessions: Vec<Titled>,
    to_review: Vec<ReviewItem>,
}

impl Page<'_> {
    fn is_empty(&self) -> bool {
        self.status.block_chars == 0 && self.sessions.is_empty() && self.status.tiers.iter().all(|tier| tier.count == 0)
    }

    /// Whether the card is still here that a refused form came from.
    fn has_refused_card(&self) -> bool {
        self.learnt.iter().any(|(insight, _)| insight.id == self.frame.visit.form.get("id"))
    }
}

pub fn show(visit: &Visit<'_>) -> Result<Response> {
    let (api, limit) = (visit.api, Some(SHOWN));
    let status = api.status(build!(GetStatus { scope: visit.scope() }))?;
    let insights = api.list_insights(build!(ListInsights { scope: visit.scope(), limit }))?.insights;
    let learnt = insights.into_iter().map(|insight| with_evidence(visit, insight)).collect::<Result<_>>()?;
    let sessions = titled(visit, api.list_sessions(build!(ListSessions { scope: visit.scope(), limit }))?.sessions)?;
    let to_review = api.review(build!(Review { scope: visit.scope(), limit, outdated: visit.outdated()? }))?.items;
    Ok(Response::html(&Page { frame: visit.frame(), status, learnt, sessions, to_review }))
}
