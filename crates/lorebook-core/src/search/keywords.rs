//! BM25 over a memory, the turns around it, and its session.
//!
//! Scores are divided by the root of the query's whole weight: a long query counts for more than a short one, but
//! not in proportion, and the size of the store matters little.

use std::collections::HashMap;

use super::catalog::Totals;
use super::doc::DocSummary;
use super::entry::typo_terms;
use super::question::{Question, Term};
use super::slots::SlotSet;
use super::{Catalog, Posting, Shelf, Slot};
use crate::Result;

/// How soon repeats stop counting, and how far length counts against a text.
struct Bm25 {
    k1: f32,
    b: f32,
}

/// In a single message a repeat says little, and length is more often substance than padding.
const MESSAGE: Bm25 = Bm25 { k1: 0.6, b: 0.4 };
const SESSION: Bm25 = Bm25 { k1: 1.2, b: 0.75 };
/// What a term counts for in each place of [`Catalog::window`].
const WINDOW: [f32; 5] = [0.5, 0.5, 1.0, 0.3, 0.3];
/// A neighbour with more terms than this counts for less.
const NEIGHBOUR_TERMS: f32 = 50.0;
/// The rare terms in a prompt of one sentence.
const USUAL_TERMS: f32 = 6.0;
/// Each costs a look-up per letter.
const MAX_TYPOS: usize = 4;

/// One term of the query, looked up.
struct Lookup {
    /// By shelf.
    holders: Vec<Vec<Holder>>,
    /// Its inverse document frequency.
    weight: f32,
    /// From 1 if one session has it, down to 0 if all do.
    session_rarity: f32,
    is_assistant_only: bool,
    is_author: bool,
    is_routine: bool,
}

/// A posting, with what scoring needs of its memory.
#[derive(Clone, Copy)]
struct Holder {
    slot: Slot,
    summary: DocSummary,
    count: u8,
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
    /// Its own score, where 1 is every known term once.
    pub share: f32,
    /// The share of the known terms' weight that it has and that only assistants have used.
    pub assistant_only: f32,
    /// The share of the query's weight that it has at all, counting terms that no memory has.
    pub coverage: f32,
    /// Like `coverage`, but growing with the query: the root of their number, if it has all and all are rare.
    pub strength: f32,
    /// How many of the query's terms it has, where a term that few memories have is 1 and a routine one 0.
    pub rare_terms: f32,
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
            let mut spread = Spread { sessions: 0, is_assistant_only: true };
            let described = shelves.iter().zip(&postings);
            let described =
                described.map(|(shelf, postings)| spread.describe(shelf.catalog(), postings, term)).collect();
            let Spread { sessions, is_assistant_only } = spread;
            let session_rarity = rarity(sessions, totals.sessions) / rarity(1, totals.sessions);
            if !term.is_author {
                keywords.whole_weight += weight;
                keywords.known_weight += if holders > 0 { weight } else { 0.0 };
            }
            keywords.lookups.push(Lookup {
                holders: described,
                weight,
                session_rarity,
                is_assistant_only,
                is_author: term.is_author,
                is_routine: term.is_routine(),
            });
        }
        keywords.known_weight = keywords.known_weight.max(f32::EPSILON);
        keywords.whole_weight = keywords.whole_weight.max(f32::EPSILON);
        Ok(keywords)
    }

    /// Every memory of a shelf that has a term, with its own score.
    pub fn matching(&self, shelf: usize, catalog: &Catalog) -> impl Iterator<Item = (Slot, DocSummary, f32)> {
        let slots = SlotSet::new(catalog.docs().len(), self.holders(shelf).map(|(_, holder)| holder.slot));
        let mut scores = vec![(0, DocSummary::default(), 0.0); slots.len()];
        self.holders(shelf).for_each(|(term, holder)| {
            let Some(number) = slots.number(holder.slot) else { return };
            let presence = MESSAGE.saturate(holder.count.max(1).into(), self.relative(holder.summary.length));
            scores[number] = (holder.slot, holder.summary, scores[number].2 + self.lookups[term].weight * presence);
        });
        scores.into_iter().map(|(slot, summary, score)| (slot, summary, score / self.known_weight))
    }

    /// Scores each of `slots`, in one pass over the postings.
    pub fn matches(&self, shelf: usize, catalog: &Catalog, slots: &[Slot]) -> Vec<Match> {
        let terms = self.lookups.len();
        let mut counts = Counts::new(catalog, terms, slots.iter().flat_map(|&slot| catalog.window(slot)).flatten());
        let sessions = slots.iter().filter_map(|&slot| Some(catalog.doc(slot)?.session));
        let mut session_counts = Counts::new(catalog, terms, sessions);
        self.holders(shelf).for_each(|(term, holder)| {
            counts.add(holder.slot, term, holder.count);
            session_counts.add(holder.summary.session, term, holder.count);
        });

        // A long query shares more terms by chance, so each counts for less.
        let rarest = rarity(1, self.totals.memories);
        let rare_weight = rarest * (self.whole_weight / rarest / USUAL_TERMS).max(1.0).sqrt();
        let mut sessions = HashMap::new();
        let matches = slots.iter().map(|&slot| {
            let Some(doc) = catalog.doc(slot) else { return Match::default() };
            let own_counts = counts.of(slot);
            let length = self.relative(doc.length);
            let own = self.score(|term, _| MESSAGE.saturate(own_counts[term], length));
            let mut found = Match { own, share: own * self.scale() / self.known_weight, ..Match::default() };
            for (term, lookup) in self.lookups.iter().enumerate().filter(|(term, _)| own_counts[*term] > 0.0) {
                found.terms |= 1 << term;
                found.rare_terms += f32::from(!lookup.is_author && !lookup.is_routine) * lookup.weight / rare_weight;
                found.mentions_author |= lookup.is_author;
                found.coverage += f32::from(!lookup.is_author) * lookup.weight / self.whole_weight;
                found.assistant_only += f32::from(lookup.is_assistant_only) * lookup.weight / self.known_weight;
            }
            found.strength = found.coverage * (self.whole_weight / rarest).sqrt();
            if doc.is_turn() {
                found.window = self.window_score(catalog, &counts, slot);
                found.session = *sessions.entry(doc.session).or_insert_with(|| {
                    let length = catalog.session_length(doc.session) as f32 / self.totals.mean_session_length();
                    self.session_score(session_counts.of(doc.session), 1.0, length)
                });
            } else {
                // As if the turns around it had said the same, so that it loses nothing by having none.
                let repeats = WINDOW.iter().sum::<f32>();
                found.window = self.score(|term, _| MESSAGE.saturate(repeats * own_counts[term], length));
                found.session = self.session_score(own_counts, repeats, length);
            }
            found
        });
        matches.collect()
    }

    /// Each with its term's number.
    fn holders(&self, shelf: usize) -> impl Iterator<Item = (usize, &Holder)> {
        let lookups = self.lookups.iter().enumerate();
        lookups.flat_map(move |(term, lookup)| lookup.holders[shelf].iter().map(move |holder| (term, holder)))
    }

    fn window_score(&self, catalog: &Catalog, counts: &Counts, centre: Slot) -> f32 {
        let mut sums = vec![0.0; self.lookups.len()];
        let mut length = 0.0;
        for (slot, share) in catalog.window(centre).into_iter().zip(WINDOW) {
            let Some((slot, doc)) = slot.and_then(|slot| Some((slot, catalog.doc(slot)?))) else { continue };
            // A long reply mentions nearly everything, which says little about the turns beside it.
            let share = if slot == centre { share } else { share * (NEIGHBOUR_TERMS / f32::from(doc.length)).min(1.0) };
            length += share * self.relative(doc.length);
            sums.iter_mut().zip(counts.of(slot)).for_each(|(sum, count)| *sum += share * count);
        }
        self.score(|term, _| MESSAGE.saturate(sums[term], length / WINDOW.iter().sum::<f32>()))
    }

    fn session_score(&self, counts: &[f32], repeats: f32, relative_length: f32) -> f32 {
        self.score(|term, lookup| lookup.session_rarity * SESSION.saturate(repeats * counts[term], relative_length))
    }

    /// The weighted sum of how strongly each term is present.
    fn score(&self, presence: impl Fn(usize, &Lookup) -> f32) -> f32 {
        let terms = self.lookups.iter().enumerate().filter(|(_, lookup)| !lookup.is_author);
        terms.map(|(term, lookup)| lookup.weight * presence(term, lookup)).sum::<f32>() / self.scale()
    }

    /// A full match of two rare words scores about 1.
    fn scale(&self) -> f32 {
        (10.0 * self.known_weight).sqrt()
    }

    /// Capped, so that a rare word in a huge note still counts.
    fn relative(&self, length: u16) -> f32 {
        (f32::from(length) / self.totals.mean_length()).min(4.0)
    }
}

