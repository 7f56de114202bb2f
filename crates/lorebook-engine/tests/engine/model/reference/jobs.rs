//! The jobs in the reference model. They may work in any order, so it follows the engine's: each change must be one that
//! the manual allows, and none that the manual asks for may be left undone.

use std::collections::BTreeSet;

use lorebook_api::{self as api, Action, Kind, Surface};

use super::{Change, Entry, Reference};
use crate::model::rules::{Note, Wear, folded, hours};

const BETWEEN_PARTS: &str = "\n\n";

impl Reference {
    pub fn follow_jobs(&mut self, made: &[api::Change]) {
        for change in made {
            assert_eq!(change.surface, Surface::Job);
            let earlier = self.clone();
            let is_in = |entry: &&Entry| change.memories.iter().any(|memory| memory.id == entry.id);
            let entries: Vec<Entry> = self.memories.iter().filter(is_in).cloned().collect();
            match change.action {
                Action::Fade => entries.into_iter().for_each(|entry| self.trash_faded(entry)),
                Action::Merge => self.merge(entries),
                Action::Consolidate => self.fold(&Vec::from_iter(&entries), change),
                other => panic!("No job may {other}."),
            }
            self.record(&earlier, &change.id, change.action, true);
        }
        let now = self.now;
        self.uses.retain(|_, at| hours(*at, now) <= 90.0 * 24.0);
        for (place, entry) in self.memories.iter().enumerate() {
            let was_spared = self.done_before(Action::Fade).any(|other| other.id == entry.id);
            assert!(!self.may_be_trashed(entry) || was_spared, "Not trashed: {entry:?}");
            let repeat = self.memories[..place].iter().find(|other| self.must_be_merged(other, entry));
            assert!(repeat.is_none(), "Not merged: {repeat:?} and {entry:?}");
            let alike = self.memories.iter().filter(|other| self.may_be_folded_together(&[entry, other]));
            let kin = Vec::from_iter(alike.filter(|other| other.note.tags == entry.note.tags));
            assert!(kin.len() < 3, "Not consolidated: {kin:?}");
        }
    }

    /// The memories that a job has done this to, as they were. A person may have taken it back.
    fn done_before(&self, action: Action) -> impl Iterator<Item = &Entry> {
        self.by_job(action).flat_map(|change| &change.revisions).filter_map(|(before, _)| before.as_ref())
    }

