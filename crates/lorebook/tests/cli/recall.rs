//! What `recall` finds, and what its flags do.

use lorebook_api::{Api, Recall, build};
use lorebook_engine::{Engine, Options};
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, each};

fn note(content: &str) -> Value {
    json!({"content": content, "load": "search"})
}

fn contents(sandbox: &Sandbox, arguments: &[&str]) -> Vec<String> {
    each(&sandbox.json(&[&["recall", "--peek"], arguments].concat())["results"], "content")
}

#[test]
fn scripts_identifiers_and_signs_are_found_with_and_without_a_model() {
    let cases = [
        ("明天迁移数据库", "迁移"),
        ("Ask Müller about the lease", "muller"),
        ("ERR_PNPM_OUTDATED_LOCKFILE", "outdated lockfile"),
        ("The solver is written in C++", "C++"),
        ("Wrap std::io::Error at the boundary", "io::Error"),
        ("He said it's \"fine\"", "it's \""),
        ("Filter with NOT (a OR b)", "NOT ("),
        ("Alert at 80% load", "%"),
        ("Retries live in src/net/retry.rs", "net/retry.rs"),
    ];
    for sandbox in [Sandbox::new(), Sandbox::with_model()] {
        sandbox.import(cases.map(|(content, _)| note(content)));
        for (content, query) in cases {
            assert_eq!(sandbox.recall(query)[0], content, "{query}");
        }
        assert!(sandbox.recall("").is_empty());
    }
}

#[test]
fn it_filters_by_tier_and_by_block() {
    let sandbox = Sandbox::new();
    sandbox.remember("Tabs in Go", "--block style");
    sandbox.remember("Tabs in make", "--load search");
    let found = |flag, value| each(&sandbox.json(&["recall", "tabs", flag, value])["results"], "content");
    assert_eq!([found("--block", "style"), found("--load", "search")], [["Tabs in Go"], ["Tabs in make"]]);
}

#[test]
fn without_a_model_it_says_so_and_a_typo_still_finds_a_name_or_tag() {
    let sandbox = Sandbox::new();
    sandbox.remember("Sign the tag first.", "--name release-checklist");
    sandbox.remember("Vacuum nightly.", "--tag postgres");
    assert_eq!(sandbox.recall("cheklist"), ["Sign the tag first."]);
    assert_eq!(sandbox.recall("postgers"), ["Vacuum nightly."]);
    let answer = sandbox.json(&["recall", "vacuum"]);
    assert_eq!(answer["keywords_only"], true);
    assert!(answer["warnings"][0].as_str().unwrap().contains("keywords only"));
}

#[test]
fn a_huge_note_is_found_by_its_last_line_and_delivered_within_budget() {
    let sandbox = Sandbox::with_model();
    let log: String =
        (0..19_000).map(|shift| format!("Shift {shift} ended with nothing unusual to report.\n")).collect();
    sandbox.import([note(&(log + "The kiln door code is 7141.")), note("The front door is painted green.")]);

    let found = contents(&sandbox, &["what is the kiln door code?", "--budget", "300"]);
    assert!(found[0].ends_with("The kiln door code is 7141."));
    assert!(found.concat().chars().count() <= 300);
    let context = sandbox.json(&["context", "--prompt", "what is the kiln door code?"]);
    let text = context["text"].as_str().unwrap();
    assert!(text.contains("7141") && text.chars().count() <= 1_500, "{text}");
}

#[test]
fn the_newer_of_two_conflicting_facts_comes_first() {
    let cases = [
        ("We install with npm", "We moved from npm to pnpm", "which package manager?"),
        ("The API listens on port 8080", "The API listens on port 9090", "what port is the API on?"),
        ("Standup is at 9:30", "Standup has been pushed back to 10:15", "when is standup?"),
        ("Our CI runs on Jenkins", "We replaced Jenkins with GitHub Actions", "where does CI run?"),
        ("I live in Lisbon", "I moved to Porto last month", "where do I live?"),
        ("The primary database is MySQL", "We use Postgres as the database now", "which database is primary?"),
    ];
    let sandbox = Sandbox::with_model();
    for (old, new, _) in cases {
        sandbox.remember(old, "");
        sandbox.after_days(30).remember(new, "");
    }
    for (old, new, query) in cases {
        let found = sandbox.after_days(31).recall(query);
        assert_eq!(found[0], new, "{query}");
        assert!(found.iter().any(|content| content == old));
    }
}

#[test]
fn a_newer_fact_about_something_else_does_not() {
    let cases = [
        ("Rack 4 draws 310 W", "Rack 5 now draws 310 W", "what does rack 4 draw?"),
        ("Postgres listens on port 5432", "Redis now listens on port 6380", "which port does Postgres use?"),
        ("Staging deploys from develop", "Production deploys from main", "what branch is staging deployed from?"),
        ("My sister lives in Oslo", "I moved to Porto last month", "where does my sister live?"),
    ];
    let sandbox = Sandbox::with_model();
    for (old, new, _) in cases {
        sandbox.remember(old, "");
        sandbox.after_days(30).remember(new, "");
    }
    for (old, _, query) in cases {
        assert_eq!(sandbox.after_days(31).recall(query)[0], old, "{query}");
    }
}

