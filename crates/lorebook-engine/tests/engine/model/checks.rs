//! Compares all that a user can see with the reference model.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use lorebook_api::{
    self as api, Api, Code, GetContext, History, List, Load, Memory, Reason, Recall, Section, Show, State, Surface,
    Why, build,
};

use super::dice::Dice;
use super::reference::{Change, Entry, Reference};
use super::rules::{self, ITEMS, Note, SCOPES};
use super::subject::Subject;

/// A `thorough` comparison also reads the whole history, and looks for erased text.
pub fn compare(subject: &Subject, model: &Reference, dice: &mut Dice, thorough: bool) {
    let check = Check { subject, model };
    check.every_memory();
    check.history(if thorough { usize::MAX } else { 2 });
    for scope in SCOPES {
        check.list(scope);
        check.opening_block(scope);
        check.recall(&subject.onlooker, scope, "code");
    }
    let scope = dice.one_of(&SCOPES);
    check.tight_block(scope, 300 + dice.below(400));
    if let Some(entry) = dice.maybe(100, &model.memories) {
        check.one_memory(scope, entry.clone());
        for word in rules::subjects(&entry.note.content).iter().take(1) {
            check.recall(&subject.onlooker, &entry.note.scope, word);
            check.recall(&subject.actor, scope, word);
        }
    }
    if thorough {
        check.erasures();
    }
}

struct Check<'a> {
    subject: &'a Subject,
    model: &'a Reference,
}

