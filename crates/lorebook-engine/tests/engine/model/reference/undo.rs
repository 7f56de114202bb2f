//! Undoing in the reference model.

use lorebook_api::{Action, Code, State};

use super::{Answer, Change, Entry, Outcome, Reference, refuse_if};
use crate::model::rules::{Note, Wear};

impl Reference {
    pub(super) fn undo(&mut self, scope: &str, asked: Option<&str>, reversal: &str) -> Outcome<Answer> {
        let is_meant = |change: &Change| match asked {
            Some(id) => change.id == id,
            None => !change.by_job && change.action != Action::Undo && change.undone_by.is_none(),
        };
        let place = self.changes.iter().rposition(|change| change.scope == scope && is_meant(change));
        let place = place.ok_or([Code::ChangeNotFound])?;
        let change = self.changes[place].clone();
        refuse_if(change.undone_by.is_some(), Code::MemoryVersionConflict)?;
        refuse_if(change.revisions.iter().all(|(_, after)| self.get(&after.id).is_none()), Code::InvalidInput)?;
        for (before, after) in &change.revisions {
            let Some(current) = self.get(&after.id).cloned() else { continue };
            refuse_if(current.note != after.note, Code::MemoryVersionConflict)?;
            self.revise(match before {
                Some(before) => {
                    Entry { wear: unworn(before, after, current.wear)?, version: current.version, ..before.clone() }
                }
                None => Entry { note: Note { state: State::Trashed, ..current.note }, ..current },
            });
        }

        self.changes[place].undone_by = Some(reversal.to_owned());
        // Undoing an undo makes the change before it stand again, and so on down a chain of them.
        let (mut link, mut stands) = (change, true);
        while let Some(undone) = self.changes.iter_mut().find(|other| Some(&other.id) == link.undoes.as_ref()) {
            undone.undone_by = (!stands).then(|| link.id.clone());
            (link, stands) = (undone.clone(), !stands);
        }
        Ok(Answer::Done)
    }
}

/// Takes back what a change did to a memory's wear, and keeps what has happened since.
fn unworn(before: &Entry, after: &Entry, current: Wear) -> Outcome<Wear> {
    let keeps_pace = (before.note.pace(), before.wear.uses) == (after.note.pace(), after.wear.uses);
    let (before, after) = (before.wear, after.wear);
    let set_importance = keeps_pace && before.importance != after.importance;
    let was_set_since = current.uses == after.uses && current.importance != after.importance;
    refuse_if(set_importance && was_set_since, Code::MemoryVersionConflict)?;
    let is_as_left = (current.importance, current.since) == (after.importance, after.since);
    Ok(Wear {
        uses: (current.uses + before.uses).saturating_sub(after.uses),
        touched: if current.touched == after.touched { before.touched } else { current.touched },
        ..if set_importance || is_as_left { before } else { current }
    })
}
