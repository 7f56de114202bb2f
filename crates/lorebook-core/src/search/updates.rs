//! Puts the newer of two conflicting statements first. A general boost for recency would bury old answers instead.

use std::collections::HashSet;

use super::analyser::{self, Token};
use super::candidates::Candidate;
use super::cosine_stats::CosineStats;
use super::doc::DocFlags;
use super::question::Question;
use super::{Hit, Probe, Shelf, english, whole_vector};
use crate::{Kind, Result};

/// How far down the results are compared.
const COMPARED: usize = 12;
/// Longer texts say many things, and a newer one does not replace an older one whole.
const MAX_TERMS: u16 = 60;
/// How far behind a restatement may be. One that says that something changed need not match the query at all.
const RESTATED_GAP: f32 = 2.5;
/// More than importance can undo.
const LEAD: f32 = 0.1;

/// Lifts each newer statement just above the older ones that it seems to replace. `ranked` is best first, and must
/// be sorted again afterwards.
pub fn lift_newer(
    shelves: &[&dyn Shelf],
    question: &Question,
    meaning: Option<&CosineStats>,
    ranked: &mut [(Candidate, Hit)],
) -> Result<()> {
    let is_statement = |&place: &usize| {
        let doc = ranked[place].0.doc;
        (doc.is_deliberate() || doc.is_a(Kind::Correction)) && doc.length <= MAX_TERMS
    };
    let mut places: Vec<usize> = (0..ranked.len().min(COMPARED)).filter(is_statement).collect();
    if places.len() < 2 {
        return Ok(());
    }
    // Oldest first, so that the last of a chain of changes ends on top.
    places.sort_by_key(|&place| (ranked[place].0.doc.at, ranked[place].0.slot));
    let statements = places.iter().map(|&place| Statement::read(shelves[ranked[place].0.shelf], &ranked[place]));
    let statements = statements.collect::<Result<Vec<_>>>()?;

    for (index, (newer, &place)) in statements.iter().zip(&places).enumerate() {
        let mut top = f32::MIN;
        for (older, &older_place) in statements[..index].iter().zip(&places) {
            if newer.replaces(older, question, meaning) {
                let (replaced, hit) = &mut ranked[older_place];
                replaced.replaced_by = Some((newer.candidate.shelf, newer.candidate.slot));
                top = top.max(hit.score);
            }
        }
        let hit = &mut ranked[place].1;
        if top + LEAD > hit.score {
            hit.add("newer", top + LEAD - hit.score);
        }
    }
    Ok(())
}

struct Statement {
    candidate: Candidate,
    /// Before any lift.
    score: f32,
    /// Without figures, which are what an update changes, and the words that only say that something did.
    terms: HashSet<String>,
    /// The terms that it opens with, unless it opens with "we", "I" or a verb such as "upgraded".
    subject: Vec<String>,
    vectors: Option<Vec<u8>>,
}

impl Statement {
    fn read(shelf: &dyn Shelf, (candidate, hit): &(Candidate, Hit)) -> Result<Self> {
        let record = shelf.records(&[candidate.slot])?.pop().flatten().unwrap_or_default();
        let words = analyser::words(&record.content);
        let terms =
            words.iter().filter(|word| !english::is_change_word(word)).filter_map(|word| Token::Word(word).term());
        let is_verb = |word: &str| word.ends_with("ed") && english::is_change_word(word);
        let has_subject = words.first().is_some_and(|first| first != "we" && first != "i" && !is_verb(first));
        Ok(Self {
            candidate: *candidate,
            score: hit.score,
            subject: terms.clone().take(if has_subject { 2 } else { 0 }).collect(),
            terms: terms.filter(|term| term.contains(char::is_alphabetic)).collect(),
            vectors: shelf.vectors(&[candidate.slot])?.pop().flatten(),
        })
    }

    fn replaces(&self, older: &Self, question: &Question, meaning: Option<&CosineStats>) -> bool {
        let shared = self.terms.intersection(&older.terms).count() as f32;
        let overlap = shared / self.terms.len().min(older.terms.len()).max(1) as f32;
        // The query's terms that the older has and this one lacks.
        let lost = older.candidate.words.terms & !self.candidate.words.terms;
        if !self.candidate.doc.has(DocFlags::CHANGE_WORD) {
            return lost == 0 && overlap >= 0.5 && older.score - self.score <= RESTATED_GAP;
        }
        let mut asked = question.terms.iter().enumerate();
        let loses_subject = asked.any(|(bit, term)| lost >> bit & 1 == 1 && older.subject.contains(&term.text));
        if loses_subject {
            // "Rack 5 now draws 310 W" is no news of rack 4, but "We replaced Jenkins" is news of what ran on it.
            overlap >= 0.3 && self.subject.is_empty()
        } else {
            overlap >= 0.3
                || meaning.zip(self.cosine(older)).is_some_and(|(meaning, cosine)| meaning.closeness(cosine) >= 0.0)
        }
    }

    fn cosine(&self, other: &Self) -> Option<f32> {
        Probe::new(&whole_vector(self.vectors.as_deref()?)?).cosine(other.vectors.as_deref()?)
    }
}
