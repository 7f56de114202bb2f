//! What one host does that the others do not.

use lorebook_store::{Durability, Identity};
use serde_json::{Value, json};

use crate::agent::Agent;
use crate::sandbox::{Sandbox, lines};

/// The records of a Claude Code session in which these were said, by turns. A record's id depends only on its words.
fn transcript(sandbox: &Sandbox, session: &str, said: &[&str]) -> Vec<Value> {
    let record = |(place, text): (usize, &&str)| {
        let uuid = format!("{:0>36}", lorebook_core::digest::short(text));
        json!({"type": if place % 2 == 0 { "user" } else { "assistant" }, "uuid": uuid, "promptId": uuid,
               "sessionId": session, "cwd": sandbox.path("shop"), "message": {"content": text}})
    };
    said.iter().enumerate().map(record).collect()
}

#[test]
fn a_timers_prompt_and_its_reply_are_not_the_users_conversation() {
    let shop = Sandbox::new();
    let agent = Agent::new(&shop, "s1");
    let timer = format!("Check the deploy. {}", "Always report on every pod. ".repeat(50));
    let stop = |reply: &str| {
        let timers = json!([{"id": "c1", "prompt": format!("{}… [+418 chars]", &timer[..1_000])}]);
        agent.send("Stop", json!({"last_assistant_message": reply, "session_crons": timers}));
    };
    agent.prompt("/loop 5m check the deploy");
    stop("Scheduled.");
    agent.prompt(&timer);
    agent.fail("make status", "error: the cluster is gone");
    stop("Still deploying.");
    agent.send("UserPromptSubmit", json!({"prompt": "Wake up", "source": "schedule_wakeup"}));
    stop("Awake.");
    agent.prompt("Cancel the loop");
    stop("Cancelled.");
    assert_eq!(agent.stored("turn"), ["/loop 5m check the deploy", "Scheduled.", "Cancel the loop", "Cancelled."]);
    assert_eq!(agent.stored("error").len(), 1);

    let mut records = transcript(&shop, "s2", &["Watch it", "Watching.", "Look", "No change.", "Stop", "Stopped."]);
    records[2]["isMeta"] = true.into();
    records.insert(2, json!({"type": "system", "subtype": "scheduled_task_fire", "sessionId": "s2"}));
    shop.write("s2.jsonl", lines(&records));
    shop.json(&["import", "s2.jsonl"]);
    assert_eq!(agent.stored("turn")[4..], ["Watch it", "Watching.", "Stop", "Stopped."]);
}

#[test]
fn what_a_fork_has_copied_is_stored_once_whichever_file_comes_first() {
    let shop = Sandbox::new();
    shop.write("past/a.jsonl", lines(&transcript(&shop, "a", &["Plan it", "Planned.", "Use a queue", "Queued."])));
    shop.write("past/b.jsonl", lines(&transcript(&shop, "b", &["Plan it", "Planned.", "Use a cron", "Timed."])));
    for path in ["past/b.jsonl", "past"] {
        shop.json(&["import", path]);
    }
    let expected = ["a | Plan it", "a | Planned.", "b | Use a cron", "b | Timed.", "a | Use a queue", "a | Queued."];
    assert_eq!(shop.listed("session content"), expected);
}

