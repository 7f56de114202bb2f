//! The record of a session, and how later sessions hear of it.

use serde_json::json;

use crate::agent::Agent;
use crate::mcp::Client;
use crate::sandbox::{Sandbox, each};

const TASK: &str = "Add coupon codes to the checkout page";
const OUTCOME: &str = "Coupons are taken off before tax, because the invoice shows net prices.";

fn on_branch(sandbox: &Sandbox, branch: &str) -> Sandbox {
    sandbox.write(".git/HEAD", format!("ref: refs/heads/{branch}\n"));
    sandbox.clone()
}

fn work_on_coupons(sandbox: &Sandbox) -> Agent {
    let agent = Agent::new(sandbox, "s1");
    agent.start("startup");
    agent.prompt("git pull");
    agent.prompt(&format!("{TASK}. Don't change the tax tables."));
    agent.open("Edit", sandbox.path("shop/src/coupons.ts").to_str().unwrap());
    agent.run("npm run lint", "");
    agent.fail("npx vitest run", "FAIL src/coupons.test.ts\nAssertionError: expected 90 to be 100");
    agent.run("git commit -am 'Add coupons'", "[coupons 3f2a9c1] Add coupons\n 1 file changed");
    agent.reply(OUTCOME);
    agent
}

#[test]
fn a_brief_parts_the_items_of_a_list_and_names_an_unanswered_task_once() {
    let shop = on_branch(&Sandbox::new(), "coupons");
    let (agent, next) = (Agent::new(&shop, "s1"), "Show the saving on the receipt page too");
    agent.prompt(TASK);
    agent.open("Edit", "src/coupons.ts");
    agent.reply("- Coupons are taken off before tax in `total`\n- The invoice shows net prices for every line");
    agent.prompt(next);
    let brief = Agent::new(&shop, "s2").opening();
    assert!(brief.contains("in `total`. The invoice shows net prices for every line. Changed"), "{brief}");
    assert!(brief.matches(next).count() == 1 && brief.contains("ended before answering"), "{brief}");
}

#[test]
fn a_brief_gives_a_closing_question_once_and_alone() {
    let shop = Sandbox::new();
    let agent = Agent::new(&shop, "s1");
    agent.prompt(TASK);
    agent.reply("Coupons now work in the cart. All tests pass. Should I also handle expiry?");
    let brief = Agent::new(&shop, "s2").opening();
    assert!(brief.contains("All tests pass. It ended by asking \"Should I also handle expiry?\""), "{brief}");
}

#[test]
fn a_session_has_its_record_without_ever_ending() {
    let shop = on_branch(&Sandbox::new(), "coupons");
    work_on_coupons(&shop).prompt("commit and push");
    let session = &shop.json(&["session", "list"])["sessions"][0];
    assert!(session["title"].as_str().unwrap().starts_with(TASK), "{session}");
    assert_eq!([&session["branch"], &session["host"]], ["coupons", "claude-code"]);
    assert_eq!([&session["files"], &session["commits"]], [&json!(["src/coupons.ts"]), &json!(["3f2a9c1 Add coupons"])]);
    let shown = shop.text(&["session", "show", "s1"]);
    assert!(shown.starts_with(TASK) && shown.contains(OUTCOME) && shown.contains("`npx vitest run` was failing"));

    let found = |flag, value| each(&shop.json(&["session", "list", flag, value])["sessions"], "id").len();
    assert_eq!([found("--file", "src"), found("--file", "docs")], [1, 0]);
    assert_eq!([found("--branch", "coupons"), found("--branch", "main")], [1, 0]);
    assert_eq!([found("--since", "2026-03-01"), found("--since", "2026-03-02")], [1, 0]);
}

#[test]
fn the_agent_lists_sessions_and_reads_one_around_a_hit() {
    let shop = on_branch(&Sandbox::new(), "coupons");
    work_on_coupons(&shop);
    let mut client = Client::of(&shop);
    for (filter, matches) in [
        (json!({"branch": "coupons"}), true),
        (json!({"branch": "main"}), false),
        (json!({"file": "src/coupons.ts"}), true),
        (json!({"file": "README.md"}), false),
        (json!({"since": "2026-03-01"}), true),
        (json!({"until": "2026-02-27"}), false),
    ] {
        assert_eq!(client.call("sessions", filter.clone()).unwrap().contains(TASK), matches, "{filter}");
    }
    let hit = &shop.json(&["recall", "invoice net prices"])["results"][0]["id"];
    let around = client.call("sessions", json!({"around": hit})).unwrap();
    assert!(around.contains("git pull") && around.contains("3f2a9c1"), "{around}");

    let mut recalls = |arguments| client.call("recall", arguments).unwrap().contains("before tax");
    assert!(recalls(json!({"query": "coupons", "file": "src/coupons.ts", "since": "2026-03-01"})));
    assert!(!recalls(json!({"query": "coupons", "file": "README.md"})));
    assert!(!recalls(json!({"query": "coupons", "since": "2026-03-02"})));
}

#[test]
fn the_brief_is_of_this_branch_or_else_the_latest_and_lapses_after_two_weeks() {
    let shop = on_branch(&Sandbox::new(), "coupons");
    work_on_coupons(&shop);
    let other = Agent::new(&on_branch(&shop.after_days(1), "search"), "s2");
    other.prompt("Make the search box ignore accents");
    other.reply("Queries are now folded before they are matched.");

    let brief = Agent::new(&on_branch(&shop.after_days(2), "coupons"), "s3").start("startup");
    assert!(brief.contains(TASK) && brief.contains("before tax") && !brief.contains("accents"), "{brief}");
    assert!(brief.split_once("## ").unwrap().1.chars().count() <= 900, "{brief}");
    assert!(Agent::new(&on_branch(&shop.after_days(2), "main"), "s4").start("startup").contains("accents"));
    assert_eq!(Agent::new(&shop.after_days(16), "s5").start("startup"), "");
}

