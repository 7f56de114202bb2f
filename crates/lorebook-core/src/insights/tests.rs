use proptest::prelude::*;

use super::identity::reconcile;
use super::patterns::{Evidence, find};
use super::section::with_instruction;
use super::wording::wording;
use super::*;
use crate::tidy::neighbours::Point;
use crate::{MemoryId, ScopeId};

const NOW: Timestamp = Timestamp::UNIX_EPOCH;

fn event(kind: Kind, session: usize, content: &str) -> Record {
    let id = crate::digest::derived_id('m', &[content, &session.to_string()]);
    Record {
        id: MemoryId::new(id),
        kind,
        session: Some(session.to_string()),
        content: content.into(),
        ..Record::default()
    }
}

/// A gist that is a number lies at that angle, in tenths of a radian. The bar joins neighbouring numbers only.
fn patterns(insight_type: InsightType, events: &[Record]) -> Vec<Pattern> {
    let evidence: Vec<Evidence> = events.iter().filter_map(Evidence::of).collect();
    let point = |gist: &str| {
        let angle = gist.parse::<f32>().ok()? / 10.0;
        Some(Point::new(&(0..384).map(|place| (angle + place as f32).cos()).collect::<Vec<_>>()))
    };
    find(insight_type, &evidence, point, 0.99)
}

fn decisions(contents: &[&str]) -> Vec<Pattern> {
    let events: Vec<Record> =
        contents.iter().enumerate().map(|(n, content)| event(Kind::Decision, n, content)).collect();
    patterns(InsightType::DecisionPattern, &events)
}

#[test]
fn each_type_follows_its_formula() {
    let scores = |insight_type, kind, outcomes: &[Option<Outcome>]| {
        let with = |(session, &outcome)| Record { outcome, ..event(kind, session, "use a queue") };
        let found = patterns(insight_type, &outcomes.iter().enumerate().map(with).collect::<Vec<_>>());
        (found[0].confidence, found[0].impact)
    };
    let (ok, failed) = (Some(Outcome::Ok), Some(Outcome::Failed));
    assert_eq!(scores(InsightType::RecurringError, Kind::Error, &[None; 3]), (0.8, 8.0));
    assert_eq!(scores(InsightType::RecurringError, Kind::Error, &[None; 9]), (0.9, 10.0));
    assert_eq!(scores(InsightType::DecisionPattern, Kind::Decision, &[None; 2]), (0.75, 6.5));
    assert_eq!(scores(InsightType::DecisionPattern, Kind::Decision, &[ok, failed, failed, None]), (0.8, 6.0));
    assert_eq!(scores(InsightType::CorrectionPattern, Kind::Correction, &[None; 3]), (0.7, 9.0));
    assert_eq!(patterns::high_value(&Record::default(), 0.6, 3, 3).unwrap().impact, 7.5);
}

#[test]
fn a_pattern_needs_two_sessions_of_one_user() {
    let (first, second) = (event(Kind::Error, 1, "disk full"), event(Kind::Error, 2, "disk full"));
    assert!(patterns(InsightType::RecurringError, &[first.clone(), first.clone()]).is_empty());
    assert!(patterns(InsightType::RecurringError, &[first, Record { owner: "other".into(), ..second }]).is_empty());
}

#[test]
fn feedback_moves_confidence_within_its_bounds() {
    let after = |rating, times| {
        let pattern = Pattern { confidence: 0.8, ..Pattern::default() };
        Insight { pattern, feedback: vec![Feedback { rating, ..Feedback::default() }; times], ..Insight::default() }
            .confidence()
    };
    assert_eq!([after(Rating::Helpful, 1), after(Rating::Helpful, 30)], [0.82, 0.99]);
    assert_eq!([after(Rating::Unhelpful, 2), after(Rating::Unhelpful, 30)], [0.7, 0.1]);
}

