//! The jobs run with no daemon, and what they find reaches the user.

use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::agent::Agent;
use crate::sandbox::Sandbox;

/// The limit only keeps a fault from hanging the tests.
#[track_caller]
pub fn eventually(holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(100));
    }
}

fn with_faded_scratch() -> Sandbox {
    let sandbox = Sandbox::new().direct();
    sandbox.remember("Halfway through the rename", "--kind scratch");
    sandbox.after_days(60)
}

fn running_jobs(sandbox: &Sandbox) -> Agent {
    let agent = Agent::new(sandbox, "s1");
    Agent { sandbox: agent.sandbox.with("LOREBOOK_JOBS_BACKGROUND", "true"), ..agent }
}

fn notice_at_start(agent: &Agent) -> Value {
    agent.send("SessionStart", json!({"source": "startup"}))["systemMessage"].take()
}

#[test]
fn a_hook_starts_the_jobs_that_are_due() {
    let sandbox = with_faded_scratch();
    assert_eq!(sandbox.list().len(), 1);
    running_jobs(&sandbox).start("startup");
    eventually(|| sandbox.list().is_empty());
}

#[test]
fn the_mcp_server_runs_the_jobs_that_are_due() {
    let sandbox = with_faded_scratch();
    let mut server = sandbox.command(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    eventually(|| sandbox.list().is_empty());
    assert!(server.wait().unwrap().success());
}

#[cfg(target_os = "linux")]
#[test]
fn fifty_sessions_leave_no_process_behind() {
    let sandbox = with_faded_scratch();
    let (agent, home) = (running_jobs(&sandbox), sandbox.home().to_string_lossy().into_owned());
    for number in 0..50 {
        let start = json!({"hook_event_name": "SessionStart", "session_id": format!("s{number}")});
        agent.sandbox.stdin(start.to_string()).text(&["hook", "claude-code"]);
        agent.sandbox.text(&["mcp", "--home", &home]);
    }
    let is_ours = |process: std::fs::DirEntry| {
        std::fs::read(process.path().join("cmdline")).is_ok_and(|line| String::from_utf8_lossy(&line).contains(&home))
    };
    eventually(|| !std::fs::read_dir("/proc").unwrap().flatten().any(is_ours));
}

#[test]
fn the_user_hears_of_a_new_insight_once_and_the_model_does_not() {
    let sandbox = Sandbox::with_model().direct();
    for session in ["s1", "s2", "s3", "s4"] {
        Agent::new(&sandbox, session).fail("pytest", "ModuleNotFoundError: No module named 'yaml'");
    }
    sandbox.json(&["maintain"]);
    // Cursor cannot show a notice, so it must not use this one up.
    Agent { host: "cursor", ..Agent::new(&sandbox, "s5") }.send("sessionStart", json!({}));
    let answer = Agent::new(&sandbox, "s6").send("SessionStart", json!({"source": "startup"}));
    assert!(answer["systemMessage"].as_str().unwrap().contains("No module named 'yaml'"));
    assert_eq!(answer["hookSpecificOutput"], Value::Null);
    assert_eq!(notice_at_start(&Agent::new(&sandbox, "s7")), Value::Null);
}

#[test]
fn the_user_hears_of_an_expiry_a_month_before_at_the_start_of_a_session() {
    let sandbox = Sandbox::new().direct();
    sandbox.remember("Indent with tabs", "--name indent");
    assert_eq!(notice_at_start(&Agent::new(&sandbox.after_days(330), "s1")), Value::Null);
    let agent = Agent::new(&sandbox.after_days(340), "s2");
    assert!(notice_at_start(&agent).as_str().unwrap().contains("will expire from 2027-03-01 (indent)"));
    assert_eq!(agent.prompt("hello"), "");
    agent.sandbox.json(&["confirm", "indent"]);
    assert_eq!(notice_at_start(&Agent { session: "s3", ..agent }), Value::Null);
}
