use std::time::Duration;

use lorebook_core::capture::Happening;
use lorebook_core::context::Trigger;
use lorebook_hosts::Host;
use lorebook_hosts::hook::HookInput;
use serde_json::{Value, json};

fn input(host: Host, name: &str, mut payload: Value) -> HookInput {
    payload["hook_event_name"] = name.into();
    payload["session_id"] = "s1".into();
    payload["cwd"] = "/dev/kiln".into();
    HookInput::read(host, payload.to_string().as_bytes(), Duration::ZERO).unwrap()
}

fn happening(host: Host, name: &str, payload: Value) -> Option<Happening> {
    input(host, name, payload).events.pop().map(|event| event.happening)
}

fn make_failed(output: &str) -> Option<Happening> {
    Some(Happening::CommandFailed { command: "make".into(), output: output.into() })
}

fn make_succeeded(output: &str) -> Option<Happening> {
    Some(Happening::CommandSucceeded { command: "make".into(), output: output.into() })
}

#[test]
fn a_conversation_that_lost_its_blocks_restarts() {
    let moment = |host, source| input(host, "SessionStart", json!({"source": source})).trigger();
    for host in [Host::ClaudeCode, Host::Codex] {
        assert_eq!(["startup", "resume"].map(|source| moment(host, source)), [const { Some(Trigger::Start) }; 2]);
        assert_eq!(
            ["clear", "compact", "fork"].map(|source| moment(host, source)),
            [const { Some(Trigger::Compacted) }; 3]
        );
    }
    assert_eq!(moment(Host::Gemini, "resume"), Some(Trigger::Compacted));
    assert_eq!(moment(Host::Gemini, "clear"), None);
    assert_eq!(input(Host::ClaudeCode, "SomethingNew", json!({})).trigger(), None);
}

#[test]
fn claude_code_reports_failures_but_not_interrupts() {
    let failure = |error: &str, is_interrupt| {
        let payload = json!({"tool_name": "Bash", "tool_input": {"command": "make"}, "error": error, "is_interrupt": is_interrupt});
        happening(Host::ClaudeCode, "PostToolUseFailure", payload)
    };
    assert_eq!(failure("Exit code 2\nno rule", false), make_failed("no rule"));
    assert_eq!(failure("Command timed out", false), make_failed("Command timed out"));
    assert_eq!(failure("Exit code 2\nno rule", true), None);
    assert_eq!(failure("Exit code 130", false), None);
}

#[test]
fn only_a_persons_prompt_is_captured() {
    let prompt = |payload| happening(Host::ClaudeCode, "UserPromptSubmit", payload);
    assert_eq!(prompt(json!({"prompt": "hi", "agent_type": "main"})), Some(Happening::Prompt { text: "hi".into() }));
    assert_eq!(prompt(json!({"prompt": "hi", "source": "loop_wakeup"})), None);
    assert_eq!(prompt(json!({"prompt": "hi", "agent_id": "a1"})), None);
    let typed = happening(Host::Gemini, "BeforeAgent", json!({"prompt": "<hook_context>old</hook_context>\n\nhi"}));
    assert_eq!(typed, Some(Happening::Prompt { text: "hi".into() }));
}

#[test]
fn codex_takes_the_exit_status_from_either_layout_of_rollout() {
    let rollout = tempfile::NamedTempFile::new().unwrap();
    let records = [
        json!({"payload": {"type": "item_completed", "item": {"id": "call_1", "exit_code": 2}}}),
        json!({"payload": {"type": "item_completed", "item": {"id": "call_10", "exit_code": 0}}}),
        json!({"payload": {"call_id": "call_2", "output": "Wall time: 1 seconds\nProcess exited with code 2\nOutput:\n"}}),
    ];
    std::fs::write(&rollout, records.map(|record| record.to_string()).join("\n")).unwrap();
    let ended = |id| {
        let payload = json!({"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_response": "no rule",
            "tool_use_id": id, "transcript_path": rollout.path()});
        happening(Host::Codex, "PostToolUse", payload)
    };
    assert_eq!(
        ["call_1", "call_2", "call_10", "call_3"].map(ended),
        [make_failed("no rule"), make_failed("no rule"), make_succeeded("no rule"), None]
    );
}

