use lorebook_api::{GetStatus, Load, Result, Review, Section, Status, Tier, build};
use lorebook_core::context::Session;
use lorebook_core::{model, text};

use super::forget::scrub;
use super::review::review;
use crate::op_context::OpContext;
use crate::{rights, scope, view};

const MOST_TO_REVIEW: usize = 100;

pub fn status(cx: &OpContext<'_>, request: GetStatus) -> Result<Status> {
    let (_, unscrubbed) = scrub(cx);
    let queue =
        build!(Review { scope: request.scope.clone(), outdated: request.outdated, limit: Some(MOST_TO_REVIEW) });
    let to_review = review(cx, queue)?.items.len();
    let reader = cx.read()?;
    let scope = scope::for_read(cx, &reader, request.scope.as_deref(), None)?.scope;
    let retention = &cx.settings.retention;
    let latest = reader.sessions(Some(&scope.id), retention.receipts_since(cx.now), 0, 1)?.pop();
    let model = request.model.or(cx.settings.context.model.clone()).or(latest.and_then(|session| session.model));
    let viewer = view::viewer(cx, &scope, &Session { model, ..view::next_session(cx, &reader, &scope)? }, &[]);
    let view = view::load(cx, &reader, &viewer)?;

    let mut tiers = Vec::new();
    let mut warnings = view::notices(cx, &view);
    warnings.extend(view.cap_notice());
    for &load in Load::ALL {
        let count = reader.count_in_tier(&scope.id, load, retention.cutoff(cx.now), cx.now)?;
        tiers.push(build!(Tier { load, count, limit: cx.settings.limits.count(load) }));
        warnings.extend(view::crowding(cx, &scope, &view, load));
    }
    let (label, block) = (cx.embedding.label(), view.plan.opening(&viewer.frame()));
    let budget = view.cap.map_or(viewer.settings.budget.value, |cap| cap.limit);
    let is_theirs = rights::runs_the_store(cx);
    warnings.extend(unscrubbed);
    Ok(build!(Status {
        store: if is_theirs { cx.store.location() } else { "on the server".to_owned() },
        store_bytes: if is_theirs { cx.store.size_on_disk(&reader)? } else { 0 },
        scope: scope.name.clone(),
        tiers,
        expired: view.records.iter().filter(|record| record.scope == scope.id && cx.is_expired(record)).count(),
        embedding_model: label.map(str::to_owned),
        embedding_ready: cx.embedding.is_ready(),
        unembedded: label.map_or(Ok(0), |label| reader.count_unembedded(label))?,
        model_key: viewer.model.as_deref().map(model::key),
        model: viewer.model.clone(),
        notes: view
            .plan
            .included
            .iter()
            .map(|item| item.info.clone())
            .filter(|info| info.section == Section::Note)
            .collect(),
        block_chars: if block.is_empty() { 0 } else { text::chars(&block.text()) },
        budget,
        cap: view.cap,
        to_review,
        index_chars: view.plan.chars_wanted(Section::Index),
        index_budget: (budget as f64 * cx.settings.context.index_share) as usize,
        unplaced: view.plan.unplaced.len(),
        warnings,
    }))
}
