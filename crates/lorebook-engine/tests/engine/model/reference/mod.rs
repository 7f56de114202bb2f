//! The reference model: two lists, and each operation as the manual describes it.
//!
//! Ids are random, so it takes them from the engine's history. Everything else it works out. Where the manual is
//! silent, as on which of two namesakes a name means, it records what the engine does today.

mod changes;
mod import;
mod jobs;
mod undo;

use std::collections::BTreeMap;

use lorebook_api::{self as api, Action, Code, Load, State, Timestamp};

use super::rules::{CAP, Note, SCOPES, Wear, hours};
use super::steps::{File, Step};

/// A refusal is every code that applies, as the manual does not say which comes first.
type Outcome<T> = Result<T, Vec<Code>>;

#[derive(Debug, PartialEq)]
pub enum Answer {
    Done,
    /// The id of the memory that was saved, read or changed.
    Memory(String),
    Saved {
        ids: Vec<String>,
        created: usize,
    },
    Imported {
        imported: usize,
        unchanged: usize,
        demoted: usize,
        refused_lines: Vec<u64>,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    pub id: String,
    pub note: Note,
    pub wear: Wear,
    pub version: u32,
    pub created: Timestamp,
    pub edited: Timestamp,
    /// What an import knows it by.
    pub source: Option<String>,
    /// What a job made it of.
    pub parts: Vec<String>,
    /// Whether it was a job that put its successor in its place.
    pub is_folded: bool,
}

#[derive(Clone)]
pub struct Change {
    pub id: String,
    pub scope: String,
    pub action: Action,
    pub by_job: bool,
    pub undoes: Option<String>,
    pub undone_by: Option<String>,
    /// Each memory before and after.
    pub revisions: Vec<(Option<Entry>, Entry)>,
}

impl Change {
    pub fn touches(&self, id: &str) -> bool {
        self.revisions.iter().any(|(_, after)| after.id == id)
    }
}

#[derive(Clone, Default)]
pub struct Reference {
    pub now: Timestamp,
    pub trashes_all_faded: bool,
    /// Oldest first.
    pub memories: Vec<Entry>,
    pub erased: Vec<Entry>,
    pub changes: Vec<Change>,
    /// Every file that has been imported.
    pub files: Vec<File>,
    /// When each session used each memory.
    pub uses: BTreeMap<(String, String), Timestamp>,
    unused_ids: Vec<String>,
}

fn refuse_if(applies: bool, code: Code) -> Outcome<()> {
    if applies { Err(vec![code]) } else { Ok(()) }
}

fn refuse_any(faults: Vec<Code>) -> Outcome<()> {
    if faults.is_empty() { Ok(()) } else { Err(faults) }
}

impl Reference {
    pub fn new(trashes_all_faded: bool) -> Self {
        Self { now: "2026-03-01T09:00:00Z".parse().unwrap(), trashes_all_faded, ..Self::default() }
    }

    pub fn pass(&mut self, seconds: i64) {
        // The odd second keeps a jump from ending on an instant that has been used.
        self.now = Timestamp::from_second(self.now.as_second() + seconds + seconds / 3600 % 1009).unwrap();
    }

    pub fn of(&self, scope: &str) -> impl Iterator<Item = &Entry> {
        self.memories.iter().filter(move |entry| entry.note.scope == scope)
    }

    pub fn get(&self, id: &str) -> Option<&Entry> {
        self.memories.iter().find(|entry| entry.id == id)
    }

    pub fn get_mut(&mut self, id: &str) -> &mut Entry {
        self.memories.iter_mut().find(|entry| entry.id == id).unwrap()
    }

    pub fn importance(&self, entry: &Entry) -> f64 {
        entry.wear.importance_at(&entry.note, self.now)
    }

    pub fn is_faded(&self, entry: &Entry) -> bool {
        entry.note.fades() && self.importance(entry) < 0.01
    }

    pub fn is_expired(&self, entry: &Entry) -> bool {
        let Note { load, pinned, .. } = entry.note;
        entry.note.is_live() && load != Load::Search && !pinned && hours(entry.wear.touched, self.now) >= 365.0 * 24.0
    }