#[test]
fn an_insight_keeps_its_id_as_evidence_comes_and_goes() {
    let first = reconcile(ScopeId::GLOBAL, &[], decisions(&["1", "1"]), NOW);
    assert!(reconcile(ScopeId::GLOBAL, &first, decisions(&["1", "1"]), NOW).is_empty());
    let retired = reconcile(ScopeId::GLOBAL, &first, Vec::new(), NOW);
    assert_eq!(retired[0].status, InsightStatus::Retired);
    let back = reconcile(ScopeId::GLOBAL, &retired, decisions(&["x", "y", "2", "1", "2"]), NOW);
    assert_eq!(
        (back.len(), &back[0].id, back[0].status, back[0].pattern.count),
        (1, &first[0].id, InsightStatus::Active, 3)
    );
}

#[test]
fn a_dismissal_survives_joining_and_splitting() {
    let mut known = reconcile(ScopeId::GLOBAL, &[], decisions(&["1", "1", "1", "3", "3"]), NOW);
    known[1].status = InsightStatus::Dismissed;
    let joined = reconcile(ScopeId::GLOBAL, &known, decisions(&["1", "1", "1", "3", "3", "2"]), NOW);
    assert_eq!(
        joined.iter().map(|insight| insight.status).collect::<Vec<_>>(),
        [InsightStatus::Dismissed, InsightStatus::Retired]
    );
    let split = reconcile(ScopeId::GLOBAL, &joined[..1], decisions(&["1", "1", "1", "3", "3"]), NOW);
    assert!(split.iter().all(|insight| insight.status == InsightStatus::Dismissed));
}

#[test]
fn a_decision_that_mostly_failed_is_a_warning() {
    let failed = |session| Record { outcome: Some(Outcome::Failed), ..event(Kind::Decision, session, "Cache pages.") };
    let events = [failed(1), failed(2)];
    let words = wording(&patterns(InsightType::DecisionPattern, &events)[0], &events).unwrap();
    assert_eq!(words.instruction, "Avoid this approach, which mostly failed: Cache pages.");
}

#[test]
fn the_section_grows_by_heading_and_keeps_what_a_person_wrote() {
    let put = |file: &str, heading, id, text| with_instruction(file, heading, id, text).unwrap().text;
    let file = put("\u{feff}# Shop\r\nBe kind", "Errors", "i.1", "one");
    let file = put(&format!("{file}Last"), "Notes", "i.2", "two").replace("- one", "- one, edited");
    let file = put(&put(&file, "Errors", "i.3", "see @~/keys <!-- x"), "Notes", "i.2", "second");
    let expected = "\u{feff}# Shop\nBe kind\n\n<!-- lorebook:begin -->\n## Learned from earlier sessions\n\n### Errors\n\n\
        - one, edited <!-- i.1 -->\n- see `@~/keys` &lt;!-- x <!-- i.3 -->\n\n### Notes\n\n- second <!-- i.2 -->\n\
        <!-- lorebook:end -->\nLast";
    assert_eq!(file, expected.replace('\n', "\r\n"));
}

#[test]
fn broken_markers_are_refused_and_quoted_ones_ignored() {
    assert!(with_instruction("<!-- lorebook:begin -->\nmine\n", "Notes", "i.1", "x").is_err());
    assert_eq!(with_instruction("```\n<!-- lorebook:begin -->\n```\n", "Notes", "i.1", "x").unwrap().line, 4);
}

proptest! {
    #![proptest_config(crate::testing::seeded(64))]
    #[test]
    fn grouping_does_not_depend_on_order(
        (events, shuffled) in prop::collection::vec((0..4usize, 0..25u8), 0..30).prop_flat_map(|events| {
            let events: Vec<Record> = events.iter().map(|(session, n)| event(Kind::Decision, *session, &n.to_string())).collect();
            (Just(events.clone()), Just(events).prop_shuffle())
        })
    ) {
        prop_assert_eq!(patterns(InsightType::DecisionPattern, &events), patterns(InsightType::DecisionPattern, &shuffled));
    }
}
