//! Importing in the reference model.

use lorebook_api::{Action, Code, Load, State};

use super::{Answer, Entry, Outcome, Reference, refuse_any, refuse_if};
use crate::model::rules::{CAP, Note, folded, longest};
use crate::model::steps::File;

impl Reference {
    pub(super) fn import(&mut self, file: &File) -> Answer {
        let (mut imported, mut unchanged, mut demoted, mut refused_lines) = (0, 0, 0, Vec::new());
        for place in 0..file.lines.len() {
            match self.import_line(file, place) {
                Ok(Some(was_demoted)) => (imported, demoted) = (imported + 1, demoted + usize::from(was_demoted)),
                Ok(None) => unchanged += 1,
                Err(_) => refused_lines.push(place as u64),
            }
        }
        self.files.push(file.clone());
        Answer::Imported { imported, unchanged, demoted, refused_lines }
    }

    /// Says whether it went in as `search` for lack of room, if it went in at all.
    fn import_line(&mut self, file: &File, place: usize) -> Outcome<Option<bool>> {
        let (line, scope) = (&file.lines[place], file.scope.as_str());
        let (mut note, text) = (Note::asked(scope, line, self.now), folded(&line.content));
        let asked_load = note.load;
        if line.content.chars().count() > longest(note.load) {
            note.load = Load::Search;
        }
        refuse_any(note.faults())?;
        let source = Some(match &line.source_ref {
            Some(source_ref) => source_ref.clone(),
            None if note.is_event() => format!("{text} #{}", file.occurrence(place)),
            None => format!("{text} {:?}", note.name),
        });
        let has_its_text = |other: &Note| !other.is_event() && folded(&other.content) == text;
        let erased = self.erased.iter().filter(|entry| entry.note.scope == scope);
        let was_erased = erased
            .flat_map(|entry| self.versions(&entry.id))
            .any(|version| version.source == source || has_its_text(&version.note));
        let is_namesake = |other: &Note| {
            note.name.is_none()
                || other.name == note.name
                || (note.name == note.description && other.description == note.description)
        };
        let is_repeat = |other: &Note| {
            line.source_ref.is_none()
                && !note.is_event()
                && other.is_live()
                && has_its_text(other)
                && is_namesake(other)
        };
        let known = self
            .of(scope)
            .find(|entry| entry.source == source)
            .or_else(|| self.of(scope).find(|entry| is_repeat(&entry.note)));
        if was_erased || known.is_some_and(|known| !self.was_trashed_by_undo(known)) {
            return Ok(None);
        }

        let mut entry = Entry { source, ..self.new_entry(self.numbered(note), line.importance) };
        refuse_if(self.holder_of(scope, &entry.note.name).is_some(), Code::MemoryNameTaken)?;
        if self.places_taken(scope, entry.note.load) >= CAP {
            entry.note.load = Load::Search;
        }
        let was_demoted = entry.note.load != asked_load;
        match known {
            Some(known) => drop(self.revise(Entry { id: known.id.clone(), version: known.version, ..entry })),
            None => self.add(entry),
        }
        Ok(Some(was_demoted))
    }

    fn was_trashed_by_undo(&self, entry: &Entry) -> bool {
        let last = self.changes.iter().rfind(|change| change.touches(&entry.id));
        entry.note.state == State::Trashed && last.is_some_and(|change| change.action == Action::Undo)
    }
}