    /// Whether `scope` hides this global memory behind one of its own.
    pub fn is_overridden(&self, entry: &Entry, scope: &str) -> bool {
        let Note { name, block, .. } = &entry.note;
        let hides = |own: &Note| (name.is_some() && own.name == *name) || (block != "general" && own.block == *block);
        entry.note.scope != scope
            && self.of(scope).any(|own| own.note.is_live() && !self.is_expired(own) && hides(&own.note))
    }

    /// Takes a step whole or not at all. `made` is what the engine's history gained in that step.
    pub fn take(&mut self, step: &Step, made: &[api::Change]) -> Outcome<Answer> {
        if matches!(step, Step::Maintain) {
            self.follow_jobs(made);
            return Ok(Answer::Done);
        }
        let mut next = self.clone();
        let revisions = made.iter().flat_map(|change| &change.memories);
        let created = revisions.filter(|memory| memory.before.is_none() && memory.after.is_some());
        next.unused_ids = created.map(|memory| memory.id.clone()).rev().collect();
        let id = made.first().map_or("none", |change| &change.id);
        let bad_saves = step.saves().iter().flat_map(|save| Note::asked("", save, self.now).faults()).collect();
        let (action, answer) = next.apply(step, id).map_err(|codes| [codes, Vec::clone(&bad_saves)].concat())?;
        refuse_any([bad_saves, next.broken_limits(self)].concat())?;
        if let Some(action) = action {
            next.record(self, id, action, false);
        }
        *self = next;
        Ok(answer)
    }

    /// Adds whatever differs from `earlier` to the history, as one change.
    pub fn record(&mut self, earlier: &Self, id: &str, action: Action, by_job: bool) {
        let mut revisions = Vec::new();
        for entry in &mut self.memories {
            let before = earlier.get(&entry.id);
            if before.is_none_or(|before| before.version != entry.version) {
                revisions.push((before.cloned(), entry.clone()));
            }
        }
        revisions.extend(self.erased[earlier.erased.len()..].iter().map(|entry| (None, entry.clone())));
        let Some(scope) = revisions.first().map(|(_, entry)| entry.note.scope.clone()) else { return };
        let undone = self.changes.iter().find(|change| change.undone_by.as_deref() == Some(id));
        let undoes = undone.map(|change| change.id.clone());
        self.changes.push(Change { id: id.to_owned(), scope, action, by_job, undoes, undone_by: None, revisions });
    }

    fn apply(&mut self, step: &Step, change: &str) -> Outcome<(Option<Action>, Answer)> {
        let (action, answer) = match step {
            Step::Save(save) => (Action::Remember, self.save_all(scope(&save.scope)?, step.saves())?),
            Step::Batch(batch) => (Action::Remember, self.save_all(scope(&batch.scope)?, &batch.memories)?),
            Step::Consolidate(plan) => {
                let scope = scope(&plan.scope)?;
                for delete in &plan.delete {
                    self.trash(self.find_live(scope, &delete.reference, delete.if_version)?);
                }
                self.save_all(scope, &plan.save)?;
                (Action::Consolidate, Answer::Done)
            }
            Step::Edit(edit) => (Action::Edit, self.edit(edit)?),
            Step::Confirm(confirm) => {
                let entry = self.find_live(scope(&confirm.scope)?, &confirm.reference, None)?;
                (Action::Confirm, self.revise(Entry { edited: entry.edited, ..self.touched(entry) }))
            }
            Step::Forget(forget) if forget.erase => {
                let entry = self.find(scope(&forget.scope)?, &forget.reference, forget.if_version)?;
                self.erase(&entry.id);
                (Action::Erase, Answer::Memory(entry.id))
            }
            Step::Forget(forget) => {
                (Action::Forget, self.forget(scope(&forget.scope)?, &forget.reference, forget.if_version)?)
            }
            Step::Restore(restore) => (Action::Restore, self.restore(scope(&restore.scope)?, &restore.reference)?),
            Step::Undo(undo) => (Action::Undo, self.undo(scope(&undo.scope)?, undo.change.as_deref(), change)?),
            Step::Import { file, .. } => (Action::Import, self.import(file)),
            Step::Read(show) => {
                return Ok((None, self.read(scope(&show.scope)?, &show.refs[0], show.session.as_ref().unwrap())?));
            }
            Step::Maintain | Step::Jump { .. } | Step::Reopen | Step::Move => return Ok((None, Answer::Done)),
        };
        Ok((Some(action), answer))
    }

