use std::collections::HashSet;

use lorebook_api::{Action, Code, Error, Project, Result, Undo, Undone, build};
use lorebook_core::history::Revision;
use lorebook_core::{Record, text, validation};
use lorebook_store::{ChangeFilter, Entry, Reader};

use super::projects::free_name;
use crate::call::Call;
use crate::journal::Journal;
use crate::scope::Scope;

/// Revisions reversed in one transaction. Only an import has more, and it was not atomic either.
const BATCH: usize = 2_000;
const EVERYWHERE: ChangeFilter<'static> = ChangeFilter { scope: None, memory: None };

impl Call<'_> {
    pub fn undo(&self, request: Undo) -> Result<Undone> {
        let situation = self.writing(request.scope.as_deref(), request.session.as_deref())?;
        let mut journal = self.journal(Action::Undo, situation.session_id)?;
        let mut target = self.change_to_undo(&journal, &situation.scope, request.change.as_deref())?;
        journal.change.undoes = Some(target.change.id.clone());
        if journal.count_revisions(&target, &EVERYWHERE)? > BATCH {
            let change = journal.change.clone();
            drop(journal);
            check_reversible(&self.read()?, &target)?;
            journal = self.resume_journal(change)?;
        }

        if target.change.action == Action::Import {
            journal.drop_bookmarks()?;
        }

        let mut before = i64::MAX;
        loop {
            let revisions = journal.revisions(&target, &EVERYWHERE, before, BATCH)?;
            revisions.iter().try_for_each(|(_, revision)| self.reverse(&mut journal, revision))?;
            let Some((last, _)) = revisions.get(BATCH - 1) else { break };
            before = *last;
            let change = journal.change.clone();
            journal.commit()?;
            journal = self.resume_journal(change)?;
        }

        let id = journal.change.id.clone();
        journal.put_change(&journal.change)?;
        journal.set_undone_by(&target.change.id, Some(&id))?;
        // Undoing an undo makes the first change stand again.
        target.change.undoes.iter().try_for_each(|first| journal.set_undone_by(first, None))?;
        target.change.undone_by = Some(id.clone());
        let undone = self.present_change(&journal, target, &EVERYWHERE)?;
        journal.commit()?;
        Ok(build!(Undone { undone, change: Some(id) }))
    }

    fn change_to_undo(&self, reader: &Reader<'_>, scope: &Scope, id: Option<&str>) -> Result<Entry> {
        let here = ChangeFilter { scope: Some(&scope.id), memory: None };
        let not_found =
            |message: String| Error::new(Code::ChangeNotFound, message, "`lorebook history` lists the changes.");
        let entry = match id {
            Some(id) => match reader.change(id.trim())? {
                Some(entry) if reader.count_revisions(&entry, &here)? > 0 => entry,
                _ => return Err(not_found(format!("There is no change {:?} in {}.", text::clip(id, 40), scope.name))),
            },
            None => {
                let mut before = i64::MAX;
                loop {
                    let nothing = || not_found(format!("There is nothing to undo in {}.", scope.name));
                    let entry = reader.change_before(&here, before)?.ok_or_else(nothing)?;
                    if entry.change.is_explicit()
                        && entry.change.undone_by.is_none()
                        && entry.change.actor == self.identity.user
                    {
                        break entry;
                    }
                    before = entry.seq;
                }
            }
        };
        if let Some(undo) = &entry.change.undone_by {
            let hint = format!("`lorebook undo {undo}` would make it stand again.");
            return Err(Error::new(
                Code::MemoryVersionConflict,
                format!("The change {} has been undone already.", entry.change.id),
                hint,
            ));
        }
        if entry.change.action == Action::Erase {
            return Err(Error::invalid(
                "An erasure cannot be undone.",
                "To undo an earlier change, name it: `lorebook undo CHANGE`.",
            ));
        }
        Ok(entry)
    }

    fn reverse(&self, journal: &mut Journal<'_>, revision: &Revision) -> Result<()> {
        let Some((current, reversed)) = reversal(journal, revision)? else { return Ok(()) };
        if reversed.is_live() {
            validation::check_length(&reversed, &self.settings.limits)?;
        }
        if !reversed.is_global() && journal.project_name(&reversed.scope)?.is_none() {
            // Linking removed the project that the memory came from.
            let (id, name) = (reversed.scope.clone(), free_name(journal, "unlinked")?);
            journal.put_project(&build!(Project { id, name, created_at: self.now }))?;
        }
        journal.update(&current, reversed).map(drop)
    }
}

/// A memory as it is and as it would be without `revision`. An erased one stays erased, and gives `None`.
fn reversal(reader: &Reader<'_>, revision: &Revision) -> Result<Option<(Record, Record)>> {
    let Some(current) = reader.memory(&revision.memory)? else { return Ok(None) };
    let reversed = revision.reverse(&current).ok_or_else(|| {
        let hint = format!("Undo the later change first: see `lorebook history {}`.", current.id);
        Error::new(Code::MemoryVersionConflict, format!("The memory {} has been changed since.", current.label()), hint)
    })?;
    Ok(Some((current, reversed)))
}

/// Finds a conflict before any batch has been committed.
fn check_reversible(reader: &Reader<'_>, target: &Entry) -> Result<()> {
    let mut checked = HashSet::new();
    let mut before = i64::MAX;
    loop {
        let revisions = reader.revisions(target, &EVERYWHERE, before, BATCH)?;
        let Some((last, _)) = revisions.last() else { return Ok(()) };
        before = *last;
        for (_, revision) in revisions.iter().filter(|(_, revision)| checked.insert(revision.memory.clone())) {
            reversal(reader, revision)?;
        }
    }
}
