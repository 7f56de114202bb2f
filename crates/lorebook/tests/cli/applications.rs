//! What an application with end users needs: expiry dates, upserts, metadata filters and keys.

use serde_json::json;

use crate::agent::Agent;
use crate::mcp::Client;
use crate::sandbox::{Sandbox, each};

const AWAY: &str = "The customer is away in Lisbon";

#[test]
fn a_memory_is_neither_sent_nor_recalled_after_its_date() {
    let sandbox = Sandbox::new();
    sandbox.refuses(&["remember", AWAY, "--expires", "2025-01-01"], "invalid_input");
    sandbox.refuses(&["remember", AWAY, "--expires", "soon"], "invalid_input");
    sandbox.remember(AWAY, "--name away --pin --expires 7d");
    assert!(Agent::new(&sandbox.after_days(6), "a").start("startup").contains(AWAY));

    let later = sandbox.after_days(8);
    assert!(Agent::new(&later, "a").prompt("hello").contains("no longer apply)\n- [away]"));
    assert_eq!((later.context(""), later.recall("Lisbon").len()), (String::new(), 0));
    assert!(later.text(&["recall", "Lisbon", "--as-of", "2026-03-03"]).contains(AWAY));
    assert_eq!(later.listed("expired expires_at")[0], "true | 2026-03-08T09:00:00Z");
    assert_eq!(later.json(&["why", "away"])["reason"], "expired");
    assert_eq!(later.json(&["review"])["items"], json!([]));
    assert_eq!(later.json(&["status"])["tiers"][0]["count"], 0);
}

#[test]
fn an_expiry_date_can_be_moved_or_removed_and_survives_an_export() {
    let sandbox = Sandbox::new();
    sandbox.remember(AWAY, "--name away --expires 7d");
    sandbox.remember(AWAY, "--name away --expires 2026-04-01");
    let copy = Sandbox::new();
    copy.stdin(sandbox.text(&["export"])).json(&["import", "-"]);
    assert_eq!(copy.listed("expires_at"), ["2026-04-01T00:00:00Z"]);
    copy.json(&["edit", "away", "--expires", ""]);
    assert_eq!(copy.listed("expires_at"), ["-"]);

    let later = sandbox.after_days(40);
    later.json(&["confirm", "away"]);
    assert_eq!(later.recall("Lisbon"), [AWAY]);
}

#[test]
fn an_upsert_creates_then_supersedes_and_a_repeat_changes_nothing() {
    let sandbox = Sandbox::new();
    let upsert = |content| sandbox.json(&["remember", content, "--name", "plan", "--upsert"])["created"].take();
    assert_eq!([upsert("On Basic"), upsert("On Premium"), upsert("On Premium")], [true, true, false]);
    assert_eq!(sandbox.listed("name content"), ["plan | On Premium"]);
    assert_eq!(each(&sandbox.json(&["list", "--state", "superseded"])["memories"], "content"), ["On Basic"]);
    sandbox.refuses(&["remember", "On Gold", "--name", "plan"], "memory_name_taken");

    let mut client = Client::of(&sandbox);
    assert_eq!(client.call("save", json!({"content": "On Gold", "upsert": true})), Err("invalid_input".into()));
    client
        .call("save", json!({"content": "On Gold", "name": "plan", "upsert": true, "expires": "2090-01-01"}))
        .unwrap();
    assert_eq!(sandbox.listed("content expires_at"), ["On Gold | 2090-01-01T00:00:00Z"]);
}

#[test]
fn a_metadata_filter_finds_the_few_among_many_better_matches() {
    let sandbox = Sandbox::new();
    let note = |content: &str, metadata| json!({"content": content, "load": "search", "metadata": metadata});
    let wanted = "A long note that says in passing, among much else, that a parcel came";
    let others = (0..300).map(|n| note(&format!("parcel parcel {n}"), json!({"channel": "mail", "order": 7})));
    sandbox.import([note(wanted, json!({"channel": "chat", "order": 7}))].into_iter().chain(others));

    let filter = r#"{"order": 7.0, "channel": "chat"}"#;
    assert_eq!(each(&sandbox.json(&["recall", "parcel", "--metadata", filter])["results"], "content"), [wanted]);
    assert_eq!(each(&sandbox.json(&["list", "--metadata", filter, "--limit", "2"])["memories"], "content"), [wanted]);
    assert_eq!(sandbox.json(&["list", "--metadata", r#"{"order": "7"}"#])["memories"], json!([]));
    sandbox.refuses(&["list", "--metadata", "[7]"], "invalid_input");
    let lines =
        Client::of(&sandbox).call("recall", json!({"query": "parcel", "metadata": {"channel": "chat"}})).unwrap();
    assert!(lines.contains(wanted) && !lines.contains("parcel parcel"), "{lines}");
}

#[test]
fn an_end_user_is_found_exported_and_erased_by_key_and_never_created() {
    let sandbox = Sandbox::new().inside("elsewhere");
    for asked in [&["list", "-p", "key:Ana"][..], &["export", "-p", "key:Ana"], &["project", "delete", "key:Ana"]] {
        sandbox.refuses(asked, "memory_scope_unknown");
    }
    assert_eq!(sandbox.json(&["project", "list"])["projects"], json!([]));
    sandbox.refuses(&["project", "create", "key:Ana"], "project_name_invalid");

    for key in ["Ana", "ana"] {
        sandbox.json(&["project", "create", "--key", key]);
    }
    sandbox.remember(AWAY, "-p key:Ana --kind preference");
    assert_eq!(sandbox.json(&["list", "-p", "key:ana"])["memories"], json!([]));
    assert!(sandbox.text(&["export", "-p", "key:Ana", "--include-private"]).contains(AWAY));
    assert_eq!(sandbox.json(&["project", "delete", "key:Ana", "--erase"])["erased"], 1);
    assert_eq!(each(&sandbox.json(&["project", "list"])["projects"], "key"), ["ana"]);
}