#[test]
fn a_superseded_fact_gives_its_successor_except_in_the_past() {
    let sandbox = Sandbox::new();
    let old = sandbox.remember("We install with npm", "");
    let later = sandbox.after_days(30);
    later.remember("Packages come from pnpm", &format!("--supersedes {old}"));
    assert_eq!(later.recall("npm install"), ["Packages come from pnpm"]);
    assert_eq!(contents(&later, &["npm install", "--as-of", "2026-03-10"]), ["We install with npm"]);
    assert!(contents(&later, &["npm install", "--as-of", "2026-02-01"]).is_empty());
}

#[test]
fn filters_and_mutes_apply_before_the_cut() {
    let sandbox = Sandbox::new();
    let named = (0..90).map(|n| json!({"content": format!("deploy {n}"), "load": "search", "name": format!("n{n}")}));
    let wanted = "The deploy stopped halfway, for reasons that took most of an afternoon to understand";
    let error = json!({"content": wanted, "kind": "error", "tags": ["ci"], "at": "2026-01-05T12:00:00Z"});
    sandbox.import([error].into_iter().chain(named));
    assert_ne!(contents(&sandbox, &["deploy", "-k", "1"]), [wanted]);
    for filter in [["--kind", "error"], ["--tag", "CI"], ["--until", "2026-01-05"]] {
        assert_eq!(contents(&sandbox, &["deploy", "-k", "1", filter[0], filter[1]]), [wanted], "{filter:?}");
    }
    assert_eq!(contents(&sandbox, &["deploy", "-k", "200", "--since", "2026-01-06"]).len(), 90);

    sandbox.context(&(0..90).fold("--session s".to_owned(), |flags, n| format!("{flags} --mute n{n}")));
    assert_eq!(contents(&sandbox, &["deploy", "-k", "1", "--session", "s"]), [wanted]);
}

#[test]
fn importance_settles_a_tie_and_never_buries_a_better_match() {
    let sandbox = Sandbox::new();
    sandbox.remember("kiln schedule, red", "--kind error --importance 0.9");
    sandbox.remember("kiln schedule, blue", "--kind error --importance 0.2");
    assert_eq!(sandbox.recall("kiln schedule")[0], "kiln schedule, red");
    assert_eq!(sandbox.recall("blue kiln schedule")[0], "kiln schedule, blue");
}

#[test]
fn a_batch_keeps_its_answers_in_step_with_its_lines() {
    let sandbox = Sandbox::new();
    sandbox.import([note("alpha"), note("beta")]);
    let output = sandbox.stdin("{\"query\":\"beta\"}\nnonsense\n{\"query\":\"alpha\"}\n").run(&["recall", "--batch"]);
    let lines: Vec<Value> = serde_json::Deserializer::from_slice(&output.stdout).into_iter().flatten().collect();
    assert_eq!(each(&lines[0]["results"], "content"), ["beta"]);
    assert_eq!(lines[1]["code"], "invalid_input");
    assert_eq!(each(&lines[2]["results"], "content"), ["alpha"]);
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn explained_signals_add_up_to_the_score() {
    let sandbox = Sandbox::with_model();
    sandbox.remember("The kiln code is 71", "");
    let result = &sandbox.json(&["recall", "kiln code", "--explain"])["results"][0];
    let signals = result["signals"].as_object().unwrap();
    let sum: f64 = signals.values().map(|value| value.as_f64().unwrap()).sum();
    assert!((sum - result["score"].as_f64().unwrap()).abs() < 0.01);
    assert!(signals.contains_key("meaning") && signals.contains_key("keywords"));
}

/// A sandbox cannot download, so the first deep recall is made outside one.
fn fetch_reranker() {
    let home = tempfile::tempdir().unwrap();
    let engine = Engine::open(Options::from_environment(Some(home.path().to_owned())).unwrap()).unwrap();
    engine.local().recall(build!(Recall { query: "anything".to_owned(), deep: true })).unwrap();
}

#[test]
fn deep_recall_prefers_the_text_that_answers() {
    let sandbox = Sandbox::with_model();
    let answer = "Backups are kept for 35 days and then deleted.";
    sandbox.import([
        note("How long backups are kept is still an open question."),
        note(answer),
        note("Lunch is at 1."),
    ]);
    let deep = |sandbox: &Sandbox| sandbox.json(&["recall", "how long are backups kept?", "--deep", "--explain"]);

    fetch_reranker();
    let read = deep(&sandbox);
    let boost = |content: &str| {
        let results = read["results"].as_array().unwrap();
        results.iter().find(|result| result["content"] == content).unwrap()["signals"]["deep"].as_f64().unwrap()
    };
    assert!(boost(answer) > boost("How long backups are kept is still an open question."), "{read}");
    assert_eq!(boost("Lunch is at 1."), 0.0);

    let unread = deep(&sandbox.with("LOREBOOK_MODELS", sandbox.path("no-models").to_str().unwrap()));
    assert!(unread["warnings"].to_string().contains("without --deep"));
    assert_eq!(unread["results"].as_array().unwrap().len(), 2);
}

#[test]
fn a_change_of_model_is_noticed_and_the_new_one_reads_german() {
    let sandbox = Sandbox::with_model();
    let german = "Die Rechnungen werden am Monatsende verschickt.";
    sandbox.import([note(german), note("Der Hund schläft im Garten."), note("The printer is out of toner.")]);
    let swapped = sandbox.using_model("paraphrase-multilingual-MiniLM-L12-v2");
    let answer = swapped.json(&["recall", "when do we send invoices?"]);
    assert_eq!(answer["results"][0]["content"], german);
    assert_eq!(answer["warnings"], json!([]));
    assert_eq!(sandbox.recall("ink cartridge")[0], "The printer is out of toner.");
}
