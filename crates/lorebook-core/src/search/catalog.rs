//! A shelf's [`Doc`]s, with the links and totals that follow from them.

use super::doc::DocSummary;
use super::{Doc, Slot};

/// What ranking knows of a whole shelf.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Catalog {
    docs: Vec<Doc>,
    summaries: Vec<DocSummary>,
    authors: Vec<String>,
    /// The slot of each turn's successor; 0 for none.
    next: Vec<Slot>,
    /// Each session's length in terms, at the slot that numbers it.
    session_lengths: Vec<u32>,
    totals: Totals,
}

/// Sums over one shelf or several.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Totals {
    pub memories: u64,
    pub length: u64,
    /// A memory outside any session counts as one of its own.
    pub sessions: u64,
}

impl Catalog {
    /// `docs` is indexed by slot. `authors` are the distinct names of those who wrote them, in any order.
    pub fn new(docs: Vec<Doc>, authors: Vec<String>) -> Self {
        let mut catalog = Self { docs, authors, ..Self::default() };
        catalog.link_new_docs();
        catalog
    }

    /// The same as making it anew with `change` applied to its descriptions, but quick if that only adds to them.
    ///
    /// `change` says whether it has altered any that were there.
    pub fn revised<E>(
        mut self,
        authors: Vec<String>,
        change: impl FnOnce(&mut Vec<Doc>) -> Result<bool, E>,
    ) -> Result<Self, E> {
        if change(&mut self.docs)? {
            return Ok(Self::new(self.docs, authors));
        }
        self.link_new_docs();
        Ok(Self { authors, ..self })
    }

    fn link_new_docs(&mut self) {
        let Self { docs, summaries, next, session_lengths, totals, .. } = self;
        let first = next.len();
        summaries.reserve(docs.len() - first);
        next.resize(docs.len(), 0);
        session_lengths.resize(docs.len(), 0);
        for (slot, doc) in (first as Slot..).zip(&docs[first..]) {
            summaries.push(DocSummary::of(doc));
            if doc.is_vacant() {
                continue;
            }
            totals.memories += 1;
            totals.length += u64::from(doc.length);
            if let Some(length) = session_lengths.get_mut(doc.session as usize) {
                totals.sessions += u64::from(*length == 0);
                *length = length.saturating_add(doc.length.max(1).into());
            }
            if let Some(previous) = doc.previous(slot) {
                next[previous as usize] = slot;
            }
        }
    }

    /// Every slot's description, vacant ones included.
    pub fn docs(&self) -> &[Doc] {
        &self.docs
    }

    /// The names of the shelf's authors.
    pub fn authors(&self) -> &[String] {
        &self.authors
    }

    /// `None` for a vacant slot, and for one filled after this catalog was read.
    pub(super) fn doc(&self, slot: Slot) -> Option<&Doc> {
        self.docs.get(slot as usize).filter(|doc| !doc.is_vacant())
    }

    pub(super) fn summary(&self, slot: Slot) -> Option<DocSummary> {
        self.summaries.get(slot as usize).copied().filter(|summary| !summary.is_vacant())
    }

    pub(super) fn previous(&self, slot: Slot) -> Option<Slot> {
        self.doc(slot)?.previous(slot).filter(|&previous| self.doc(previous).is_some())
    }

    pub(super) fn next(&self, slot: Slot) -> Option<Slot> {
        self.next.get(slot as usize).copied().filter(|&next| next > 0)
    }

    /// The two turns before `slot`, itself, and the two after it.
    pub(super) fn window(&self, slot: Slot) -> [Option<Slot>; 5] {
        let (previous, next) = (self.previous(slot), self.next(slot));
        [
            previous.and_then(|slot| self.previous(slot)),
            previous,
            Some(slot),
            next,
            next.and_then(|slot| self.next(slot)),
        ]
    }

    pub(super) fn session_length(&self, session: Slot) -> u32 {
        self.session_lengths.get(session as usize).copied().unwrap_or_default()
    }
}

impl Totals {
    pub fn of<'a>(catalogs: impl Iterator<Item = &'a Catalog>) -> Self {
        catalogs.fold(Self::default(), |sum, Catalog { totals, .. }| Self {
            memories: sum.memories + totals.memories,
            length: sum.length + totals.length,
            sessions: sum.sessions + totals.sessions,
        })
    }

    pub fn mean_length(&self) -> f32 {
        (self.length as f32 / self.memories.max(1) as f32).max(1.0)
    }

    pub fn mean_session_length(&self) -> f32 {
        (self.length as f32 / self.sessions.max(1) as f32).max(1.0)
    }
}