#[test]
fn gemini_and_cursor_state_the_exit_status_in_the_result() {
    let gemini = |result: &str| {
        let content = format!("<untrusted_context>\nOutput: {result}\nProcess Group PGID: 7\n</untrusted_context>");
        let payload = json!({"tool_name": "run_shell_command", "tool_input": {"command": "make"}, "tool_response": {"llmContent": content}});
        happening(Host::Gemini, "AfterTool", payload)
    };
    assert_eq!(gemini("no rule\nExit Code: 2"), make_failed("no rule"));
    assert_eq!(gemini("built"), make_succeeded("built"));
    assert_eq!(gemini("half\nSignal: 2"), None);
    let cursor = |output: &str| {
        let payload = json!({"tool_name": "Shell", "tool_input": {"command": "make"}, "tool_output": output});
        happening(Host::Cursor, "postToolUse", payload)
    };
    assert_eq!(cursor(r#"{"exitCode": 2, "stderr": "no rule"}"#), make_failed("no rule"));
    assert_eq!(cursor("built"), make_succeeded("built"));
}

#[test]
fn edits_name_their_files_from_the_working_folder() {
    let edited = Some(Happening::Edited { paths: vec!["src/a.rs".into()] });
    let write = json!({"tool_name": "Write", "tool_input": {"file_path": "/dev/kiln/src/a.rs"}});
    assert_eq!(happening(Host::ClaudeCode, "PostToolUse", write), edited);
    let patch = json!({"tool_name": "apply_patch", "tool_input": {"command": "*** Begin Patch\n*** Update File: src/a.rs\n+x"}});
    assert_eq!(happening(Host::Codex, "PostToolUse", patch), edited);
}

#[test]
fn a_host_that_runs_claude_codes_hook_is_answered_in_its_own_form() {
    let cursor =
        input(Host::ClaudeCode, "sessionStart", json!({"cursor_version": "3", "workspace_roots": ["/dev/app"]}));
    assert_eq!((cursor.host, cursor.folder.clone()), (Host::Cursor, Some("/dev/app".into())));
    assert_eq!(cursor.answer("block", "notice").unwrap(), r#"{"additional_context":"block"}"#);
    let input = json!({"hookEventName": "UserPromptSubmit", "sessionId": "s1", "prompt": "hi"}).to_string();
    let vscode = HookInput::read(Host::ClaudeCode, input.as_bytes(), Duration::ZERO).unwrap();
    assert_eq!((vscode.host, vscode.trigger()), (Host::VsCode, Some(Trigger::Prompt { text: "hi".into() })));
}

#[test]
fn an_answer_holds_only_what_there_is_to_say() {
    let start = input(Host::Codex, "SessionStart", json!({"model": "big[1m]"}));
    assert_eq!(start.model.as_deref(), Some("big"));
    assert_eq!(start.answer("", ""), None);
    let expected = json!({"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": "block"}});
    assert_eq!(start.answer("block", ""), Some(expected.to_string()));
    assert_eq!(start.answer("", "notice").unwrap(), r#"{"systemMessage":"notice"}"#);
}

#[test]
fn a_byte_order_mark_and_half_an_emoji_are_read() {
    let input = concat!(
        "\u{feff}",
        r#"{"hook_event_name":"Stop","session_id":"s","last_assistant_message":"\ud83d\ude00 \\ud83d \ud83d"}"#
    );
    let reply = HookInput::read(Host::ClaudeCode, input.as_bytes(), Duration::ZERO).unwrap().events.remove(0).happening;
    assert_eq!(reply, Happening::Reply { text: "😀 \\ud83d \u{fffd}".into() });
}

#[test]
fn copilot_and_vs_code_are_told_apart_whichever_hook_they_run() {
    let cli = |result: &str| json!({"timestamp": "t", "tool_name": "Bash", "tool_input": {"command": "make"}, "tool_result": {"text_result_for_llm": result}});
    let editor = |result: &str| {
        json!({"timestamp": "t", "transcript_path": "/u/GitHub.copilot-chat/s1.jsonl", "tool_name": "run_in_terminal",
               "tool_input": {"command": "make"}, "tool_response": result})
    };
    for registered in [Host::Copilot, Host::VsCode] {
        for (payload, sender, expected) in [
            (cli("no rule\n<shellId: 0 completed with exit code 2>"), Host::Copilot, make_failed("no rule")),
            (cli("half\n<shellId: 0 is still running>"), Host::Copilot, None),
            (editor("no rule\nCommand exited with code 2"), Host::VsCode, make_failed("no rule")),
            (editor("built"), Host::VsCode, make_succeeded("built")),
        ] {
            let mut read = input(registered, "PostToolUse", payload);
            assert_eq!((read.host, read.events.pop().map(|event| event.happening)), (sender, expected));
        }
    }
}
