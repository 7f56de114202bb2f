//! What one machine has learnt, and where its work stood, as the sessions of another are told it.

use serde_json::json;

use crate::agent::Agent;
use crate::sandbox::{Sandbox, each};
use crate::syncing::{holds, machines, settle};

const TASK: &str = "Move the invoice export to the new queue";
const RULE: &str = "From now on, use pnpm for installs.";
const OUTCOME: &str =
    "The export now runs on the billing queue, because the old worker dropped every job over ten megabytes.";

fn opening(machine: &Sandbox, session: &'static str) -> String {
    Agent::new(machine, session).opening()
}

fn turn_saying(machine: &Sandbox, words: &str) -> String {
    let turns = machine.json(&["list", "--kind", "turn"])["memories"].as_array().unwrap().clone();
    let turn = turns.iter().find(|turn| turn["content"].as_str().unwrap().contains(words)).unwrap();
    turn["id"].as_str().unwrap().to_owned()
}

fn lessons(machine: &Sandbox) -> Vec<String> {
    each(&machine.json(&["insights", "list"])["insights"], "id")
}

#[track_caller]
fn assert_gone(text: &str, a: &Sandbox, b: &Sandbox) {
    assert!(!holds(&a.path("folder"), text), "The folder holds {text:?}");
    assert!(a.files_holding(text).is_empty() && b.files_holding(text).is_empty(), "A store holds {text:?}");
}

/// A session in which one prompt is neither the first task nor the last, and states a rule among other things.
fn work(machine: &Sandbox) -> Agent {
    let agent = Agent::new(machine, "s1");
    agent.prompt(TASK);
    agent.prompt(&format!("The auditor is called Quillfeather. {RULE}"));
    agent.prompt("Make the export retry on a timeout");
    agent.run("make export-marmalade", "ok");
    agent.reply(&format!("Let me check the zebra log.\n\n{OUTCOME}"));
    agent
}

#[test]
fn a_rule_and_a_brief_arrive_with_their_words_and_no_others() {
    let (a, b) = machines();
    work(&a).send("PostCompact", json!({"compact_summary": "They talked about walruses."}));
    settle(&[&a, &b]);
    let told = opening(&b, "s2");
    assert!([RULE, TASK, OUTCOME].iter().all(|words| told.contains(words)), "{told}");
    for unsent in ["Quillfeather", "zebra", "walruses"] {
        assert!(!holds(&a.path("folder"), unsent), "{unsent}");
    }
    assert_eq!([&a, &b].map(|machine| machine.json(&["sync"])["sent"].clone()), [0, 0]);

    b.json(&["forget", &turn_saying(&b, "pnpm")]);
    settle(&[&b, &a]);
    assert!(!opening(&a, "s3").contains(RULE));
    a.json(&["restore", a.json(&["list", "--state", "trashed"])["memories"][0]["id"].as_str().unwrap()]);
    settle(&[&a, &b]);
    assert!(opening(&b, "s4").contains(RULE));

    [&a, &b].iter().for_each(|machine| drop(machine.json(&["sync", "--turns"])));
    assert_eq!(turn_saying(&b, "Quillfeather"), turn_saying(&a, "pnpm"));
    assert_eq!(Agent::new(&b, "s5").stored("turn").len(), 4);
    assert!(Agent::new(&b, "s5").prompt("Where were we?").contains("walruses"));
}

