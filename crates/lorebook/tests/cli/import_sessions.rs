//! Sessions of Gemini CLI and OpenCode that are one JSON document. `tests/e2e` imports what the real programs write.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

#[track_caller]
fn check(shop: &Sandbox, name: &str, session: &Value, format: &str) {
    for text in [format!("{session:#}"), session.to_string()] {
        shop.write(name, text);
        assert_eq!(
            shop.inside("user").json(&["import", &shop.path("shop/agent").to_string_lossy()])["formats"],
            json!([format])
        );
    }
    let mut listed = shop.listed("scope kind content");
    listed.retain(|memory| memory.contains("| turn |"));
    assert_eq!(listed, ["shop | turn | Build it", "shop | turn | It is broken."]);
    assert!(shop.text(&["list", "--kind", "error"]).contains("make"));
}

#[test]
fn an_older_gemini_session_goes_to_the_project_that_its_folder_names() {
    let shop = Sandbox::new();
    shop.write("agent/.project_root", shop.path("shop").to_string_lossy().as_bytes());
    shop.write("agent/plans/plan.md", "Not a memory");
    let result = json!([{"functionResponse": {"response": {"output": "Output: make: no rule\nExit Code: 2"}}}]);
    let call = json!({"id": "c1", "name": "run_shell_command", "args": {"command": "make"}, "status": "success", "result": result});
    let messages = json!([
        {"id": "1", "type": "info", "content": "An update is out"},
        {"id": "2", "type": "user", "content": [{"text": "Build it"}, {"text": "--- Content from referenced files ---"}, {"text": "all:"}]},
        {"id": "3", "type": "gemini", "content": "", "toolCalls": [call]},
        {"id": "4", "type": "gemini", "content": "It is broken."},
    ]);
    check(
        &shop,
        "agent/chats/session-1.json",
        &json!({"sessionId": "s1", "projectHash": "ab", "messages": messages}),
        "gemini",
    );
}

#[test]
fn an_opencode_export_gives_what_was_typed_and_the_last_reply() {
    let shop = Sandbox::new();
    let state = json!({"status": "completed", "input": {"command": "make"}, "output": "make: no rule", "metadata": {"exit": 2}});
    let text = |text: &str, is_synthetic: bool| json!({"type": "text", "text": text, "synthetic": is_synthetic});
    let messages = json!([
        {"info": {"id": "m1", "role": "user"}, "parts": [text("Build it", false), text("A file", true)]},
        {"info": {"id": "m2", "role": "assistant"}, "parts": [text("Trying.", false), {"type": "tool", "tool": "bash", "callID": "c1", "state": state}]},
        {"info": {"id": "m3", "role": "assistant"}, "parts": [text("It is broken.", false)]},
    ]);
    let session = json!({"info": {"id": "ses_1", "directory": shop.path("shop")}, "messages": messages});
    check(&shop, "agent/export.json", &session, "opencode");
}
