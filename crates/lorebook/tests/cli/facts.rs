//! Facts that change: what is sent with them, and what becomes of the turns that stated them.

use serde_json::json;

use crate::agent::Agent;
use crate::mcp::Client;
use crate::sandbox::{Sandbox, each};

const PORTO: &str = "The translator lives in Porto";
const GHENT: &str = "The translator moved to Ghent";
const WHERE: &str = "where does the translator live?";
const APPROVAL: &str = "Releases need approval in the ship channel";
const ASKED: &str = "Do releases need approval in the ship channel?";

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    let places: Vec<_> = parts.iter().map(|part| text.find(part)).collect();
    assert!(places[0].is_some() && places.is_sorted(), "{parts:?} in {text}");
}

#[test]
fn a_changed_fact_is_offered_when_saving_comes_first_and_waits_for_review() {
    let sandbox = Sandbox::with_model();
    let old = sandbox.remember(PORTO, "--load search --at 2025-02-01");
    sandbox.remember("Invoices are due in 30 days", "--load search --at 2025-03-01");
    let saved = sandbox.json(&["remember", GHENT, "--load", "search", "--at", "2025-10-01"]);
    assert_eq!(each(&saved["similar"], "id"), [old]);

    let told = Agent::new(&sandbox, "a").prompt(WHERE);
    assert_in_order(&told, &["2025-10-01", GHENT, "2025-02-01", "older than", PORTO]);
    assert!(!told.contains("Invoices"), "{told}");
    let found = sandbox.json(&["recall", WHERE, "--peek"]);
    assert_eq!(each(&found["results"], "content")[..2], [GHENT, PORTO]);
    assert_eq!(found["results"][1]["newer"], saved["memory"]["id"]);
    assert!(!sandbox.text(&["recall", WHERE, "--until", "2025-06-01"]).contains("Ghent"));

    sandbox.json(&["maintain"]);
    let queue = sandbox.json(&["review"]);
    assert_eq!(each(&queue["items"], "type"), ["conflict"]);
    sandbox.json(&["review", "--keep", queue["items"][0]["id"].as_str().unwrap()]);
    assert!(!Agent::new(&sandbox, "b").prompt(WHERE).contains("older than"));
}

#[test]
fn the_opening_block_dates_only_facts_on_one_subject_and_saying_the_old_one_again_puts_it_first() {
    for sandbox in [Sandbox::with_model(), Sandbox::new()] {
        sandbox.remember(GHENT, "--name new --at 2025-10-01");
        sandbox.remember("Use tabs", "--name tabs");
        sandbox.remember(PORTO, "--name old --at 2025-02-01");
        let block = sandbox.context("");
        assert!(!sandbox.with("LOREBOOK_CONTEXT_LINK_FACTS", "false").context("").contains("2025"));
        assert_in_order(&block, &["[new; 2025-10-01]", "[old; 2025-02-01", "[tabs]"]);

        sandbox.after_days(1).remember(PORTO, "--name old");
        assert_in_order(&sandbox.after_days(2).context(""), &["[old; 2026-03-02]", "[new; 2025-10-01"]);
    }
}

#[test]
fn an_old_fact_in_the_block_brings_a_newer_search_memory_once() {
    let sandbox = Sandbox::with_model();
    sandbox.remember(PORTO, "--name old --at 2025-02-01");
    let early = Agent::new(&sandbox, "early");
    early.start("startup");
    sandbox.remember(GHENT, "--load search");
    let update = early.prompt("continue");
    assert!(update.contains(GHENT) && !update.contains(PORTO), "{update}");

    let agent = Agent::new(&sandbox, "late");
    assert_in_order(&agent.start("startup"), &[GHENT, "[old; 2025-02-01; older than m.", PORTO]);
    assert_eq!(agent.prompt("hello"), "");
    sandbox.json(&["forget", "old"]);
    assert_eq!(agent.prompt("hello again").matches("\n- [").count(), 1, "only the old one is withdrawn");
}

#[test]
fn a_question_about_one_of_two_alike_facts_still_gets_it_first() {
    let sandbox = Sandbox::with_model();
    let staging = "The staging database is in Frankfurt";
    sandbox.remember(staging, "--load search --at 2025-02-01");
    sandbox.remember("The production database is in Dublin", "--load search");
    assert_eq!(sandbox.recall("Where is the staging database?")[0], staging);
}

#[test]
fn a_newer_fact_that_only_sounds_alike_does_not_displace_one_that_is_asked_for_by_name() {
    let (sandbox, deploy) = (Sandbox::with_model(), "Tag the commit, then run just deploy");
    sandbox.remember("Run the tests with just test", "");
    sandbox.after_days(1).json(&["remember", deploy, "--name", "deploy", "--description", "How we deploy"]);
    sandbox.after_days(2).remember("We install with pnpm", "");
    assert_eq!(sandbox.after_days(3).recall("how do we deploy?")[0], deploy);
}

#[test]
fn saving_again_with_supersedes_replaces_the_old_fact_without_a_second_copy() {
    let sandbox = Sandbox::with_model();
    sandbox.remember(PORTO, "--name home --pin");
    let mut client = Client::of(&sandbox.after_days(1));
    assert!(client.call("save", json!({"content": GHENT})).unwrap().contains(PORTO));
    client.call("save", json!({"content": GHENT, "supersedes": "home"})).unwrap();
    assert_eq!(sandbox.listed("name pinned content"), [format!("home | true | {GHENT}")]);
}

