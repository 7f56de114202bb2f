//! Looking at a memory only when it has changed, or when its time has come.

use std::collections::{BTreeSet, HashSet};

use lorebook_api::{Action, Tally, Timestamp};
use lorebook_core::{Record, time};
use lorebook_store::Reminder;

use super::{Run, Step, Visit};

/// The reminders that an examination used up, and those that it asks for.
#[derive(Default)]
pub struct Examined {
    spent: BTreeSet<Reminder>,
    wanted: BTreeSet<Reminder>,
}

impl Examined {
    pub fn look_again(&mut self, memory: String, due_at: Timestamp) {
        self.wanted.insert(Reminder { memory, due_at: time::stored(due_at) });
    }
}

impl Run<'_> {
    /// Hands `look` each live memory that has changed or has a reminder due. It says when to look at that one again.
    pub(super) fn examine(
        &mut self,
        visit: &Visit,
        mut look: impl FnMut(Record) -> Option<Timestamp>,
    ) -> Step<Examined> {
        let reader = self.call.read()?;
        let spent = BTreeSet::from_iter(reader.reminders(self.report.job, &visit.scope, self.call.now)?);
        let mut memories = reader.changed_memories(&visit.scope, visit.since)?;
        drop(reader);
        let changed = HashSet::<&String>::from_iter(&memories);
        let due = spent.iter().map(|reminder| &reminder.memory).filter(|id| !changed.contains(id));
        memories.extend(due.cloned().collect::<BTreeSet<_>>());

        let mut examined = Examined { spent, ..Examined::default() };
        self.read_each(&memories, |reader, id| {
            let record = reader.memory(id)?.filter(|record| record.is_live() && record.scope == visit.scope);
            if let Some(due_at) = record.and_then(&mut look) {
                examined.look_again(id.clone(), due_at);
            }
            Ok(())
        })?;
        self.count(Tally::Examined, memories.len());
        Ok(examined)
    }

    /// Stores the reminders, and says when the next is due. This comes last, so an interrupted visit is repeated.
    pub(super) fn remind(&mut self, visit: &Visit, examined: Examined) -> Step<Option<Timestamp>> {
        let (job, scope) = (self.report.job, &visit.scope);
        if self.turn.is_rehearsal() {
            return Ok(None);
        }
        let Examined { spent, wanted } = &examined;
        let added = wanted.difference(spent).map(|reminder| (reminder, true));
        let steps: Vec<_> = added.chain(spent.difference(wanted).map(|reminder| (reminder, false))).collect();
        self.write_each(Action::default(), &steps, |journal, &(reminder, is_wanted), _| {
            if is_wanted {
                journal.put_reminder(job, scope, reminder)
            } else {
                journal.delete_reminder(job, scope, reminder)
            }
        })?;
        Ok(self.call.read()?.next_reminder(job, scope, self.call.now)?)
    }
}
