//! Finding and reading insights.

use std::collections::{BTreeSet, HashSet};

use lorebook_api::{
    Code, Error, Insight, InsightCounts, InsightStatus, InsightType, Insights, Job, ListInsights, Maintain, Result,
    RunInsights, ShowInsight, State, SuggestInsights, Tally, Visibility, build,
};
use lorebook_core::insights::wording::wording;
use lorebook_core::insights::{Insight as Stored, identity};
use lorebook_core::{Record, ScopeId, text};
use lorebook_store::{Durability, LockScope, Reader};

use super::maintain::maintain;
use crate::op_context::OpContext;
use crate::paging::{page_size, position};
use crate::scope::{self, Scope, name_of};

pub fn run_insights(cx: &OpContext<'_>, request: RunInsights) -> Result<InsightCounts> {
    let scope = scope_or_all(cx, &cx.read()?, request.scope.as_deref(), request.all)?;
    let run = maintain(cx, build!(Maintain { scope: scope.clone().map(String::from), jobs: vec![Job::Insights] }))?
        .jobs
        .pop();
    let run = run.unwrap_or_default();
    run.error.map_or(Ok(()), Err)?;
    let active = cx.read()?.insights(scope.as_ref(), Some(InsightStatus::Active))?;
    let count = |&wanted| (wanted, active.iter().filter(|insight| insight.pattern.insight_type == wanted).count());
    Ok(build!(InsightCounts {
        counts: InsightType::ALL.iter().map(count).collect(),
        new: run.counts.get(&Tally::Found).copied().unwrap_or_default(),
        warnings: run.note.into_iter().collect(),
    }))
}

pub fn list_insights(cx: &OpContext<'_>, request: ListInsights) -> Result<Insights> {
    let min_confidence = request.min_confidence.unwrap_or_default();
    if !(0.0..=1.0).contains(&min_confidence) {
        return Err(Error::invalid(format!("A confidence cannot be {min_confidence}."), "Use a number from 0 to 1."));
    }
    let (reader, size) = (cx.read()?, page_size(request.limit, 50)?);
    let start: usize = position(request.cursor.as_deref())?.unwrap_or_default();
    let scope = scope_or_all(cx, &reader, request.scope.as_deref(), request.all)?;
    let mut stored = reader.insights(scope.as_ref(), Some(request.status))?;
    stored.retain(|insight| {
        insight.confidence() >= min_confidence
            && request.insight_type.is_none_or(|wanted| wanted == insight.pattern.insight_type)
    });
    stored.sort_by(Stored::by_rank);

    let others = reader.insights_of_unkeyed_projects()?;
    let mut page = Insights::default();
    for (place, insight) in stored.into_iter().enumerate().skip(start) {
        if page.insights.len() == size {
            page.next = Some(place.to_string());
            break;
        }
        page.insights.extend(present(&reader, insight, &others)?);
    }
    Ok(page)
}

pub fn suggest_insights(cx: &OpContext<'_>, request: SuggestInsights) -> Result<Insights> {
    let settings = &cx.settings.insights;
    let (min_confidence, limit) = (Some(settings.suggest_confidence), Some(2 * settings.suggest_count.min(5_000)));
    let list = build!(ListInsights { scope: request.scope, all: request.all, min_confidence, limit });
    let mut insights = list_insights(cx, list)?.insights;
    // Decisions that failed are a pattern of decisions and one of failures too. Saying it once is enough.
    let mut seen = HashSet::new();
    insights.retain(|insight| seen.insert(insight.evidence.clone()));
    insights.truncate(settings.suggest_count);
    Ok(build!(Insights { insights }))
}

pub fn show_insight(cx: &OpContext<'_>, request: ShowInsight) -> Result<Insight> {
    let reader = cx.read()?;
    let scope = scope::for_read(cx, &reader, request.scope.as_deref(), None)?.scope;
    present_one(&reader, find(&reader, &scope, &request.id)?)
}

