//! Why a search result stands where it does.

use lorebook_api::Match;
use lorebook_core::search::best_passage;
use lorebook_core::text;

use crate::charts::{Segment, stacked};
use crate::diff::{self, Mark, Piece};

/// A part of a score that is smaller than this goes unmentioned outside the table.
const NOTABLE: f64 = 0.25;

pub struct Ranking {
    pub score: f64,
    pub confident: bool,
    /// What raised it, as shares of the best result's score.
    pub bar: Vec<Segment>,
    /// The signals added up by family, largest first.
    pub reasons: Vec<Reason>,
    pub signals: Vec<(String, f64)>,
}

pub struct Reason {
    pub family: &'static str,
    pub points: f64,
}

impl Ranking {
    pub fn of(result: &Match, best_score: f64) -> Self {
        let mut signals: Vec<(String, f64)> = result.signals.clone().unwrap_or_default().into_iter().collect();
        signals.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut reasons: Vec<Reason> = Vec::new();
        for (signal, points) in &signals {
            match reasons.iter_mut().find(|reason| reason.family == family_of(signal)) {
                Some(reason) => reason.points += points,
                None => reasons.push(Reason { family: family_of(signal), points: *points }),
            }
        }
        reasons.sort_by(|a, b| b.points.total_cmp(&a.points));
        reasons.retain(|reason| reason.points.abs() >= NOTABLE);

        let raising = reasons.iter().filter(|reason| reason.points > 0.0);
        let share = if best_score > 0.0 { (result.score / best_score).clamp(0.02, 1.0) } else { 0.02 };
        let whole = raising.clone().map(|reason| reason.points).sum::<f64>() / share;
        let bar = stacked(raising.map(|reason| (reason.family, reason.points)), whole);
        Self { score: result.score, confident: result.confident, bar, reasons, signals }
    }
}

fn family_of(signal: &str) -> &'static str {
    match signal.split('_').next().unwrap_or_default() {
        "meaning" => "meaning",
        "keywords" => "keywords",
        "literal" => "exact",
        "author" => "author",
        "date" => "date",
        "saved" => "saved",
        _ => "other",
    }
}

/// The part of `content` that best answers `query`, with the query's words marked where a word starts with one.
pub fn passage(query: &str, content: &str, chars: usize) -> Vec<Piece> {
    let is_boundary = |character: char| !character.is_alphanumeric();
    let wanted: Vec<String> =
        query.split(is_boundary).filter(|word| word.len() > 2).take(32).map(str::to_lowercase).collect();
    let content = content.trim();
    let best = best_passage(query, content, chars);
    let mut pieces = Vec::new();
    diff::push(&mut pieces, Mark::Plain, if content.starts_with(best) { "" } else { "… " });
    for run in text::visible(best).split_inclusive(is_boundary) {
        let (word, rest) = run.split_at(run.find(is_boundary).unwrap_or(run.len()));
        let folded = word.to_lowercase();
        let is_wanted = wanted.iter().any(|wanted| folded.starts_with(wanted));
        diff::push(&mut pieces, if is_wanted { Mark::Found } else { Mark::Plain }, word);
        diff::push(&mut pieces, Mark::Plain, rest);
    }
    diff::push(&mut pieces, Mark::Plain, if content.ends_with(best) { "" } else { " …" });
    pieces
}
