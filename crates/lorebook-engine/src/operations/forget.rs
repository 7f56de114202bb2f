use std::collections::BTreeSet;

use lorebook_api::{Action, Forget, Forgotten, Mention, Result, State, build};
use lorebook_core::tidy::consolidation;
use lorebook_core::{Record, insights};
use lorebook_store::{Part, Reader};

use crate::call::{Call, mention};
use crate::journal::Journal;
use crate::scope::{Reach, Scope, check_version, may_mention};

/// How much of an erased text another memory must hold to count as quoting it.
const QUOTE_CHARS: usize = 200;
const QUOTES_SHOWN: usize = 100;
/// Each costs a pass over all the text in the store.
const VERSIONS_SEARCHED: usize = 20;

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

        let (versions, twin) = (journal.versions_of(&record)?, merged_into(&journal, &record)?);
        let mut doomed = vec![record];
        while let Some(next) = doomed.pop() {
            doomed.extend(journal.folded_into(&next)?);
            journal.erase(&next)?;
        }
        let change = journal.commit()?;
        let pending = self.is_scrub_pending();
        let quoted_by = quoting(&self.read()?, &situation.scope, &versions, twin)?;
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

/// The near-duplicate that took a memory's place in a merge. It says the same, if not in the same words.
fn merged_into(reader: &Reader<'_>, record: &Record) -> Result<Option<Record>> {
    let Some(successor) = record.superseded_by.as_deref().map(|id| reader.memory(id)).transpose()?.flatten() else {
        return Ok(None);
    };
    let was_folded = reader.folded_into(&successor)?.iter().any(|folded| folded.id == record.id);
    Ok(Some(successor).filter(|successor| was_folded && !successor.metadata.contains_key(consolidation::SOURCES)))
}

/// The other memories that hold, or once held, the text of any of an erased memory's `versions`.
fn quoting(reader: &Reader<'_>, scope: &Scope, versions: &[Record], twin: Option<Record>) -> Result<Vec<Mention>> {
    let quote = |version: &Record| version.content.trim().chars().take(QUOTE_CHARS).collect::<String>();
    let mut found = Vec::from_iter(twin);
    for quote in versions.iter().rev().take(VERSIONS_SEARCHED).map(quote).collect::<BTreeSet<_>>() {
        found.extend(reader.quoting(&quote, QUOTES_SHOWN)?);
    }
    if let Some(erased) = versions.last() {
        let is_from_insight = |other: &Record| other.metadata.contains_key(insights::QUOTES);
        found.extend(reader.referring_to(&erased.id)?.into_iter().filter(is_from_insight));
    }
    let (mut listed, mut mentions) = (BTreeSet::new(), Vec::new());
    for other in found {
        if listed.insert(other.id.clone()) && may_mention(reader, scope, &other.scope)? {
            mentions.push(mention(reader, other)?);
        }
    }
    Ok(mentions)
}
