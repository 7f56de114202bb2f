//! Storing one batch of an import. A bad record costs only itself.

mod bookmarks;
mod notes;

use lorebook_api::{
    Action, Code, Error, Folder, Import, ImportRecord, Imported, Kind, Load, Project, Refusal, Result, Role, State,
    Visibility,
};
use lorebook_core::access::OPERATOR;
use lorebook_core::corrections::CORRECTS;
use lorebook_core::native::{Header, Line};
use lorebook_core::notes::{Synced, fingerprint};
use lorebook_core::{Record, digest, names, secrets, validation};
use lorebook_store::{ChangeFilter, Part};

use super::remember::settle_name;
use crate::call::{Call, new_id};
use crate::hints;
use crate::journal::{Journal, name_taken};
use crate::scope::{Scope, name_of, scope_required};

const LARGEST_BATCH: usize = 10_000;

enum Taken {
    New,
    Updated,
    Unchanged,
}

struct Importer<'a> {
    call: &'a Call<'a>,
    journal: Journal<'a>,
    /// Where every memory goes, whatever it says itself.
    scope: Option<Scope>,
    restore: bool,
    dry_run: bool,
    private: bool,
    move_existing: bool,
    report: Imported,
}

impl Call<'_> {
    pub fn import(&self, request: Import) -> Result<Imported> {
        if request.records.len() > LARGEST_BATCH {
            return Err(Error::invalid("The batch has over 10,000 records.", "Send them in several batches."));
        }
        if request.restore {
            // It brings its own history, in anyone's name.
            self.require(Role::Admin, "Restoring a whole store")?;
            self.require_every_project("Restoring a whole store")?;
        }
        let find = |name: String| match Scope::find(&self.read()?, &name) {
            // The real run would have registered it first.
            Err(error) if error.code == Code::MemoryScopeUnknown && request.dry_run && request.new_scope => {
                Ok(Scope { id: unregistered(&name), name })
            }
            found => found,
        };
        let scope = request.scope.filter(|_| !request.restore).map(find).transpose()?;
        let part = scope.as_ref().map_or(Part::Everything, |scope| Part::Scope(&scope.id));
        let mut journal = self.journal_in(part, Action::Import, None)?;
        let earlier = request.change.as_deref().map(|id| journal.change(id)).transpose()?.flatten();
        if let Some(entry) =
            earlier.filter(|entry| entry.change.action == Action::Import && entry.change.actor == self.identity.user)
        {
            journal.change = entry.change;
        }
        let (restore, dry_run) = (request.restore, request.dry_run);
        let (private, move_existing, report) =
            (request.private && !restore, request.move_existing, Imported::default());
        let mut importer = Importer { call: self, journal, scope, restore, dry_run, private, move_existing, report };

        for record in request.records {
            let line = record.line;
            match importer.take(record) {
                Err(error) if is_fault_of_record(error.code) => {
                    importer.report.refused.push(Refusal::new(line, hints::worded_for(self.surface, error)))
                }
                outcome => outcome?,
            }
        }
        let Importer { journal, mut report, .. } = importer;
        // What was refused may go in another time, and must then be read again.
        if report.refused.is_empty() {
            bookmarks::put(&journal, &request.bookmarks)?;
        }
        if !dry_run {
            report.change = journal.commit()?;
        }
        Ok(report)
    }
}

/// A dry run's id for a project that it did not find. The name itself may be the id of one that the caller may not see.
fn unregistered(name: &str) -> String {
    format!("new {name}")
}

fn is_fault_of_record(code: Code) -> bool {
    !matches!(code, Code::StoreBusy | Code::StoreUnavailable | Code::StoreTooNew | Code::MemoryScopeRequired)
}

