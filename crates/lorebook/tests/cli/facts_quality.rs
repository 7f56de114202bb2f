//! Changed and compatible facts on a labelled set, with the real model. `--nocapture` prints the figures.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, each};

#[derive(Deserialize)]
struct Pair {
    part: String,
    project: String,
    label: String,
    older: String,
    newer: String,
    /// It is worded after the older fact, which makes the newer hard to find.
    question: String,
}

/// How many pairs of each label passed each check.
#[derive(Default)]
struct Counts(BTreeMap<String, usize>);

impl Counts {
    fn add(&mut self, pair: &Pair, check: &str, passed: bool) {
        *self.0.entry(format!("{}: {check}", pair.label)).or_default() += usize::from(passed);
    }
}

fn measure(sandbox: &Sandbox, part: &str) -> BTreeMap<String, usize> {
    let pairs = include_str!("../fixtures/changes.jsonl").lines().map(|line| serde_json::from_str(line).unwrap());
    let pairs: Vec<Pair> = pairs.filter(|pair: &Pair| pair.part == part).collect();
    let mut counts = Counts::default();
    for pairs in pairs.chunk_by(|one, other| one.project == other.project) {
        as_search_memories(&sandbox.repository(&pairs[0].project), pairs, &mut counts);
        in_the_opening_block(&sandbox.repository(&format!("{}-always", pairs[0].project)), pairs, &mut counts);
    }
    counts.0.iter().for_each(|(check, count)| println!("{part}, {check}: {count} of {}", pairs.len() / 2));
    counts.0
}

fn as_search_memories(project: &Sandbox, pairs: &[Pair], counts: &mut Counts) {
    for (day, pair) in pairs.iter().enumerate() {
        project.after_days(day).remember(&pair.older, "--load search --pin");
    }
    let now = project.after_days(200);
    let sent_for =
        |pair: &Pair| now.json(&["context", "--prompt", &pair.question])["text"].as_str().unwrap().to_owned();
    let was_sent: Vec<bool> = pairs.iter().map(|pair| sent_for(pair).contains(&pair.older)).collect();
    for (day, pair) in (100..).zip(pairs) {
        let saved = project.after_days(day).json(&["remember", &pair.newer, "--load", "search", "--pin"]);
        counts.add(pair, "in similar", each(&saved["similar"], "content").contains(&pair.older));
    }
    for (pair, was_sent) in pairs.iter().zip(was_sent) {
        let (found, sent) = (now.recall(&pair.question), sent_for(pair));
        let [older, newer] = [&pair.older, &pair.newer].map(|text| found.iter().position(|found| found == text));
        counts.add(pair, "recall has the newer first", is_ahead(newer, older));
        counts.add(pair, "recall has the older on top", older == Some(0));
        counts.add(pair, "recall has lost the older", older.is_none());
        let [older, newer] = [&pair.older, &pair.newer].map(|text| sent.find(text));
        counts.add(pair, "a prompt gets the newer first", is_ahead(newer, older));
        counts.add(pair, "a prompt gets the older alone", older.is_some() && newer.is_none());
        counts.add(pair, "a prompt has lost the older", was_sent && older.is_none());
        let own = usize::from(older.is_some()) + usize::from(newer.is_some());
        counts.add(pair, "a prompt gets another fact too", sent.matches("\n- [").count() > own);
    }
}

/// The newer are stored first, so that the block's own order is the wrong one.
fn in_the_opening_block(project: &Sandbox, pairs: &[Pair], counts: &mut Counts) {
    let dated = |content: &str, day: usize| -> Value {
        json!({"content": content, "at": lorebook_core::time::days_after("2025-01-01T00:00:00Z".parse().unwrap(), day)})
    };
    let newer = (100..).zip(pairs).map(|(day, pair)| dated(&pair.newer, day));
    project.import(newer.chain(pairs.iter().enumerate().map(|(day, pair)| dated(&pair.older, day))));
    project.json(&["maintain", "--job", "dedup"]);
    let block = project.context("");
    for pair in pairs {
        let [older, newer] = [&pair.older, &pair.newer].map(|text| block.find(text));
        let is_dated = |text: &String| block.lines().any(|line| line.ends_with(text) && line.contains("; 2025-"));
        let are_dated = is_dated(&pair.older) && is_dated(&pair.newer);
        counts.add(pair, "the block has both dated, the newer first", are_dated && is_ahead(newer, older));
        counts.add(pair, "the block has lost one", older.is_none() || newer.is_none());
    }
}

fn is_ahead(newer: Option<usize>, older: Option<usize>) -> bool {
    newer.is_some_and(|newer| older.is_none_or(|older| newer < older))
}

/// The floors guard what has been measured. They are under the aim of 95%, as docs/benchmarks.md says.
fn check(counts: &BTreeMap<String, usize>) {
    assert!(counts["changed: in similar"] >= 45);
    assert!(counts["changed: recall has the newer first"] >= 35);
    assert!(counts["changed: the block has both dated, the newer first"] >= 45);
    for loss in ["recall has lost the older", "a prompt has lost the older", "the block has lost one"] {
        assert_eq!(counts[&format!("compatible: {loss}")], 0, "{loss}");
    }
}

#[test]
fn the_newer_fact_comes_first_in_the_tuning_part() {
    check(&measure(&Sandbox::with_model(), "tuning"));
}

#[test]
fn the_newer_fact_comes_first_in_the_held_out_part() {
    check(&measure(&Sandbox::with_model(), "held_out"));
}

#[test]
fn without_links_the_newer_fact_comes_first_less_often() {
    let counts = measure(&Sandbox::with_model().with("LOREBOOK_CONTEXT_LINK_FACTS", "false"), "held_out");
    assert!(counts["changed: recall has the newer first"] < 20);
}
