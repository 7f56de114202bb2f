//! What the model's operations do to a project's memories.

use super::*;
use crate::background::eventually;

#[test]
fn a_complaint_becomes_a_rule_that_is_attributed_and_can_be_undone() {
    let model = Model::start();
    let shop = model.serving(&Sandbox::new());
    work(&shop, "s1", &[COMPLAINT, "commit and push"]);
    assert_eq!(distil(&shop.at("2026-03-01T09:09:00Z"))["counts"], json!({}), "it is not idle yet");

    let later = shop.after_days(1);
    model.will(finding([the_rule()]));
    let maintained = later.json(&["maintain", "--job", "distil"]);
    assert_eq!(maintained["jobs"][0]["counts"], json!({"read": 1, "added": 1, "tokens": 1000}));
    let turns = json!([
        ["user", "Add a test for refunds"],
        ["agent", "The refund test runs on a stand-in for the database."],
        ["user", COMPLAINT]
    ]);
    assert_eq!(model.messages()[0]["sessions"][0]["turns"], turns);
    assert!(Agent::new(&later, "s2").start("startup").contains(&format!("; distilled] {RULE}")));

    let rule = &distilled(&later)[0];
    assert_eq!((&rule["provenance"]["distilled_by"], &rule["visibility"]), (&json!("mock-7b"), &json!("private")));
    let evidence = rule["provenance"]["quotes"][0].as_str().unwrap();
    assert_eq!(later.json(&["show", evidence])["memories"][0]["content"], COMPLAINT);
    let undone = later.json(&["undo", maintained["changes"][0]["change"].as_str().unwrap()]);
    assert_eq!((&undone["undone"]["action"], &undone["undone"]["surface"]), (&json!("distil"), &json!("job")));
    assert_eq!(distil(&later)["counts"], json!({}));
    assert_eq!((texts(&later).len(), model.messages().len()), (0, 1));
}

#[test]
fn sessions_share_a_request_and_only_new_turns_are_read_again() {
    let model = Model::start();
    let shop = model.serving(&Sandbox::new());
    work(&shop, "s1", &[COMPLAINT]);
    work(&shop, "s2", &["The ledger is what accounting reads"]);
    for prompt in ["Fix the rounding in the cart", "commit and push"] {
        Agent::new(&shop, "s3").prompt(prompt);
    }
    assert_eq!(distil(&shop.after_days(1))["counts"], json!({"read": 2, "skipped": 1, "tokens": 1000}));

    Agent::new(&shop.after_days(2), "s1").prompt("Name the fixtures after the tables");
    assert_eq!(distil(&shop.after_days(3))["counts"]["read"], 1);
    let [_, second] = &model.messages()[..] else { panic!("{:?}", model.messages()) };
    assert!(second.to_string().contains("Name the fixtures") && !second.to_string().contains(COMPLAINT), "{second}");
}

#[test]
fn a_long_session_is_read_in_parts_with_no_turn_left_out_or_repeated() {
    let model = Model::start();
    let shop = model.serving(&Sandbox::new());
    let prompts: Vec<String> = (0..12).map(|n| format!("Remark {n} {}", "about the ledger ".repeat(60))).collect();
    work(&shop, "s1", &Vec::from_iter(prompts.iter().map(String::as_str)));
    let later = shop.after_days(1);
    assert_eq!(later.json(&["maintain", "--job", "distil", "--dry-run"])["jobs"][0]["counts"]["read"], 1);
    assert_eq!(model.messages().len(), 0);

    assert_eq!(distil(&later)["counts"], json!({"read": 1, "tokens": 2000}));
    let sent = json!(model.messages()).to_string();
    assert!((0..12).all(|n| sent.matches(&format!("Remark {n} ")).count() == 1));
}

#[test]
fn a_habit_waits_for_a_second_session() {
    let model = Model::start();
    let shop = model.serving(&Sandbox::new());
    let habit = "Put a screenshot in each PR description.";
    work(&shop, "s1", &["Put a screenshot in the description"]);
    model.will(finding([add("habit", habit, "a screenshot in"), add("habit", habit, "in the description")]));
    distil(&shop.after_days(1));
    assert_eq!(texts(&shop), [habit]);
    assert!(!shop.context("").contains(habit));

    work(&shop.after_days(2), "s2", &["The description needs its screenshot"]);
    model.will(finding([confirm(1, "needs its screenshot")]));
    assert_eq!(distil(&shop.after_days(3))["counts"]["confirmed"], 1);
    assert_eq!(model.messages()[1]["known"], json!([[1, "2026-03-01", habit]]));
    assert!(shop.after_days(3).context("").contains(habit));
}