/// How often each term occurs in a few watched slots.
struct Counts {
    terms: usize,
    watched: SlotSet,
    /// A row for each watched slot, and then one of zeros for any other.
    counts: Vec<f32>,
}

impl Counts {
    fn new(catalog: &Catalog, terms: usize, watched: impl Iterator<Item = Slot>) -> Self {
        let watched = SlotSet::new(catalog.docs().len(), watched);
        Self { terms, counts: vec![0.0; (watched.len() + 1) * terms], watched }
    }

    fn add(&mut self, slot: Slot, term: usize, count: u8) {
        if let Some(row) = self.watched.number(slot) {
            self.counts[row * self.terms + term] += f32::from(count);
        }
    }

    fn of(&self, slot: Slot) -> &[f32] {
        &self.counts[self.watched.number(slot).unwrap_or(self.watched.len()) * self.terms..][..self.terms]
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

/// How many sessions have a term, and whether only assistants have used it.
struct Spread {
    sessions: usize,
    is_assistant_only: bool,
}

impl Spread {
    /// Counts a shelf's postings, and gives those that are scored. An author's name in a turn is only a greeting.
    fn describe(&mut self, catalog: &Catalog, postings: &[Posting], term: &Term) -> Vec<Holder> {
        // A loop that only fetches keeps many reads in flight at once.
        let fetch =
            |&Posting { slot, count }| Holder { slot, summary: catalog.summary(slot).unwrap_or_default(), count };
        let mut holders: Vec<Holder> = postings.iter().map(fetch).collect();
        holders.retain(|holder| !holder.summary.is_vacant());
        self.is_assistant_only &= holders.iter().all(|holder| holder.summary.is_assistant());
        self.sessions += SlotSet::new(catalog.docs().len(), holders.iter().map(|holder| holder.summary.session)).len();
        if term.is_author {
            holders.retain(|holder| !holder.summary.is_turn());
        }
        holders
    }
}

impl Bm25 {
    /// 1 for one occurrence in a text of average length, and never more than `k1 + 1`.
    fn saturate(&self, count: f32, relative_length: f32) -> f32 {
        count * (self.k1 + 1.0) / (count + self.k1 * (1.0 - self.b + self.b * relative_length))
    }
}
