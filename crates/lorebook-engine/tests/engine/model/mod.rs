//! Random steps, taken on a real store and on a plain reference model, which must agree after every one.
//!
//! `LOREBOOK_TEST_RUNS` and `LOREBOOK_TEST_STEPS` set the size, and `LOREBOOK_TEST_SEED` the first run's seed.

mod checks;
mod dice;
mod reference;
mod rules;
mod steps;
mod subject;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use lorebook_api::Surface;

use dice::Dice;
use reference::Reference;
use steps::Step;
use subject::Subject;

/// How often each thing happened: kinds of step, refusals, and changes that jobs made.
type Tally = BTreeMap<String, usize>;

/// A run in which one of these never happens has not tested it.
const MUST_HAPPEN: [&str; 6] = [
    "job: fade",
    "job: merge",
    "job: consolidate",
    "refused: memory_scope_full",
    "refused: memory_name_taken",
    "refused: memory_version_conflict",
];

#[test]
fn the_engine_agrees_with_a_plain_model() {
    let number = |name, default| std::env::var(name).map_or(default, |value| value.parse::<u64>().unwrap());
    let (first, runs) = (number("LOREBOOK_TEST_SEED", 10), number("LOREBOOK_TEST_RUNS", 5));
    let length = number("LOREBOOK_TEST_STEPS", 100);
    println!("{runs} runs of {length} steps, from seed {first}");

    let endpoint = subject::embeddings_endpoint();
    let mut tally = Tally::new();
    let fails = |seed: &u64| {
        let mut log = Vec::new();
        let failed = catch_unwind(AssertUnwindSafe(|| run(*seed, length, &endpoint, &mut log, &mut tally))).is_err();
        if failed {
            println!("Seed {seed} failed at the last of these steps:\n{}\n", log.join("\n"));
        }
        failed
    };
    let failed: Vec<u64> = (first..first + runs).filter(fails).collect();
    tally.iter().for_each(|(what, count)| println!("{count:>7}  {what}"));
    assert!(failed.is_empty(), "Replay one of {failed:?} with LOREBOOK_TEST_SEED, and LOREBOOK_TEST_RUNS=1.");
    if runs * length >= 500 {
        MUST_HAPPEN.iter().for_each(|what| assert!(tally.contains_key(*what), "Never happened: {what}"));
    }
}

fn run(seed: u64, length: u64, endpoint: &str, log: &mut Vec<String>, tally: &mut Tally) {
    let mut dice = Dice::new(seed);
    let mut model = Reference::new(seed.is_multiple_of(2));
    let mut subject = Subject::new(endpoint, model.trashes_all_faded);
    let mut count = |what: String| *tally.entry(what).or_default() += 1;
    let mut sequel = None;
    for number in 1..=length {
        let step = sequel.unwrap_or_else(|| Step::random(&mut dice, &model));
        model.pass(if let Step::Jump { hours } = step { hours * 3600 } else { 1 });
        log.push(format!("{number} {} {step}", model.now));
        count(format!("step: {}", step.kind()));

        let answer = subject.take(&step, model.now);
        let changes = subject.changes_after(model.changes.last().map(|change| change.id.as_str()));
        for change in &changes {
            let ids: Vec<&str> = change.memories.iter().map(|memory| memory.id.as_str()).collect();
            log.push(format!("    {} {} {ids:?}", change.id, change.action));
            if change.surface == Surface::Job {
                count(format!("job: {}", change.action));
            }
        }
        match (answer, model.take(&step, &changes)) {
            (Ok(answer), Ok(expected)) => assert_eq!(answer, expected, "the answer"),
            (Err(error), Err(codes)) if codes.contains(&error.code) => count(format!("refused: {}", error.code)),
            (answer, expected) => panic!("The engine answers {answer:?}, and the model {expected:?}."),
        }
        let thorough = number == length || matches!(step, Step::Forget(_) | Step::Reopen | Step::Move);
        checks::compare(&subject, &model, &mut dice, thorough);
        sequel = step.sequel(&mut dice, &model);
    }
}
