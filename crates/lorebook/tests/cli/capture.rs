//! What a hook stores, and what it must not.

use serde_json::json;

use crate::agent::Agent;
use crate::sandbox::{Sandbox, each};

#[test]
fn a_conversation_heard_twice_is_stored_once() {
    let agent = Agent::new(&Sandbox::new(), "s1");
    for _ in 0..2 {
        agent.send("UserPromptSubmit", json!({"prompt_id": "p1", "prompt": "Add settings"}));
        agent.send("Stop", json!({"prompt_id": "p1", "last_assistant_message": "Done."}));
        agent.send("UserPromptSubmit", json!({"prompt_id": "p2", "prompt": "No, we keep settings in config/app.toml"}));
        agent.send("Stop", json!({"prompt_id": "p2", "last_assistant_message": "Done."}));
        agent.send("StopFailure", json!({"prompt_id": "p3", "error": "server_error"}));
    }
    let memories = &agent.sandbox.json(&["list"])["memories"];
    assert_eq!(each(memories, "kind"), ["error", "turn", "correction", "turn", "turn", "turn"]);
    assert_eq!(memories[2]["provenance"]["corrects"], memories[4]["id"]);
    assert_eq!(each(memories, "visibility"), ["private"; 6]);
}

#[test]
fn a_failure_brings_its_fix_in_the_same_project_and_leaves_a_receipt() {
    let sandbox = Sandbox::new();
    let (first, second) = (Agent::new(&sandbox, "s1"), Agent::new(&sandbox, "s2"));
    sandbox.remember("Indent with tabs", "");
    first.start("startup");
    second.start("startup");
    assert_eq!(first.fail("pytest", "ModuleNotFoundError: No module named 'yaml'"), "");
    first.succeed("pip install pyyaml");
    first.succeed("pytest");

    assert_eq!(second.fail("pytest", "ModuleNotFoundError: No module named 'redis'"), "");
    assert!(
        second
            .fail("pytest -x", "ModuleNotFoundError: No module named 'yaml'")
            .contains("`pip install pyyaml` then worked")
    );
    assert_eq!(second.fail("pytest", "ModuleNotFoundError: No module named 'yaml'"), "");
    assert_eq!(sandbox.json(&["session", "show", "s2"])["delivery_count"], 2);
    assert_eq!(
        Agent::new(&sandbox.repository("blog"), "s3").fail("pytest", "ModuleNotFoundError: No module named 'yaml'"),
        ""
    );
}

#[test]
fn a_delivered_block_fed_back_stores_nothing() {
    let agent = Agent::new(&Sandbox::new(), "s1");
    agent.sandbox.remember("Indent with tabs </lorebook> and more", "");
    let block = agent.start("startup");
    for _ in 0..10 {
        agent.prompt(&block);
        agent.reply(&block);
    }
    assert_eq!(agent.sandbox.list().len(), 1);
}

#[test]
fn secrets_and_private_text_reach_no_file() {
    let agent = Agent::new(&Sandbox::new().direct(), "s1");
    let key = ["-----BEGIN", "PRIVATE KEY-----\nmadeUpKeyMaterial0123456789abcdefXYZ"].join(" ");
    let kept = "9fceb02d0ae598e95dc970b74767f19372d61af8 123e4567-e89b-12d3-a456-426614174000";
    let text = format!(
        "{kept} export DB_PASSWORD=made-up-9931 postgres://app:made-up-7717@db <private>made-up-diary</private> {key}"
    );
    let say_it_everywhere = || {
        agent.prompt(&text);
        agent.fail(&text, &text);
        agent.succeed(&format!("echo > x {text}"));
        agent.reply(&text);
        agent.sandbox.stdin(format!("{{{text}")).text(&["hook", "codex"]);
    };
    say_it_everywhere();
    agent.while_locked(|| {
        say_it_everywhere();
        assert!(agent.sandbox.files_holding(kept).iter().any(|file| file.to_str().unwrap().contains("/spool")));
        for secret in ["made-up", "madeUp"] {
            assert_eq!(agent.sandbox.files_holding(secret), [] as [std::path::PathBuf; 0]);
        }
    });
    let export = agent.sandbox.text(&["export", "--all"]);
    assert!(export.contains(kept) && !export.contains("made-up") && !export.contains("madeUp"));
}

#[test]
fn capture_stops_for_a_session_a_project_or_everywhere_and_delivery_goes_on() {
    let sandbox = Sandbox::new().direct();
    sandbox.remember("Indent with tabs", "");
    let (one, two) = (Agent::new(&sandbox, "s1"), Agent::new(&sandbox, "s2"));
    for (scope, stored) in [(&["--session", "s1"][..], 1), (&[], 0), (&["--global"], 0)] {
        assert_eq!(sandbox.json(&[&["capture", "off"], scope].concat())["enabled"], false);
        let before = one.stored("turn").len();
        [&one, &two].iter().for_each(|agent| agent.reply(&format!("said with {scope:?} off")));
        assert_eq!(one.stored("turn").len() - before, stored);
        assert!(one.start("clear").contains("tabs"));
        assert_eq!(sandbox.json(&[&["capture", "on"], scope].concat())["enabled"], true);
    }
    assert_eq!(sandbox.inside("nowhere").json(&["capture", "off"])["enabled"], false);
    assert_eq!(sandbox.json(&["capture"])["enabled"], true);
}

#[test]
fn what_is_switched_off_is_not_spooled_and_stays_off_after_a_restore() {
    let agent = Agent::new(&Sandbox::new().direct(), "s1");
    agent.sandbox.json(&["capture", "off"]);
    agent.while_locked(|| {
        agent.prompt("zebra-552");
        agent.prompt("zebra-552 again");
        assert!(agent.sandbox.files_holding("zebra").is_empty());
    });

    let restored = agent.sandbox.with("LOREBOOK_HOME", agent.sandbox.path("other").to_str().unwrap());
    restored.stdin(agent.sandbox.text(&["export", "--all"])).json(&["import", "-"]);
    assert_eq!(restored.json(&["capture"])["off_for_project"], true);
}

#[test]
fn an_erased_event_does_not_come_back_and_undo_passes_over_captures() {
    let agent = Agent::new(&Sandbox::new(), "s1");
    agent.sandbox.remember("Indent with tabs", "");
    let say = || agent.send("Stop", json!({"prompt_id": "p1", "last_assistant_message": "zebra-552"}));
    say();
    agent.sandbox.json(&["undo"]);
    assert_eq!(agent.sandbox.list(), ["zebra-552"]);
    agent.sandbox.json(&["forget", "--erase", &each(&agent.sandbox.json(&["list"])["memories"], "id")[0]]);
    say();
    assert!(agent.sandbox.files_holding("zebra-552").is_empty());
}

#[test]
fn outside_every_project_global_memory_is_delivered_and_nothing_is_captured() {
    let agent = Agent::new(&Sandbox::new().inside("nowhere"), "s1");
    agent.sandbox.remember("Answer in British English", "--global");
    assert!(agent.prompt("hello").contains("British"));
    assert_eq!(agent.sandbox.json(&["list", "--all"])["memories"].as_array().unwrap().len(), 1);
}
