//! What a person does about an insight: rating, dismissing and applying it.

use lorebook_api::{
    Error, Feedback, Insight, InsightRemembered, InsightStatus, Kind, Load, MarkInsight, RateInsight, Remember,
    RememberInsight, Result, State, build,
};
use lorebook_core::insights::Insight as Stored;
use lorebook_core::record::GLOBAL;
use lorebook_core::{Provenance, Record, secrets, text};
use lorebook_store::{Durability, Writer};

use super::insights::{evidence_of, find, present_one, strictest};
use super::remember::remember_with;
use crate::op_context::OpContext;
use crate::scope;

const COMMENT_CHARS: usize = 2_000;

pub fn rate_insight(cx: &OpContext<'_>, request: RateInsight) -> Result<Insight> {
    let comment = request.comment.filter(|comment| !text::is_blank(comment));
    if comment.as_deref().is_some_and(|comment| text::chars(comment) > COMMENT_CHARS) {
        return Err(Error::invalid("The comment is over 2,000 characters.", "Shorten it."));
    }
    let comment = comment.map(|comment| secrets::mask(comment.trim()).0.into_owned());
    let feedback =
        build!(Feedback { rating: request.rating, comment, user: Some(cx.identity.user.clone()), at: cx.now });
    change_insight(cx, request.scope.as_deref(), &request.id, |insight| {
        insight.feedback.retain(|earlier| earlier.user != feedback.user);
        insight.feedback.push(feedback);
    })
}

pub fn mark_insight(cx: &OpContext<'_>, request: MarkInsight) -> Result<Insight> {
    if request.status == InsightStatus::Retired {
        return Err(Error::invalid("An insight retires only when its evidence goes.", "Dismiss it instead."));
    }
    change_insight(cx, request.scope.as_deref(), &request.id, |insight| insight.status = request.status)
}

pub fn remember_insight(cx: &OpContext<'_>, request: RememberInsight) -> Result<InsightRemembered> {
    let scope = scope::for_write(cx, request.scope.as_deref(), None)?.scope;
    let reader = cx.read()?;
    let stored = find(&reader, &scope, &request.id)?;
    let (evidence, insight) = (evidence_of(&reader, &stored)?, present_one(&reader, stored)?);
    if request.global && reader.project(&scope.id)?.is_some_and(|project| project.key.is_some()) {
        let message = "An insight from a keyed project cannot become a global memory.";
        return Err(Error::invalid(message, "Save it in its own project."));
    }
    drop(reader);

    let provenance = build!(Provenance { insight: Some(insight.id), quotes: insight.evidence });
    // Saving is repeatable, so it comes first: if marking then fails, applying again makes no second memory.
    let remembered = remember_with(
        cx,
        provenance,
        build!(Remember {
            scope: Some(if request.global { GLOBAL.to_owned() } else { scope.id.to_string() }),
            content: request.content.unwrap_or(insight.instruction),
            kind: Kind::Procedure,
            load: Some(Load::Always),
            visibility: Some(strictest(&evidence)),
        }),
    )?;
    let insight = change_insight(cx, Some(&scope.id), &request.id, |insight| insight.status = InsightStatus::Applied)?;
    Ok(build!(InsightRemembered { insight, remembered }))
}

fn change_insight(
    cx: &OpContext<'_>,
    scope: Option<&str>,
    id: &str,
    change: impl FnOnce(&mut Stored),
) -> Result<Insight> {
    let scope = scope::for_write(cx, scope, None)?.scope;
    let writer = cx.write(Durability::Full)?;
    let mut stored = find(&writer, &scope, id)?;
    change(&mut stored);
    (stored.announced, stored.updated_at) = (true, cx.now);
    writer.put_insight(&stored)?;
    let insight = present_one(&writer, stored)?;
    writer.commit().map(|()| insight)
}

/// Puts an insight back on the list when the memory that applied it goes to the trash, and takes it off on its return.
pub fn follow_memory(writer: &Writer<'_>, before: State, memory: &Record) -> Result<()> {
    let (from, status) = match (before, memory.state) {
        (State::Live, State::Trashed) => (InsightStatus::Applied, InsightStatus::Active),
        (State::Trashed, State::Live) => (InsightStatus::Active, InsightStatus::Applied),
        _ => return Ok(()),
    };
    let id = memory.provenance.insight.as_deref();
    let applied = id.map(|id| writer.insight(id)).transpose()?.flatten();
    let applied = applied.filter(|insight| insight.status == from);
    applied.map_or(Ok(()), |insight| writer.put_insight(&Stored { status, ..insight }))
}