/// One line about the insights that the user has not heard of, once.
pub fn announce(cx: &OpContext<'_>, scope: Option<&str>) -> Result<Option<String>> {
    let (reader, settings) = (cx.read()?, &cx.settings.insights);
    let scope = scope::for_read(cx, &reader, scope, None)?.scope;
    if !settings.announce || reader.unannounced_insights(&scope.id, settings.announce_confidence)?.is_empty() {
        return Ok(None);
    }
    drop(reader);
    // Read again under the lock, so that two sessions that start together do not both say it.
    let writer = cx.write_locking(Durability::Relaxed, LockScope::Scope(&scope.id))?;
    let mut new = writer.unannounced_insights(&scope.id, settings.announce_confidence)?;
    new.sort_by(Stored::by_rank);
    let mut first = None;
    for insight in &new {
        writer.put_insight(&Stored { announced: true, ..insight.clone() })?;
        if first.is_none() {
            first = present(&writer, insight.clone(), &[])?;
        }
    }
    let more = if new.len() > 1 { format!(" (and {} more)", new.len() - 1) } else { String::new() };
    let line = |first: Insight| {
        let (what, title) = (first.insight_type.noun(), text::clip(first.title.trim_matches('"'), 80));
        format!("Lorebook noticed {what}: \"{title}\"{more}. See `lorebook insights`.")
    };
    writer.commit().map(|()| first.map(line))
}

/// The id of the scope to read, or `None` for all.
fn scope_or_all(cx: &OpContext<'_>, reader: &Reader<'_>, scope: Option<&str>, all: bool) -> Result<Option<ScopeId>> {
    Ok(Some(scope::for_read(cx, reader, scope, None)?.scope.id).filter(|_| !all))
}

pub fn find(reader: &Reader<'_>, scope: &Scope, id: &str) -> Result<Stored> {
    reader.insight(&id.trim().to_lowercase())?.filter(|insight| insight.scope == scope.id).ok_or_else(|| {
        let message = format!("There is no insight {:?} in {}.", text::clip(id, 40), scope.name);
        Error::new(Code::InsightNotFound, message, "`lorebook insights list --all` shows each with its project.")
    })
}

pub fn present_one(reader: &Reader<'_>, stored: Stored) -> Result<Insight> {
    let message = format!("The evidence for the insight {} has gone.", stored.id);
    present(reader, stored, &reader.insights_of_unkeyed_projects()?)?.ok_or_else(|| {
        Error::new(Code::InsightNotFound, message, "`lorebook insights run` brings the list up to date.")
    })
}

/// What is left of an insight's evidence, newest first.
pub fn evidence_of(reader: &Reader<'_>, stored: &Stored) -> Result<Vec<Record>> {
    let mut evidence = Vec::new();
    for id in &stored.pattern.evidence {
        // An old insight is still shown in its own words after they have been consolidated.
        let stands = |record: &Record| match record.state {
            State::Superseded => stored.status != InsightStatus::Active,
            State::Live => true,
            State::Trashed => false,
        };
        evidence.extend(reader.memory(id)?.filter(stands));
    }
    Ok(evidence)
}

/// The visibility of anything that is made from `evidence`.
pub fn strictest(evidence: &[Record]) -> Visibility {
    evidence.iter().map(|record| record.visibility).max().unwrap_or_default()
}

/// An insight as callers see it, unless all its evidence has gone. `others` are the insights of unkeyed projects.
fn present(reader: &Reader<'_>, stored: Stored, others: &[Stored]) -> Result<Option<Insight>> {
    let (evidence, pattern) = (evidence_of(reader, &stored)?, &stored.pattern);
    let Some(words) = wording(pattern, &evidence) else { return Ok(None) };
    let is_comparable = others.iter().any(|other| other.id == stored.id);
    let is_alike = |other: &&Stored| other.scope != stored.scope && identity::are_alike(&other.pattern, pattern);
    let also_in = others.iter().filter(|_| is_comparable).filter(is_alike).map(|other| name_of(reader, &other.scope));
    let sorted = |words: BTreeSet<&String>| words.into_iter().cloned().collect();
    Ok(Some(build!(Insight {
        scope: name_of(reader, &stored.scope)?,
        insight_type: pattern.insight_type,
        status: stored.status,
        title: words.title,
        instruction: words.instruction,
        section: pattern.insight_type.section().to_owned(),
        confidence: stored.confidence(),
        impact: pattern.impact,
        count: pattern.count,
        session_count: pattern.session_count,
        success_rate: pattern.success_rate,
        evidence: evidence.iter().map(|record| record.id.to_string()).collect(),
        sessions: sorted(evidence.iter().filter_map(|record| record.session.as_ref()).collect()),
        samples: words.samples,
        tags: sorted(evidence.iter().flat_map(|record| &record.tags).collect()),
        fix: words.fix,
        also_in: also_in.collect::<Result<BTreeSet<_>>>()?.into_iter().collect(),
        feedback: stored.feedback,
        created_at: stored.created_at,
        updated_at: stored.updated_at,
        id: stored.id,
    })))
}
