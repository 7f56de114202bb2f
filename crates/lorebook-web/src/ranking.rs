//! Why a search result stands where it does.

use lorebook_api::Match;
use lorebook_core::search::{best_passage, terms};
use lorebook_core::text;

use crate::charts::{Segment, stacked};
use crate::diff::{self, Mark, Piece};

/// A part of a score that is smaller than this goes unmentioned outside the table.
const NOTABLE: f64 = 0.25;
/// The families of signals that have a colour of their own.
const TONES: &[&str] = &["meaning", "keywords", "literal", "author", "date", "saved"];

pub struct Ranking {
    pub score: f64,
    pub confident: bool,
    /// Whether it is a turn that states a fact which holds no more.
    pub outdated: bool,
    /// What raised it, as shares of the best result's score.
    pub bar: Vec<Segment>,
    /// The signals added up by family, largest first.
    pub reasons: Vec<Reason>,
    pub signals: Vec<(String, f64)>,
}

pub struct Reason {
    pub family: String,
    pub tone: &'static str,
    pub points: f64,
}

impl Ranking {
    pub fn of(result: &Match, best_score: f64) -> Self {
        let mut signals: Vec<(String, f64)> = result.signals.clone().unwrap_or_default().into_iter().collect();
        signals.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut reasons: Vec<Reason> = Vec::new();
        for (signal, points) in &signals {
            let (family, tone) = family_of(signal);
            match reasons.iter_mut().find(|reason| reason.family == family) {
                Some(reason) => reason.points += points,
                None => reasons.push(Reason { family, tone, points: *points }),
            }
        }
        reasons.sort_by(|a, b| b.points.total_cmp(&a.points));
        reasons.retain(|reason| reason.points.abs() >= NOTABLE);

        let raising = reasons.iter().filter(|reason| reason.points > 0.0);
        let share = if best_score > 0.0 { (result.score / best_score).clamp(0.02, 1.0) } else { 0.02 };
        let whole = raising.clone().map(|reason| reason.points).sum::<f64>() / share;
        let bar = stacked(raising.map(|reason| (reason.tone, reason.points)), whole);
        Self { score: result.score, confident: result.confident, outdated: result.outdated, bar, reasons, signals }
    }
}

/// Search by meaning always has a nearest memory, however far off it is.
pub fn is_close(result: &Match) -> bool {
    let is_exact =
        |signal: &str| ["keywords", "literal", "author", "date"].contains(&family_of(signal).1) || signal == "newer";
    result.confident || result.signals.iter().flatten().any(|(signal, points)| *points > 0.0 && is_exact(signal))
}

/// What a signal is counted as, and its colour. The minor ones go by their own names.
fn family_of(signal: &str) -> (String, &'static str) {
    let tone = TONES.iter().find(|&&tone| signal.starts_with(tone));
    tone.map_or_else(|| (signal.replace('_', " "), "other"), |&tone| (tone.to_owned(), tone))
}

/// The part of `content` that best answers `query`, with the words marked that the keyword index would match.
pub fn passage(query: &str, content: &str, chars: usize) -> Vec<Piece> {
    let is_boundary = |character: char| !character.is_alphanumeric();
    let wanted = terms(&text::clip(query, chars));
    let content = content.trim();
    let best = best_passage(query, content, chars);
    let mut pieces = Vec::new();
    diff::push(&mut pieces, Mark::Plain, if content.starts_with(best) { "" } else { "… " });
    for run in text::visible(best).split_inclusive(is_boundary) {
        let (word, rest) = run.split_at(run.find(is_boundary).unwrap_or(run.len()));
        let is_wanted = terms(word).iter().any(|term| wanted.contains(term));
        diff::push(&mut pieces, if is_wanted { Mark::Found } else { Mark::Plain }, word);
        diff::push(&mut pieces, Mark::Plain, rest);
    }
    diff::push(&mut pieces, Mark::Plain, if content.ends_with(best) { "" } else { " …" });
    pieces
}
