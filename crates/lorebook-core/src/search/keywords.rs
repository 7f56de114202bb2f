//! BM25 over a memory, the turns around it, and its session.
//!
//! Scores are shares of the query's whole weight, so they mean the same in a store of three memories and of a million.

use std::collections::HashMap;

use super::catalog::Totals;
use super::entry::typo_terms;
use super::question::{Question, Term};
use super::{Catalog, Doc, Posting, Shelf, Slot};
use crate::Result;

const K1: f32 = 1.2;
/// How far length counts against a text. Low, since a long turn is more often informative than wordy.
const B: f32 = 0.4;
/// What a term counts for in each place of [`Catalog::window`].
const WINDOW: [f32; 5] = [0.5, 0.5, 1.0, 0.3, 0.3];
/// Each costs a look-up per letter.
const MAX_TYPOS: usize = 4;

/// One term of the query, looked up.
struct Lookup {
    /// By shelf.
    postings: Vec<Vec<Posting>>,
    /// Its inverse document frequency.
    weight: f32,
    is_author: bool,
}

/// The postings of a query's terms on the shelves searched.
pub struct Keywords {
    lookups: Vec<Lookup>,
    totals: Totals,
    /// The weight of the terms that some memory has.
    known_weight: f32,
    /// The weight of all terms.
    whole_weight: f32,
}

/// How well one memory's words match.
#[derive(Debug, Clone, Copy, Default)]
pub struct Match {
    pub own: f32,
    pub window: f32,
    pub session: f32,
    /// The share of the query's weight that it has at all, counting terms that no memory has.
    pub coverage: f32,
    /// Which of the query's terms it has, a bit each.
    pub terms: u64,
    /// It is no turn, and mentions an author that the query names.
    pub mentions_author: bool,
}

impl Keywords {
    pub fn look_up(shelves: &[&dyn Shelf], question: &Question) -> Result<Self> {
        let totals = Totals::of(shelves.iter().map(|shelf| shelf.catalog()));
        let mut typos_left = MAX_TYPOS;
        let mut keywords = Self { lookups: Vec::new(), totals, known_weight: 0.0, whole_weight: 0.0 };
        for term in &question.terms {
            let mut postings = shelves.iter().map(|shelf| shelf.postings(&term.text)).collect::<Result<Vec<_>>>()?;
            if postings.iter().all(Vec::is_empty) && typos_left > 0 {
                typos_left -= 1;
                postings = shelves.iter().map(|shelf| near_misses(*shelf, term)).collect::<Result<_>>()?;
            }
            let holders = postings.iter().map(Vec::len).sum();
            let weight = rarity(holders, totals.memories);
            if !term.is_author {
                keywords.whole_weight += weight;
                keywords.known_weight += if holders > 0 { weight } else { 0.0 };
            }
            keywords.lookups.push(Lookup { postings, weight, is_author: term.is_author });
        }
        keywords.known_weight = keywords.known_weight.max(f32::EPSILON);
        keywords.whole_weight = keywords.whole_weight.max(f32::EPSILON);
        Ok(keywords)
    }

    /// Every memory of a shelf that has a term, with its own score.
    pub fn matching(&self, shelf: usize, catalog: &Catalog) -> Vec<(Slot, f32)> {
        let mut scores = vec![0.0_f32; catalog.docs().len()];
        let mut slots = Vec::new();
        for (lookup, _, posting, doc) in self.postings(shelf, catalog) {
            let score = &mut scores[posting.slot as usize];
            if *score == 0.0 {
                slots.push(posting.slot);
            }
            *score += lookup.weight * saturate(posting.count.max(1).into(), self.relative_length(doc));
        }
        slots.into_iter().map(|slot| (slot, scores[slot as usize] / self.known_weight)).collect()
    }

    /// Scores each of `slots`, in one pass over the postings.
    pub fn matches(&self, shelf: usize, catalog: &Catalog, slots: &[Slot]) -> Vec<Match> {
        let mut counts = Counts::new(catalog, self.lookups.len());
        let mut session_counts = Counts::new(catalog, self.lookups.len());
        for &slot in slots {
            catalog.window(slot).into_iter().flatten().for_each(|slot| counts.watch(slot));
            catalog.doc(slot).into_iter().for_each(|doc| session_counts.watch(doc.session));
        }
        for (_, term, posting, doc) in self.postings(shelf, catalog) {
            counts.add(posting.slot, term, posting.count);
            session_counts.add(doc.session, term, posting.count);
        }

        let mut sessions = HashMap::new();
        let matches = slots.iter().map(|&slot| {
            let Some(doc) = catalog.doc(slot) else { return Match::default() };
            let own_counts = counts.of(slot);
            let own = self.score(own_counts, self.relative_length(doc));
            let mut found = Match { own, ..Match::default() };
            for (term, lookup) in self.lookups.iter().enumerate().filter(|(term, _)| own_counts[*term] > 0.0) {
                found.terms |= 1 << term;
                found.mentions_author |= lookup.is_author;
                found.coverage += if lookup.is_author { 0.0 } else { lookup.weight / self.whole_weight };
            }
            if doc.is_turn() {
                found.window = self.window_score(catalog, &counts, slot);
                found.session = *sessions.entry(doc.session).or_insert_with(|| {
                    let length = catalog.session_length(doc.session) as f32 / self.totals.mean_session_length();
                    self.score(session_counts.of(doc.session), length)
                });
            } else {
                // As if the turns around it had said the same, so that it loses nothing by having none.
                let repeated = Vec::from_iter(own_counts.iter().map(|count| count * WINDOW.iter().sum::<f32>()));
                found.window = self.score(&repeated, self.relative_length(doc));
                found.session = found.window;
            }
            found
        });
        matches.collect()
    }