    /// A name means the live memory that has it, or else the last that did, a private one first.
    fn find(&self, scope: &str, reference: &str, version: Option<u32>) -> Outcome<Entry> {
        let matching =
            self.of(scope).filter(|entry| entry.id == reference || entry.note.name.as_deref() == Some(reference));
        let entry = matching
            .max_by_key(|entry| (entry.note.is_live(), entry.note.private, entry.edited))
            .ok_or([Code::MemoryNotFound])?;
        refuse_if(version.is_some_and(|version| version != entry.version), Code::MemoryVersionConflict)?;
        Ok(entry.clone())
    }

    fn find_live(&self, scope: &str, reference: &str, version: Option<u32>) -> Outcome<Entry> {
        refuse_if(!self.find(scope, reference, None)?.note.is_live(), Code::MemoryNotFound)?;
        self.find(scope, reference, version)
    }

    fn touched(&self, entry: Entry) -> Entry {
        Entry { edited: self.now, wear: Wear { touched: self.now, ..entry.wear }, ..entry }
    }

    fn places_taken(&self, scope: &str, load: Load) -> usize {
        self.of(scope)
            .filter(|entry| entry.note.is_live() && entry.note.load == load && !self.is_expired(entry))
            .count()
    }

    /// Only a clock that goes back, and so ends an expiry, can bring this about.
    pub fn is_over_a_cap(&self) -> bool {
        SCOPES
            .iter()
            .any(|scope| self.places_taken(scope, Load::Always).max(self.places_taken(scope, Load::Index)) > CAP)
    }

    fn holder_of(&self, scope: &str, name: &Option<String>) -> Option<&Entry> {
        self.of(scope).find(|entry| entry.note.is_live() && name.is_some() && entry.note.name == *name)
    }

    /// The limits apply to a step's result. A tier that the clock has put over its cap may stay so, but not grow.
    fn broken_limits(&self, earlier: &Self) -> Vec<Code> {
        let mut faults = Vec::new();
        for Entry { id, note, .. } in self.memories.iter().filter(|entry| entry.note.is_live()) {
            faults.extend(note.faults());
            if self.holder_of(&note.scope, &note.name).is_some_and(|holder| holder.id != *id) {
                faults.push(Code::MemoryNameTaken);
            }
            let [was, is] = [earlier, self].map(|state| state.places_taken(&note.scope, note.load));
            if note.load != Load::Search && is > was.max(CAP) {
                faults.push(Code::MemoryScopeFull);
            }
        }
        faults
    }

    /// Makes `entry` the memory's next version.
    pub fn revise(&mut self, entry: Entry) -> Answer {
        let id = entry.id.clone();
        *self.get_mut(&id) = Entry { version: entry.version + 1, ..entry };
        Answer::Memory(id)
    }

    pub fn trash(&mut self, entry: Entry) -> Answer {
        self.revise(Entry { note: Note { state: State::Trashed, ..entry.note }, edited: self.now, ..entry })
    }

    pub fn supersede(&mut self, entry: Entry, successor: &str, is_folded: bool) {
        let note = Note { state: State::Superseded, superseded_by: Some(successor.to_owned()), ..entry.note };
        self.revise(Entry { note, edited: self.now, is_folded, ..entry });
    }

    /// Every version that a memory has had.
    pub fn versions(&self, id: &str) -> impl Iterator<Item = &Entry> {
        let versions = self.changes.iter().flat_map(|change| &change.revisions).map(|(_, after)| after);
        versions.filter(move |entry| entry.id == id)
    }

    pub fn new_entry(&self, note: Note, importance: Option<f64>) -> Entry {
        let now = self.now;
        let wear = Wear { importance: importance.unwrap_or(0.5), since: now, uses: 0, touched: now };
        let id = self.unused_ids.last().cloned().unwrap_or_else(|| format!("unsaved {}", self.memories.len()));
        Entry {
            id,
            note,
            wear,
            version: 1,
            created: now,
            edited: now,
            source: None,
            parts: Vec::new(),
            is_folded: false,
        }
    }

    fn add(&mut self, entry: Entry) {
        self.unused_ids.pop();
        self.memories.push(entry);
    }
}

fn scope(asked: &Option<String>) -> Outcome<&str> {
    let scope = asked.as_deref().ok_or([Code::MemoryScopeRequired])?;
    refuse_if(!SCOPES.contains(&scope), Code::MemoryScopeUnknown).map(|()| scope)
}
