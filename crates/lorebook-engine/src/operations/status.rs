use lorebook_api::{GetStatus, Load, Result, Review, Section, Status, Tier, build};
use lorebook_core::context::Session;
use lorebook_core::{model, text};

use crate::call::Call;

const MOST_TO_REVIEW: usize = 100;

impl Call<'_> {
    pub fn status(&self, request: GetStatus) -> Result<Status> {
        let (_, unscrubbed) = self.scrub();
        let queue =
            build!(Review { scope: request.scope.clone(), outdated: request.outdated, limit: Some(MOST_TO_REVIEW) });
        let to_review = self.review(queue)?.items.len();
        let reader = self.read()?;
        let scope = self.reading(&reader, request.scope.as_deref(), None)?.scope;
        let retention = &self.settings.retention;
        let latest = reader.sessions(Some(&scope.id), retention.receipts_since(self.now), 0, 1)?.pop();
        let model = request.model.or(self.settings.context.model.clone()).or(latest.and_then(|session| session.model));
        let viewer = self.viewer(&scope, &Session { model, ..self.next_session(&reader, &scope)? }, &[]);
        let view = self.view(&reader, &viewer)?;

        let mut tiers = Vec::new();
        let mut warnings = self.notices(&view);
        warnings.extend(view.cap_notice());
        for &load in Load::ALL {
            let count = reader.count_in_tier(&scope.id, load, retention.cutoff(self.now))?;
            tiers.push(build!(Tier { load, count, limit: self.settings.limits.count(load) }));
            warnings.extend(self.crowding(&scope, &view, load));
        }
        let (label, block) = (self.embedding.label(), view.plan.opening(&viewer.frame()));
        let budget = view.cap.map_or(viewer.settings.budget.value, |cap| cap.limit);
        let is_theirs = self.runs_the_store();
        warnings.extend(unscrubbed);
        Ok(build!(Status {
            store: if is_theirs { self.store.location() } else { "on the server".to_owned() },
            store_bytes: if is_theirs { self.store.size_on_disk(&reader)? } else { 0 },
            scope: scope.name.clone(),
            tiers,
            expired: view.records.iter().filter(|record| record.scope == scope.id && self.is_expired(record)).count(),
            embedding_model: label.map(str::to_owned),
            embedding_ready: self.embedding.is_ready(),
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
            index_budget: (budget as f64 * self.settings.context.index_share) as usize,
            unplaced: view.plan.unplaced.len(),
            warnings,
        }))
    }
}
