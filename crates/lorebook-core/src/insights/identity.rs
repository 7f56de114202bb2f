//! Recognising, in what a run found, the insights that are already known.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::patterns::MAX_KEYS;
use super::{Insight, InsightStatus, Pattern};
use crate::{MemoryId, ScopeId, Timestamp, digest};

/// The insights of `scope` that must be written for `known` to agree with the patterns `found`.
pub fn reconcile(scope: &ScopeId, known: &[Insight], mut found: Vec<Pattern>, now: Timestamp) -> Vec<Insight> {
    let mut holders = HashMap::<_, Vec<usize>>::new();
    for (place, insight) in known.iter().enumerate() {
        marks(&insight.pattern).for_each(|mark| holders.entry(mark).or_default().push(place));
    }
    // When a pattern splits, its larger part keeps the identity.
    found.sort_by(|a, b| b.count.cmp(&a.count).then_with(|| a.keys.cmp(&b.keys)));

    let mut is_matched = vec![false; known.len()];
    let mut changed = Vec::new();
    for pattern in &found {
        let mut shared = BTreeMap::<usize, usize>::new();
        marks(pattern)
            .filter_map(|mark| holders.get(&mark))
            .flatten()
            .for_each(|&place| *shared.entry(place).or_default() += 1);
        // When two patterns join, what the user settled about either holds for both.
        let rank = |place: usize| (known[place].is_settled(), shared[&place], Reverse(&known[place].id));
        let free = shared.keys().copied().filter(|&place| !is_matched[place]).max_by_key(|&place| rank(place));
        if let Some(place) = free {
            is_matched[place] = true;
            changed.extend(updated(&known[place], pattern, now));
        } else if !shared.keys().any(|&place| known[place].is_settled()) {
            let (evidence, known_count) = (pattern.evidence.join(" "), known.len().to_string());
            let seed = [scope.as_str(), pattern.insight_type.as_str(), &pattern.owner, &evidence, &known_count];
            let (id, scope, pattern) = (digest::derived_id('i', &seed), scope.to_owned(), pattern.clone());
            changed.push(Insight { id, scope, pattern, created_at: now, updated_at: now, ..Insight::default() });
        }
    }
    let gone =
        known.iter().zip(is_matched).filter(|(insight, matched)| !matched && insight.status == InsightStatus::Active);
    changed.extend(gone.map(|(insight, _)| Insight {
        status: InsightStatus::Retired,
        updated_at: now,
        ..insight.clone()
    }));
    changed
}

/// Whether two patterns, perhaps of two projects, are about the same thing.
pub fn are_alike(first: &Pattern, second: &Pattern) -> bool {
    first.insight_type == second.insight_type && first.keys.iter().any(|key| second.keys.contains(key))
}

fn marks(pattern: &Pattern) -> impl Iterator<Item = (super::InsightType, &str, &str)> {
    let marks = pattern.evidence.iter().map(MemoryId::as_str).chain(pattern.keys.iter().map(String::as_str));
    marks.map(|mark| (pattern.insight_type, &*pattern.owner, mark))
}

/// `None` if the run changed nothing about it.
fn updated(known: &Insight, found: &Pattern, now: Timestamp) -> Option<Insight> {
    let mut pattern = found.clone();
    if known.is_settled() {
        // It must stay recognisable in any wording that it ever had.
        let current: HashSet<&String> = found.keys.iter().collect();
        pattern.keys.extend(known.pattern.keys.iter().filter(|key| !current.contains(key)).cloned());
        pattern.keys.truncate(2 * MAX_KEYS);
    }
    let status = if known.is_settled() { known.status } else { InsightStatus::Active };
    (status != known.status || pattern != known.pattern).then(|| Insight {
        status,
        pattern,
        updated_at: now,
        ..known.clone()
    })
}