impl Check<'_> {
    #[track_caller]
    fn assert_current(&self, memory: &Memory) {
        let model = self.model;
        let entry = model.get(&memory.id).unwrap_or_else(|| panic!("Should not exist: {memory:?}"));
        assert_eq!(
            (Note::seen(memory), memory.version, memory.uses, memory.expired, memory.faded),
            (entry.note.clone(), entry.version, entry.wear.uses, model.is_expired(entry), model.is_faded(entry)),
            "{} with its version, uses, expired and faded",
            memory.id
        );
        let importance = model.importance(entry);
        assert!((memory.importance - importance).abs() < 1e-6, "{} for {importance}: {entry:?}", memory.importance);
    }

    fn every_memory(&self) {
        let mut seen = Vec::new();
        for &state in State::ALL {
            let listed = self.subject.onlooker.list(build!(List { all: true, state, limit: Some(1000) })).unwrap();
            listed.memories.iter().for_each(|memory| self.assert_current(memory));
            seen.extend(listed.memories.into_iter().map(|memory| memory.id));
        }
        assert_eq!(sorted(&seen), sorted(self.model.memories.iter().map(|entry| &entry.id)), "every memory");
    }

    /// The live memories of a scope and of `global`.
    fn reachable(&self, scope: &str) -> impl Iterator<Item = &Entry> {
        let is_reachable = move |note: &Note| note.is_live() && [scope, "global"].contains(&note.scope.as_str());
        self.model.memories.iter().filter(move |entry| is_reachable(&entry.note))
    }

    fn visible(&self, scope: &str) -> impl Iterator<Item = &Entry> {
        self.reachable(scope).filter(move |entry| !self.model.is_overridden(entry, scope))
    }

    fn list(&self, scope: &str) {
        let page = |cursor| {
            self.subject.actor.list(build!(List { scope: Some(scope.into()), limit: Some(16), cursor })).unwrap()
        };
        let pages = std::iter::successors(Some(page(None)), |last| last.next.clone().map(Some).map(page));
        let listed: Vec<Memory> = pages.flat_map(|page| page.memories).collect();
        let expected = sorted(self.visible(scope).map(|entry| &entry.id));
        assert_eq!(sorted(listed.iter().map(|memory| &memory.id)), expected, "the list of {scope}");
        assert!(listed.is_sorted_by_key(|memory| memory.scope != scope), "A scope's own come first.");
    }

    fn one_memory(&self, scope: &str, entry: Entry) {
        let api = &self.subject.onlooker;
        let shown = api.show(build!(Show { scope: Some(scope.into()), refs: vec![entry.id.clone()], peek: true }));
        if [scope, "global"].contains(&entry.note.scope.as_str()) {
            self.assert_current(&shown.unwrap().memories[0]);
            self.why(scope, &entry.id);
        } else {
            assert_eq!(shown.unwrap_err().code, Code::MemoryNotFound);
        }
        let request =
            build!(History { scope: Some(entry.note.scope), reference: Some(entry.id.clone()), limit: Some(1000) });
        let expected = self.model.changes.iter().rev().filter(|change| change.touches(&entry.id));
        assert_eq!(
            Vec::from_iter(api.history(request).unwrap().changes.iter().map(|change| &change.id)),
            Vec::from_iter(expected.map(|change| &change.id)),
            "the history of {}",
            entry.id
        );
    }

    /// `why` tells the same story as the block.
    fn why(&self, scope: &str, id: &str) {
        let block = self.accounted_block(scope, None);
        let why = self.subject.onlooker.why(build!(Why { scope: Some(scope.into()), reference: id.into() })).unwrap();
        assert_eq!(why.delivered, block.included.iter().any(|item| item.id == id), "{why:?}");
        if let Some(omitted) = block.omitted.iter().find(|item| item.id == id) {
            assert_eq!((why.reason, why.fix.is_some()), (Some(omitted.reason), true), "{why:?}");
        }
    }

    fn history(&self, depth: usize) {
        let seen: Vec<api::Change> = self.subject.history(depth.min(50)).take(depth).collect();
        assert_eq!(seen.len(), self.model.changes.len().min(depth), "the length of the history");
        seen.iter()
            .zip(self.model.changes.iter().rev())
            .for_each(|(seen, change)| self.assert_same_change(seen, change));
    }

    fn assert_same_change(&self, seen: &api::Change, change: &Change) {
        assert_eq!(
            (&seen.id, seen.action, seen.surface == Surface::Job, &seen.undoes, &seen.undone_by, seen.count),
            (&change.id, change.action, change.by_job, &change.undoes, &change.undone_by, change.revisions.len()),
            "a change"
        );
        for memory in &seen.memories {
            let (before, after) = change.revisions.iter().find(|(_, after)| after.id == memory.id).unwrap();
            let is_kept = self.model.get(&memory.id).is_some();
            let expected =
                [before.as_ref(), Some(after)].map(|side| side.filter(|_| is_kept).map(|side| side.note.clone()));
            let sides = [&memory.before, &memory.after].map(|side| side.as_ref().map(Note::seen));
            assert_eq!(sides, expected, "{} before and after {}", memory.id, seen.id);
        }
    }

    /// Whatever has the word is found, or else its successor, and nothing is found that the scope cannot see.
    fn recall(&self, api: &impl Api, scope: &str, word: &str) {
        let request = build!(Recall { scope: Some(scope.into()), query: word.into(), k: Some(1000), peek: true });
        let results = api.recall(request).unwrap().results;
        results.iter().for_each(|result| self.assert_current(&result.memory));
        let found: BTreeSet<&String> = results.iter().map(|result| &result.memory.id).collect();
        assert_eq!(found.len(), results.len(), "{word} in {scope} finds a memory twice");
        let visible: BTreeSet<&String> = self.visible(scope).map(|entry| &entry.id).collect();
        assert!(found.is_subset(&visible), "{word} in {scope} finds {:?}", found.difference(&visible));

        for entry in self.model.memories.iter().filter(|entry| entry.note.content.to_lowercase().contains(word)) {
            let next = |entry: &&Entry| {
                self.model.get(entry.note.superseded_by.as_ref().filter(|_| entry.note.state == State::Superseded)?)
            };
            let current = std::iter::successors(Some(entry), next).take(self.model.memories.len()).last().unwrap();
            let is_due = visible.contains(&current.id) && !self.model.is_overridden(entry, scope);
            assert!(!is_due || found.contains(&current.id), "{word} in {scope} misses {entry:?}");
        }
    }

    /// Why a memory is not offered to the opening block at all.
    fn withheld(&self, entry: &Entry, scope: &str) -> Vec<Reason> {
        let reasons = [
            (self.model.is_overridden(entry, scope), Reason::Overridden),
            (self.model.is_expired(entry), Reason::Expired),
        ];
        reasons.into_iter().filter_map(|(applies, reason)| applies.then_some(reason)).collect()
    }

    /// A block in which each standing memory is either whole, or left out for a reason that is true.
    fn accounted_block(&self, scope: &str, budget: Option<i64>) -> api::Context {
        let block = self.subject.actor.context(build!(GetContext { scope: Some(scope.into()), budget })).unwrap();
        let standing: BTreeMap<&String, &Entry> = self
            .reachable(scope)
            .filter(|entry| entry.note.load != Load::Search)
            .map(|entry| (&entry.id, entry))
            .collect();
        let accounted = block.included.iter().map(|item| &item.id).chain(block.omitted.iter().map(|item| &item.id));
        assert_eq!(sorted(accounted), sorted(standing.keys().copied()), "the block of {scope}");
        for entry in block.included.iter().map(|item| standing[&item.id]) {
            let note = &entry.note;
            let line = if note.load == Load::Always { &note.content } else { note.description.as_ref().unwrap() };
            let is_whole = line.lines().all(|line| block.text.contains(line));
            assert!(is_whole && self.withheld(entry, scope).is_empty(), "{entry:?} in {}", block.text);
        }
        for item in &block.omitted {
            let reasons = self.withheld(standing[&item.id], scope);
            let is_true =
                if reasons.is_empty() { item.reason.is_lack_of_room() } else { reasons.contains(&item.reason) };
            assert!(is_true, "{item:?} for {reasons:?}");
        }
        block
    }

    fn opening_block(&self, scope: &str) {
        let block = self.accounted_block(scope, None);
        let offered =
            |load| self.visible(scope).filter(move |entry| entry.note.load == load && !self.model.is_expired(entry));
        let sent = |section| {
            block
                .included
                .iter()
                .filter(move |item| item.section == section)
                .map(|item| self.model.get(&item.id).unwrap())
        };
        let names = sorted(offered(Load::Index).map(|entry| &entry.note.name));
        assert_eq!(Vec::from_iter(sent(Section::Index).map(|entry| &entry.note.name)), names, "the index of {scope}");

        // Memories of equal rank may come in any order, so ranks are compared rather than ids.
        let rank = |entry: &Entry| (entry.note.scope != scope, !entry.note.pinned, Reverse(entry.edited));
        let (inherited, own): (Vec<_>, Vec<_>) =
            sorted(offered(Load::Always).map(rank)).into_iter().partition(|rank| rank.0);
        let own_places = ITEMS - inherited.len().min(ITEMS / 5);
        let expected: Vec<_> = own.into_iter().take(own_places).chain(inherited).take(ITEMS).collect();
        assert_eq!(Vec::from_iter(sent(Section::Always).map(rank)), expected, "the order of {}", block.text);

        let again = self.subject.onlooker.context(build!(GetContext { scope: Some(scope.into()) })).unwrap();
        assert_eq!(again.text, block.text, "The same state gives the same bytes.");
    }

    fn tight_block(&self, scope: &str, budget: usize) {
        let block = self.accounted_block(scope, Some(budget as i64));
        assert!(block.text.chars().count() <= budget, "Over {budget}: {}", block.text);
    }

    /// A subject that only erased memories ever spoke of is nowhere in the store.
    fn erasures(&self) {
        let versions = self.model.changes.iter().flat_map(|change| &change.revisions).map(|(_, after)| after);
        let (kept, erased): (Vec<&Entry>, Vec<&Entry>) =
            versions.partition(|entry| self.model.get(&entry.id).is_some());
        let subjects = |entries: Vec<&Entry>| {
            BTreeSet::from_iter(entries.iter().flat_map(|entry| rules::subjects(&entry.note.content)))
        };
        let (kept, erased) = (subjects(kept), subjects(erased));
        for word in erased.difference(&kept) {
            assert!(!self.subject.holds(word), "{word} was erased");
        }
    }
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort();
    items
}
