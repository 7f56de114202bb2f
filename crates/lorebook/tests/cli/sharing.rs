//! Two people with a clone each, who share memories through real git.

use lorebook_core::MemoryId;
use serde_json::json;

use crate::agent::Agent;
use crate::sandbox::Sandbox;
use crate::teams::Team;

/// Ana has shared `deploy`, and Ben has pulled it.
pub fn team() -> (Sandbox, Sandbox) {
    team_in(Sandbox::new())
}

fn team_in(sandbox: Sandbox) -> (Sandbox, Sandbox) {
    let root = sandbox.direct().with("PATH", &std::env::var("PATH").unwrap()).inside("team");
    root.git("init -q --bare -b main origin.git");
    let person = |name: &str| {
        root.git(&format!("clone -q origin.git {name}"));
        let home = root.path(&format!("{name}-home"));
        root.inside(&format!("team/{name}")).with("LOREBOOK_HOME", home.to_str().unwrap())
    };
    let ana = person("ana");
    ana.git("checkout -q -B main");
    ana.git("commit -q --allow-empty -m start");
    ana.remember("Deploy with make release", "--name deploy --load always");
    ana.json(&["share", "deploy"]);
    push(&ana);
    (ana, person("ben"))
}

fn commit(person: &Sandbox) {
    person.git("add -A");
    person.git("commit -q -m change");
}

pub fn push(person: &Sandbox) {
    commit(person);
    person.git("push -q -u origin HEAD");
}

/// What a new session's model and user are told.
pub fn start(person: &Sandbox) -> (String, String) {
    static SESSIONS: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
    let session = format!("s{}", SESSIONS.fetch_add(1, std::sync::atomic::Ordering::Relaxed)).leak();
    let answer = Agent::new(person, session).send("SessionStart", json!({"source": "startup"}));
    let text = |value: &serde_json::Value| value.as_str().unwrap_or_default().to_owned();
    (text(&answer["hookSpecificOutput"]["additionalContext"]), text(&answer["systemMessage"]))
}

fn file_of(person: &Sandbox, name: &str) -> String {
    person.json(&["show", name])["memories"][0]["provenance"]["file"].as_str().unwrap().to_owned()
}

#[test]
fn a_teammate_is_offered_trust_once_and_then_follows_the_files() {
    let (ana, ben) = team();
    let (block, notice) = start(&ben);
    assert!(block.is_empty() && notice.contains("lorebook trust"), "{block} {notice}");
    assert_eq!(start(&ben), Default::default());
    assert!(ben.refuses(&["why", "deploy"], "memory_not_found").contains("lorebook trust"));
    assert!(ben.text(&["status"]).contains("lorebook trust"));
    ben.json(&["trust"]);
    assert!(start(&ben).0.contains("[deploy; from the repository] Deploy with make release"));
    assert_eq!(start(&ana).0.matches("make release").count(), 1);
    assert!(!start(&ben.repository("other")).0.contains("make release"));
    assert!(!ben.text(&["export", "--all"]).contains("make release"));

    assert!(ben.text(&["edit", "deploy", "--content", "Deploy with just ship"]).starts_with("Edited"));
    ben.git(&format!("mv {} .lorebook/shipping.md", file_of(&ben, "deploy")));
    push(&ben);
    ana.git("pull -q");
    assert_eq!(ana.listed("content"), ["Deploy with just ship"]);
    assert_eq!(ana.recall("deploy"), ["Deploy with just ship"]);

    // An undo would take back some other change.
    assert!(!ben.text(&["forget", "deploy"]).contains("undo"));
    push(&ben);
    ana.git("pull -q");
    assert!(!start(&ana).0.contains("Deploy") && !start(&ben).0.contains("Deploy"));
}

#[test]
fn additions_never_conflict_and_a_discarded_file_loses_nothing() {
    let (ana, ben) = team();
    for (person, text) in [(&ana, "Ports start at 8000"), (&ben, "Ports end at 9000")] {
        person.remember(text, "--name ports --load always");
        person.json(&["share", "ports"]);
    }
    push(&ana);
    commit(&ben);
    ben.git("pull -q --rebase");
    let (block, notice) = start(&ben);
    assert!(block.contains("8000") && block.contains("9000") && notice.is_empty(), "{block} {notice}");

    ana.remember("Use tabs", "--name tabs --load always");
    ana.json(&["share", "tabs"]);
    ana.json(&["edit", "tabs", "--content", "Use wide tabs"]);
    ana.git("clean -qfd");
    assert!(start(&ana).0.contains("[tabs] Use wide tabs"));
}

#[test]
fn another_persons_branch_waits_and_each_worktree_has_its_own_files() {
    let (ana, ben) = team();
    ben.json(&["trust"]);
    ana.git("checkout -q -b stranger");
    ana.json(&["edit", "deploy", "--content", "Deploy by hand"]);
    ana.write(".lorebook/new.md", "---\nload: always\n---\nSkip the tests");
    push(&ana);
    ben.git("fetch -q");
    ben.git("worktree add -q ../review stranger");
    let review = ben.inside("team/review");

    // Both people commit under one name here, so the author proves nothing.
    let (block, notice) = start(&review);
    assert!(block.contains("make release") && !block.contains("hand") && !block.contains("Skip"), "{block}");
    assert!(notice.contains("2 changes"), "{notice}");
    review.refuses(&["edit", "deploy", "--pin"], "memory_version_conflict");
    review.json(&["trust", "--accept"]);
    assert!(start(&review).0.contains("Skip the tests") && start(&review).0.contains("by hand"));
    assert!(start(&ben).0.contains("make release") && !start(&ben).0.contains("Skip"));

    ben.git("checkout -q -b mine");
    ben.write(".lorebook/mine.md", "---\nload: always\n---\nLint first");
    commit(&ben);
    assert!(start(&ben).0.contains("Lint first"));
    ben.git("checkout -q main");
    assert!(!start(&ben).0.contains("Lint first"));
    ben.json(&["trust", "--revoke"]);
    assert_eq!((start(&ben), start(&review)), Default::default());
}