/// A store in which the user and the agent have both stated the fact `approval`, and the store a day later.
fn with_stated_fact() -> Sandbox {
    let sandbox = Sandbox::with_model();
    let agent = Agent::new(&sandbox, "s1");
    agent.prompt("Remember that releases need approval in the ship channel");
    sandbox.remember(APPROVAL, "--name approval");
    agent.reply("Understood. All releases need approval in the ship channel before they go out to customers.");
    sandbox.after_days(1)
}

/// All that a new session is told unasked about releases.
fn told(sandbox: &Sandbox, session: &'static str) -> String {
    let agent = Agent::new(sandbox, session);
    let answers = [
        agent.send("SessionStart", json!({"source": "startup"})),
        agent.send("UserPromptSubmit", json!({"prompt": ASKED})),
    ];
    sandbox.json(&["forget", "--from-session", session, "--erase", "--yes"]);
    answers.map(|answer| answer["hookSpecificOutput"]["additionalContext"].to_string()).concat()
}

#[test]
fn a_forgotten_fact_does_not_return_through_its_turns_until_it_is_restored() {
    let sandbox = with_stated_fact();
    sandbox.json(&["forget", "approval"]);
    let after = told(&sandbox, "s2");
    assert!(!after.contains("ship channel"), "{after}");
    let found = sandbox.json(&["recall", ASKED, "--peek"])["results"].take();
    assert_eq!(found.as_array().unwrap().iter().filter(|turn| turn["outdated"] == true).count(), 2, "{found}");
    assert!(sandbox.text(&["why", &each(&found, "id")[0]]).contains("forgotten"));
    assert_eq!(sandbox.json(&["recall", ASKED, "--confident"])["results"], json!([]));

    sandbox.json(&["restore", "approval"]);
    assert!(!sandbox.text(&["recall", ASKED]).contains("outdated"));
}

#[test]
fn the_turns_of_a_replaced_or_edited_fact_bring_what_holds_now() {
    let new = "Anyone may release once CI is green";
    for change in [&["remember", new, "--supersedes", "approval"][..], &["edit", "approval", "--content", new]] {
        let sandbox = with_stated_fact();
        let id = sandbox.json(&[change, &["--load", "search"]].concat())["memory"]["id"].take();
        let after = told(&sandbox, "s2");
        assert!(after.contains(new) && !after.contains("ship channel"), "{after}");
        let found = sandbox.json(&["recall", ASKED, "--peek"])["results"].take();
        assert_eq!([&found[0]["id"], &found[1]["newer"], &found[1]["outdated"]], [&id, &id, &json!(true)]);
        let lines = Client::of(&sandbox).call("recall", json!({"query": ASKED})).unwrap();
        assert!(lines.contains("outdated, replaced by"), "{lines}");
    }
}

#[test]
fn a_turn_that_gives_the_new_value_or_says_it_anew_is_not_outdated() {
    let sandbox = Sandbox::new();
    sandbox.remember("The session timeout is 30 minutes", "--name timeout");
    Agent::new(&sandbox.after_days(1), "a").prompt("The session timeout is 45 minutes");
    sandbox.after_days(2).json(&["forget", "timeout"]);
    Agent::new(&sandbox.after_days(3), "b").prompt("The session timeout is 30 minutes again");
    let found = sandbox.after_days(4).text(&["recall", "session timeout"]);
    assert!(found.contains("45") && found.contains("again") && !found.contains("outdated"), "{found}");
}

#[test]
fn erasing_offers_the_turns_and_every_predecessor_and_the_turns_stay_unsent() {
    let sandbox = with_stated_fact();
    let mut expected = each(&sandbox.json(&["list"])["memories"], "id");
    expected.push(sandbox.remember("Releases need two approvals", "--supersedes approval"));
    sandbox.remember("Anyone may release", "--supersedes approval");
    let mut offered = each(&sandbox.json(&["forget", "approval", "--erase"])["quoted_by"], "id");
    offered.sort();
    expected.sort();
    assert_eq!(offered, expected);

    for erasure in [&["approval"][..], &["--trash", "--yes"]] {
        let sandbox = with_stated_fact();
        sandbox.json(&["forget", "approval"]);
        sandbox.json(&[&["forget", "--erase"], erasure].concat());
        let after = told(&sandbox, "s2");
        assert!(!after.contains("ship channel"), "{after}");
    }
}

#[test]
fn restoring_a_superseded_fact_swaps_the_two_and_one_undo_swaps_them_back() {
    let sandbox = Sandbox::new();
    let old = sandbox.remember(PORTO, "--name home");
    let new = sandbox.remember(GHENT, "--supersedes home --pin");
    sandbox.json(&["restore", &old]);
    assert_eq!(sandbox.listed("name pinned content"), [format!("home | true | {PORTO}")]);
    assert_eq!(sandbox.json(&["show", &new])["memories"][0]["superseded_by"], old);
    sandbox.json(&["undo"]);
    assert_eq!(sandbox.list(), [GHENT]);
}
