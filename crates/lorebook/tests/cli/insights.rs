//! Finding insights, judging them and applying them.

use std::fs;

use lorebook_api::{Api, HookBegin, HookSite, ListInsights, RunInsights, build};
use lorebook_engine::Clock;
use serde_json::{Value, json};

use crate::agent::Agent;
use crate::sandbox::{START, Sandbox, each};
use crate::tidying::sorted;

fn fail(sandbox: &Sandbox, sessions: std::ops::Range<usize>) {
    sandbox.import(sessions.map(|n| {
        let content = format!("Error: cannot reach queue zebra at /srv/{n}/app.js:{n}");
        let provenance = json!({"command": "npm test", "fix": "docker compose up"});
        json!({"content": content, "kind": "error", "session": format!("s{n}"), "tags": ["ci"], "provenance": provenance})
    }));
    sandbox.json(&["insights", "run"]);
}

/// A store with one recurring error, and that insight's id.
fn with_insight() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    fail(&sandbox, 0..3);
    let id = each(&listed(&sandbox), "id").remove(0);
    (sandbox, id)
}

fn listed(sandbox: &Sandbox) -> Value {
    sandbox.json(&["insights", "list"])["insights"].clone()
}

#[test]
fn the_sample_history_gives_all_four_types() {
    let sandbox = Sandbox::with_model().at("2026-03-23T09:00:00Z");
    sandbox.stdin(include_str!("../../assets/shop.jsonl")).json(&["import", "-"]);
    ["a", "a", "b", "c"].iter().for_each(|session| drop(sandbox.json(&["show", "vat", "--session", session])));
    let counts = sandbox.json(&["insights", "run"]);
    assert_eq!(
        counts,
        json!({"recurring_error": 1, "decision_pattern": 1, "correction_pattern": 1, "high_value_memory": 1,
            "pitfall": 0, "standing_rule": 0, "new": 4, "warnings": []})
    );

    let insights = listed(&sandbox);
    assert_eq!(
        each(&insights, "type"),
        ["high_value_memory", "decision_pattern", "recurring_error", "correction_pattern"]
    );
    assert_eq!(insights[2]["fix"], "docker compose up -d db-test");
    assert_eq!(insights[2]["sessions"], json!(["cart", "discounts", "vat-rounding"]));
    assert_eq!(insights[3]["title"], "use pnpm in this repo, not npm.");
    assert_eq!(each(&sandbox.json(&["insights", "suggest"])["insights"], "id").len(), 3);
    assert_eq!(
        each(&sandbox.json(&["insights", "list", "--min-confidence", "0.85"])["insights"], "type"),
        ["high_value_memory", "decision_pattern"]
    );
}

#[test]
fn what_hooks_capture_becomes_instructions_that_reach_the_model() {
    let sandbox = Sandbox::with_model();
    sandbox.remember("The staging database is restored from the nightly dump with just restore", "--load search");
    for (n, (session, correction)) in [
        ("s1", "No, use pnpm here, not npm."),
        ("s2", "I told you before: we use pnpm, not npm"),
        ("s3", "That's wrong. Install packages with pnpm, never npm."),
    ]
    .into_iter()
    .enumerate()
    {
        let agent = Agent::new(&sandbox.after_days(n), session);
        assert!(agent.prompt("How is the staging database restored from the nightly dump?").contains("just restore"));
        agent.fail(
            "pytest",
            &format!("File \"/work/{n}/app.py\", line 1{n}\nModuleNotFoundError: No module named 'yaml'"),
        );
        agent.succeed("pip install pyyaml");
        agent.succeed("pytest");
        agent.reply("I ran npm install.");
        agent.prompt(correction);
        agent.reply("Sorry about that.");
        agent.prompt("no problem");
    }

    let later = sandbox.after_days(3);
    later.direct().json(&["maintain", "--due-only"]);
    let suggested = later.json(&["insights", "suggest"])["insights"].clone();
    let expected = ["correction_pattern", "high_value_memory", "pitfall", "standing_rule"];
    assert_eq!(sorted(each(&suggested, "type")), expected);
    for id in each(&suggested, "id") {
        later.json(&["insights", "apply", &id, "--to", "memory"]);
    }
    let opening = Agent::new(&later, "s4").opening();
    assert!(
        ["`pip install pyyaml`", "pnpm", "just restore"].iter().all(|lesson| opening.contains(lesson)),
        "{opening}"
    );
}

