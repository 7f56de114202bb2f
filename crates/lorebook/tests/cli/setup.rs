//! `setup` and `doctor`, in a throwaway user's folder. How each file is edited is tested in `lorebook-hosts`.

use serde_json::Value;

use crate::sandbox::{Sandbox, each};

const SETTINGS: &str = "user/.claude/settings.json";

fn with_claude_code(settings: &str) -> Sandbox {
    let sandbox = Sandbox::on(None).direct();
    sandbox.inside("user/.claude").write("settings.json", settings);
    sandbox
}

fn read(sandbox: &Sandbox, file: &str) -> String {
    std::fs::read_to_string(sandbox.path(file)).unwrap()
}

fn verdict_on(sandbox: &Sandbox, name: &str) -> Value {
    let report = sandbox.json(&["doctor"]);
    report["checks"].as_array().unwrap().iter().find(|check| check["name"] == name).unwrap()["status"].clone()
}

#[test]
fn nothing_changes_without_agreement() {
    let sandbox = with_claude_code("{}");
    let plan = sandbox.text(&["setup", "--dry-run"]);
    assert!(plan.contains("settings.json") && plan.contains("capture your prompts") && plan.contains("auto memory"));
    assert!(sandbox.refuses(&["setup"], "invalid_input").contains("--yes"));
    assert_eq!(read(&sandbox, SETTINGS), "{}");
    assert!(!sandbox.home().exists() && !sandbox.path("user/.claude.json").exists());
    Sandbox::new().direct().refuses(&["setup", "--yes"], "invalid_input");
}

#[test]
fn installed_hosts_are_connected_once_and_put_back_as_they_were() {
    let mine = "{\n  // mine\n  \"hooks\": {\n    \"Stop\": [\n      { \"hooks\": [{ \"command\": \"say done\" }] }\n    ]\n  }\n}\n";
    let sandbox = with_claude_code(mine);
    sandbox.inside("user/.codex");
    assert_eq!(verdict_on(&sandbox, "codex"), "warning");

    let first = sandbox.json(&["setup", "--yes"]);
    assert_eq!(each(&first["changes"], "host"), ["claude-code", "claude-code", "codex", "codex"]);
    assert!(first["notes"].to_string().contains("trust"));
    let installed = read(&sandbox, SETTINGS);
    assert_eq!(each(&sandbox.json(&["setup"])["changes"], "action"), ["keep"; 4]);
    assert_eq!(read(&sandbox, SETTINGS), installed);
    assert_eq!(verdict_on(&sandbox, "codex mcp"), "ok");
    assert_eq!(verdict_on(&sandbox.with("LOREBOOK_HOME", "elsewhere"), "codex mcp"), "warning");

    assert_eq!(each(&sandbox.json(&["setup", "--uninstall", "--yes"])["changes"], "action"), ["remove"; 4]);
    assert_eq!(read(&sandbox, SETTINGS), mine);
}

#[test]
fn a_file_that_does_not_parse_is_left_alone_and_the_rest_is_done() {
    let sandbox = with_claude_code("{\"hooks\": ");
    let report = sandbox.json_with_status(&["setup", "--yes"], 1);
    assert_eq!(each(&report["changes"], "action"), ["refuse", "add"]);
    assert!(report["changes"][0]["error"]["message"].as_str().unwrap().contains("not valid JSON"));
    assert_eq!(read(&sandbox, SETTINGS), "{\"hooks\": ");
    assert_eq!(sandbox.json_with_status(&["doctor"], 1)["ok"], false);
}

#[cfg(unix)]
#[test]
fn the_registered_line_needs_nothing_from_the_environment() {
    let sandbox = with_claude_code("{}");
    let sandbox = sandbox.with("LOREBOOK_HOME", "it's $here");
    sandbox.json(&["setup", "--yes", "--no-capture"]);
    sandbox.json(&["config", "set", "hook.deadline_ms", "60000"]);
    sandbox.json(&["config", "set", "jobs.background", "false"]);
    sandbox.remember("Indent with tabs", "");
    assert_eq!(verdict_on(&sandbox, "claude-code hooks"), "note");

    let settings: Value = serde_json::from_str(&read(&sandbox, SETTINGS)).unwrap();
    let line = settings["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"].as_str().unwrap();
    let event = serde_json::json!({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "hi", "cwd": sandbox.path("shop")});
    let output = sandbox
        .program("/bin/sh")
        .env_clear()
        .current_dir("/")
        .args(["-c", &format!("echo '{event}' | {line}")])
        .output()
        .unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().contains("tabs"));
    assert_eq!(sandbox.list(), ["Indent with tabs"]);
    assert_eq!(verdict_on(&sandbox, "claude-code UserPromptSubmit"), "ok");
}

#[test]
fn doctor_tries_the_model() {
    let sandbox = Sandbox::with_model().direct();
    assert_eq!(verdict_on(&sandbox, "model"), "ok");
    assert_eq!(verdict_on(&sandbox.with("LOREBOOK_MODELS", "empty"), "model"), "warning");
}

#[test]
fn setup_says_when_capture_stays_off() {
    let sandbox = with_claude_code("{}");
    assert!(sandbox.text(&["setup", "--yes", "--no-capture"]).contains("Capture is off"));
    assert!(sandbox.text(&["setup", "--yes"]).contains("Capture is off"));
}
