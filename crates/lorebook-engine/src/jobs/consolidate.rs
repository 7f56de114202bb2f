//! The consolidate job.

use lorebook_api::{Action, Result, Tally};
use lorebook_core::tidy::consolidation;
use lorebook_core::{Record, digest, validation};

use super::{Done, Run, Step};
use crate::call::{Call, new_id};
use crate::journal::Journal;

impl Run<'_> {
    pub(super) fn consolidate(&mut self) -> Step {
        let (call, settings) = (self.call, self.call.settings);
        let rules = format!("{:?} {:?} {:?}", settings.decay, settings.jobs, settings.insights);
        self.visit_scopes(&rules, |run, visit| {
            let mut candidates = Vec::new();
            // One that is ready keeps its reminder, so it is there when others on its subject catch up.
            let examined = run.examine(visit, |record| {
                let ready_at = consolidation::ready_at(&record, settings)?;
                candidates.extend(consolidation::is_ready(&record, settings, call.now).then_some(record));
                Some(ready_at)
            })?;
            let mut ready = Vec::new();
            run.read_each(&candidates, |reader, record| {
                ready.extend((!reader.has_verdict(&verdict(record))?).then(|| record.clone()));
                Ok(())
            })?;
            drop(candidates);
            run.write_each(Action::Consolidate, &consolidation::groups(&ready, settings), |journal, group, done| {
                fold(call, journal, &group.iter().map(|&place| &ready[place]).collect::<Vec<_>>(), done)
            })?;
            run.remind(visit, examined)
        })
    }
}

/// A memory is consolidated once. If it is live again, a person has undone that.
fn verdict(part: &Record) -> String {
    digest::key(&["consolidated", &part.id])
}

fn fold(call: &Call<'_>, journal: &mut Journal<'_>, parts: &[&Record], done: &mut Done) -> Result<()> {
    for &part in parts {
        if journal.memory(&part.id)?.as_ref() != Some(part) {
            return Ok(());
        }
    }
    let whole = Record { id: new_id('m')?, ..consolidation::consolidated(parts, call.settings, call.now) };
    // Together they may have more tags than one memory can.
    if validation::check(&whole, &call.settings.limits).is_err() {
        return Ok(());
    }
    journal.create(&whole)?;
    for part in parts {
        journal.put_verdict(&part.scope, &verdict(part))?;
        call.supersede(journal, part, &whole)?;
    }
    done.change(journal, Tally::Consolidated, parts)
}
