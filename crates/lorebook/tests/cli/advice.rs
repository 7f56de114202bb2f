//! What commands tell a user who has slipped, or who would otherwise be misled.

use serde_json::json;

use crate::agent::Agent;
use crate::sandbox::{Sandbox, each};

#[test]
fn why_status_a_save_and_the_receipt_all_name_the_hosts_cap() {
    const CAP: &str = "at most 10,000 characters";
    let shop = Sandbox::new().with("LOREBOOK_CONTEXT_BUDGET", "16000");
    shop.import((0..7).map(|n| json!({"content": format!("{n} {}", "x".repeat(1_898)), "name": format!("note-{n}")})));
    assert_eq!(shop.json(&["status"])["unplaced"], 0);
    Agent::new(&shop, "s1").start("startup");

    let receipt = shop.json(&["session", "show", "s1"]);
    let withheld = each(&receipt["deliveries"][0]["omitted"], "name");
    assert_eq!((withheld.len(), &receipt["cap"]["limit"]), (2, &json!(10_000)));
    assert!(shop.text(&["session", "show", "s1"]).contains("10,000 characters"));
    let why = shop.json(&["why", &withheld[0]]);
    assert!(why["delivered"] == false && why["explanation"].as_str().unwrap().contains(CAP), "{why}");
    let status = shop.json(&["status"]);
    assert!(status["unplaced"] == 2 && status["budget"] == 10_000 && status["warnings"].to_string().contains(CAP));
    let saved = shop.after_days(1).json(&["remember", &"y".repeat(1_900)]);
    assert!(each(&saved["displaced"], "id").len() == 1 && saved["warnings"].to_string().contains(CAP), "{saved}");
    assert_eq!(shop.repository("blog").json(&["status"])["budget"], 16_000);
}

#[test]
fn why_suggests_nothing_that_would_undo_a_choice() {
    let shop = Sandbox::new();
    shop.remember("npm", "--name first");
    shop.remember("yarn", "--name second --supersedes first");
    let last = shop.remember("pnpm", "--name third --supersedes second");
    let why = shop.json(&["why", "first"]);
    assert_eq!(why["fix"], format!("lorebook why {last} --project shop"));
    assert!(why["explanation"].as_str().unwrap().contains("by third"));
    assert!(shop.refuses(&["edit", "first", "--pin"], "memory_not_found").contains("successor, third"));

    shop.remember("Be brief", "--name note --model opus");
    assert!(shop.json(&["why", "note", "--model", "gpt-5"])["fix"].as_str().unwrap().starts_with("lorebook why "));
}

#[test]
fn a_mistyped_flag_is_not_saved_as_a_memory() {
    let shop = Sandbox::new();
    shop.remember("--force is forbidden", "--name rule");
    for slip in [&["remember", "--stdin"][..], &["remember", "-s"], &["edit", "rule", "--content", "--globl"]] {
        assert!(shop.refuses(slip, "invalid_input").contains("looks like a flag"));
    }
    assert_eq!(shop.recall("--force"), ["--force is forbidden"]);
    shop.json(&["remember", "--", "--frozen"]);
    shop.json(&["edit", "rule", "--content=--locked"]);
    assert_eq!(shop.listed("content"), ["--locked", "--frozen"]);
}

#[test]
fn a_path_that_names_no_file_is_not_blamed_on_the_disk() {
    let shop = Sandbox::new();
    shop.write("src/a.rs", "");
    for path in ["nope.rs", "src", "src/a.rs:12"] {
        assert!(shop.refuses(&["remember", "x", "--cites", path], "file_error").contains("no line number"));
    }
    assert!(!shop.refuses(&["import", "nope"], "file_error").contains("disk"));
    shop.write("notes/a.md", "Cone 6.");
    let report = shop.json_with_status(&["import", "nope", "notes"], 1);
    assert_eq!((&report["imported"], each(&report["refused"], "file")), (&json!(1), vec!["nope".to_owned()]));
}

#[test]
fn capture_says_which_switch_keeps_it_off_and_when_it_knows_no_such_session() {
    let shop = Sandbox::new();
    shop.context("--session s1");
    assert_eq!(shop.asides(&["capture", "off", "--session", "s1"]), "");
    assert!(shop.asides(&["capture", "off", "--session", "typo"]).contains("No such session"));
    shop.json(&["capture", "off", "--global"]);
    assert!(shop.refuses(&["capture", "on"], "invalid_setting").contains("capture on --global"));
}

#[test]
fn undo_tells_what_it_did_and_history_names_a_project_that_a_link_removed() {
    let shop = Sandbox::new();
    shop.remember("npm", "--name old");
    shop.remember("pnpm", "--name new --supersedes old");
    let told = shop.text(&["undo"]);
    assert!(told.contains("new moved to the trash: pnpm") && told.contains("superseded → live"), "{told}");
    shop.json(&["project", "create", "team"]);
    shop.json(&["project", "link", "team"]);
    assert!(shop.text(&["history"]).contains("scope shop → team"));
}

#[test]
fn a_next_step_reaches_the_same_store_and_organisation() {
    let shop = Sandbox::new().direct();
    assert!(shop.text(&["--home", "h", "org", "create", "acme"]).contains("lorebook --home 'h' --org 'acme' user"));
    let told = shop.text(&["--home", "h", "--org", "acme", "user", "add", "ana"]);
    assert!(told.contains("lorebook --home 'h' --org 'acme' token create"), "{told}");
}

#[test]
fn after_setup_agents_use_this_shells_database_without_its_variable() {
    let shop = Sandbox::new().direct();
    shop.set_up();
    Agent::new(&shop.with("LOREBOOK_DATABASE", ""), "s1").prompt("The staging cluster is called heron");
    assert_eq!(shop.list(), ["The staging cluster is called heron"]);
    assert!(!std::fs::read_to_string(shop.path("user/.claude/settings.json")).unwrap().contains("postgres"));
}

#[test]
fn keywords_by_choice_draw_no_advice_to_choose_otherwise() {
    assert_eq!(Sandbox::new().asides(&["recall", "tabs"]), "warning: Searched by keywords only.\n");
}
