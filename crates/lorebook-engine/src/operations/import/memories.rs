//! Storing one imported memory: once, under a free id and name, in a tier that has room.

use lorebook_api::{Action, Error, Load, Rehearsed, Result, State, Visibility, build};
use lorebook_core::access::OPERATOR;
use lorebook_core::notes::{Synced, fingerprint};
use lorebook_core::{MemoryId, Record, Remedy, ScopeId, digest, validation};
use lorebook_store::{ChangeFilter, LockScope};

use super::{Importer, Taken, notes};
use crate::ids::new_memory_id;
use crate::journal::name_taken;
use crate::operations::remember::settle_name;
use crate::rights;
use crate::scope::name_of;

impl Importer<'_> {
    /// Stores a memory, unless it is here already or has been erased.
    pub(super) fn take_memory(
        &mut self,
        mut record: Record,
        synced: Option<Synced>,
        load: Option<Load>,
    ) -> Result<Taken> {
        record.load = load.unwrap_or(record.load);
        if !self.restore {
            validation::drop_private(&mut record);
            record.allows_secret = None;
        }
        record.provenance.file = None;
        if self.private {
            record.visibility = Visibility::Private;
        }
        // What a team's members shared stays theirs. Anything private that came as another's could never be read.
        let is_a_members = record.visibility == Visibility::Shared && !["", OPERATOR].contains(&record.owner.as_str());
        if !(self.restore && is_a_members) {
            record.owner.clone_from(&self.cx.identity.user);
        }
        let is_demoted_by_length = self.demote_if_too_long(&mut record);
        validation::check(&record, &self.cx.settings.limits)?;
        let has_own_id = !record.id.is_empty();
        record.id = if has_own_id { self.id_here(&record.id, &record.scope)? } else { new_memory_id()? };
        record.superseded_by = record.superseded_by.map(|id| self.id_here(&id, &record.scope)).transpose()?;
        // With an id of its own it is from an export, which is how a deleted project is brought back.
        if self.journal.was_erased(&record, !self.restore)?
            || !has_own_id && self.journal.went_with_a_project(&record)?
        {
            return Ok(Taken::Unchanged);
        }
        rights::check_change(self.cx, None, Some(&record)).map_err(|error| {
            if record.is_global() {
                Error::with_remedy(error.code, error.message, Remedy::ImportElsewhere)
            } else {
                error
            }
        })?;
        let undone = match self.earlier_copy(&record)? {
            Some(earlier) if self.is_undone_import(&earlier)? && record.state != State::Trashed => Some(earlier),
            Some(earlier) => return self.move_to_tier(&earlier, load),
            None => None,
        };

        if record.is_live() {
            match synced {
                Some(_) => self.free_made_name(&mut record)?,
                None => settle_name(&self.journal, &mut record)?,
            }
            self.check_name(&record)?;
        }
        self.report.demoted += usize::from(is_demoted_by_length || self.demote_if_full(&mut record)?);
        self.link_correction(&mut record)?;
        synced.into_iter().for_each(|synced| synced.mark(&mut record));
        if self.dry_run && !self.restore {
            self.note_dry_run(&record, has_own_id);
        }
        match undone {
            Some(earlier) => {
                record = self
                    .journal
                    .update(&earlier, Record { id: earlier.id.clone(), owner: earlier.owner.clone(), ..record })?;
            }
            // Its own history follows it in the export.
            None if self.restore || self.dry_run => self.journal.writer.put(None, &record)?,
            None => self.journal.create(&record)?,
        }
        // A chat site's turns have ids of their own, and say nothing of how to work in a project.
        if !self.restore && !has_own_id && record.session.is_some() && record.source_ref.is_none() {
            crate::learning::from_event(self.cx, &self.journal, &record)?;
        }
        Ok(Taken::New)
    }

    fn note_dry_run(&mut self, record: &Record, has_own_id: bool) {
        let text = may_be_a_repeat(record).then(|| format!("{} {:?}", record.content_key(), record.name));
        let key = |known_by: &str| digest::key(&[&record.scope, known_by]);
        let keys = [has_own_id.then_some(&*record.id), record.source_key.as_deref(), text.as_deref()];
        self.report.rehearsed.push(build!(Rehearsed {
            line: self.line,
            keys: keys.into_iter().flatten().map(key).collect(),
            name: record.name.as_deref().map(key),
            is_capped: record.is_live() && self.cx.settings.limits.count(record.load).is_some(),
        }));
    }

    /// Moves a memory that is here already, if the caller asked for that and it fits.
    pub(super) fn move_to_tier(&mut self, before: &Record, load: Option<Load>) -> Result<Taken> {
        let Some(load) = load.filter(|&load| self.move_existing && before.is_live() && load != before.load) else {
            return Ok(Taken::Unchanged);
        };
        let usage = self.cx.settings.decay.settled(before, self.cx.now);
        let mut after = Record { load, usage, ..before.clone() };
        self.cx.touch(&mut after);
        if self.demote_if_too_long(&mut after) || self.demote_if_full(&mut after)? {
            self.report.demoted += usize::from(before.load == Load::Search);
            return Ok(Taken::Unchanged);
        }
        validation::check(&after, &self.cx.settings.limits)?;
        // This is no edit that the file's next one could conflict with.
        if let Some(synced) = before.provenance.synced.clone().filter(|synced| synced.stored == fingerprint(before)) {
            synced.mark(&mut after);
        }
        self.journal.update(before, after).map(|_| Taken::Updated)
    }

    pub(super) fn is_name_held(&self, record: &Record, name: &str) -> Result<bool> {
        Ok(self.journal.named(&record.scope, name)?.iter().any(|other| other.is_live() && other.id != record.id))
    }

    pub(super) fn check_name(&self, record: &Record) -> Result<()> {
        match &record.name {
            Some(name) if self.is_name_held(record, name)? => {
                Err(name_taken(name, &name_of(&self.journal, &record.scope)?))
            }
            _ => Ok(()),
        }
    }

    /// A transcript's reader knows the reply that was corrected only by its source's key.
    fn link_correction(&self, record: &mut Record) -> Result<()> {
        if let Some(link) = &mut record.provenance.corrects
            && let Some(reply) = self.journal.from_source(&record.scope, link)?
        {
            *link = reply.id.into();
        }
        Ok(())
    }

    pub(super) fn demote_if_full(&self, record: &mut Record) -> Result<bool> {
        let is_full = !self.journal.has_room_for(record)?;
        if is_full {
            record.load = Load::Search;
        }
        Ok(is_full)
    }

    pub(super) fn demote_if_too_long(&self, record: &mut Record) -> bool {
        let is_too_long =
            record.load != Load::Search && validation::check_length(record, &self.cx.settings.limits).is_err();
        if is_too_long {
            record.load = Load::Search;
        }
        is_too_long
    }

    /// An exported id, unless a memory elsewhere has it: then this is a copy, which always gets the same id of its own.
    pub(super) fn id_here(&self, id: &MemoryId, scope: &ScopeId) -> Result<MemoryId> {
        self.journal.hold(LockScope::ImportedIds)?;
        let copy = MemoryId::new(digest::derived_id('m', &[scope, id]));
        let is_elsewhere = self.journal.is_id_taken(id)?
            && self.journal.memory(id)?.is_none_or(|holder| holder.scope != *scope && !self.restore);
        Ok(if is_elsewhere || self.journal.is_id_taken(&copy)? { copy } else { id.to_owned() })
    }

    fn earlier_copy(&self, record: &Record) -> Result<Option<Record>> {
        let mut earlier = self.journal.memory(&record.id)?;
        if self.restore {
            return Ok(earlier);
        }
        if let (None, Some(source_key)) = (&earlier, &record.source_key) {
            earlier = self.journal.from_source(&record.scope, source_key)?;
        }
        if earlier.is_none() && may_be_a_repeat(record) {
            // A name that was only made from the description may have been numbered on the way in.
            let is_name_made = notes::made_name(record).is_some();
            earlier = self.journal.repeats_of(record)?.into_iter().find(|other| {
                record.name.is_none()
                    || other.name == record.name
                    || is_name_made && other.description == record.description
            });
        }
        Ok(earlier)
    }

    /// Undoing an import puts its memories in the trash, and importing them again should bring them back.
    pub(super) fn is_undone_import(&self, record: &Record) -> Result<bool> {
        let filter = ChangeFilter { scope: None, memory: Some(&record.id) };
        Ok(record.state == State::Trashed
            && self.journal.change_before(&filter, i64::MAX)?.is_some_and(|entry| entry.change.action == Action::Undo))
    }
}

fn may_be_a_repeat(record: &Record) -> bool {
    record.is_live() && record.source_ref.is_none() && !record.kind.is_event()
}