impl Importer<'_> {
    fn take(&mut self, record: ImportRecord) -> Result<()> {
        Header::of(&record.record)?;
        let synced = record.note.map(|note| self.synced(note, &record.record)).transpose()?;
        // A store is restored as it was, with any secret that its owner chose to allow.
        let mut masked = 0;
        let mut line =
            Line::read(record.record, record.occurrence, self.call.now, (!self.restore).then_some(&mut masked))?;
        self.resolve_scopes(&mut line)?;
        let journal = &self.journal;
        match line {
            Line::Memory(memory) => {
                let taken = match synced {
                    Some(synced) => self.take_note(*memory, synced, record.load)?,
                    None => self.take_memory(*memory, None, record.load)?,
                };
                let (count, masked) = match taken {
                    Taken::New => (&mut self.report.imported, masked),
                    Taken::Updated => (&mut self.report.updated, masked),
                    Taken::Unchanged => (&mut self.report.unchanged, 0),
                };
                *count += 1;
                self.report.redacted += masked;
                Ok(())
            }
            Line::Fix { scope, key, fix } => {
                self.call.store_fix(&mut self.journal, &scope, &key, &secrets::mask(&fix).0).map(drop)
            }
            Line::Project(project) if self.scope.is_none() => self.take_project(project),
            Line::Erased { scope, key, private } if self.call.identity.reaches(&scope) => {
                journal.mark_erased(&scope, &key, private.then_some(&self.call.identity.user))
            }
            Line::CaptureOff { subject } if self.restore => journal.set_capture_off(&subject, true),
            Line::Change(change) if self.restore => journal.put_change(&change),
            Line::Revision { scope, revision } if self.restore => journal.restore_revision(&scope, &revision),
            Line::Session(session) if self.restore => match journal.session(&session.id, session.active_at)? {
                Some(_) => Ok(()),
                None => journal.put_session(&session),
            },
            Line::Delivery { session, epoch, delivery } if self.restore => {
                journal.put_delivery(&session, epoch, &delivery).map(drop)
            }
            Line::Use(used) if self.restore => journal.put_use(&used).map(drop),
            Line::Insight(mut insight) if self.restore && journal.insight(&insight.id)?.is_none() => {
                insight.pattern.owner.clone_from(&self.call.identity.user);
                journal.put_insight(&insight)
            }
            Line::Verdict { scope, key } if self.restore => journal.put_verdict(&scope, &key),
            _ => Ok(()),
        }
    }

    fn resolve_scopes(&self, line: &mut Line) -> Result<()> {
        let must_exist = matches!(line, Line::Memory(_) | Line::Fix { .. });
        for scope in line.scopes_mut() {
            *scope = match &self.scope {
                Some(chosen) => chosen.id.clone(),
                None if scope.is_empty() => return Err(scope_required()),
                None => match Scope::find(&self.journal, scope) {
                    Ok(found) => found.id,
                    // A dry run has kept no project from its earlier batches, and history may name one that has gone.
                    Err(error) if error.code == Code::MemoryScopeUnknown && self.dry_run => unregistered(scope),
                    Err(error) if error.code == Code::MemoryScopeUnknown && !must_exist => continue,
                    Err(error) => return Err(error),
                },
            };
        }
        Ok(())
    }

    /// A project that is here already, by id, key or name, stays as it is.
    fn take_project(&mut self, mut project: Project) -> Result<()> {
        project.name = names::project(&project.name)?;
        let folders_here = if self.restore { self.remove_stand_ins(&project)? } else { Vec::new() };
        let journal = &self.journal;
        let has_key = project.key.as_deref().map(|key| journal.project_keyed(key)).transpose()?.flatten().is_some();
        if has_key || journal.project(&project.id)?.is_some() || journal.project_named(&project.name)?.is_some() {
            return Ok(());
        }
        self.call.require_every_project("Creating a project")?;
        if !digest::is_id('p', &project.id) {
            project.id = new_id('p')?;
        }
        for folder in std::mem::take(&mut project.folders) {
            if self.restore && journal.project_at(&folder.path)?.is_none() {
                project.folders.push(folder);
            }
        }
        project.folders.extend(folders_here);
        journal.put_project(&project)
    }

    /// Running any command in a repository registers it. That empty project gives way to the one being restored, and
    /// leaves it its folders.
    fn remove_stand_ins(&mut self, project: &Project) -> Result<Vec<Folder>> {
        let journal = &self.journal;
        if !digest::is_id('p', &project.id) || project.key.is_some() || journal.project(&project.id)?.is_some() {
            return Ok(Vec::new());
        }
        let is_stand_in = |other: &Project| -> Result<bool> {
            let is_registered = other.key.is_none() && other.folders.len() == 1;
            Ok(is_registered && journal.count_in_scope(&other.id)? == 0 && !journal.is_used_by_others(&other.id)?)
        };
        let mut stand_ins = Vec::from_iter(journal.project_named(&project.name)?);
        if !stand_ins.first().map_or(Ok(true), is_stand_in)? {
            return Ok(Vec::new());
        }
        for folder in &project.folders {
            match journal.project_at(&folder.path)? {
                Some(other) if !stand_ins.contains(&other) && is_stand_in(&other)? => stand_ins.push(other),
                _ => {}
            }
        }
        for other in &stand_ins {
            self.journal.carry_over(&other.id, &project.id)?;
            self.journal.writer.delete_project(&other.id)?;
        }
        Ok(stand_ins.into_iter().flat_map(|other| other.folders).collect())
    }

    /// Stores a memory, unless it is here already or has been erased.
    fn take_memory(&mut self, mut record: Record, synced: Option<Synced>, load: Option<Load>) -> Result<Taken> {
        record.load = load.unwrap_or(record.load);
        if self.private {
            record.visibility = Visibility::Private;
        }
        // What a team's members shared stays theirs. Anything private that came as another's could never be read.
        let is_a_members = record.visibility == Visibility::Shared && !["", OPERATOR].contains(&record.owner.as_str());
        if !(self.restore && is_a_members) {
            record.owner.clone_from(&self.call.identity.user);
        }
        let is_demoted_by_length = self.demote_if_too_long(&mut record);
        validation::check(&record, &self.call.settings.limits)?;
        let has_own_id = !record.id.is_empty();
        record.id = if has_own_id { self.id_here(&record.id, &record.scope)? } else { new_id('m')? };
        record.superseded_by = record.superseded_by.map(|id| self.id_here(&id, &record.scope)).transpose()?;
        if self.journal.was_erased(&record, !self.restore)? {
            return Ok(Taken::Unchanged);
        }
        self.call.check_change(None, Some(&record)).map_err(|mut error| {
            if record.is_global() {
                error.hint = "Pass `--private` to keep it for yourself, or `--project NAME`, or ask an admin.".into();
            }
            error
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
        match undone {
            Some(earlier) => drop(
                self.journal
                    .update(&earlier, Record { id: earlier.id.clone(), owner: earlier.owner.clone(), ..record })?,
            ),
            // Its own history follows it in the export.
            None if self.restore || self.dry_run => self.journal.writer.put(None, &record)?,
            None => self.journal.create(&record)?,
        }
        Ok(Taken::New)
    }

    /// Moves a memory that is here already, if the caller asked for that and it fits.
    fn move_to_tier(&mut self, before: &Record, load: Option<Load>) -> Result<Taken> {
        let Some(load) = load.filter(|&load| self.move_existing && before.is_live() && load != before.load) else {
            return Ok(Taken::Unchanged);
        };
        let usage = self.call.settings.decay.settled(before, self.call.now);
        let mut after = Record { load, usage, ..before.clone() };
        self.call.touch(&mut after);
        if self.demote_if_too_long(&mut after) || self.demote_if_full(&mut after)? {
            self.report.demoted += usize::from(before.load == Load::Search);
            return Ok(Taken::Unchanged);
        }
        validation::check(&after, &self.call.settings.limits)?;
        // This is no edit that the file's next one could conflict with.
        if let Some(synced) = Synced::of(before).filter(|synced| synced.stored == fingerprint(before)) {
            synced.mark(&mut after);
        }
        self.journal.update(before, after).map(|_| Taken::Updated)
    }

    fn is_name_held(&self, record: &Record, name: &str) -> Result<bool> {
        Ok(self.journal.named(&record.scope, name)?.iter().any(|other| other.is_live() && other.id != record.id))
    }

    fn check_name(&self, record: &Record) -> Result<()> {
        match &record.name {
            Some(name) if self.is_name_held(record, name)? => {
                Err(name_taken(name, &name_of(&self.journal, &record.scope)?))
            }
            _ => Ok(()),
        }
    }

    /// A transcript's reader knows the reply that was corrected only by its source's key.
    fn link_correction(&self, record: &mut Record) -> Result<()> {
        let link = record.metadata.get_mut(CORRECTS).filter(|_| record.kind == Kind::Correction);
        if let Some(link) = link
            && let Some(reply) = self.journal.from_source(&record.scope, link.as_str().unwrap_or_default())?
        {
            *link = reply.id.into();
        }
        Ok(())
    }

    fn demote_if_full(&self, record: &mut Record) -> Result<bool> {
        let is_full = !self.journal.has_room_for(record)?;
        if is_full {
            record.load = Load::Search;
        }
        Ok(is_full)
    }

    fn demote_if_too_long(&self, record: &mut Record) -> bool {
        let is_too_long =
            record.load != Load::Search && validation::check_length(record, &self.call.settings.limits).is_err();
        if is_too_long {
            record.load = Load::Search;
        }
        is_too_long
    }

    /// An exported id, unless a memory elsewhere has it: then this is a copy, which always gets the same id of its own.
    fn id_here(&self, id: &str, scope: &str) -> Result<String> {
        self.journal.hold(Part::ImportedIds)?;
        let copy = digest::derived_id('m', &[scope, id]);
        let is_elsewhere = self.journal.is_id_taken(id)?
            && self.journal.memory(id)?.is_none_or(|holder| holder.scope != scope && !self.restore);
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
        if earlier.is_none() && record.is_live() && record.source_ref.is_none() && !record.kind.is_event() {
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
    fn is_undone_import(&self, record: &Record) -> Result<bool> {
        let filter = ChangeFilter { scope: None, memory: Some(&record.id) };
        Ok(record.state == State::Trashed
            && self.journal.change_before(&filter, i64::MAX)?.is_some_and(|entry| entry.change.action == Action::Undo))
    }
}