#[test]
fn a_gemini_session_that_format_1_captured_is_not_imported_again() {
    let shop = Sandbox::new().direct();
    // Its hooks keyed a turn by its time, and kept a trail with only these fields.
    let agent = Agent::new(&shop, "old");
    agent.send("UserPromptSubmit", json!({"prompt": "Build it", "prompt_id": "2026-03-01T09:00:00Z"}));
    let (store, identity) = (agent.store(), Identity::local());
    let writer = store.write(&identity, Durability::Full).unwrap();
    let stored = writer.trail_of("old").unwrap().unwrap();
    let trail = json!({"first_turn": stored.trail.first_turn, "last_prompt": stored.trail.last_prompt, "open": []});
    writer.put_trail(&stored.scope, "old", &serde_json::from_value(trail).unwrap(), Default::default()).unwrap();
    writer.commit().unwrap();

    let gemini = Agent { host: "gemini", ..Agent::new(&shop, "new") };
    gemini.send("BeforeAgent", json!({"prompt": "Build it"}));
    shop.write("agent/.project_root", shop.path("shop").to_string_lossy().as_bytes());
    for session in ["old", "new"] {
        let records = [
            json!({"sessionId": session, "projectHash": "ab"}),
            json!({"id": "1", "type": "user", "content": "Build it"}),
            json!({"id": "2", "type": "gemini", "content": "Built."}),
        ];
        shop.write(&format!("agent/chats/session-{session}.jsonl"), lines(&records));
    }
    assert!(shop.asides(&["import", "agent/chats"]).contains("earlier release"));
    assert_eq!(shop.listed("session content"), ["old | Build it", "new | Build it", "new | Built."]);
}

#[test]
fn cursor_gets_its_block_again_after_a_compaction() {
    let shop = Sandbox::new();
    shop.remember("Use tabs", "");
    let cursor = Agent { host: "cursor", ..Agent::new(&shop, "s1") };
    let is_told = |event| cursor.send(event, json!({"prompt": "ok"})).to_string().contains("Use tabs");
    let events = ["sessionStart", "beforeSubmitPrompt", "preCompact", "beforeSubmitPrompt", "beforeSubmitPrompt"];
    assert_eq!(events.map(is_told), [true, false, false, true, false]);
}

#[test]
fn setup_follows_claude_codes_older_file_and_says_when_its_hooks_are_managed() {
    let root = Sandbox::new().direct().inside("");
    root.write("user/.claude/.config.json", "{}");
    let set_up = || root.run(&["setup", "claude-code", "--yes", "--no-model"]);
    let is_warned = |output: std::process::Output| {
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).contains("organisation's settings")
    };
    assert!(!is_warned(set_up()));
    assert!(std::fs::read_to_string(root.path("user/.claude/.config.json")).unwrap().contains("lorebook"));
    assert!(!root.path("user/.claude.json").exists());
    root.write("managed/managed-settings.d/hooks.json", r#"{"allowManagedHooksOnly": true}"#);
    assert!(is_warned(set_up()));
}

#[test]
fn copilots_reply_is_captured_when_its_log_appears_only_after_the_hook_has_begun() {
    let shop = Sandbox::new();
    let (agent, log) = (Agent { host: "copilot", ..Agent::new(&shop, "s1") }, "session-state/s1/events.jsonl");
    let records = [
        json!({"type": "assistant.turn_start"}),
        json!({"type": "assistant.message", "data": {"content": "It starts now."}}),
        json!({"type": "hook.start", "data": {"hookType": "agentStop"}}),
    ];
    std::thread::scope(|threads| {
        threads.spawn(|| {
            std::thread::sleep(std::time::Duration::from_millis(500));
            shop.write(log, lines(&records));
        });
        agent
            .send("Stop", json!({"timestamp": "2026-03-01T09:00:00Z", "transcript_path": shop.path("shop").join(log)}));
    });
    assert_eq!(agent.stored("turn"), ["It starts now."]);
}

#[test]
fn hooks_that_run_side_by_side_send_each_memory_once() {
    let shop = Sandbox::new();
    shop.remember("Use tabs", "");
    shop.remember("Migrations are never edited", "--path db/**");
    for session in ["s1", "s2", "s3"] {
        let agent = Agent::new(&shop, session);
        let at_once = |hooks: [&(dyn Fn() -> String + Sync); 2]| {
            std::thread::scope(|threads| {
                hooks.map(|hook| threads.spawn(hook)).map(|hook| hook.join().unwrap()).concat()
            })
        };
        let told = at_once([&|| agent.opening(), &|| agent.prompt("Once more")]);
        assert_eq!(told.matches("Use tabs").count(), 1, "{told}");
        let told = at_once([&|| agent.open("Read", "db/1.sql"), &|| agent.open("Read", "db/2.sql")]);
        assert_eq!(told.matches("never edited").count(), 1, "{told}");
    }
}
