//! The review queue.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, each};
use crate::tidying::sorted;

/// A store with one conflict, and that item's id.
fn with_conflict() -> (Sandbox, String) {
    let sandbox = Sandbox::with_model();
    sandbox.remember("Use tabs", "--tag style");
    sandbox.remember("Do not use tabs", "--tag editor");
    sandbox.json(&["maintain"]);
    let item = queue(&sandbox).remove(0);
    assert_eq!((&item["type"], each(&item["memories"], "content")[0].as_str()), (&json!("conflict"), "Use tabs"));
    (sandbox, item["id"].as_str().unwrap().to_owned())
}

fn queue(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.json(&["review"])["items"].as_array().unwrap().clone()
}

#[test]
fn superseding_keeps_the_newer_and_an_undo_asks_again() {
    let (sandbox, id) = with_conflict();
    sandbox.refuses(&["review", "--supersede", &id, "--winner", "another"], "invalid_input");
    sandbox.repository("blog").refuses(&["review", "--supersede", &id], "review_item_not_found");
    sandbox.json(&["review", "--supersede", &id]);
    assert_eq!((sandbox.list(), queue(&sandbox).len()), (vec!["Do not use tabs".to_owned()], 0));
    sandbox.json(&["undo"]);
    assert_eq!(queue(&sandbox).len(), 1);
}

#[test]
fn merging_pools_the_tags_and_checks_the_new_text() {
    let (sandbox, id) = with_conflict();
    sandbox.refuses(&["review", "--merge", &id, "--content", &"x".repeat(2_001)], "memory_too_long");
    assert_eq!(sandbox.list().len(), 2);
    let merged = &sandbox.json(&["review", "--merge", &id, "--content", "Tabs in Go only"])["memories"][0];
    assert_eq!((sandbox.list(), &merged["tags"]), (vec!["Tabs in Go only".to_owned()], &json!(["editor", "style"])));
}

#[test]
fn a_kept_pair_stays_settled_across_an_export_until_a_text_changes() {
    let (sandbox, id) = with_conflict();
    let first = each(&sandbox.json(&["review", "--keep", &id])["memories"], "id").remove(0);
    let copy = Sandbox::with_model().inside("elsewhere");
    copy.stdin(sandbox.text(&["export", "--all"])).json(&["import", "-"]);
    copy.json(&["maintain"]);
    assert_eq!(copy.json(&["review", "--all"])["items"], json!([]));

    copy.json(&["edit", &first, "--project", "shop", "--content", "Use tabs."]);
    copy.json(&["maintain"]);
    assert_eq!(each(&copy.json(&["review", "--all"])["items"], "type"), ["conflict"]);
}

#[test]
fn stale_and_expired_memories_wait_for_a_confirmation() {
    let sandbox = Sandbox::new();
    sandbox.write("retry.rs", "three times");
    sandbox.remember("Retries live in retry.rs", "--cites retry.rs --pin");
    sandbox.remember("We deploy on Fridays", "");
    sandbox.write("retry.rs", "five times");
    let later = sandbox.after_days(400);
    assert_eq!(sorted(each(&queue(&later).into(), "type")), ["expired", "stale"]);

    let first = later.json(&["review", "--limit", "1"]);
    let second = later.json(&["review", "--cursor", first["next"].as_str().unwrap()]);
    for page in [first, second] {
        later.json(&["review", "--confirm", page["items"][0]["id"].as_str().unwrap()]);
    }
    assert!(queue(&later).is_empty());
}

#[test]
fn texts_that_differ_in_one_word_are_conflicts_unless_they_are_a_list_and_status_counts_them() {
    let sandbox = Sandbox::with_model();
    let pairs = [
        ("The API listens on port", ["8080", "9090"]),
        ("The default branch is", ["master", "main"]),
        ("The database is", ["MySQL", "PostgreSQL"]),
    ];
    let texts = pairs.iter().flat_map(|(start, ends)| ends.map(|end| format!("{start} {end}")));
    sandbox.import(texts.map(|content| json!({"content": content})));
    sandbox.json(&["maintain"]);
    assert_eq!(each(&queue(&sandbox).into(), "type"), ["conflict"; 3]);
    assert!(sandbox.text(&["status"]).contains("3 to decide"));

    let list = sandbox.repository("list");
    list.import(
        ["apples", "pears", "plums", "cherries"]
            .map(|end| json!({"content": format!("The farm shop in the village sells {end}")})),
    );
    list.json(&["maintain"]);
    assert_eq!(list.json(&["status"])["to_review"], 0, "{:?}", queue(&list));
}

/// A store with a timeout for each of these numbers of minutes, the last of them the newest.
fn with_timeouts(minutes: &[usize]) -> (Sandbox, Vec<String>) {
    let sandbox = Sandbox::with_model();
    let save = |(day, n): (usize, &usize)| {
        let flags = if day == 0 { "--pin --name timeout" } else { "--load search" };
        sandbox.after_days(day).remember(&format!("The session timeout is {n} minutes."), flags)
    };
    let ids = minutes.iter().enumerate().map(save).collect();
    let later = sandbox.after_days(minutes.len());
    later.json(&["maintain"]);
    (later, ids)
}

#[test]
fn conflicting_facts_are_one_item_and_the_one_that_is_kept_takes_the_standing_of_the_others() {
    let (sandbox, ids) = with_timeouts(&[30, 45, 60]);
    let [item] = &queue(&sandbox)[..] else { panic!("{:?}", queue(&sandbox)) };
    assert_eq!(each(&item["memories"], "id"), ids);
    sandbox.json(&["review", "--supersede", item["id"].as_str().unwrap()]);
    assert_eq!(
        sandbox.listed("name load pinned content"),
        ["timeout | always | true | The session timeout is 60 minutes."]
    );
    assert!(queue(&sandbox).is_empty());

    sandbox.json(&["undo"]);
    sandbox.json(&["forget", &ids[1]]);
    assert_eq!(each(&queue(&sandbox)[0]["memories"], "id"), [&*ids[0], &*ids[2]]);
}

#[test]
fn keeping_a_group_settles_every_pair_of_it() {
    let (sandbox, ids) = with_timeouts(&[30, 45, 60, 90, 120]);
    let kept = sandbox.json(&["review", "--keep", queue(&sandbox)[0]["id"].as_str().unwrap()]);
    assert_eq!(each(&kept["memories"], "id"), ids);
    sandbox.json(&["edit", &ids[4], "--tag", "auth"]);
    sandbox.json(&["maintain"]);
    assert!(queue(&sandbox).is_empty());
}

#[test]
fn the_queue_is_empty_only_when_one_of_a_long_series_of_conflicts_is_left() {
    let (sandbox, _) = with_timeouts(&[21, 22, 23, 24, 25, 26, 27, 28, 29, 31]);
    while let Some(item) = queue(&sandbox).pop() {
        sandbox.json(&["review", "--supersede", item["id"].as_str().unwrap()]);
    }
    assert_eq!(sandbox.list(), ["The session timeout is 31 minutes."]);
}