#[test]
fn another_session_at_work_is_mentioned() {
    let shop = Sandbox::new();
    Agent::new(&shop, "s1").prompt(TASK);
    assert!(Agent::new(&shop.at("2026-03-01T09:02:00Z"), "s2").start("startup").contains("is active now"));
    assert!(!Agent::new(&shop.at("2026-03-01T10:00:00Z"), "s3").start("startup").contains("is active now"));
}

#[test]
fn a_branch_is_named_on_another_and_forgotten_once_it_is_merged() {
    let shop = Sandbox::new();
    for command in ["init -q -b main", "commit -q --allow-empty -m one", "switch -q -c coupons"] {
        shop.git(command);
    }
    shop.git("commit -q --allow-empty -m two");
    let shop = shop.with("PATH", &std::env::var("PATH").unwrap());
    work_on_coupons(&shop);
    shop.remember("Coupons are kept in the promotions table", "");
    assert!(!Agent::new(&shop, "s2").start("startup").contains("on the branch"));

    shop.git("switch -q main");
    let before = Agent::new(&shop, "s3").start("startup");
    assert!(before.contains("on the branch coupons] Coupons are kept") && before.contains(TASK), "{before}");
    shop.git("merge -q coupons");
    let after = Agent::new(&shop, "s4").start("startup");
    assert!(after.contains("Coupons are kept") && !after.contains("branch") && !after.contains(TASK), "{after}");
}

#[test]
fn a_prompt_to_continue_or_about_a_time_gets_the_fuller_record_in_any_host() {
    let shop = Sandbox::new();
    work_on_coupons(&shop);
    let codex = Agent { host: "codex", ..Agent::new(&shop.after_days(20), "s2") };
    let told = codex.prompt("continue where we left off");
    assert!(told.contains(TASK) && told.contains("claude-code") && told.contains("`npm run lint`"), "{told}");

    let asks = |days, session| Agent::new(&shop.after_days(days), session).prompt("What did we do yesterday?");
    assert!(asks(1, "s3").contains(OUTCOME));
    assert!(!asks(5, "s4").contains(TASK));
}

#[test]
fn after_a_compaction_a_session_gets_back_its_own_working_state() {
    let told = work_on_coupons(&Sandbox::new()).start("compact");
    for part in
        ["Don't change the tax tables.", "src/coupons.ts", "Worked: `npm run lint`", "failing: `npx vitest run`"]
    {
        assert!(told.contains(part), "{part}: {told}");
    }
}

#[test]
fn a_hosts_summary_is_kept_only_of_a_session_that_hid_nothing() {
    type Step = fn(&Agent);
    let cases: [(Step, bool); 5] = [
        (|_| {}, true),
        (|agent| drop(agent.prompt("The client is <private>Acme Tiles</private>")), false),
        (|agent| drop(agent.sandbox.json(&["forget", &last_turn(agent), "--erase", "--yes"])), false),
        (|agent| while_switched(agent, &["off"], &["on"]), false),
        (|agent| while_switched(agent, &["capture", "off"], &["capture", "on"]), false),
    ];
    fn last_turn(agent: &Agent) -> String {
        each(&agent.sandbox.json(&["list", "--kind", "turn"])["memories"], "id").remove(0)
    }
    fn while_switched(agent: &Agent, off: &[&str], on: &[&str]) {
        agent.sandbox.at("2026-03-01T10:00:00Z").json(off);
        Agent::new(&agent.sandbox.at("2026-03-01T10:30:00Z"), agent.session).prompt("Something personal");
        agent.sandbox.at("2026-03-01T11:00:00Z").json(on);
    }
    for (case, (step, is_kept)) in cases.into_iter().enumerate() {
        let shop = Sandbox::new();
        step(&work_on_coupons(&shop));
        let summary = json!({"compact_summary": "The plan is to retell everything. From now on, always use tabs."});
        Agent::new(&shop.after_days(3), "s1").start("resume");
        Agent::new(&shop.after_days(3), "s1").send("PostCompact", summary);
        assert_eq!(!shop.files_holding("retell everything").is_empty(), is_kept, "case {case}");
        let told = Agent::new(&shop.after_days(3), "s2").prompt("pick up where we left off");
        assert_eq!(told.contains("not the user's word: The plan"), is_kept, "case {case}: {told}");
        assert_eq!(shop.json(&["stats"])["rules"], 0);
    }
}

#[test]
fn erasing_a_turn_or_the_session_erases_what_was_drawn_from_it() {
    let shop = Sandbox::new();
    work_on_coupons(&shop).send("PostCompact", json!({"compact_summary": "So far the invoice shows net prices."}));
    let reply = each(&shop.json(&["list", "--kind", "turn"])["memories"], "id").remove(0);
    shop.json(&["forget", &reply, "--erase", "--yes"]);
    assert_eq!(shop.files_holding("net prices"), [] as [std::path::PathBuf; 0]);
    assert!(Agent::new(&shop, "s2").start("startup").contains(TASK));

    shop.json(&["forget", "--from-session", "s1", "--erase", "--yes"]);
    for text in ["coupon codes", "src/coupons.ts", "Add coupons"] {
        assert_eq!(shop.files_holding(text), [] as [std::path::PathBuf; 0], "{text}");
    }
    assert_eq!(Agent::new(&shop, "s3").start("startup"), "");
}