#[test]
fn the_lightest_makes_way_in_the_opening_block_and_is_still_found() {
    let model = Model::start();
    let shop = model.serving(&Sandbox::new()).with("LOREBOOK_DISTIL_ALWAYS_COUNT", "2");
    shop.remember("Deploys go through kiln-7", "");
    work(&shop, "s1", &[COMPLAINT, "Who said that you could rename the columns?"]);
    model.will(finding([the_rule(), add("rule", "Ask before renaming a column.", "rename the columns")]));
    distil(&shop.after_days(1));
    work(&shop.after_days(2), "s2", &[COMPLAINT, "Prices are in cents around here"]);
    model.will(finding([the_rule(), add("fact", "Prices are in cents.", "prices are in cents")]));
    let later = shop.after_days(3);
    distil(&later);

    let block = later.context("");
    assert!([RULE, "Prices are in cents.", "kiln-7"].iter().all(|text| block.contains(text)), "{block}");
    assert!(!block.contains("Ask before"), "{block}");
    assert!(later.recall("renaming a column").contains(&"Ask before renaming a column.".to_owned()));
}

#[test]
fn what_a_person_wrote_or_has_reworded_is_never_replaced() {
    let model = Model::start();
    let shop = model.serving(&Sandbox::new());
    work(&shop, "s1", &[COMPLAINT]);
    model.will(finding([the_rule()]));
    distil(&shop.after_days(1));
    let own = "Tests use the real database.";
    shop.json(&["edit", distilled(&shop)[0]["id"].as_str().unwrap(), "--content", own]);

    work(&shop.after_days(2), "s2", &["The real database is too slow for tests, mock it"]);
    model.will(finding([supersede(1, "rule", "Mock the database in tests.", "too slow for tests")]));
    assert_eq!(distil(&shop.after_days(3))["counts"]["added"], 1);
    assert_eq!(texts(&shop), [own, "Mock the database in tests."]);
}

#[test]
fn a_summary_tells_the_next_session_where_the_work_stands_until_it_is_out_of_date() {
    let model = Model::start();
    let shop = model.serving(&Sandbox::new());
    work(&shop, "s1", &[COMPLAINT, "Cover partial refunds", "Cover refunds of gifts", "Leave vouchers for later"]);
    let summary = "Refunds of parts and gifts are tested. Vouchers are still open.";
    model.will(finding([json!({"op": "summary", "text": summary, "session": 1, "quote": "vouchers for later"})]));
    let later = shop.after_days(1);
    let change = later.json(&["maintain", "--job", "distil"])["changes"][0]["change"].take();
    assert!(Agent::new(&later, "s2").start("startup").contains(&format!("A model's summary: {summary}")));

    let outcome = || later.json(&["session", "show", "s1"])["outcome"].take();
    let undo = later.json(&["undo", change.as_str().unwrap()])["change"].take();
    assert_eq!(outcome(), "The refund test runs on a stand-in for the database.");
    later.json(&["undo", undo.as_str().unwrap()]);
    assert_eq!(outcome(), summary);

    Agent::new(&later, "s1").prompt("Now cover the vouchers as well");
    assert_ne!(outcome(), summary);
    distil(&shop.after_days(2));
    assert_eq!(model.messages()[1]["sessions"][0]["earlier"], summary);
    assert_ne!(outcome(), summary);
}

#[test]
fn a_hook_does_not_wait_for_the_model_and_its_child_does_the_work() {
    let (release, released) = std::sync::mpsc::channel();
    let server = Server::start(move |_, _| released.recv().map_or(Reply::Silence, |()| finding([the_rule()])));
    let shop = using(&Sandbox::new().direct(), "openai", &server);
    work(&shop, "s1", &[COMPLAINT]);
    let agent = Agent::new(&shop.after_days(1), "s2");
    Agent { sandbox: agent.sandbox.with("LOREBOOK_JOBS_BACKGROUND", "true"), ..agent }.start("startup");
    eventually(|| server.requests().len() == 1);
    // Nor does the job hold the store while it waits.
    shop.remember("Deploys go through kiln-7", "");
    release.send(()).unwrap();
    eventually(|| texts(&shop) == [RULE]);
}