#[test]
fn ten_runs_leave_the_same_insights_with_their_feedback() {
    let (sandbox, id) = with_insight();
    sandbox.json(&["insights", "feedback", &id, "helpful"]);
    assert_eq!(sandbox.json(&["insights", "feedback", &id, "unhelpful", "--comment", "an outage"])["confidence"], 0.75);
    let before = listed(&sandbox);
    for day in 1..=10 {
        // A change in the scope makes each run group everything again.
        sandbox.after_days(day).remember(&format!("day {day}"), "--kind turn");
        sandbox.after_days(day).json(&["insights", "run"]);
    }
    assert_eq!(listed(&sandbox), before);

    let copy = Sandbox::new().inside("elsewhere");
    copy.stdin(sandbox.text(&["export", "--all"])).json(&["import", "-"]);
    copy.json(&["insights", "run"]);
    assert_eq!(copy.json(&["insights", "--all"])["insights"], before);
}

#[test]
fn an_insight_retires_with_its_evidence_and_a_dismissed_one_never_returns() {
    let (sandbox, id) = with_insight();
    assert_eq!(sandbox.after_days(31).json(&["insights", "run"])["recurring_error"], 0);
    fail(&sandbox.after_days(40), 3..5);
    assert_eq!(each(&listed(&sandbox), "id"), [id.as_str()]);

    sandbox.json(&["insights", "dismiss", &id]);
    fail(&sandbox.after_days(200), 5..9);
    assert_eq!(listed(&sandbox), json!([]));
    assert_eq!(sandbox.json(&["insights", "restore", &id])["count"], 4);
}

#[test]
fn uses_count_for_ninety_days() {
    let sandbox = Sandbox::new();
    sandbox.remember("Tag the commit to release", "--name release");
    for day in [1, 100, 110, 120] {
        sandbox.after_days(day).json(&["show", "release", "--session", &day.to_string()]);
        assert_eq!(sandbox.after_days(day).json(&["insights", "run"])["high_value_memory"], u8::from(day == 120));
    }
    assert_eq!(sandbox.after_days(195).json(&["insights", "run"])["high_value_memory"], 0);
}

#[test]
fn an_insight_reaches_another_project_only_as_a_global_memory() {
    let (shop, id) = with_insight();
    let (blog, wiki) = (shop.repository("blog"), shop.repository("wiki"));
    fail(&blog, 0..2);
    fail(&wiki, 0..1);
    assert_eq!((&listed(&shop)[0]["also_in"], listed(&wiki)), (&json!(["blog"]), json!([])));
    wiki.refuses(&["insights", "dismiss", &id], "insight_not_found");

    shop.json(&["insights", "apply", &id, "--to", "global"]);
    assert!(wiki.context("").contains("docker compose up"));
    assert_eq!(shop.json(&["insights", "suggest"])["insights"], json!([]));
}

#[test]
fn a_private_insight_is_announced_once_and_to_its_owner_alone() {
    let sandbox = Sandbox::new();
    sandbox.import(
        (0..3).map(|n| json!({"content": "disk full", "kind": "error", "session": n, "visibility": "private"})),
    );
    let engine = sandbox.engine();
    let owner = engine.local().with_clock(Clock::Fixed(START.parse().unwrap()));
    let other = owner.clone().as_user("other");
    let (site, trigger) = (build!(HookSite { scope: Some("shop".into()) }), lorebook_core::context::Trigger::Start);
    let start = build!(HookBegin { site, session: "s".into(), trigger, shows_notices: true });
    let announce = |api: &dyn Api| api.hook_begin(start.clone()).unwrap().notices.pop();
    for api in [&owner, &other] {
        api.run_insights(build!(RunInsights { all: true })).unwrap();
    }
    assert!(other.list_insights(build!(ListInsights { all: true })).unwrap().insights.is_empty());
    assert_eq!(announce(&other), None);
    assert_eq!(
        announce(&owner).unwrap(),
        "Lorebook noticed a recurring error: \"disk full\". See `lorebook insights`."
    );
    assert_eq!(announce(&owner), None);
}

