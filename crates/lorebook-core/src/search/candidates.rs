//! Chooses the few hundred memories of a shelf that are worth scoring in full.

use std::collections::{HashMap, HashSet};

use super::doc::DocSummary;
use super::entry::tag_term;
use super::keywords::{Keywords, Match};
use super::question::Question;
use super::slots::TopK;
use super::{Doc, Probe, Query, Shelf, Slot};
use crate::Result;

/// How many each of keywords and meaning put forward, at least.
const SEEDS: usize = 64;
/// How many of the best of each bring along the turns around them.
const SEEDS_WITH_NEIGHBOURS: usize = 16;

/// A memory and what was measured of it.
#[derive(Debug, Clone, Copy)]
pub struct Candidate {
    pub shelf: usize,
    pub slot: Slot,
    pub doc: Doc,
    pub words: Match,
    /// It holds the query's text, which has no terms.
    pub is_literal: bool,
    /// With the sharpened probe.
    pub cosine: Option<f32>,
    /// The shelf and slot of a newer statement that seems to replace it.
    pub replaced_by: Option<(usize, Slot)>,
}

/// A shelf's candidates, and the cosines of them and their neighbours.
pub struct Candidates {
    pub list: Vec<Candidate>,
    pub cosines: HashMap<Slot, f32>,
}

/// The choice of one shelf's candidates. Filters apply here, before anything is cut.
pub struct Gathering<'a, 'q> {
    number: usize,
    shelf: &'a dyn Shelf,
    query: &'a Query<'q>,
    question: &'a Question,
    tagged: Option<HashSet<Slot>>,
    by_words: Vec<(Slot, f32)>,
}

impl<'a, 'q> Gathering<'a, 'q> {
    /// The half that needs no vector.
    pub fn by_words(
        number: usize,
        shelf: &'a dyn Shelf,
        query: &'a Query<'q>,
        question: &'a Question,
        keywords: &Keywords,
    ) -> Result<Self> {
        let gathering =
            Self { number, shelf, query, question, tagged: tagged(shelf, query.tags)?, by_words: Vec::new() };
        let catalog = shelf.catalog();
        let mut top = TopK::new(gathering.count());
        let (any_author, any_date) = (f32::from(!question.authors.is_empty()), f32::from(!question.periods.is_empty()));
        for (slot, summary, score) in keywords.matching(number, catalog) {
            // Most matches have one common word, and are not worth fetching a description for.
            if score * prior(summary, any_author, any_date) >= top.bar() {
                let doc = &catalog.docs()[slot as usize];
                let promised = score * prior(summary, question.author_match(doc), question.date_match(doc));
                top.offer(slot, promised, |slot| gathering.admits(slot));
            }
        }
        Ok(Self { by_words: top.finish(), ..gathering })
    }