    fn by_job(&self, action: Action) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(move |change| change.by_job && change.action == action)
    }

    fn may_be_trashed(&self, entry: &Entry) -> bool {
        let goes = self.trashes_all_faded || entry.note.kind == Kind::Scratch;
        let is_again =
            self.done_before(Action::Fade).any(|other| (&other.id, other.wear.since) == (&entry.id, entry.wear.since));
        entry.note.is_live() && self.is_faded(entry) && goes && !is_again
    }

    fn trash_faded(&mut self, entry: Entry) {
        assert!(self.may_be_trashed(&entry), "Wrongly trashed: {entry:?}");
        self.trash(entry);
    }

    fn must_be_merged(&self, one: &Entry, other: &Entry) -> bool {
        let claim = |note: &Note| folded(&note.content).replace("the ", "").replace('.', "");
        let was_in = |change: &Change, entry: &Entry| {
            change.revisions.iter().any(|(_, then)| (&then.id, &then.note.content) == (&entry.id, &entry.note.content))
        };
        let note = &one.note;
        note.is_live()
            && !(note.is_event() || note.pinned || note.name.is_some())
            && note.has_settings_of(&other.note)
            && claim(note) == claim(&other.note)
            && one.parts == other.parts
            && !self.by_job(Action::Merge).any(|change| was_in(change, one) && was_in(change, other))
    }

    fn merge(&mut self, mut pair: Vec<Entry>) {
        pair.sort_by_key(|entry| entry.created);
        let [mut older, newer] = pair.try_into().unwrap();
        assert!(self.must_be_merged(&older, &newer), "Wrongly merged: {older:?} and {newer:?}");
        (older.wear, older.note.tags) = (self.pooled(&[&older, &newer]), all_tags(&[&older, &newer]));
        (older.edited, older.note.at) = (older.edited.max(newer.edited), older.note.at.max(newer.note.at));
        self.supersede(newer, &older.id, true);
        self.revise(older);
    }

    /// The top importance and all the uses.
    fn pooled(&self, entries: &[&Entry]) -> Wear {
        let pool = |one: Wear, other: Wear| Wear {
            importance: one.importance.max(other.importance),
            since: one.since.max(other.since),
            uses: one.uses + other.uses,
            touched: one.touched.max(other.touched),
        };
        entries.iter().map(|entry| entry.wear.restated(&entry.note, self.now)).reduce(pool).unwrap()
    }

    fn may_be_folded(&self, entry: &Entry) -> bool {
        let evidence_days = match entry.note.kind {
            Kind::Turn | Kind::Scratch => return false,
            Kind::Decision => 60.0,
            Kind::Error | Kind::Correction => 30.0,
            _ => 0.0,
        };
        let is_loose = entry.note.is_live() && entry.note.fades() && entry.note.name.is_none();
        let is_new = entry.parts.is_empty() && self.done_before(Action::Consolidate).all(|other| other.id != entry.id);
        is_loose && is_new && self.importance(entry) < 0.3 && hours(entry.note.at, self.now) >= evidence_days * 24.0
    }

    fn may_be_folded_together(&self, parts: &[&Entry]) -> bool {
        let first = &parts[0].note;
        let is_alike =
            |note: &Note| (&note.scope, &note.block, note.private) == (&first.scope, &first.block, first.private);
        let shared_tags = first.tags.iter().filter(|tag| parts.iter().all(|part| part.note.tags.contains(tag))).count();
        shared_tags >= 2 && parts.iter().all(|part| is_alike(&part.note) && self.may_be_folded(part))
    }

    fn fold(&mut self, parts: &[&Entry], change: &api::Change) {
        assert!(
            self.may_be_folded_together(parts) && (3..=10).contains(&parts.len()),
            "Wrongly consolidated: {parts:?}"
        );
        let made = change.memories.iter().find(|memory| memory.before.is_none()).unwrap().after.as_ref().unwrap();
        let texts = BTreeSet::from_iter(parts.iter().map(|part| part.note.content.as_str()));
        assert_eq!(BTreeSet::from_iter(made.content.split(BETWEEN_PARTS)), texts, "the text of a consolidation");

        let (content, at) = (made.content.clone(), parts.iter().map(|part| part.note.at).max().unwrap());
        let note = Note { content, at, kind: Kind::Fact, tags: all_tags(parts), ..parts[0].note.clone() };
        let (wear, ids) = (self.pooled(parts), parts.iter().map(|part| part.id.clone()).collect());
        self.memories.push(Entry { id: made.id.clone(), wear, parts: ids, ..self.new_entry(note, None) });
        parts.iter().for_each(|&part| self.supersede(part.clone(), &made.id, true));
    }

    /// Erases a memory, with what a job made it of, and takes its text out of what a job made of it.
    pub fn erase(&mut self, id: &str) {
        let Some(place) = self.memories.iter().position(|entry| entry.id == id) else { return };
        let entry = self.memories.remove(place);
        self.erased.push(entry.clone());
        let is_in_it = |other: &&Entry| other.is_folded && other.note.superseded_by.as_deref() == Some(id);
        Vec::from_iter(self.memories.iter().filter(is_in_it).cloned()).iter().for_each(|part| self.erase(&part.id));
        let texts: BTreeSet<String> = self.versions(id).map(|version| version.note.content.clone()).collect();
        let versions = self.changes.iter_mut().flat_map(|change| &mut change.revisions);
        let versions = versions.flat_map(|(before, after)| before.iter_mut().chain([after]));
        for whole in self.memories.iter_mut().chain(versions).filter(|whole| whole.parts.contains(&entry.id)) {
            let rest = whole.note.content.split(BETWEEN_PARTS).filter(|paragraph| !texts.contains(*paragraph));
            let rest = Vec::from_iter(rest).join(BETWEEN_PARTS);
            whole.note.content = if rest.is_empty() { "(erased)".into() } else { rest };
        }
    }
}

fn all_tags(entries: &[&Entry]) -> Vec<String> {
    entries.iter().flat_map(|entry| entry.note.tags.clone()).collect::<BTreeSet<_>>().into_iter().collect()
}
