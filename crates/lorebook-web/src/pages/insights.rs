//! Patterns across sessions, with their evidence.

use std::path::PathBuf;

use askama::Template;
use lorebook_api::{Insight, InsightStatus, ListInsights, Memory, Result, Show, ShowInsight, build};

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
    checkout: Option<PathBuf>,
}

pub fn list(visit: &Visit<'_>) -> Result<Response> {
    let (status, insights, next) = match visit.query().text("id") {
        Some(id) => {
            let one = visit.api.show_insight(build!(ShowInsight { scope: visit.scope(), id }))?;
            (one.status, vec![one], None)
        }
        None => {
            let (status, cursor) = (visit.query().word("status")?.unwrap_or_default(), visit.cursor());
            let insight_type = visit.query().word("type")?;
            let request =
                build!(ListInsights { scope: visit.scope(), status, insight_type, limit: Some(PAGE), cursor });
            let listed = visit.api.list_insights(request)?;
            (status, listed.insights, listed.next)
        }
    };
    let insights = insights.into_iter().map(|insight| with_evidence(visit, insight)).collect::<Result<_>>()?;
    Ok(Response::html(&Page { frame: visit.frame(), status, insights, next, checkout: visit.checkout()? }))
}

pub fn with_evidence(visit: &Visit<'_>, insight: Insight) -> Result<(Insight, Vec<Memory>)> {
    let refs: Vec<String> = insight.evidence.iter().take(EVIDENCE_SHOWN).cloned().collect();
    if refs.is_empty() {
        return Ok((insight, Vec::new()));
    }
    Ok((insight, visit.api.show(build!(Show { scope: visit.scope(), refs, peek: true }))?.memories))
}
