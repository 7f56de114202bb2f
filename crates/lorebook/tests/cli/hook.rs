//! What a hook tells the model, and that it never hurts the agent.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::agent::Agent;
use crate::sandbox::{Sandbox, each};

fn agent_with_a_rule() -> Agent {
    let sandbox = Sandbox::new();
    sandbox.remember("Indent with tabs", "");
    Agent::new(&sandbox, "s1")
}

#[test]
fn the_block_is_sent_once_then_differences_and_again_when_it_is_lost() {
    let agent = agent_with_a_rule();
    assert!(agent.start("startup").contains("Indent with tabs"));
    assert_eq!(agent.prompt("hello"), "");
    agent.sandbox.remember("Ship on Tuesdays", "");
    agent.succeed("ls");
    let update = agent.start("resume");
    assert!(update.contains("Ship on Tuesdays") && !update.contains("tabs"));
    for source in ["compact", "clear", "fork"] {
        let block = agent.start(source);
        assert!(block.contains("Ship on Tuesdays") && block.contains("tabs"), "{source}");
        assert_eq!(agent.prompt("go on"), "");
    }
}

#[test]
fn a_session_keeps_the_project_that_it_started_in() {
    let agent = agent_with_a_rule().direct();
    agent.start("startup");
    for folder in ["shop/vendor/lib", "blog"] {
        assert_eq!(Agent { sandbox: agent.sandbox.repository(folder), ..agent.clone() }.prompt(folder), "");
    }
    assert_eq!(agent.stored("turn"), ["shop/vendor/lib", "blog"]);
    assert_eq!(each(&agent.sandbox.json(&["project", "list"])["projects"], "name"), ["shop"]);
}

#[test]
fn a_host_that_does_not_signal_compaction_gets_the_block_again() {
    let claude = agent_with_a_rule();
    let gemini = Agent { host: "gemini", sandbox: claude.sandbox.with("LOREBOOK_HOOK_REOPEN_TURNS", "3"), ..claude };
    let has_block = |_| gemini.told("BeforeAgent", json!({"prompt": "go on"})).contains("tabs");
    assert_eq!([(); 7].map(has_block), [true, false, false, true, false, false, true]);
}

#[test]
fn a_full_store_fits_each_hosts_cap_and_says_what_is_missing() {
    let sandbox = Sandbox::new();
    sandbox.import(
        (0..190).map(|number| json!({"content": format!("Note {number} {}", "窯🔥".repeat(150)), "load": "always"})),
    );
    sandbox.remember("Never push to main", "--pin");
    let claude = Agent::new(&sandbox, "s1").start("startup");
    let codex = Agent { host: "codex", ..Agent::new(&sandbox, "s2") }.start("startup");
    assert!((9_000..=10_000).contains(&claude.encode_utf16().count()));
    assert!((8_000..=10_000).contains(&codex.len()));
    for block in [claude, codex] {
        let left_out = 190 - block.matches("] Note ").count();
        assert!(block.contains("Never push to main") && block.contains(&format!("{left_out} more memories")));
    }
}

#[test]
fn an_earlier_sessions_answer_is_recalled_for_a_prompt_that_needs_it() {
    let sandbox = Sandbox::with_model();
    let first = Agent::new(&sandbox, "s1");
    first.reply("Checkout times out because the payment gateway's connection pool holds only four connections.");
    assert_eq!(first.prompt("Why does checkout time out on the payment gateway?"), "");
    let second = Agent::new(&sandbox, "s2");
    assert_eq!(second.prompt("ok thanks"), "");
    assert!(second.prompt("Checkout times out at the payment gateway again. Why?").contains("only four connections"));
}

#[test]
fn a_model_that_is_named_late_gets_its_notes_at_the_next_turn_and_at_the_next_start() {
    let agent = agent_with_a_rule();
    agent.sandbox.remember("Keep answers short", "--model claude-opus*");
    assert!(!agent.start("startup").contains("short"));
    agent.send("Stop", json!({"model": "claude-opus-5[1m]"}));
    assert!(agent.prompt("go on").contains("Keep answers short"));
    assert!(Agent::new(&agent.sandbox, "s2").start("startup").contains("Keep answers short"));
}

#[test]
fn a_subagent_gets_a_block_only_if_the_user_opts_in() {
    let agent = agent_with_a_rule();
    agent.start("startup");
    assert_eq!(agent.told("SubagentStart", json!({"agent_id": "a1"})), "");
    agent.sandbox.json(&["config", "set", "context.subagents", "true"]);
    assert!(agent.told("SubagentStart", json!({"agent_id": "a1"})).contains("tabs"));
}

#[test]
fn a_host_that_also_runs_claude_codes_hook_is_told_once() {
    let borrowed = agent_with_a_rule();
    let start = |agent: &Agent| agent.send("sessionStart", json!({"cursor_version": "3"}));
    assert!(start(&borrowed)["additional_context"].as_str().unwrap().contains("tabs"));

    borrowed.sandbox.json(&["setup", "cursor", "--yes"]);
    let borrowed = Agent { session: "s2", ..borrowed };
    assert_eq!(start(&borrowed), Value::Null);
    assert!(start(&Agent { host: "cursor", ..borrowed })["additional_context"].as_str().unwrap().contains("tabs"));
}