#[test]
fn erasing_a_turn_on_either_machine_erases_its_words_and_what_the_record_said_before() {
    let (a, b) = machines();
    work(&a);
    settle(&[&a, &b]);
    assert!(holds(&a.path("folder"), "marmalade") && holds(&a.path("folder"), "pnpm"));
    a.json(&["forget", "--erase", "--yes", &turn_saying(&a, "pnpm")]);
    settle(&[&a, &b]);
    assert_gone("pnpm", &a, &b);
    assert_gone("marmalade", &a, &b);
    assert!(opening(&b, "s2").contains(OUTCOME));

    b.json(&["forget", "--erase", "--yes", &turn_saying(&b, "billing queue")]);
    settle(&[&b, &a]);
    assert_gone("billing queue", &a, &b);

    // The other machine is then left with none of the session's turns, and this one is not.
    Agent::new(&a, "s1").prompt("ok");
    Agent::new(&a, "s1").run("make export-quince", "ok");
    for words in [TASK, "retry"] {
        a.json(&["forget", "--erase", "--yes", &turn_saying(&a, words)]);
    }
    Agent::new(&a, "s1").prompt("Add a limit to the export's retries");
    settle(&[&a, &b]);
    assert!(opening(&b, "s3").contains("Add a limit") && opening(&a, "s4").contains("Add a limit"));
    assert_gone("quince", &a, &b);
}

#[test]
fn a_reversal_travels_even_from_a_machine_that_had_not_heard_the_rule() {
    let (a, b) = machines();
    let rules = |machine: &Sandbox, session| -> String {
        opening(machine, session).lines().filter(|line| line.contains("[i.")).collect()
    };
    Agent::new(&a, "s1").prompt(RULE);
    settle(&[&a, &b]);
    Agent::new(&b.after_days(1), "s2").prompt("From now on, use yarn for installs.");
    settle(&[&b, &a]);
    let told = rules(&a, "s3");
    assert!(told.contains("yarn") && !told.contains("pnpm"), "{told}");

    Agent::new(&a.after_days(2), "s4").prompt("From now on, use tabs for indentation.");
    Agent::new(&b.after_days(3), "s5").prompt("From now on, use spaces for indentation.");
    Agent::new(&a.after_days(4), "s6").prompt(RULE);
    settle(&[&a, &b]);
    for told in [rules(&a, "s7"), rules(&b, "s8")] {
        assert!(told.contains("spaces") && told.contains("pnpm") && told.matches("[i.").count() == 2, "{told}");
    }
    assert_eq!([&a, &b].map(|machine| machine.json(&["sync"])["sent"].clone()), [0, 0]);
}

#[test]
fn a_projects_pitfalls_travel_until_retired_or_dismissed_and_a_machines_own_stay() {
    let (a, b) = machines();
    let agent = Agent::new(&a, "s1");
    for (wrong, right) in [("test", "check"), ("build", "bundle")] {
        agent.fail(&format!("npm run {wrong}"), &format!("npm error Missing script: \"{wrong}\""));
        agent.run(&format!("npm run {right}"), "ok");
    }
    agent.fail("python report.py", "bash: python: command not found");
    agent.run("python3 report.py", "ok");
    assert!(opening(&a, "s2").contains("python3"));
    settle(&[&a, &b]);
    let told = opening(&b, "s3");
    assert!(told.contains("npm run check") && told.contains("npm run bundle") && !told.contains("python3"), "{told}");
    assert_eq!((lessons(&a).len(), lessons(&b).len()), (3, 2));
    assert!(!Agent::new(&b, "s3").fail("python report.py", "bash: python: command not found").contains("python3"));
    assert!(!Agent::new(&b, "s3").stored("error").concat().contains("python3"));

    (0..3).for_each(|_| drop(Agent::new(&b, "s4").run("npm run test", "ok")));
    settle(&[&b, &a]);
    assert!(!opening(&a, "s5").contains("npm run check"));

    // New evidence on one machine does not outvote a dismissal on the other.
    b.json(&["insights", "dismiss", &lessons(&b)[0]]);
    for (day, session) in [(1, "s6"), (2, "s7")] {
        Agent::new(&a.after_days(day), session).fail("npm run build", "npm error Missing script: \"build\"");
        a.json(&["sync"]);
    }
    settle(&[&b, &a]);
    let told = opening(&a, "s8");
    assert!(!told.contains("npm run bundle") && told.contains("python3"), "{told}");
}
