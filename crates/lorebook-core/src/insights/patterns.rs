//! Grouping events into patterns, and scoring them.

use std::collections::{BTreeMap, BTreeSet};

use super::{InsightType, Pattern, rounded};
use crate::tidy::Claim;
use crate::tidy::neighbours::{Groups, Point, close_pairs};
use crate::{Kind, MemoryId, Outcome, Record, Timestamp, Visibility, capture, corrections, digest, failures, text};

const MAX_EVIDENCE: usize = 100;
pub(super) const MAX_KEYS: usize = 200;
const MAX_GIST_CHARS: usize = 600;

/// As much of an event as grouping needs.
#[derive(Debug, Clone)]
pub struct Evidence {
    id: MemoryId,
    owner: String,
    visibility: Visibility,
    session: Option<String>,
    at: Timestamp,
    outcome: Option<Outcome>,
    /// The part of its text that is compared.
    pub gist: String,
}

/// The telling part of a memory, if its kind has one. `of_output` sums up what a failed command printed.
pub(super) fn gist_of(record: &Record, of_output: fn(&str) -> String) -> Option<String> {
    match record.kind {
        Kind::Error => Some(of_output(capture::failure_output(record))),
        Kind::Correction => Some(corrections::lesson(&record.content).to_owned()),
        Kind::Fact | Kind::Preference | Kind::Procedure | Kind::Decision | Kind::Turn | Kind::Scratch => None,
    }
}

impl Evidence {
    /// `None` if the event has no subject, as a bare exit status or "No, that's wrong" has not.
    pub fn of(record: &Record) -> Option<Self> {
        let gist = gist_of(record, failures::signature).unwrap_or_else(|| record.content.clone());
        let gist = text::one_line(&text::clip(&gist, MAX_GIST_CHARS));
        (!gist.is_empty()).then(|| Self {
            id: record.id.clone(),
            owner: record.owner.clone(),
            visibility: record.visibility,
            session: record.session.clone(),
            at: record.at,
            outcome: record.outcome,
            gist,
        })
    }
}

/// The patterns in one scope's `evidence`, whatever its order. Events belong together if their gists are equal, or
/// are linked by steps of `threshold` or closer. `point_of` gives a gist's vector, where there is one.
pub fn find(
    insight_type: InsightType,
    evidence: &[Evidence],
    point_of: impl Fn(&str) -> Option<Point>,
    threshold: f32,
) -> Vec<Pattern> {
    // Each user's events are grouped apart, so that a private one can shape nothing that another user sees.
    let mut alike = BTreeMap::<(&str, &str), Vec<&Evidence>>::new();
    evidence.iter().for_each(|event| alike.entry((&event.owner, &event.gist)).or_default().push(event));
    let alike: Vec<Vec<&Evidence>> = alike.into_values().collect();

    let (places, points): (Vec<usize>, Vec<Point>) =
        alike.iter().enumerate().filter_map(|(place, events)| Some((place, point_of(&events[0].gist)?))).unzip();
    let mut groups = Groups::new(alike.len());
    close_pairs(&points, &vec![true; points.len()], threshold, |a, b, _| {
        let (first, second) = (alike[places[a]][0], alike[places[b]][0]);
        groups.join_if(places[a], places[b], || first.owner == second.owner && agree(insight_type, first, second));
    });
    let events_of = |group: Vec<usize>| group.into_iter().flat_map(|place| alike[place].clone()).collect();
    groups.into_lists().into_iter().filter_map(|group| scored(insight_type, events_of(group))).collect()
}

fn agree(insight_type: InsightType, first: &Evidence, second: &Evidence) -> bool {
    match insight_type {
        InsightType::RecurringError => !failures::name_different_things(&first.gist, &second.gist),
        InsightType::DecisionPattern => !Claim::of(&first.gist).denies(&Claim::of(&second.gist)),
        InsightType::CorrectionPattern
        | InsightType::HighValueMemory
        | InsightType::Pitfall
        | InsightType::StandingRule => true,
    }
}

fn scored(insight_type: InsightType, mut events: Vec<&Evidence>) -> Option<Pattern> {
    let session_count = events.iter().filter_map(|event| event.session.as_ref()).collect::<BTreeSet<_>>().len();
    if session_count < 2 {
        return None;
    }
    events.sort_by_key(|event| (std::cmp::Reverse(event.at), &event.gist, &event.id));
    let with = |outcome| events.iter().filter(|event| event.outcome == Some(outcome)).count() as f64;
    let known = with(Outcome::Ok) + with(Outcome::Failed);
    let success_rate = (known > 0.0).then(|| with(Outcome::Ok) / known);

    let (n, s) = (events.len() as f64, success_rate.unwrap_or(0.5));
    let (confidence, impact) = match insight_type {
        InsightType::RecurringError => ((0.5 + 0.1 * n).min(0.9), 5.0 + n),
        InsightType::DecisionPattern => ((0.5 + 0.3 * s + 0.05 * n).min(0.95), 5.0 + 3.0 * s),
        InsightType::CorrectionPattern
        | InsightType::HighValueMemory
        | InsightType::Pitfall
        | InsightType::StandingRule => ((0.4 + 0.1 * n).min(0.8), 6.0 + n),
    };
    let mut seen = BTreeSet::new();
    let gists = events.iter().map(|event| &event.gist).filter(|&gist| seen.insert(gist));
    Some(Pattern {
        tally: Default::default(),
        insight_type,
        owner: events[0].owner.clone(),
        visibility: events.iter().map(|event| event.visibility).max().unwrap_or_default(),
        evidence: events.iter().take(MAX_EVIDENCE).map(|event| event.id.clone()).collect(),
        count: events.len(),
        session_count,
        keys: gists.take(MAX_KEYS).map(|gist| digest::short(&gist.to_lowercase())).collect(),
        success_rate: success_rate.map(rounded),
        confidence: rounded(confidence),
        impact: rounded(impact.min(10.0)),
    })
}

/// The pattern of a memory that has today's `importance` and was lately used `uses` times, in so many sessions.
pub fn high_value(record: &Record, importance: f64, uses: usize, session_count: usize) -> Option<Pattern> {
    (record.is_live() && record.kind.traits().is_lasting).then(|| Pattern {
        tally: Default::default(),
        insight_type: InsightType::HighValueMemory,
        owner: record.owner.clone(),
        // It tells of one user's sessions, whoever may read the memory.
        visibility: Visibility::Private,
        evidence: vec![record.id.clone()],
        count: uses,
        session_count,
        keys: vec![record.content_key()],
        success_rate: None,
        confidence: 0.9,
        impact: rounded((10.0 * importance + 0.5 * uses as f64).min(10.0)),
    })
}