#[test]
fn bad_arguments_and_bad_input_exit_zero_in_silence() {
    let sandbox = Sandbox::new().direct();
    for input in [&b""[..], b"{\"prompt\": ", b"[]", b"{}", b"\xff\xfe"] {
        assert_eq!(sandbox.stdin(input).text(&["hook", "codex"]), "");
    }
    for arguments in
        [&["hook"][..], &["hook", "vim"], &["--json", "--what", "hook", "gemini"], &["hook", "gemini", "-g", "--all"]]
    {
        assert_eq!(sandbox.text(arguments), "");
    }
    assert_eq!(sandbox.at("noon").text(&["hook", "codex"]), "");
    assert!(!sandbox.run(&["remember", "hook", "--what"]).status.success());
    let checks = each(&sandbox.json(&["doctor"])["checks"], "name");
    assert!(["codex last failure", "gemini last failure"].iter().all(|name| checks.contains(&(*name).to_owned())));
}

#[test]
fn stdin_left_open_does_not_hold_the_hook() {
    let agent = agent_with_a_rule();
    let printed_after = |sandbox: &Sandbox, input: &str| {
        let mut hook =
            sandbox.command(&["hook", "claude-code"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut left_open = hook.stdin.take().unwrap();
        left_open.write_all(input.as_bytes()).unwrap();
        let output = hook.wait_with_output().unwrap();
        assert!(output.status.success());
        String::from_utf8(output.stdout).unwrap()
    };
    assert!(
        printed_after(&agent.sandbox, r#"{"hook_event_name": "SessionStart", "session_id": "s1"}"#).contains("tabs")
    );
    assert_eq!(printed_after(&agent.sandbox.with("LOREBOOK_HOOK_DEADLINE_MS", "200"), "{"), "");
}

#[test]
fn a_locked_store_still_delivers_and_the_rest_is_stored_later() {
    let agent = agent_with_a_rule().direct();
    agent.while_locked(|| {
        assert!(agent.start("startup").contains("tabs"));
        agent.fail("make", "no rule to make target");
        agent.succeed("./configure && make");
        agent.reply("It builds.");
    });

    assert_eq!(agent.prompt("thanks"), "");
    assert_eq!(agent.stored("turn"), ["It builds.", "thanks"]);
    assert!(agent.stored("error")[0].ends_with("What worked: ./configure"));
}

#[test]
fn an_embedder_that_never_answers_costs_neither_the_block_nor_the_capture() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let agent = agent_with_a_rule().direct();
    let endpoint = format!("http://{}/v1", silent.local_addr().unwrap());
    let sandbox = agent.sandbox.with("LOREBOOK_EMBEDDING_ENDPOINT", &endpoint).with("LOREBOOK_EMBEDDING_MODEL", "slow");
    let waiting = Agent { sandbox, ..agent.clone() };
    assert!(waiting.prompt("Where is the kiln's controller configured?").contains("tabs"));
    assert_eq!(agent.stored("turn"), ["Where is the kiln's controller configured?"]);
}

#[test]
fn a_deadline_too_short_for_anything_is_logged_and_is_no_failure_to_the_host() {
    let agent = agent_with_a_rule();
    let mut hook = agent.sandbox.with("LOREBOOK_HOOK_DEADLINE_MS", "1").command(&["hook", "claude-code"]);
    let mut hook = hook.stdin(Stdio::piped()).spawn().unwrap();
    let _left_open = hook.stdin.take();
    assert!(hook.wait().unwrap().success());
    assert!(agent.sandbox.text(&["doctor"]).contains("hook.deadline_ms"));
    let next = agent.send("SessionStart", json!({}));
    assert!(next["systemMessage"].as_str().unwrap().contains("deadline") && next.to_string().contains("tabs"));
}

#[test]
fn a_broken_store_is_reported_once_and_nothing_is_lost() {
    let agent = agent_with_a_rule().direct();
    agent.start("startup");
    let [database, aside] = ["lorebook.db", "aside"].map(|name| agent.sandbox.home().join(name));
    match &agent.sandbox.database {
        Some(postgres) => drop(postgres.run("ALTER TABLE memories RENAME TO aside").unwrap()),
        None => std::fs::rename(&database, &aside).and_then(|()| std::fs::create_dir(&database)).unwrap(),
    }

    let first = agent.send("SessionStart", json!({"source": "compact"}));
    assert!(first["systemMessage"].as_str().unwrap().contains("hook failed"));
    assert_eq!(agent.prompt("while it was broken"), "");
    let report = agent.sandbox.json_with_status(&["doctor"], 1);
    assert_eq!(each(&report["checks"], "name")[..2], ["store", "spool"]);
    assert!(!report.to_string().contains("while it was"));

    match &agent.sandbox.database {
        Some(postgres) => drop(postgres.run("ALTER TABLE aside RENAME TO memories").unwrap()),
        None => std::fs::remove_dir(&database).and_then(|()| std::fs::rename(&aside, &database)).unwrap(),
    }
    assert!(agent.prompt("and after").contains("tabs"));
    assert_eq!(agent.stored("turn"), ["while it was broken", "and after"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_block_that_the_host_did_not_read_is_sent_again() {
    let agent = agent_with_a_rule();
    let unwritable = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let mut hook =
        agent.sandbox.command(&["hook", "claude-code"]).stdin(Stdio::piped()).stdout(unwritable).spawn().unwrap();
    hook.stdin.take().unwrap().write_all(br#"{"hook_event_name": "SessionStart", "session_id": "s1"}"#).unwrap();
    assert!(hook.wait().unwrap().success());
    assert!(agent.send("UserPromptSubmit", json!({"prompt": "hello"})).to_string().contains("tabs"));
}
