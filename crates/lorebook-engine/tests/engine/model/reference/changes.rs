//! Saving, editing, reading, forgetting and restoring in the reference model.

use std::collections::btree_map;

use lorebook_api::{Code, Edit, Load, Remember, State};

use super::{Answer, Entry, Outcome, Reference, refuse_if, scope};
use crate::model::rules::{Note, Wear, folded};

impl Reference {
    pub(super) fn save_all(&mut self, scope: &str, saves: &[Remember]) -> Outcome<Answer> {
        let count = self.memories.len();
        let ids = saves.iter().map(|save| self.save(scope, save)).collect::<Outcome<_>>()?;
        Ok(Answer::Saved { ids, created: self.memories.len() - count })
    }

    fn save(&mut self, scope: &str, save: &Remember) -> Outcome<String> {
        let old = save.supersedes.as_ref().map(|old| self.find_live(scope, old, None)).transpose()?;
        let mut note = Note::asked(scope, save, self.now);
        let mut importance = save.importance;
        if let Some(Entry { note: old, wear, .. }) = old.as_ref().filter(|old| !old.note.is_event()) {
            (note.private, note.pinned) = (note.private || old.private, note.pinned || old.pinned);
            note.name = save.name.clone().or(old.name.clone()).or(note.name);
            note.block = save.block.clone().unwrap_or(old.block.clone());
            let fits = old.load != Load::Index || note.description.is_some();
            note.load = save.load.unwrap_or(if fits { old.load } else { note.load });
            importance = importance.or(Some(wear.importance));
        }
        let new = self.new_entry(self.numbered(note), importance);
        let repeats = |Entry { note, wear, .. }: &Entry, asked: &Note| {
            (!note.is_event() && note.has_settings_of(asked) && note.tags == asked.tags)
                && folded(&note.content) == folded(&save.content)
                && save.importance.is_none_or(|importance| importance == wear.importance)
        };
        let is_corrected = |repeat: &Entry| Some(repeat) == old.as_ref() && repeat.note.content != save.content;
        let repeat_of = |asked: &Note| self.of(scope).find(|entry| repeats(entry, asked)).cloned();
        let repeat = repeat_of(&new.note).filter(|repeat| !is_corrected(repeat));
        // What was saved before without `supersedes` becomes the successor.
        let saved_before = repeat_of(&Note::asked(scope, save, self.now))
            .filter(|own| repeat.is_none() && old.as_ref().is_some_and(|old| old.id != own.id));
        let id = repeat.as_ref().or(saved_before.as_ref()).unwrap_or(&new).id.clone();
        match repeat.or(saved_before.clone()) {
            Some(own) if saved_before.is_some() => {
                let (note, wear) = (Note { at: own.note.at, ..new.note }, Wear { uses: own.wear.uses, ..new.wear });
                self.revise(Entry { note, wear, edited: self.now, ..own });
            }
            Some(repeat) if self.is_expired(&repeat) => drop(self.revise(self.touched(repeat))),
            Some(Entry { wear, .. }) => {
                self.get_mut(&id).wear =
                    Wear { since: wear.since.max(self.now), touched: wear.touched.max(self.now), ..wear };
            }
            None => self.add(new),
        }
        if let Some(old) = old.filter(|old| old.id != id) {
            if !old.note.private && self.get_mut(&id).note.private {
                return Err(vec![Code::InvalidInput]);
            }
            self.supersede(old, &id, false);
        }
        Ok(id)
    }

    /// A name that is only made from the description gets a number, if a memory with another description has it.
    pub(super) fn numbered(&self, note: Note) -> Note {
        let Some(made) = note.name.clone().filter(|_| note.name == note.description) else { return note };
        let mut names = std::iter::once(made.clone()).chain((2..).map(|number| format!("{made}-{number}"))).map(Some);
        let is_free = |name: &_| {
            self.holder_of(&note.scope, name).is_none_or(|holder| holder.note.description == note.description)
        };
        Note { name: names.find(is_free).unwrap(), ..note }
    }

