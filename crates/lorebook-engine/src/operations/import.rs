//! Storing one batch of an import. A bad record costs only itself.

mod bookmarks;
mod memories;
mod notes;
mod projects;
mod successors;

pub use bookmarks::bookmarks;
use lorebook_api::{Action, Code, Error, Import, ImportRecord, Imported, Refusal, Result, Role, build};
use lorebook_core::capture::Trail;
use lorebook_core::native::{Gone, Header, Line};
use lorebook_core::{MemoryId, ScopeId, Timestamp, digest, lineage, secrets};
use lorebook_store::LockScope;

use crate::journal::Journal;
use crate::learning;
use crate::op_context::OpContext;
use crate::rights;
use crate::scope::{Scope, scope_required};

const LARGEST_BATCH: usize = 10_000;

enum Taken {
    New,
    Updated,
    Unchanged,
}

struct Importer<'a> {
    cx: &'a OpContext<'a>,
    journal: Journal<'a>,
    /// Where every memory goes, whatever it says itself.
    scope: Option<Scope>,
    restore: bool,
    dry_run: bool,
    private: bool,
    move_existing: bool,
    /// Of the record that is being taken.
    line: u64,
    report: Imported,
}

pub fn import(cx: &OpContext<'_>, request: Import) -> Result<Imported> {
    if request.records.len() + request.earlier.len() > LARGEST_BATCH {
        return Err(Error::invalid("The batch has over 10,000 records.", "Send them in several batches."));
    }
    if request.restore {
        // It brings its own history, in anyone's name.
        rights::require(cx, Role::Admin, "Restoring a whole store")?;
        rights::require_every_project(cx, "Restoring a whole store")?;
    }
    let find = |name: String| match Scope::find(&cx.read()?, &name) {
        // The real run would have registered it first.
        Err(error) if error.code == Code::MemoryScopeUnknown && request.dry_run && request.new_scope => {
            Ok(Scope { id: unregistered(&name), name, checkout: None })
        }
        found => found,
    };
    let scope = request.scope.filter(|_| !request.restore).map(find).transpose()?;
    let lock = scope.as_ref().map_or(LockScope::Everything, |scope| LockScope::Scope(&scope.id));
    let mut journal = Journal::begin_in(cx, lock, Action::Import, None)?;
    let earlier = request.change.as_deref().map(|id| journal.change(id)).transpose()?.flatten();
    if let Some(entry) =
        earlier.filter(|entry| entry.change.action == Action::Import && entry.change.actor == cx.identity.user)
    {
        journal.change = entry.change;
    }
    let (restore, dry_run) = (request.restore, request.dry_run);
    let (private, move_existing, report) =
        (request.private && !restore, request.move_existing, build!(Imported { renamed: request.renamed }));
    let line = 0;
    let mut importer = Importer { cx, journal, scope, restore, dry_run, private, move_existing, line, report };

    for record in request.earlier.into_iter().filter(|_| dry_run) {
        importer.take(record).or_else(|error| if is_fault_of_record(error.code) { Ok(()) } else { Err(error) })?;
    }
    importer.report = build!(Imported { renamed: importer.report.renamed });

    for record in request.records {
        let line = record.line;
        importer.line = line;
        match importer.take(record) {
            Err(error) if is_fault_of_record(error.code) => {
                importer.report.refused.push(Refusal::new(line, error.worded_for(cx.surface)))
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

/// A dry run's id for a project that it did not find. The name itself may be the id of one that the caller may not see.
fn unregistered(name: &str) -> ScopeId {
    ScopeId::new(format!("new {name}"))
}

fn is_fault_of_record(code: Code) -> bool {
    !matches!(code, Code::StoreBusy | Code::StoreUnavailable | Code::StoreTooNew | Code::MemoryScopeRequired)
}

impl Importer<'_> {
    fn take(&mut self, record: ImportRecord) -> Result<()> {
        Header::of(&record.record)?;
        let synced = record.note.map(|note| self.synced(note, &record.record)).transpose()?;
        let earlier = lineage::listed(&record.record[lineage::KEY]);
        // A store is restored as it was, with any secret that its owner chose to allow.
        let mut masked = 0;
        let mut line =
            Line::read(record.record, record.occurrence, self.cx.now, (!self.restore).then_some(&mut masked))?;
        self.resolve_scopes(&mut line)?;
        let journal = &self.journal;
        match line {
            Line::Memory(memory) => {
                let taken = match synced {
                    Some(synced) => self.take_note(*memory, synced, earlier, record.load)?,
                    None if !earlier.is_empty() && !memory.id.is_empty() => {
                        self.take_edited(*memory, earlier, record.load)?
                    }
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
            Line::Fix { scope, mut cure } => {
                cure.fix = secrets::mask(&cure.fix).0.into_owned();
                learning::from_cure(self.cx, &mut self.journal, &scope, *cure).map(drop)
            }
            Line::Trail { scope, session, trail } => self.take_trail(&scope, &session, *trail),
            Line::Project(project) if self.scope.is_none() => self.take_project(project),
            Line::Erased { scope, key, private } if self.cx.identity.reaches(&scope) => {
                if digest::is_id('m', &key) {
                    self.take_gone(Gone { id: MemoryId::new(&key), scope: scope.clone(), ..Gone::default() })?;
                }
                self.journal.mark_erased(&scope, &key, private.then_some(&self.cx.identity.user))
            }
            Line::Gone(gone) => self.take_gone(gone),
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
                insight.pattern.owner.clone_from(&self.cx.identity.user);
                journal.put_insight(&insight)
            }
            Line::Verdict { scope, key } if self.restore => journal.put_verdict(&scope, &key),
            // Each of these had a condition above, or holds nothing to store.
            Line::Header(_)
            | Line::Project(_)
            | Line::Erased { .. }
            | Line::CaptureOff { .. }
            | Line::Change(_)
            | Line::Revision { .. }
            | Line::Session(_)
            | Line::Delivery { .. }
            | Line::Use(_)
            | Line::Insight(_)
            | Line::Verdict { .. } => Ok(()),
        }
    }

    /// A subagent's file has its session's id and none of its prompts, and must not replace that session's record.
    fn take_trail(&self, scope: &ScopeId, session: &str, mut trail: Trail) -> Result<()> {
        let stored = self.journal.trail(scope, session)?;
        let is_newer = trail.work.prompts >= stored.work.prompts && trail.work.active_at >= stored.work.active_at;
        let has_turns = !self.journal.addresses_of_session(scope, session, Timestamp::MIN)?.is_empty();
        if !(is_newer && has_turns) {
            return Ok(());
        }
        if !stored.distilled.is_new() {
            trail.distilled = stored.distilled;
        }
        // The file still holds any turn that has been erased.
        if stored.work.is_partial {
            trail.withhold();
        }
        trail.catch_up(stored.work.erasures);
        self.journal.put_trail(scope, session, &trail, trail.work.active_at.unwrap_or(self.cx.now))?;
        learning::recount_disproofs(self.cx, &self.journal, scope)
    }

    fn resolve_scopes(&self, line: &mut Line) -> Result<()> {
        let must_exist = matches!(line, Line::Memory(_) | Line::Fix { .. });
        line.map_scopes(|named| {
            let name = self.report.renamed.get(named.as_str()).map_or(named.as_str(), String::as_str);
            match &self.scope {
                Some(chosen) => Ok(chosen.id.clone()),
                None if name.is_empty() => Err(scope_required()),
                None => match Scope::find(&self.journal, name) {
                    // A dry run has kept no project from its earlier batches, and history may name one that has gone.
                    Err(error) if error.code == Code::MemoryScopeUnknown && self.dry_run => Ok(unregistered(name)),
                    Err(error) if error.code == Code::MemoryScopeUnknown && !must_exist => Ok(ScopeId::new(name)),
                    found => found.map(|found| found.id),
                },
            }
        })
    }
}
