//! Following what another store has done to a memory that both have.

use lorebook_api::{Load, Result, State};
use lorebook_core::lineage::{self, Relation};
use lorebook_core::native::Gone;
use lorebook_core::notes::with_edits;
use lorebook_core::{Record, validation};

use super::notes::conflict;
use super::{Importer, Taken};

impl Importer<'_> {
    /// How the copy with the lineage `theirs` stands to `ours`.
    pub(super) fn relation(&self, ours: &Record, theirs: &[String]) -> Result<Relation> {
        let mut stamps = Vec::new();
        for version in self.journal.versions_of(ours)? {
            // What an import's options or a full tier made of a file is no edit.
            let stamp = lineage::stamp(&version);
            let as_imported = version.provenance.synced.filter(|synced| synced.stored == stamp);
            stamps.push(as_imported.map_or(stamp, |synced| synced.written));
        }
        stamps.dedup();
        Ok(lineage::compare(&stamps, theirs))
    }

    /// Takes an exported memory that has had the versions `earlier`.
    pub(super) fn take_edited(&mut self, record: Record, earlier: Vec<String>, load: Option<Load>) -> Result<Taken> {
        let before = match self.journal.memory(&self.id_here(&record.id, &record.scope)?)? {
            Some(before) if !self.is_undone_import(&before)? => before,
            _ => return self.take_memory(record, None, load),
        };
        let theirs = [earlier, vec![lineage::stamp(&record)]].concat();
        let mut after = Record { state: record.state, ..with_edits(&before, &record) };
        match self.relation(&before, &theirs)? {
            Relation::Known => return self.move_to_tier(&before, load),
            Relation::Ahead => {}
            Relation::Diverged => {
                // An earlier import may have given it another tier, or made it private.
                let as_given = |ours| Record { load: record.load, visibility: record.visibility, ..ours };
                let versions: Vec<_> = self.journal.versions_of(&before)?.into_iter().map(as_given).collect();
                match lineage::compare(&lineage::of(&versions), &theirs) {
                    Relation::Known => return self.move_to_tier(&before, load),
                    Relation::Ahead => (after.load, after.visibility) = (before.load, before.visibility),
                    Relation::Diverged if !before.is_live() && !record.is_live() => return Ok(Taken::Unchanged),
                    Relation::Diverged => return Err(conflict(&before)),
                }
            }
        }
        after.superseded_by = record.superseded_by.map(|id| self.id_here(&id, &record.scope)).transpose()?;
        validation::drop_private(&mut after);
        validation::unmask(&mut after, &before)?;
        let keeps_its_place = after.load == before.load && before.is_live() && !self.cx.is_expired(&before);
        if self.demote_if_too_long(&mut after) || !keeps_its_place && self.demote_if_full(&mut after)? {
            self.report.demoted += 1;
        }
        validation::check(&after, &self.cx.settings.limits)?;
        if after.is_live() {
            self.check_name(&after)?;
        }
        after.usage = self.cx.settings.decay.settled(&before, self.cx.now);
        self.cx.touch(&mut after);
        self.journal.update(&before, after).map(|_| Taken::Updated)
    }

    /// Takes the textless note that a memory was forgotten. Even an erasure only moves it to the trash, since reading
    /// a file must be something that `undo` can reverse.
    pub(super) fn take_gone(&mut self, gone: Gone) -> Result<()> {
        let found = self.journal.memory(&self.id_here(&gone.id, &gone.scope)?)?;
        let Some(before) = found.filter(Record::is_live) else { return Ok(()) };
        if gone.lineage.is_empty() {
            // Whoever has restored it since has heard of the erasure already.
            if self.journal.was_erased(&before, false)? {
                return Ok(());
            }
            self.journal.mark_erased(&before.scope, &before.id, Some(&self.cx.identity.user))?;
            let advice = format!("`lorebook forget --erase {}` erases it here too.", before.id);
            self.report
                .warnings
                .push(format!("{} was erased elsewhere, and is in the trash. {advice}", before.label()));
        } else {
            match self.relation(&before, &gone.lineage)? {
                Relation::Known => return Ok(()),
                Relation::Diverged => return Err(conflict(&before)),
                Relation::Ahead => {}
            }
        }
        let superseded_by = gone.superseded_by.map(|id| self.id_here(&id, &gone.scope)).transpose()?;
        let state = if superseded_by.is_some() { State::Superseded } else { State::Trashed };
        self.journal.update(&before, Record { state, superseded_by, updated_at: self.cx.now, ..before.clone() })?;
        self.report.updated += 1;
        Ok(())
    }
}
