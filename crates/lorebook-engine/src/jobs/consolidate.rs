//! The consolidate job.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use lorebook_api::{Action, Result, Tally};
use lorebook_core::tidy::consolidation;
use lorebook_core::{MemoryId, Record, ScopeId, digest, validation};

use super::visits::Reminders;
use super::{Done, Run, Step};
use crate::ids::new_memory_id;
use crate::journal::Journal;
use crate::op_context::OpContext;
use crate::operations::remember::supersede;

impl Run<'_> {
    pub(super) fn consolidate(&mut self) -> Step {
        let (cx, settings) = (self.cx, self.cx.settings);
        let rules = format!("{:?} {:?} {:?}", settings.decay, settings.jobs, settings.insights);
        self.visit_scopes(&rules, |run, visit| {
            run.in_slices(visit, &run.pending(visit)?, |run, slice| {
                let new = run.sift(std::mem::take(&mut slice.records), &mut slice.reminders)?;
                let new_count = new.len();
                let waiting = run.waiting_for(&visit.scope, &new, &mut slice.reminders)?;
                let ready = Vec::from_iter(new.into_iter().chain(waiting));
                run.write_each(
                    Action::Consolidate,
                    &consolidation::groups(&ready, settings),
                    |journal, group, done| {
                        fold(cx, journal, &group.iter().map(|&place| &ready[place]).collect::<Vec<_>>(), done)
                    },
                )?;
                // The rest wait for others on their subjects, and cost nothing until one comes.
                run.write_each(Action::default(), &ready[..new_count], |journal, record, _| {
                    let is_left = journal.memory(&record.id)?.is_some_and(|record| record.is_live());
                    let mut subjects = consolidation::subjects(record).into_iter().filter(|_| is_left);
                    subjects.try_for_each(|subject| journal.put_waiting(&visit.scope, &subject, &record.id))
                })
            })
        })
    }

    /// Those of `records` that may be consolidated now. Those that will be ready later get a reminder.
    fn sift(&self, mut records: Vec<Record>, reminders: &mut Reminders) -> Step<Vec<Record>> {
        let settings = self.cx.settings;
        records.retain(|record| {
            let is_ready = consolidation::is_ready(record, settings, self.cx.now);
            reminders.add(&record.id, consolidation::ready_at(record, settings).filter(|_| !is_ready));
            is_ready
        });
        let mut undone = HashSet::new();
        self.read_each(&records, |reader, record| {
            undone.extend(reader.has_verdict(&verdict(record))?.then(|| record.id.clone()));
            Ok(())
        })?;
        records.retain(|record| !undone.contains(&record.id));
        Ok(records)
    }

    /// The memories that have been waiting for one of the `new` ones' subjects, and are still ready.
    fn waiting_for(&mut self, scope: &ScopeId, new: &[Record], reminders: &mut Reminders) -> Step<Vec<Record>> {
        let subjects = Vec::from_iter(new.iter().flat_map(consolidation::subjects).collect::<BTreeSet<_>>());
        let new: HashSet<&MemoryId> = new.iter().map(|record| &record.id).collect();
        let (mut entries, mut records) = (Vec::new(), BTreeMap::new());
        self.read_each(&subjects, |reader, subject| {
            for id in reader.waiting(scope, subject)?.into_iter().filter(|id| !new.contains(id)) {
                records.insert(id.clone(), reader.memory(&id)?.filter(|record| record.scope == *scope));
                entries.push((subject.clone(), id));
            }
            Ok(())
        })?;
        let ready = self.sift(records.into_values().flatten().collect(), reminders)?;
        let still_ready: HashSet<&MemoryId> = ready.iter().map(|record| &record.id).collect();
        entries.retain(|(_, id)| !still_ready.contains(id));
        self.write_each(Action::default(), &entries, |journal, (subject, id), _| {
            journal.delete_waiting(scope, subject, id)
        })?;
        Ok(ready)
    }
}

/// A memory is consolidated once. If it is live again, a person has undone that.
fn verdict(part: &Record) -> String {
    digest::key(&["consolidated", &part.id])
}

fn fold(cx: &OpContext<'_>, journal: &mut Journal<'_>, parts: &[&Record], done: &mut Done) -> Result<()> {
    for &part in parts {
        if journal.memory(&part.id)?.as_ref() != Some(part) {
            return Ok(());
        }
    }
    let whole = Record { id: new_memory_id()?, ..consolidation::consolidated(parts, cx.settings, cx.now) };
    // Together they may have more tags than one memory can.
    if validation::check(&whole, &cx.settings.limits).is_err() {
        return Ok(());
    }
    journal.create(&whole)?;
    for part in parts {
        journal.put_verdict(&part.scope, &verdict(part))?;
        supersede(cx, journal, part, &whole)?;
    }
    done.change(journal, Tally::Consolidated, parts)
}
