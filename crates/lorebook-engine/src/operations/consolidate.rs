//! Several deletes and saves as one change.

use lorebook_api::{Action, Consolidate, Consolidated, Error, RememberBatch, RememberedBatch, Result, build};
use lorebook_store::Part;

use crate::call::Call;
use crate::scope::Scope;

/// Two full tiers can be replaced at once.
const MOST_STEPS: usize = 1_000;

impl Call<'_> {
    pub fn consolidate(&self, request: Consolidate) -> Result<Consolidated> {
        if !(1..=MOST_STEPS).contains(&(request.delete.len() + request.save.len())) {
            let hint = "List them under `delete` and `save`.";
            return Err(Error::invalid("A consolidation takes 1 to 1,000 deletes and saves.", hint));
        }
        self.all_or_nothing(Action::Consolidate, "save", request).map(|(consolidated, _)| consolidated)
    }

    pub fn remember_batch(&self, request: RememberBatch) -> Result<RememberedBatch> {
        let RememberBatch { scope, session, memories: save, .. } = request;
        if !(1..=MOST_STEPS).contains(&save.len()) {
            return Err(Error::invalid("A batch takes 1 to 1,000 memories.", "Send more in several batches."));
        }
        let (Consolidated { saved: memories, displaced, warnings, change, .. }, created_count) =
            self.all_or_nothing(Action::Remember, "memories", build!(Consolidate { scope, session, save }))?;
        Ok(build!(RememberedBatch { memories, created_count, displaced, warnings, change }))
    }

    /// Also says how many of the saves were new. An error calls their list `saves`.
    fn all_or_nothing(&self, action: Action, saves: &str, request: Consolidate) -> Result<(Consolidated, usize)> {
        let situation = self.writing(request.scope.as_deref(), request.session.as_deref())?;
        let scope = &situation.scope;
        let at = |list: &str, position: usize| {
            let place = format!("{list}[{position}]");
            move |error: Error| Error::new(error.code, format!("In {place}: {error} Nothing was changed."), error.hint)
        };
        let mut warnings = Vec::new();
        let mut drafts = Vec::new();
        for (position, save) in request.save.into_iter().enumerate() {
            if save
                .scope
                .as_deref()
                .map(|own| Scope::find(&self.read()?, own))
                .transpose()?
                .is_some_and(|own| own != *scope)
            {
                return Err(at(saves, position)(Error::invalid(
                    "It names another scope.",
                    "Change one scope at a time.",
                )));
            }
            drafts.push(self.draft(&situation, save, &mut warnings).map_err(at(saves, position))?);
        }

        let mut journal = self.journal_in(Part::Scope(&scope.id), action, situation.session_id.clone())?;
        let before = self.default_view(&journal, scope)?;
        let (mut deleted, mut saved, mut created) = (Vec::new(), Vec::new(), 0);
        for (position, deletion) in request.delete.iter().enumerate() {
            let record = self.find_live(&journal, scope, &deletion.reference, deletion.if_version);
            deleted.push(self.trash(&mut journal, &record.map_err(at("delete", position))?)?);
        }
        for (position, draft) in drafts.iter().enumerate() {
            let outcome = self.save(&mut journal, &situation, draft).map_err(at(saves, position))?;
            created += usize::from(outcome.created);
            saved.push(outcome.record);
        }
        let advice = self.advise(&journal, scope, Some(before), &saved.iter().collect::<Vec<_>>())?;
        warnings.extend(advice.warnings);
        warnings.dedup();
        let (deleted, saved) = (self.present_all(&journal, deleted, &[])?, self.present_all(&journal, saved, &[])?);
        let change = journal.commit()?;
        Ok((build!(Consolidated { deleted, saved, displaced: advice.displaced, warnings, change }), created))
    }
}
