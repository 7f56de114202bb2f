//! Puts the newer of two conflicting statements first. A general boost for recency would bury old answers instead.

use std::collections::HashSet;

use super::candidates::Candidate;
use super::doc::Traits;
use super::{Hit, Shelf, analyser};
use crate::{Kind, Result};

/// How far down the results are compared.
const COMPARED: usize = 12;
/// Longer texts say many things, and a newer one does not replace an older one whole.
const MAX_TERMS: u16 = 60;
/// How far behind a restatement may be, and how far one that says that something changed.
const RESTATED_GAP: f32 = 2.0;
const CHANGED_GAP: f32 = 8.0;

struct Statement {
    place: usize,
    terms: HashSet<String>,
}

/// Lifts each newer statement just above the older ones that it seems to replace. `ranked` is best first, and must
/// be sorted again afterwards.
pub fn lift_newer(shelves: &[&dyn Shelf], ranked: &mut [(Candidate, Hit)]) -> Result<()> {
    let is_statement = |&place: &usize| {
        let doc = ranked[place].0.doc;
        (doc.is_deliberate() || doc.is_a(Kind::Correction)) && doc.length <= MAX_TERMS
    };
    let places: Vec<usize> = (0..ranked.len().min(COMPARED)).filter(is_statement).collect();
    if places.len() < 2 {
        return Ok(());
    }
    let mut statements = Vec::new();
    for place in places {
        let Candidate { shelf, slot, .. } = ranked[place].0;
        if let Some(Some(record)) = shelves[shelf].records(&[slot])?.pop() {
            statements.push(Statement { place, terms: analyser::terms(&record.content).into_iter().collect() });
        }
    }
    // Oldest first, so that the last of a chain of changes ends on top.
    statements.sort_by_key(|statement| (ranked[statement.place].0.doc.at, ranked[statement.place].0.slot));
    for (index, newer) in statements.iter().enumerate() {
        let mut top = f32::MIN;
        for older in &statements[..index] {
            if replaces(newer, older, ranked) {
                top = top.max(ranked[older.place].1.score);
                ranked[older.place].0.replaced_by = Some((ranked[newer.place].0.shelf, ranked[newer.place].0.slot));
            }
        }
        let hit = &mut ranked[newer.place].1;
        if top >= hit.score {
            hit.add("newer", top - hit.score + 0.01);
        }
    }
    Ok(())
}

fn replaces(newer: &Statement, older: &Statement, ranked: &[(Candidate, Hit)]) -> bool {
    let ((new, new_hit), (old, old_hit)) = (&ranked[newer.place], &ranked[older.place]);
    let shared = newer.terms.intersection(&older.terms).count() as f32;
    let overlap = shared / newer.terms.len().min(older.terms.len()).max(1) as f32;
    let gap = old_hit.score - new_hit.score;
    // "Rack 5 draws 310 W" is no news about rack 4.
    let answers_as_much = old.words.terms & !new.words.terms == 0;
    if new.doc.has(Traits::CHANGE_WORD) {
        overlap >= 0.3 && gap <= CHANGED_GAP
    } else {
        overlap >= 0.5 && gap <= RESTATED_GAP && answers_as_much
    }
}
