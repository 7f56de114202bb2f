//! The insights job.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use lorebook_api::{Action, InsightStatus, InsightType, Tally, Timestamp};
use lorebook_core::insights::patterns::{self, Evidence};
use lorebook_core::insights::{Insight, Pattern, identity};
use lorebook_core::{ScopeId, time};
use lorebook_models::Embedder;

use super::visits::Visit;
use super::{Run, Step};

const OF_EVENTS: [InsightType; 3] =
    [InsightType::RecurringError, InsightType::DecisionPattern, InsightType::CorrectionPattern];

impl Run<'_> {
    pub(super) fn insights(&mut self) -> Step {
        let embedder = self.embedder("only events in the very same words are grouped");
        let embedder = embedder.as_deref();
        let settings = &self.cx.settings.insights;
        // Use changes no memory's version, so scopes with well-used memories are visited whether they changed or not.
        let mut used = BTreeSet::from_iter(self.cx.read()?.scopes_with_uses(settings.min_uses)?);
        used.retain(|scope| self.only.is_none_or(|only| only == scope));
        let rules = format!("{settings:?} {:?}", embedder.map(|embedder| (embedder.label(), embedder.thresholds())));
        self.visit_scopes(&rules, |run, visit| {
            used.remove(&visit.scope);
            run.find_high_value(&visit.scope)?;
            if run.has_same_events(visit)? { Ok(visit.wake_at()) } else { run.find_patterns(&visit.scope, embedder) }
        })?;
        used.iter().try_for_each(|scope| self.find_high_value(scope))
    }

    /// Whether the last pass saw the very events that are in the windows now. Most changes are to turns and facts.
    fn has_same_events(&self, visit: &Visit) -> Step<bool> {
        if visit.last_revision().is_none() || visit.wake_at().is_some_and(|wake_at| wake_at <= self.cx.now) {
            return Ok(false);
        }
        let reader = self.cx.read()?;
        let is_event = |version| OF_EVENTS.iter().any(|insight_type| insight_type.is_made_of(&version));
        for id in reader.changed_memories(&visit.scope, visit.last_revision())? {
            // What was erased may have been one.
            let Some(record) = reader.memory(&id)? else { return Ok(false) };
            if reader.versions_of(&record)?.into_iter().any(is_event) {
                return Ok(false);
            }
        }
        // A memory that moves to another scope takes its revisions along.
        let insights = reader.insights(Some(&visit.scope), None)?.into_iter();
        let standing = insights.filter(|insight| insight.status == InsightStatus::Active);
        let evidence = Vec::from_iter(standing.flat_map(|insight| insight.pattern.evidence));
        Ok(reader.scopes_of(&evidence)?.iter().all(|scope| *scope == visit.scope))
    }

    /// Says when the first piece of evidence will leave its window.
    fn find_patterns(&mut self, scope: &ScopeId, embedder: Option<&dyn Embedder>) -> Step<Option<Timestamp>> {
        let (settings, now) = (&self.cx.settings.insights, self.cx.now);
        let longest = OF_EVENTS.iter().map(|&insight_type| settings.days(insight_type)).max().unwrap_or_default();
        let mut evidence = BTreeMap::<InsightType, Vec<Evidence>>::new();
        let mut ends = BTreeSet::new();
        self.cx.read()?.each_event(scope, time::days_before(now, longest), |record| {
            for insight_type in OF_EVENTS.into_iter().filter(|insight_type| insight_type.is_made_of(&record)) {
                let end = time::days_after(record.at, settings.days(insight_type));
                if now <= end {
                    evidence.entry(insight_type).or_default().extend(Evidence::of(&record));
                    ends.insert(end);
                }
            }
        })?;
        self.count(Tally::Examined, evidence.values().map(Vec::len).sum());

        let gists = evidence.values().flatten().map(|event| event.gist.as_str()).collect();
        let points = embedder.map_or(Ok(HashMap::new()), |embedder| self.points_of(scope, gists, embedder))?;
        let mut found = Vec::new();
        for (&insight_type, evidence) in &evidence {
            self.checkpoint()?;
            let bar = embedder.map(Embedder::thresholds).map_or(1.0, |thresholds| match insight_type {
                InsightType::RecurringError => thresholds.same_error,
                InsightType::DecisionPattern => thresholds.same_decision,
                InsightType::CorrectionPattern
                | InsightType::HighValueMemory
                | InsightType::Pitfall
                | InsightType::StandingRule => thresholds.same_subject,
            });
            found.extend(patterns::find(insight_type, evidence, |gist| points.get(gist).cloned(), bar));
        }
        self.store_insights(scope, &OF_EVENTS, found)?;
        Ok(ends.first().copied())
    }

    fn find_high_value(&mut self, scope: &ScopeId) -> Step {
        self.visiting = Some(scope.to_owned());
        let (cx, settings) = (self.cx, &self.cx.settings.insights);
        let since = time::days_before(cx.now, settings.use_days);
        let much_used = cx.read()?.much_used(scope, settings.min_uses, since)?;
        let found = much_used.into_iter().filter_map(|(sessions, record)| {
            // Every use of a young memory is inside the window, unless it took them over from older ones.
            let is_young = record.created_at >= since && record.provenance.consolidated_from.is_empty();
            let uses = if is_young { record.usage.uses as usize } else { sessions };
            let importance = cx.settings.decay.importance(&record, cx.now);
            let pattern = patterns::high_value(&record, importance, uses, sessions)?;
            (uses >= settings.min_uses).then(|| Pattern { owner: cx.identity.user.clone(), ..pattern })
        });
        self.store_insights(scope, &[InsightType::HighValueMemory], found.collect())
    }

    /// Brings the user's insights of these `types` into line with what was `found`.
    fn store_insights(&mut self, scope: &ScopeId, types: &[InsightType], found: Vec<Pattern>) -> Step {
        let cx = self.cx;
        let mut known = cx.read()?.insights(Some(scope), None)?;
        known.retain(|Insight { pattern, .. }| {
            types.contains(&pattern.insight_type) && pattern.owner == cx.identity.user
        });
        let changed = identity::reconcile(scope, &known, found, cx.now);
        self.write_each(Action::default(), &changed, |journal, insight, done| {
            let Some(stored) = journal.insight(&insight.id)? else {
                done.count(Tally::Found);
                return journal.put_insight(insight);
            };
            // A person may have rated or settled it since it was read.
            let status = if stored.is_settled() { stored.status } else { insight.status };
            done.count(if status == InsightStatus::Retired { Tally::Retired } else { Tally::Updated });
            journal.put_insight(&Insight { status, pattern: insight.pattern.clone(), updated_at: cx.now, ..stored })
        })
    }
}
