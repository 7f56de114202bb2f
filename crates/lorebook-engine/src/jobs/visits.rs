//! Visiting only the scopes with work, and in them only the memories that have changed or whose time has come.

use std::collections::{BTreeMap, BTreeSet};

use lorebook_api::{Action, Result, Tally, Timestamp};
use lorebook_core::tidy::runs::{Mark, Pass};
use lorebook_core::{MemoryId, Record, ScopeId, digest, time};
use lorebook_store::{Durability, LockScope, Reminder};

use super::{Run, Step};

/// How many memories a job deals with before it notes its place. It bounds memory, and what a cut-off wastes.
const SLICE: usize = 5_000;

/// A pass through a scope that has work for a job.
pub struct Visit {
    pub scope: ScopeId,
    mark: Mark,
    pass: Pass,
}

impl Visit {
    /// When time alone will give the job more to do here, as its last pass reckoned.
    pub fn wake_at(&self) -> Option<Timestamp> {
        self.mark.wake_at
    }

    /// The newest revision when the last pass began, if there has been one.
    pub fn last_revision(&self) -> Option<i64> {
        self.mark.done.map(|done| done.revision)
    }
}

/// A memory to look at, with the times of its reminders that are due.
pub struct DueMemory {
    pub id: MemoryId,
    /// Its place in the order of storing.
    position: i64,
    reminders: Vec<Timestamp>,
}

/// The live memories of one slice, and when to look at any of them again.
pub struct Slice {
    pub records: Vec<Record>,
    pub reminders: Reminders,
}

#[derive(Default)]
pub struct Reminders(BTreeSet<Reminder>);

impl Reminders {
    pub fn add(&mut self, memory: &MemoryId, due_at: Option<Timestamp>) {
        self.0.extend(due_at.map(|due_at| Reminder { memory: memory.to_owned(), due_at: time::stored(due_at) }));
    }
}

impl Run<'_> {
    /// Hands `work` each scope that has changed or come due, or that was last visited under other `rules`.
    /// `work` says when time alone will give it more to do there.
    pub(super) fn visit_scopes(
        &mut self,
        rules: &str,
        mut work: impl FnMut(&mut Self, &Visit) -> Step<Option<Timestamp>>,
    ) -> Step {
        // Scopes are written side by side, so revisions can commit out of order. With no writer at work, none is to come.
        let revision = self.cx.write(Durability::Relaxed)?.last_revision()?;
        let (reader, rules) = (self.cx.read()?, digest::short(rules));
        let mut marks = reader.job_marks(self.report.job)?;
        let mut generations = BTreeMap::<ScopeId, i64>::new();
        for shelf in reader.shelves(self.only)? {
            *generations.entry(shelf.scope).or_default() += shelf.generation;
        }
        drop(reader);

        for (scope, generation) in generations {
            self.visiting = Some(scope.clone());
            let mark = marks.remove(&scope).filter(|mark| mark.rules == rules);
            let mut mark = mark.unwrap_or_else(|| Mark { rules: rules.clone(), ..Mark::default() });
            let mut make_pass = |run: &mut Self, mark, pass| -> Step<Mark> {
                run.checkpoint()?;
                let visit = Visit { scope: scope.clone(), mark, pass };
                let wake_at = work(run, &visit)?;
                let mark = Mark { done: Some(visit.pass), wake_at, ..visit.mark };
                run.put_mark(&scope, &mark)?;
                Ok(mark)
            };
            // A dry run could not finish that pass, and would then count its memories twice.
            if let Some(pass) = mark.unfinished.take().filter(|_| !self.lease.is_dry_run()) {
                mark = make_pass(self, mark, pass)?;
            }
            if mark.has_work(generation, self.cx.now) {
                make_pass(self, mark, Pass { revision, generation, after: 0 })?;
            }
        }
        Ok(())
    }

    /// The memories that have changed or have a reminder due, and that this pass has yet to reach, oldest first.
    pub(super) fn pending(&self, visit: &Visit) -> Result<Vec<DueMemory>> {
        let reader = self.cx.read()?;
        let changed = reader.changed_memories(&visit.scope, visit.last_revision())?;
        let mut pending: BTreeMap<_, _> = changed.into_iter().map(|id| (id, Vec::new())).collect();
        for reminder in reader.reminders(self.report.job, &visit.scope, self.cx.now)? {
            pending.entry(reminder.memory).or_default().push(reminder.due_at);
        }
        let mut ahead = Vec::new();
        for (id, reminders) in pending {
            // One that was erased has only its reminders left to drop.
            let position = reader.seq_of(&id)?.unwrap_or(i64::MAX);
            ahead.extend((position > visit.pass.after).then_some(DueMemory { id, position, reminders }));
        }
        // Neighbours share the index's blocks, so a transaction that changes several rewrites few.
        ahead.sort_by_key(|memory| memory.position);
        Ok(ahead)
    }

    /// Hands `work` the `pending` memories a slice at a time, and says when the next reminder is due.
    /// A slice's reminders and the job's place are stored after its work, so an interrupted slice is repeated.
    pub(super) fn in_slices(
        &mut self,
        visit: &Visit,
        pending: &[DueMemory],
        mut work: impl FnMut(&mut Self, &mut Slice) -> Step,
    ) -> Step<Option<Timestamp>> {
        let mut parts = pending.chunks(SLICE).peekable();
        // The first slice is always finished. Otherwise a slow machine would start it for ever.
        let deadline = self.deadline.take();
        while let Some(part) = parts.next() {
            let mut slice = Slice { records: Vec::new(), reminders: Reminders::default() };
            self.read_each(part, |reader, DueMemory { id, .. }| {
                let is_here = |record: &Record| record.is_live() && record.scope == visit.scope;
                slice.records.extend(reader.memory(id)?.filter(is_here));
                Ok(())
            })?;
            work(self, &mut slice)?;
            self.replace_reminders(&visit.scope, part, &slice.reminders)?;
            self.count(Tally::Examined, part.len());
            self.deadline = deadline;
            if let Some(last) = parts.peek().and(part.last()) {
                let unfinished = Some(Pass { after: last.position, ..visit.pass });
                self.put_mark(&visit.scope, &Mark { unfinished, ..visit.mark.clone() })?;
            }
        }
        self.deadline = deadline;
        Ok(self.cx.read()?.first_reminder(self.report.job, &visit.scope)?)
    }

    fn replace_reminders(&mut self, scope: &ScopeId, examined: &[DueMemory], Reminders(wanted): &Reminders) -> Step {
        if self.lease.is_dry_run() {
            return Ok(());
        }
        let mut spent = BTreeSet::new();
        for DueMemory { id, reminders, .. } in examined {
            spent.extend(reminders.iter().map(|&due_at| Reminder { memory: id.clone(), due_at }));
        }
        let added = wanted.difference(&spent).map(|reminder| (reminder, true));
        let steps: Vec<_> = added.chain(spent.difference(wanted).map(|reminder| (reminder, false))).collect();
        let job = self.report.job;
        self.write_each(Action::default(), &steps, |journal, &(reminder, is_wanted), _| {
            if is_wanted {
                journal.put_reminder(job, scope, reminder)
            } else {
                journal.delete_reminder(job, scope, reminder)
            }
        })
    }

    fn put_mark(&self, scope: &ScopeId, mark: &Mark) -> Result<()> {
        if self.lease.is_dry_run() {
            return Ok(());
        }
        let writer = self.cx.write_locking(Durability::Relaxed, LockScope::Scope(scope))?;
        writer.put_job_mark(self.report.job, scope, mark)?;
        writer.commit()
    }
}