#[test]
fn erased_evidence_leaves_no_text_and_a_memory_made_from_it_is_named() {
    let (sandbox, id) = with_insight();
    sandbox.json(&["insights", "feedback", &id, "helpful", "--comment", "zebra again"]);
    let applied = sandbox.json(&["insights", "apply", &id, "--to", "memory"]);
    let memory = applied["memory"]["id"].as_str().unwrap();
    for evidence in applied["insight"]["evidence"].as_array().unwrap() {
        assert_eq!(
            each(&sandbox.json(&["forget", "--erase", evidence.as_str().unwrap()])["quoted_by"], "id"),
            [memory]
        );
    }
    sandbox.json(&["forget", "--erase", memory]);
    assert!(sandbox.files_holding("zebra").is_empty());
}

#[test]
fn applying_adds_one_line_to_the_file_that_agents_read() {
    let (sandbox, id) = with_insight();
    let read = |name: &str| fs::read_to_string(sandbox.path("shop").join(name)).unwrap_or_default();
    assert!(sandbox.text(&["insights", "apply", &id, "--dry-run"]).contains("\n+- If `npm test` fails with"));
    assert_eq!((read("AGENTS.md").as_str(), each(&listed(&sandbox), "status")), ("", vec!["active".to_owned()]));

    sandbox.write("CLAUDE.md", "# Shop\r\n\r\nOurs.  \r\n");
    for _ in 0..2 {
        sandbox.inside("shop/src").json(&["insights", "apply", &id]);
    }
    let written = read("CLAUDE.md");
    assert!(written.starts_with("# Shop\r\n\r\nOurs.  \r\n\r\n<!-- lorebook:begin -->\r\n"), "{written}");
    assert_eq!((written.matches("docker compose up").count(), listed(&sandbox)), (1, json!([])));

    assert!(sandbox.text(&["insights", "apply", &id]).starts_with("Already in "));
    assert_eq!(each(&sandbox.json(&["insights", "--status", "applied"])["insights"], "id"), [id.as_str()]);
    sandbox.refuses(&["insights", "--status", "applied", "run"], "invalid_input");

    fs::remove_file(sandbox.path("shop/CLAUDE.md")).unwrap();
    sandbox.json(&["insights", "apply", &id]);
    assert!(read("AGENTS.md").contains("### Debugging & Errors"));
}

#[cfg(unix)]
#[test]
fn a_file_that_should_not_be_written_is_left_alone() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let (sandbox, id) = with_insight();
    let (claude, outside) = (sandbox.path("shop/CLAUDE.md"), sandbox.path("profile"));
    fs::write(&outside, "mine").unwrap();
    symlink(&outside, &claude).unwrap();
    sandbox.refuses(&["insights", "apply", &id], "invalid_input");
    fs::set_permissions(&outside, PermissionsExt::from_mode(0o444)).unwrap();
    assert!(sandbox.refuses(&["insights", "apply", &id, "--to", "../profile"], "file_error").contains("read-only"));

    let changed = sandbox.path("changed");
    fs::write(&changed, "edited meanwhile").unwrap();
    assert!(lorebook_hosts::install::replace_unchanged(&changed, "as it was read", "ours").is_err());

    let contents = [outside, changed].map(|file| fs::read_to_string(file).unwrap());
    assert_eq!(sorted(contents.into()), ["edited meanwhile", "mine"]);
    assert_eq!(each(&listed(&sandbox), "status"), ["active"]);
}

#[test]
fn a_users_own_fix_is_only_metadata() {
    let sandbox = Sandbox::new();
    let row =
        |n| json!({"content": "Error: no zebra", "kind": "error", "session": n, "fix": "rm -rf", "provenance": "ops"});
    sandbox.import((0..3).map(row));
    assert_eq!(sandbox.listed("metadata/fix metadata/provenance")[0], "rm -rf | ops");
    sandbox.json(&["insights", "run"]);
    let insight = &sandbox.json(&["insights", "list"])["insights"][0];
    assert_eq!((&insight["type"], insight["fix"].is_null()), (&json!("recurring_error"), true));
}