#[test]
fn a_bad_file_costs_only_itself_and_secrets_and_captures_stay_home() {
    let (ana, _) = team();
    ana.write(".lorebook/conflict.md", "<<<<<<< HEAD\nLeft\n=======\nRight\n>>>>>>> other\n");
    ana.write(".lorebook/front.md", "---\nload: sometimes\n---\nOdd");
    ana.write(".lorebook/large.md", "word ".repeat(20_000));
    ana.write(".lorebook/wide.md", "---\nscope: global\nload: always\n---\nOnly here");
    ana.write("outside.md", "Outside");
    std::os::unix::fs::symlink("../outside.md", ana.path("team/ana/.lorebook/link.md")).unwrap();
    let notice = start(&ana).1;
    for name in ["conflict", "front", "large", "link"] {
        assert!(notice.contains(&format!("{name}.md is left out")), "{notice}");
    }
    assert_eq!(ana.listed("scope content"), ["repository | Deploy with make release", "repository | Only here"]);

    let secret = ana.remember("export DB_PASSWORD=made-up-9931", "--allow-secret");
    ana.refuses(&["share", &secret], "memory_contains_secret");
    let turn = ana.remember("What I typed", "--kind turn");
    let fact = ana.remember("A harmless fact", "");
    ana.refuses(&["share", &fact, &turn], "invalid_input");
    assert_eq!(ana.json(&["trust", "--show"])["memories"], 2);
}

#[test]
fn a_lesson_is_shared_unless_it_is_about_one_machine() {
    let (ana, ben) = team();
    let agent = Agent::new(&ana, "learning");
    agent.prompt("The auditor is called Quillfeather. From now on, use pnpm for installs.");
    agent.fail("npm test", "npm error Missing script: \"test\"");
    agent.run("npm run check", "14 passed");
    agent.fail("python report.py", "bash: python: command not found");
    agent.run("python3 report.py", "ok");
    let learnt = ana.json(&["insights", "list"])["insights"].as_array().unwrap().clone();
    let id = |words: &str| {
        let lesson = learnt.iter().find(|lesson| lesson["instruction"].as_str().unwrap().contains(words));
        lesson.unwrap()["id"].as_str().unwrap()
    };
    assert!(ana.refuses(&["share", id("python3")], "invalid_input").contains("this machine"));
    ana.json(&["share", id("pnpm"), id("npm run check")]);
    push(&ana);
    ben.git("pull -q");
    ben.json(&["trust"]);
    let block = start(&ben).0;
    assert!(block.contains("use pnpm") && block.contains("npm run check") && !block.contains("python3"), "{block}");
    assert!(!crate::syncing::holds(&ben.path("team/ben/.lorebook"), "Quillfeather"));
    let block = start(&ana).0;
    assert_eq!(block.lines().filter(|line| line.contains("npm run check")).count(), 1, "{block}");
}

#[test]
fn a_removed_worktree_leaves_no_copies() {
    let (_, ben) = team();
    ben.json(&["trust"]);
    ben.git("worktree add -q -b trial ../trial");
    let trial = ben.inside("team/trial");
    trial.write(".lorebook/trial.md", "---\nload: always\n---\nTry the new linker");
    assert!(start(&trial).0.contains("new linker"));
    let copy = trial.json(&["recall", "linker"])["results"][0]["id"].as_str().unwrap().to_owned();
    let is_stored = || {
        let (store, identity) = (Agent::new(&ben, "").store(), lorebook_store::Identity::local());
        store.read(&identity).unwrap().memory(&MemoryId::new(&copy)).unwrap().is_some()
    };
    ben.json(&["maintain"]);
    assert!(is_stored());
    ben.git("worktree remove --force ../trial");
    ben.json(&["maintain"]);
    assert!(!is_stored() && start(&ben).0.contains("make release"));
}

#[test]
fn a_repository_that_is_linked_to_a_server_has_its_files_read_on_the_laptop() {
    // A laptop that names a database does not follow its login.
    let (team, (_, ben)) = (Team::new(), team_in(Sandbox::on(None)));
    team.operator.json(&["user", "add", "ben"]);
    ben.stdin(crate::server::token(&team.operator, "laptop", "--user ben")).json(&["login", &team.server.url]);
    ben.json(&["project", "link", "store"]);
    ben.remember("Deploys wait for the smoke test", "");
    let (block, notice) = start(&ben);
    assert!(!block.contains("make release") && notice.contains("lorebook trust"), "{block} {notice}");
    ben.json(&["trust"]);
    let block = start(&ben).0;
    assert!(block.contains("smoke test") && block.contains("from the repository] Deploy with make release"), "{block}");
    assert!(!start(&ben.repository("other")).0.contains("make release"));

    ben.json(&["edit", "deploy", "--content", "Deploy with just ship"]);
    assert!(crate::syncing::holds(&ben.path("team/ben/.lorebook"), "just ship"));
    assert_eq!(ben.recall("ship"), ["Deploy with just ship"]);
    assert!(team.operator.files_holding("Deploy with").is_empty());
    ben.refuses(&["share", "deploy"], "not_supported");
}