    pub(super) fn edit(&mut self, edit: &Edit) -> Outcome<Answer> {
        let before = self.find_live(scope(&edit.scope)?, &edit.reference, edit.if_version)?;
        let (mut entry, old) = (before.clone(), before.note.clone());
        let description = edit.description.clone().or(old.description);
        entry.note = Note {
            name: edit.name.as_ref().map(|name| name.to_lowercase()).or(old.name).or(description.clone()),
            description,
            content: edit.content.clone().unwrap_or(old.content),
            load: edit.load.unwrap_or(old.load),
            kind: edit.kind.unwrap_or(old.kind),
            block: edit.block.clone().unwrap_or(old.block),
            tags: edit.tags.clone().unwrap_or(old.tags),
            pinned: edit.pinned.unwrap_or(old.pinned),
            ..old
        };
        if entry.note.pace() != before.note.pace() || edit.importance.is_some() {
            entry.wear = before.wear.restated(&before.note, self.now);
            entry.wear.importance = edit.importance.unwrap_or(entry.wear.importance);
        }
        let is_idle = entry == before && !self.is_expired(&before);
        Ok(if is_idle { Answer::Memory(entry.id) } else { self.revise(self.touched(entry)) })
    }

    pub(super) fn read(&mut self, scope: &str, reference: &str, session: &str) -> Outcome<Answer> {
        let found = [scope, "global"].map(|scope| self.find(scope, reference, None).ok());
        let entry = found
            .into_iter()
            .flatten()
            .min_by_key(|entry| (!entry.note.is_live(), self.is_expired(entry)))
            .ok_or([Code::MemoryNotFound])?;
        if entry.note.is_live() {
            let mut wear = entry.wear;
            if let btree_map::Entry::Vacant(first_use) = self.uses.entry((session.to_owned(), entry.id.clone())) {
                wear = wear.restated(&entry.note, self.now);
                (wear.importance, wear.uses) =
                    ((wear.importance + 0.05 * (1.0 + wear.importance)).min(1.0), wear.uses + 1);
                first_use.insert(self.now);
            }
            // Only a confirmation brings back what has expired.
            if !self.is_expired(&entry) {
                wear.touched = wear.touched.max(self.now);
            }
            self.get_mut(&entry.id).wear = wear;
        }
        Ok(Answer::Memory(entry.id))
    }

    pub(super) fn forget(&mut self, scope: &str, reference: &str, version: Option<u32>) -> Outcome<Answer> {
        let entry = self.find(scope, reference, version)?;
        refuse_if(entry.note.state == State::Trashed, Code::MemoryNotFound)?;
        Ok(self.trash(entry))
    }

    /// Here a name means the last memory that had it and is gone.
    pub(super) fn restore(&mut self, scope: &str, reference: &str) -> Outcome<Answer> {
        let gone =
            self.of(scope).filter(|entry| !entry.note.is_live() && entry.note.name.as_deref() == Some(reference));
        let mut entry =
            gone.max_by_key(|entry| entry.edited).cloned().map_or_else(|| self.find(scope, reference, None), Ok)?;
        if entry.note.is_live() {
            return Ok(Answer::Memory(entry.id));
        }
        let rival = self.successor_of(&entry).filter(|_| !entry.is_folded);
        (entry.note.state, entry.note.superseded_by, entry.is_folded) = (State::Live, None, false);
        if self.is_faded(&entry) {
            (entry.wear.importance, entry.wear.since) = (0.5, self.now);
        }
        if let Some(rival) = rival {
            refuse_if(entry.note.private && !rival.note.private, Code::InvalidInput)?;
            let (note, theirs) = (&mut entry.note, &rival.note);
            (note.pinned, note.name) = (note.pinned || theirs.pinned, note.name.clone().or(theirs.name.clone()));
            if note.block == "general" {
                note.block.clone_from(&theirs.block);
            }
            if theirs.load < note.load && (Note { load: theirs.load, ..note.clone() }).faults().is_empty() {
                note.load = theirs.load;
            }
            entry.wear.importance = entry.wear.importance.max(rival.wear.importance);
            self.supersede(rival, &entry.id, false);
        }
        Ok(self.revise(self.touched(entry)))
    }

    fn successor_of(&self, entry: &Entry) -> Option<Entry> {
        let next = |entry: &&Entry| {
            let id = entry.note.superseded_by.as_ref().filter(|_| entry.note.state == State::Superseded)?;
            self.of(&entry.note.scope).find(|other| other.id == *id)
        };
        std::iter::successors(Some(entry), next).take(self.memories.len()).find(|last| last.note.is_live()).cloned()
    }
}
