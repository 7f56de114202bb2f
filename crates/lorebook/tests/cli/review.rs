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