    /// Adds the closest in meaning and the turns around the best, and measures them all.
    pub fn finish(self, probe: Option<&Probe>, keywords: &Keywords) -> Result<Candidates> {
        let Self { number, shelf, query, question, ref by_words, .. } = self;
        let (catalog, count) = (shelf.catalog(), self.count());
        let admit = |slot| self.admits(slot);
        let is_dated = |slot| catalog.doc(slot).is_some_and(|doc| question.date_match(doc) > 0.0) && admit(slot);
        let (by_meaning, by_date) = match probe {
            Some(probe) if question.periods.is_empty() => (shelf.nearest(probe, &admit, count)?, Vec::new()),
            Some(probe) => (shelf.nearest(probe, &admit, count)?, shelf.nearest(probe, &is_dated, SEEDS / 2)?),
            None => (Vec::new(), Vec::new()),
        };
        let literal = if question.terms.is_empty() { literal(shelf, query.text, &admit, count)? } else { Vec::new() };

        let mut slots: Vec<Slot> = by_words.iter().chain(&by_meaning).chain(&by_date).map(|(slot, _)| *slot).collect();
        for seeds in [by_words, &by_meaning] {
            slots
                .extend(seeds.iter().take(SEEDS_WITH_NEIGHBOURS).flat_map(|(slot, _)| catalog.window(*slot)).flatten());
        }
        let slots = distinct(slots.into_iter().chain(literal.iter().copied()).filter(|&slot| admit(slot)));

        let mut cosines = HashMap::with_capacity(3 * slots.len());
        cosines.extend(by_meaning.into_iter().chain(by_date));
        if let Some(probe) = probe {
            let around =
                slots.iter().flat_map(|&slot| [catalog.previous(slot), Some(slot), catalog.next(slot)]).flatten();
            let missing = distinct(around.filter(|slot| !cosines.contains_key(slot)));
            let found = shelf.cosines(probe, &missing)?;
            cosines.extend(missing.into_iter().zip(found).filter_map(|(slot, cosine)| Some((slot, cosine?))));
        }

        let list = slots.iter().zip(keywords.matches(number, catalog, &slots)).map(|(&slot, words)| Candidate {
            shelf: number,
            slot,
            doc: catalog.docs()[slot as usize],
            words,
            is_literal: literal.contains(&slot),
            cosine: cosines.get(&slot).copied(),
            replaced_by: None,
        });
        Ok(Candidates { list: list.collect(), cosines })
    }

    fn count(&self) -> usize {
        self.query.depth.max(SEEDS)
    }

    fn admits(&self, slot: Slot) -> bool {
        let (Query { kinds, since, until, skip, .. }, catalog) = (*self.query, self.shelf.catalog());
        let passes =
            |doc: &Doc| (kinds.is_empty() || kinds.iter().any(|&kind| doc.is_a(kind))) && doc.is_within(since, until);
        let needs_doc = !kinds.is_empty() || since.is_some() || until.is_some();
        (if needs_doc { catalog.doc(slot).is_some_and(passes) } else { catalog.summary(slot).is_some() })
            && self.tagged.as_ref().is_none_or(|tagged| tagged.contains(&slot))
            && !skip(self.number, slot)
    }
}

fn distinct(slots: impl Iterator<Item = Slot>) -> Vec<Slot> {
    let mut slots = Vec::from_iter(slots);
    slots.sort_unstable();
    slots.dedup();
    slots
}

/// A rough stand-in for the signals that need no text, so that the cut keeps what they would lift.
fn prior(summary: DocSummary, author_match: f32, date_match: f32) -> f32 {
    let factor = |applies: bool, factor: f32| if applies { factor } else { 1.0 };
    factor(!summary.is_turn(), 2.0)
        * factor(summary.is_assistant(), 0.6)
        * (1.0 + 0.5 * author_match)
        * (1.0 + date_match)
}

/// The slots that have every one of `tags`, or `None` if there are none to have.
fn tagged(shelf: &dyn Shelf, tags: &[String]) -> Result<Option<HashSet<Slot>>> {
    let mut common: Option<HashSet<Slot>> = None;
    for tag in tags {
        let slots = shelf.postings(&tag_term(tag))?.into_iter().map(|posting| posting.slot);
        common = Some(slots.filter(|slot| common.as_ref().is_none_or(|common| common.contains(slot))).collect());
    }
    Ok(common)
}

/// The shelf cannot filter while it scans, so it is asked for more until enough are admitted.
fn literal(shelf: &dyn Shelf, text: &str, admit: &dyn Fn(Slot) -> bool, count: usize) -> Result<Vec<Slot>> {
    let mut asked = count;
    loop {
        let found = shelf.containing(text.trim(), asked)?;
        let admitted: Vec<Slot> = found.iter().copied().filter(|&slot| admit(slot)).take(count).collect();
        if admitted.len() == count || found.len() < asked {
            return Ok(admitted);
        }
        asked = asked.saturating_mul(16);
    }
}
