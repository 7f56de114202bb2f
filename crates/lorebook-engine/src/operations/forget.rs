use lorebook_api::{Action, Forget, Forgotten, Result, State, build};
use lorebook_core::{Record, insights};
use lorebook_store::Part;

use crate::call::{Call, mention};
use crate::journal::Journal;
use crate::scope::{Reach, check_version};

/// How much of an erased text another memory must hold to count as quoting it.
const QUOTE_CHARS: usize = 200;
const QUOTES_SHOWN: usize = 100;

impl Call<'_> {
    pub fn forget(&self, request: Forget) -> Result<Forgotten> {
        let situation = self.writing(request.scope.as_deref(), request.session.as_deref())?;
        let action = if request.erase { Action::Erase } else { Action::Forget };
        let part = if request.erase { Part::Everything } else { Part::Scope(&situation.scope.id) };
        let mut journal = self.journal_in(part, action, situation.session_id)?;
        let record = self.find(&journal, &situation.scope, &request.reference, Reach::Own)?;
        check_version(&record, request.if_version)?;
        let id = record.id.clone();

        if !request.erase {
            if record.state == State::Trashed {
                let hint =
                    format!("`lorebook restore {id}` brings it back, and `lorebook forget --erase {id}` destroys it.");
                return Err(crate::scope::not_found(
                    format!("The memory {} is already in the trash.", record.label()),
                    hint,
                ));
            }
            let trashed = self.trash(&mut journal, &record)?;
            let memory = Some(self.present(&journal, trashed, &[])?);
            return Ok(build!(Forgotten { id, memory, change: journal.commit()? }));
        }

        let mut doomed = vec![record.clone()];
        while let Some(next) = doomed.pop() {
            doomed.extend(journal.folded_into(&next)?);
            journal.erase(&next)?;
        }
        let change = journal.commit()?;
        let pending = self.is_scrub_pending();
        let reader = self.read()?;
        let quote: String = record.content.trim().chars().take(QUOTE_CHARS).collect();
        let mut quoting = reader.quoting(&quote, QUOTES_SHOWN)?;
        let is_from_insight =
            |other: &Record| other.metadata.contains_key(insights::QUOTES) && !quoting.contains(other);
        quoting.extend(reader.referring_to(&id)?.into_iter().filter(is_from_insight).collect::<Vec<_>>());
        let quoted_by = quoting.into_iter().map(|other| mention(&reader, other)).collect::<Result<_>>()?;
        Ok(build!(Forgotten { id, erased: true, pending, quoted_by, change }))
    }

    pub fn trash(&self, journal: &mut Journal<'_>, record: &Record) -> Result<Record> {
        journal.update(record, Record { state: State::Trashed, updated_at: self.now, ..record.clone() })
    }

    /// Tries to clear erased bytes from the files, and says whether some are still there.
    pub fn is_scrub_pending(&self) -> bool {
        !self.store.scrub(self.identity).unwrap_or(false)
    }
}
