//! Which of a fact's neighbours it may be changing. The numbers were chosen on the tuning part of `changes.jsonl`.

use std::collections::HashSet;

use super::{LONGEST, is_fact};
use crate::search::{self, english};
use crate::tidy::duplicates::share_readers;
use crate::tidy::neighbours::Point;
use crate::{Record, text};

/// How many of the nearest memories are weighed against each other.
pub const COMPARED: usize = 12;
/// The closeness from which a pair is firm, and that which is enough if the newer says that something has changed.
pub(super) const FIRM: f32 = 0.45;
pub(super) const ANNOUNCED: f32 = 0.25;
/// The closeness from which the newer is the same sentence with another value.
pub const RESTATED: f32 = 0.6;
/// The closeness to a question from which a fact may be an answer to it.
const ANSWERS: f32 = 0.2;
/// The least closeness, how far it may be behind the best, and how many: for a saver to look at, and to link unasked.
const SIMILAR: (f32, f32, usize) = (0.06, 0.3, 5);
const LINKED: (f32, f32, usize) = (0.1, 0.05, 3);
/// In a profile every fact is near every other, for the words "the customer". This much of that is taken off.
const CROWDING: f32 = 0.5;
/// What each of up to two shared terms adds, if at most so many neighbours have it.
const RARE_TERM: f32 = 0.12;
const RARE_AMONG: usize = 2;
/// With no model, the share of terms that unrelated facts often have in common.
const CHANCE_OVERLAP: f32 = 0.3;
/// The share of words, in order, that makes two facts one sentence with different slots.
const SAME_FRAME: f32 = 0.5;

pub struct Neighbour {
    pub record: Record,
    /// Its cosine with the fact, and its own vector. Absent with no model.
    pub vector: Option<(f32, Point)>,
    /// About 0 for unrelated facts and 1 for the same sentence, with any model.
    pub closeness: f32,
}

/// Sets each neighbour's closeness to `fact`, and puts the closest first. `unrelated` is the cosine of unrelated
/// texts. Without it, words alone decide.
pub fn weigh(fact: &Record, neighbours: &mut [Neighbour], unrelated: Option<f32>) {
    let own = terms_of(&fact.content);
    let terms: Vec<_> = neighbours.iter().map(|other| terms_of(&other.record.content)).collect();
    let is_rare = |term: &&String| terms.iter().filter(|held| held.contains(*term)).count() <= RARE_AMONG;
    for (place, theirs) in terms.iter().enumerate() {
        let by_meaning = neighbours[place].vector.as_ref().zip(unrelated).map(|((cosine, point), unrelated)| {
            let others = neighbours.iter().enumerate().filter(|&(other, _)| other != place);
            let cosines = others.filter_map(|(_, other)| Some(point.cosine(&other.vector.as_ref()?.1)));
            let crowding = cosines.map(|cosine| above(unrelated, cosine).max(0.0)).sum::<f32>() / (COMPARED - 1) as f32;
            above(unrelated, *cosine) - CROWDING * crowding
        });
        let shared = own.intersection(theirs);
        let overlap = 2.0 * shared.clone().count() as f32 / (own.len() + theirs.len()).max(1) as f32;
        let rare = RARE_TERM * shared.filter(is_rare).count().min(2) as f32;
        neighbours[place].closeness = by_meaning.unwrap_or(overlap - CHANCE_OVERLAP) + rare;
    }
    neighbours.sort_by(|one, other| other.closeness.total_cmp(&one.closeness));
}

/// Those that whoever saved `record` may want to replace. What is no fact must be as close as the cosine `alike`.
pub fn similar<'n>(record: &Record, neighbours: &'n [Neighbour], alike: f32) -> Vec<&'n Neighbour> {
    let close = closest(neighbours.iter().filter(|other| is_fact(record) && is_fact(&other.record)), SIMILAR);
    let is_shown = |other: &&Neighbour| {
        let is_alike = other.vector.as_ref().map_or(other.closeness >= FIRM, |(cosine, _)| *cosine >= alike);
        is_alike || close.iter().any(|close| close.record.id == other.record.id)
    };
    neighbours.iter().filter(is_shown).take(SIMILAR.2).collect()
}

/// Those that are taken to be on the subject of `fact`.
pub fn linked<'n>(fact: &Record, neighbours: &'n [Neighbour]) -> Vec<&'n Neighbour> {
    // "I am vegetarian" from two people is two facts.
    let is_comparable = |other: &Record| {
        is_fact(other) && (&other.models, &other.author) == (&fact.models, &fact.author) && share_readers(fact, other)
    };
    closest(neighbours.iter().filter(|other| is_fact(fact) && is_comparable(&other.record)), LINKED)
}

/// Whether a fact with this cosine to a question may be an answer to it.
pub fn may_answer(cosine: f32, unrelated: f32) -> bool {
    above(unrelated, cosine) >= ANSWERS
}

pub fn announces_change(content: &str) -> bool {
    search::words(content).iter().any(|word| english::is_change_word(word))
}

/// Whether a question names something that only the older fact has, and the newer does not look like its update.
/// "Where is the staging database?" is not answered better by a newer note on the production database.
pub fn singles_out(question: &str, older: &Record, newer: &str) -> bool {
    let (asked, kept, name) =
        (terms_of(question), terms_of(newer), terms_of(older.name.as_deref().unwrap_or_default()));
    if !name.is_empty() && name.is_subset(&asked) && name.is_disjoint(&kept) && !announces_change(newer) {
        return true;
    }
    let (older, terms) = (older.content.as_str(), search::terms(&older.content));
    let Some(named) = terms.iter().position(|term| asked.contains(term) && !kept.contains(term)) else { return false };
    let plain = |text| Vec::from_iter(search::words(text).into_iter().filter(|word| !english::is_change_word(word)));
    let (one, other) = (plain(older), plain(newer));
    let is_same_frame = in_common(&one, &other) as f32 >= SAME_FRAME * one.len().max(other.len()) as f32;
    if announces_change(newer) {
        // "Rack 5 now draws 310 W" has another subject, where "We now use pnpm" has another value.
        return is_same_frame && terms[named..].iter().any(|term| kept.contains(term));
    }
    let is_amount = |word: &String| word.contains(char::is_numeric) || english::is_amount_word(word);
    is_same_frame || older.contains(char::is_numeric) && !other.iter().any(is_amount)
}

fn closest<'n>(
    neighbours: impl Iterator<Item = &'n Neighbour>,
    (least, behind, most): (f32, f32, usize),
) -> Vec<&'n Neighbour> {
    let mut closest: Vec<_> = neighbours.take(most).collect();
    let best = closest.first().map_or(0.0, |best| best.closeness);
    closest.retain(|other| other.closeness >= least.max(best - behind));
    closest
}

fn above(unrelated: f32, cosine: f32) -> f32 {
    (cosine - unrelated) / (1.0 - unrelated)
}

fn terms_of(content: &str) -> HashSet<String> {
    search::terms(&text::clip(content, 4 * LONGEST)).into_iter().collect()
}

/// The length of the longest common subsequence.
fn in_common(one: &[String], other: &[String]) -> usize {
    let mut row = vec![0; other.len() + 1];
    for word in one {
        let earlier = row.clone();
        for (place, theirs) in other.iter().enumerate() {
            row[place + 1] = if word == theirs { earlier[place] + 1 } else { earlier[place + 1].max(row[place]) };
        }
    }
    row[other.len()]
}
