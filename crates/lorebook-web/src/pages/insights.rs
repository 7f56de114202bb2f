//! Patterns across sessions, with their evidence.

use askama::Template;
use lorebook_api::{Insight, InsightStatus, ListInsights, Memory, Result, Show, build};

use crate::visit::{Frame, Visit};
use crate::{Response, words};

const PAGE: usize = 20;
const EVIDENCE_SHOWN: usize = 8;

#[derive(Template)]
#[template(path = "insights.html")]
struct Page<'a> {
    frame: Frame<'a>,
    status: InsightStatus,
    insights: Vec<(Insight, Vec<Memory>)>,
    next: Option<String>,
}

pub fn list(visit: &Visit<'_>) -> Result<Response> {
    let status = visit.query().word("status")?.unwrap_or_default();
    let request = build!(ListInsights { scope: visit.scope(), status, limit: Some(PAGE), cursor: visit.cursor() });
    let listed = visit.api.list_insights(request)?;
    let insights = listed.insights.into_iter().map(|insight| with_evidence(visit, insight)).collect::<Result<_>>()?;
    Ok(Response::html(&Page { frame: visit.frame(), status, insights, next: listed.next }))
}

pub fn with_evidence(visit: &Visit<'_>, insight: Insight) -> Result<(Insight, Vec<Memory>)> {
    let refs: Vec<String> = insight.evidence.iter().take(EVIDENCE_SHOWN).cloned().collect();
    if refs.is_empty() {
        return Ok((insight, Vec::new()));
    }
    Ok((insight, visit.api.show(build!(Show { scope: visit.scope(), refs, peek: true }))?.memories))
}
