//! Sequences of changes that are each simple, and go wrong only together.

use serde_json::json;

use crate::sandbox::{Sandbox, each};
use crate::tidying::{REPEATS, counted};

const PART: &str = "--load search --tag db --tag ops --importance 0.2";

fn change_of(sandbox: &Sandbox, arguments: &[&str]) -> String {
    sandbox.json(arguments)["change"].as_str().unwrap().to_owned()
}

#[test]
fn undo_steps_back_past_a_change_however_often_it_was_undone_and_redone() {
    let shop = Sandbox::new();
    shop.remember("first", "");
    shop.remember("second", "");
    let mut last = change_of(&shop, &["undo"]);
    for expected in [&["second", "first"][..], &["first"], &["second", "first"], &["first"]] {
        last = change_of(&shop, &["undo", &last]);
        assert_eq!(shop.list(), expected);
    }
    shop.json(&["undo"]);
    assert!(shop.list().is_empty());
}

#[test]
fn an_undo_does_not_overwrite_a_later_edit_of_importance() {
    let shop = Sandbox::new();
    let id = shop.remember("Use tabs", "");
    let first = change_of(&shop, &["edit", &id, "--importance", "0.9"]);
    shop.json(&["edit", &id, "--importance", "0.2"]);
    shop.refuses(&["undo", &first], "memory_version_conflict");
    shop.json(&["undo"]);
    shop.json(&["undo", &first]);
    assert_eq!(shop.listed("importance"), ["0.5"]);
}

#[test]
fn an_undo_with_nothing_left_to_put_back_is_refused() {
    let shop = Sandbox::new();
    let saved = change_of(&shop, &["remember", "Use tabs", "--name", "tabs"]);
    shop.json(&["forget", "tabs", "--erase"]);
    assert!(shop.refuses(&["undo", &saved], "invalid_input").contains("erased"));
}

#[test]
fn erasing_a_whole_erases_parts_that_were_trashed_or_folded_again_by_a_redo() {
    let shop = Sandbox::new();
    let parts = ["zebra one", "zebra two", "zebra three"].map(|part| shop.remember(part, PART));
    let folded = each(&shop.json(&["maintain"])["changes"], "change").remove(0);
    shop.json(&["undo", &change_of(&shop, &["undo", &folded])]);
    shop.json(&["forget", &parts[0]]);
    shop.json(&["forget", &shop.listed("id")[0], "--erase"]);
    assert!(!shop.text(&["export", "--all"]).contains("zebra"));
}

#[test]
fn erasing_a_part_takes_every_copy_of_it_out_of_the_whole() {
    let shop = Sandbox::new();
    let part = shop.remember("zebra", PART);
    shop.remember("zebra", &format!("{PART} --kind procedure"));
    shop.remember("horse", PART);
    shop.json(&["maintain"]);
    shop.json(&["forget", &part, "--erase"]);
    assert_eq!(shop.list(), ["horse"]);
}

#[test]
fn a_job_that_runs_while_the_clock_is_behind_ages_nothing() {
    let shop = Sandbox::new();
    ["one", "two", "three"].iter().for_each(|part| drop(shop.remember(part, PART)));
    shop.at("2025-03-01T09:00:00Z").json(&["maintain"]);
    assert_eq!(shop.listed("importance"), ["0.2"]);
}

#[test]
fn of_repeats_that_merge_in_turn_the_first_stays() {
    let shop = Sandbox::with_model();
    let first = shop.remember(REPEATS[0], "");
    let second = shop.after_days(1).remember("Use tabs", "");
    shop.after_days(2).remember(REPEATS[1], "");
    let later = shop.after_days(3);
    later.json(&["maintain"]);
    later.json(&["edit", &second, "--content", REPEATS[1]]);
    later.json(&["maintain"]);
    assert_eq!(later.listed("id"), [first]);
}

#[test]
fn insights_are_worked_out_again_only_when_an_event_has_changed() {
    let shop = Sandbox::new();
    let run = |sandbox: &Sandbox| {
        let examined = counted(&sandbox.json(&["maintain"]), "insights", "examined");
        (examined, each(&sandbox.json(&["insights", "list"])["insights"], "id").len())
    };
    let fail = |session| shop.remember("cannot reach the queue", &format!("--kind error --session {session}"));
    let first = fail("s1");
    fail("s2");
    assert_eq!(run(&shop), (2, 1));
    shop.import([json!({"content": "Use tabs"}), json!({"content": "hello", "kind": "turn"})]);
    assert_eq!(run(&shop), (0, 1));

    shop.json(&["edit", &first, "--kind", "fact"]);
    assert_eq!(run(&shop), (1, 0));
    let third = fail("s3");
    assert_eq!(run(&shop), (2, 1));
    shop.json(&["forget", &third, "--erase"]);
    assert_eq!(run(&shop), (1, 0));
    fail("s4");
    assert_eq!(run(&shop), (2, 1));
    shop.remember("Use spaces in YAML", "");
    assert_eq!(run(&shop), (0, 1));
    assert_eq!(run(&shop.after_days(31)), (0, 0));
}

#[test]
fn an_insight_retires_when_undoing_a_link_takes_its_evidence_away() {
    let shop = Sandbox::new();
    shop.remember("Use tabs", "");
    let clone = shop.repository("clone");
    for session in ["s1", "s2"] {
        clone.remember("cannot reach the queue", &format!("--kind error --session {session}"));
    }
    let linked = change_of(&clone, &["project", "link", "shop"]);
    assert_eq!(shop.json(&["insights", "run"])["recurring_error"], 1);
    shop.json(&["undo", &linked]);
    assert_eq!(shop.json(&["insights", "run"])["recurring_error"], 0);
}
