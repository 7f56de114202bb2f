use lorebook_api::{Action, Consolidate, Consolidated, Error, Result, build};

use crate::call::Call;
use crate::scope::Scope;

/// Two full tiers can be replaced at once.
const MOST_STEPS: usize = 1_000;

impl Call<'_> {
    pub fn consolidate(&self, request: Consolidate) -> Result<Consolidated> {
        let situation = self.writing(request.scope.as_deref(), request.session.as_deref())?;
        let scope = &situation.scope;
        if !(1..=MOST_STEPS).contains(&(request.delete.len() + request.save.len())) {
            return Err(Error::invalid(
                "A consolidation takes 1 to 1,000 deletes and saves.",
                "List them under `delete` and `save`.",
            ));
        }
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
                return Err(at("save", position)(Error::invalid(
                    "It names another scope.",
                    "Consolidate one scope at a time.",
                )));
            }
            drafts.push(self.draft(&situation, save, &mut warnings).map_err(at("save", position))?);
        }

        let mut journal = self.journal(Action::Consolidate, situation.session_id.clone())?;
        let before = self.default_view(&journal, scope)?;
        let (mut deleted, mut saved) = (Vec::new(), Vec::new());
        for (position, deletion) in request.delete.iter().enumerate() {
            let record = self.find_live(&journal, scope, &deletion.reference, deletion.if_version);
            deleted.push(self.trash(&mut journal, &record.map_err(at("delete", position))?)?);
        }
        for (position, draft) in drafts.iter().enumerate() {
            saved.push(self.save(&mut journal, &situation, draft).map_err(at("save", position))?.0);
        }
        let advice = self.advise(&journal, scope, Some(before), &saved.iter().collect::<Vec<_>>())?;
        warnings.extend(advice.warnings);
        warnings.dedup();
        let (deleted, saved) = (self.present_all(&journal, deleted, &[])?, self.present_all(&journal, saved, &[])?);
        Ok(build!(Consolidated { deleted, saved, displaced: advice.displaced, warnings, change: journal.commit()? }))
    }
}