    fn postings<'a>(
        &'a self,
        shelf: usize,
        catalog: &'a Catalog,
    ) -> impl Iterator<Item = (&'a Lookup, usize, Posting, &'a Doc)> {
        self.lookups.iter().enumerate().flat_map(move |(term, lookup)| {
            lookup.postings[shelf].iter().filter_map(move |&posting| {
                let doc = catalog.doc(posting.slot).filter(|doc| !(lookup.is_author && doc.is_turn()))?;
                Some((lookup, term, posting, doc))
            })
        })
    }

    fn window_score(&self, catalog: &Catalog, counts: &Counts, slot: Slot) -> f32 {
        let mut sums = vec![0.0; self.lookups.len()];
        let mut length = 0.0;
        for (slot, share) in catalog.window(slot).into_iter().zip(WINDOW) {
            let Some((slot, doc)) = slot.and_then(|slot| Some((slot, catalog.doc(slot)?))) else { continue };
            length += share * self.relative_length(doc);
            sums.iter_mut().zip(counts.of(slot)).for_each(|(sum, count)| *sum += share * count);
        }
        self.score(&sums, length / WINDOW.iter().sum::<f32>())
    }

    fn score(&self, counts: &[f32], relative_length: f32) -> f32 {
        let terms = self.lookups.iter().zip(counts).filter(|(lookup, _)| !lookup.is_author);
        terms.map(|(lookup, &count)| lookup.weight * saturate(count, relative_length)).sum::<f32>() / self.known_weight
    }

    /// Capped, so that a rare word in a huge note still counts.
    fn relative_length(&self, doc: &Doc) -> f32 {
        (f32::from(doc.length) / self.totals.mean_length()).min(4.0)
    }
}

/// How often each term occurs in a few watched slots.
struct Counts {
    terms: usize,
    /// By slot: its row, where row 0 takes everything unwatched. Pages never written to cost nothing.
    rows: Vec<u32>,
    counts: Vec<f32>,
}

impl Counts {
    fn new(catalog: &Catalog, terms: usize) -> Self {
        Self { terms, rows: vec![0; catalog.docs().len()], counts: vec![0.0; terms] }
    }

    fn watch(&mut self, slot: Slot) {
        if let Some(row @ 0) = self.rows.get_mut(slot as usize) {
            *row = self.counts.len().checked_div(self.terms).unwrap_or(0) as u32;
            self.counts.resize(self.counts.len() + self.terms, 0.0);
        }
    }

    fn add(&mut self, slot: Slot, term: usize, count: u8) {
        let start = self.start(slot);
        self.counts[start + term] += f32::from(count);
    }

    fn of(&self, slot: Slot) -> &[f32] {
        &self.counts[self.start(slot)..][..self.terms]
    }

    fn start(&self, slot: Slot) -> usize {
        self.rows.get(slot as usize).map_or(0, |&row| row as usize * self.terms)
    }
}

/// The memories with a name or tag one typo away from `term`.
fn near_misses(shelf: &dyn Shelf, term: &Term) -> Result<Vec<Posting>> {
    let mut postings = Vec::new();
    for variant in typo_terms(&term.typed) {
        postings.extend(shelf.postings(&variant)?.into_iter().map(|posting| Posting { count: 1, ..posting }));
    }
    postings.sort_unstable_by_key(|posting| posting.slot);
    postings.dedup();
    Ok(postings)
}

/// In a tiny store every word is in a large share of the memories, so a few unseen ones are assumed.
fn rarity(holders: usize, memories: u64) -> f32 {
    let (holders, memories) = (holders.max(1) as f32, memories as f32 + 20.0);
    (1.0 + (memories - holders + 0.5).max(0.5) / (holders + 0.5)).ln()
}

/// 1 for one occurrence in a text of average length, and never more than `K1 + 1`.
fn saturate(count: f32, relative_length: f32) -> f32 {
    count * (K1 + 1.0) / (count + K1 * (1.0 - B + B * relative_length))
}
