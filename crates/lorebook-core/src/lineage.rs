//! Telling from their histories which of two copies of a memory is the later. No clock is asked.

use crate::notes::fingerprint;
use crate::{Record, State, validation};

/// The key under which an export lists the stamps of a memory's earlier versions, oldest first.
pub const KEY: &str = "lineage";
/// A copy that is further behind than this is reported as a conflict.
const LONGEST: usize = 100;

/// How another copy stands to ours.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    /// It says what ours says, or once said.
    Known,
    /// It has been changed since it said what ours says.
    Ahead,
    /// Each has a change that the other lacks.
    Diverged,
}

/// A textless name for one version. Secrets are masked first, as they are in a copy.
pub fn stamp(record: &Record) -> String {
    stamp_of(&fingerprint(&validation::masked(record)), record.state)
}

/// The stamp of a version with this fingerprint.
pub fn stamp_of(fingerprint: &str, state: State) -> String {
    if state == State::Live { fingerprint.to_owned() } else { format!("{fingerprint}-{state}") }
}

/// The stamps of a memory's versions, ending with the last one's.
pub fn of(versions: &[Record]) -> Vec<String> {
    let mut stamps: Vec<String> = versions.iter().map(stamp).collect();
    stamps.dedup();
    stamps.split_off(stamps.len().saturating_sub(LONGEST))
}

/// The stamps that a record in an export lists.
pub fn listed(value: &serde_json::Value) -> Vec<String> {
    value.as_array().into_iter().flatten().filter_map(|stamp| Some(stamp.as_str()?.to_owned())).collect()
}

/// Compares two lineages. Either may skip versions, as a copy sees only those that were exported.
pub fn compare(ours: &[String], theirs: &[String]) -> Relation {
    let holds_end_of = |one: &[String], other: &[String]| other.last().is_some_and(|last| one.contains(last));
    let is_within = |part: &[String], whole: &[String]| {
        let mut rest = whole.iter();
        part.iter().all(|stamp| rest.any(|other| other == stamp))
    };
    match (holds_end_of(ours, theirs), holds_end_of(theirs, ours)) {
        (true, false) => Relation::Known,
        (false, true) => Relation::Ahead,
        // One of them has gone back to an earlier text, so the order decides.
        (true, true) if ours.last() == theirs.last() || is_within(theirs, ours) => Relation::Known,
        (true, true) if is_within(ours, theirs) => Relation::Ahead,
        _ => Relation::Diverged,
    }
}

#[cfg(test)]
mod tests {
    use super::Relation::*;

    #[test]
    fn the_later_copy_is_found_through_gaps_and_reverts() {
        let stamps = |letters: &str| letters.chars().map(String::from).collect::<Vec<_>>();
        for (ours, theirs, expected) in [
            ("y", "xyz", Ahead),
            ("xyz", "y", Known),
            ("xy", "xyx", Ahead),
            ("xyx", "xy", Known),
            ("xy", "xz", Diverged),
            ("xy", "yx", Diverged),
        ] {
            assert_eq!(super::compare(&stamps(ours), &stamps(theirs)), expected, "{ours} {theirs}");
        }
    }
}
