//! Importing a file that may have been imported or exported before, and edited since.

use lorebook_api::{Code, Error, Load, NoteFile, Result, State};
use lorebook_core::lineage::Relation;
use lorebook_core::native::Line;
use lorebook_core::notes::{Edited, Synced, fingerprint};
use lorebook_core::{Record, names, validation};
use serde_json::Value;

use super::{Importer, Taken};

impl Importer<'_> {
    /// The file's side of the comparison, from its text before any secret is masked.
    pub(super) fn synced(&self, NoteFile { file, identity, base, .. }: NoteFile, record: &Value) -> Result<Synced> {
        match Line::read(record.clone(), 0, self.cx.now, None)? {
            Line::Memory(memory) => {
                let given = Some((memory.load, memory.visibility));
                Ok(Synced { file, identity, base, written: fingerprint(&memory), stored: String::new(), given })
            }
            _ => Err(Error::new(Code::MemoryEmpty, "The note has no content.", "Give it a \"content\" key.")),
        }
    }

    pub(super) fn take_note(
        &mut self,
        mut record: Record,
        synced: Synced,
        earlier: Vec<String>,
        load: Option<Load>,
    ) -> Result<Taken> {
        let found = if synced.base.is_some() {
            self.journal.memory(&self.id_here(&record.id, &record.scope)?)?
        } else {
            record.source_key = Some(synced.file.clone());
            let known = self.journal.from_source(&record.scope, &synced.file)?;
            if known.is_some() { known } else { self.follow_rename(&record, &synced)? }
        };
        let before = match found {
            Some(found) if !self.is_undone_import(&found)? => found,
            _ => return self.take_memory(record, Some(synced), load),
        };
        // An exported file holds a masked copy.
        let mut edited = match synced.against(&before) {
            Edited::Both => synced.against(&validation::masked(&before)),
            edited => edited,
        };
        // Another store may have exported it since, with edits of its own.
        if let Some(base) = synced.base.clone().filter(|_| !earlier.is_empty()) {
            let mut theirs = [earlier, vec![base, synced.written.clone()]].concat();
            theirs.dedup();
            edited = match self.relation(&before, &theirs)? {
                Relation::Ahead => Edited::OnlyTheFile,
                Relation::Diverged if edited == Edited::NotTheFile => Edited::Both,
                _ => edited,
            };
        }
        if edited == Edited::NotTheFile {
            return self.move_to_tier(&before, load);
        }

        let mut after = synced.apply(&before, &record);
        if edited == Edited::OnlyTheFile {
            (after.state, after.superseded_by) = (State::Live, None);
        }
        validation::unmask(&mut after, &before)?;
        after.load = load.filter(|_| self.move_existing).unwrap_or(after.load);
        let is_too_long = self.demote_if_too_long(&mut after);
        validation::check(&after, &self.cx.settings.limits)?;
        self.free_made_name(&mut after)?;
        let keeps_its_place = after.load == before.load && before.is_live() && !self.cx.is_expired(&before);
        let is_crowded_out = !keeps_its_place && self.demote_if_full(&mut after)?;
        let is_same = fingerprint(&after) == fingerprint(&before) && after.state == before.state;
        if edited == Edited::Both && !is_same {
            return Err(conflict(&before));
        }
        if !is_same {
            self.check_name(&after)?;
            after.usage = self.cx.settings.decay.settled(&before, self.cx.now);
            self.cx.touch(&mut after);
            self.report.demoted += usize::from(is_too_long || is_crowded_out);
        }
        // Even where the two have come to agree, the file's next edit must be measured from here.
        synced.mark(&mut after);
        self.journal.update(&before, after)?;
        Ok(if is_same { Taken::Unchanged } else { Taken::Updated })
    }

    /// The memory that this file gave under another name, which is now tied to its new one. A copy is another file.
    fn follow_rename(&mut self, record: &Record, now: &Synced) -> Result<Option<Record>> {
        for before in self.journal.repeats_of(record)? {
            let is_its = |last: &Synced| last.identity.is_some() && last.identity == now.identity;
            let Some(last) = before.provenance.synced.clone().filter(is_its) else { continue };
            let mut after = Record { source_key: Some(now.file.clone()), ..before.clone() };
            after.provenance.synced = Some(Synced { file: now.file.clone(), ..last });
            return self.journal.update(&before, after).map(Some);
        }
        Ok(None)
    }

    /// Many notes may have one title, and a name that was only made from it is not worth refusing one for.
    pub(super) fn free_made_name(&self, record: &mut Record) -> Result<()> {
        let Some(made) = made_name(record) else { return Ok(()) };
        let id = record.id.clone();
        for name in names::variants_for(&made, &id) {
            if !self.is_name_held(record, &name)? {
                record.name = Some(name);
                break;
            }
        }
        Ok(())
    }
}

/// The record's name, if it was made from the description, or from a file's name that stands before a colon there.
pub(super) fn made_name(record: &Record) -> Option<String> {
    let description = record.description.as_deref()?;
    let ends = description.match_indices(": ").map(|(colon, _)| colon).chain([description.len()]);
    ends.map(|end| names::from_description(&description[..end])).find(|made| record.name.as_ref() == Some(made))
}

pub(super) fn conflict(memory: &Record) -> Error {
    let label = memory.label();
    let (what, hint) = if memory.is_live() {
        ("edited".to_owned(), format!("See `lorebook history {label}`, and make the two say the same."))
    } else {
        (memory.state.to_string(), format!("Bring it back with `lorebook restore {}`, or delete the file.", memory.id))
    };
    Error::new(
        Code::MemoryVersionConflict,
        format!("The file was edited, and the memory {label} was {what} too."),
        hint,
    )
}
