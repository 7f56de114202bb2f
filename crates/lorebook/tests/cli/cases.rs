//! The known kinds of fault that cross several features. `docs/contributing.md` lists every kind with its tests.

use serde_json::json;

use crate::agent::Agent;
use crate::sandbox::{Sandbox, each, lines};

#[test]
fn a_delivered_block_in_ten_transcripts_stores_nothing() {
    let agent = Agent::new(&Sandbox::new(), "s1");
    let shop = &agent.sandbox;
    shop.remember("Indent with tabs", "");
    let block = agent.start("startup");
    for number in 0..10 {
        let record = |role: &str, id: &str, text: &str| {
            let message = json!({"role": role, "content": [{"type": "text", "text": text}]});
            json!({"type": role, "uuid": format!("{id}-{number}"), "sessionId": format!("past-{number}"),
                   "cwd": shop.path("shop"), "timestamp": "2026-02-20T10:00:00Z", "message": message})
        };
        let mut records = vec![record("user", "a", &block), record("assistant", "b", &block)];
        // One real prompt shows that the transcripts were read.
        records.extend((number == 9).then(|| record("user", "c", &format!("{block}\nWhy is the build slow?"))));
        shop.write(&format!("past/{number}.jsonl"), lines(&records));
    }
    shop.json(&["import", "past", "--format", "claude-code"]);
    assert_eq!(shop.list(), ["Why is the build slow?", "Indent with tabs"]);
}

#[test]
fn one_projects_rule_is_in_no_context_recall_similar_or_insight_of_another() {
    let a = Sandbox::with_model();
    let b = a.repository("b");
    a.remember("use tabs", "");
    for session in ["s1", "s2", "s3"] {
        a.remember("No, use tabs", &format!("--kind correction --session {session}"));
    }
    let views = |project: &Sandbox| {
        project.json(&["insights", "run"]);
        [
            project.json(&["context"])["text"].to_string(),
            project.json(&["context", "--prompt", "should I use tabs?"])["text"].to_string(),
            project.json(&["recall", "use tabs"])["results"].to_string(),
            project.json(&["insights", "list"]).to_string(),
            project.json(&["insights", "suggest"]).to_string(),
            project.json(&["remember", "use tabs please"])["similar"].to_string(),
        ]
        .map(|view| view.contains("use tabs"))
    };
    assert_eq!((views(&a), views(&b)), ([true; 6], [false; 6]));
}

#[test]
fn another_prompt_a_later_clock_and_a_new_note_append_only_that_note() {
    let agent = Agent::new(&Sandbox::with_model(), "s1");
    agent.sandbox.remember("Indent with tabs", "--name tabs");
    agent.sandbox.remember("Run just deploy", "--description deploying");
    let preview = agent.sandbox.context("");
    assert!(agent.start("startup").contains("Indent with tabs"));
    assert_eq!(agent.prompt("Rename the cart module"), "");

    let later = Agent::new(&agent.sandbox.after_days(2), "s1");
    assert_eq!(later.sandbox.context(""), preview);
    later.sandbox.remember("Prices are in cents", "--name cents");
    let update = later.prompt("Now add a test for it");
    let items: Vec<&str> = update.lines().filter(|line| line.starts_with(['#', '-'])).collect();
    assert_eq!(items, ["## Added", "- [cents] Prices are in cents"]);
    assert_eq!(later.prompt("And update the changelog"), "");
}

#[test]
fn look_alikes_survive_maintain_and_a_denial_goes_to_review() {
    let shop = Sandbox::with_model();
    let notes = ["Rack 4 draws 310 W", "Rack 5 draws 310 W", "Use tabs", "Do not use tabs"];
    notes.iter().for_each(|note| drop(shop.remember(note, "")));
    shop.json(&["maintain"]);
    assert_eq!(shop.listed("content"), notes);
    let queue = shop.json(&["review"]);
    let denial = queue["items"].as_array().unwrap().iter().find(|item| item["difference"] == "negation").unwrap();
    assert_eq!(each(&denial["memories"], "content"), notes[2..]);
}

#[test]
fn forgetting_or_erasing_what_is_not_there_is_an_error() {
    let shop = Sandbox::new();
    shop.remember("stays", "");
    let erased = shop.remember("zebra-552", "");
    shop.json(&["forget", &erased, "--erase"]);
    for unknown in ["m.000000000000", "no-such-name", &erased] {
        shop.refuses(&["forget", unknown], "memory_not_found");
        shop.refuses(&["forget", unknown, "--erase"], "memory_not_found");
    }
    assert_eq!(shop.list(), ["stays"]);
}

#[test]
fn a_block_that_is_quoted_or_fenced_stores_nothing() {
    let agent = Agent::new(&Sandbox::new(), "s1");
    agent.sandbox.remember("Indent with tabs", "");
    let block = agent.start("startup");
    for pasted in [format!("```\n{block}\n```"), format!("> {}", block.replace('\n', "\n> ")), json!(block).to_string()]
    {
        agent.prompt(&pasted);
    }
    assert_eq!(agent.sandbox.list(), ["Indent with tabs"]);
}

#[test]
fn notes_that_differ_only_in_a_sign_that_is_no_punctuation_are_not_merged() {
    let shop = Sandbox::with_model();
    let pairs = [
        ("Copy the files to", [" .", " .."]),
        ("The delimiter is", [" ,", " :"]),
        ("Run go vet on", [" ./", " ./..."]),
    ];
    shop.import(pairs.iter().flat_map(|(start, ends)| ends.map(|end| json!({"content": format!("{start}{end}")}))));
    shop.json(&["maintain"]);
    assert_eq!(shop.list().len(), 6);
}

#[test]
fn arabic_and_hebrew_are_found_with_or_without_their_vowel_marks() {
    let shop = Sandbox::new();
    let cases = [("مَرْحَبًا بالعالم", "مرحبا"), ("كتاب جديد", "كِتَاب"), ("שָׁלוֹם לכולם", "שלום")];
    shop.import(cases.map(|(content, _)| json!({"content": content})));
    for (content, query) in cases {
        assert_eq!(shop.recall(query), [content]);
    }
}

#[test]
fn an_update_that_opens_with_its_verb_comes_before_what_it_replaces() {
    let shop = Sandbox::with_model();
    shop.remember("Node version is 18", "");
    shop.after_days(30).remember("Upgraded to Node 22", "");
    assert_eq!(shop.after_days(31).recall("which node version?"), ["Upgraded to Node 22", "Node version is 18"]);
}
