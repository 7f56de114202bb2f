//! Cursor.

use std::time::Duration;

use lorebook_core::capture::Happening;
use lorebook_core::context::Trigger;
use lorebook_core::outline::parse_inner;
use serde_json::{Value, json};

use crate::Host;
use crate::hook::HookInput;
use crate::payload::Payload;
use crate::spec::{HookSpec, HostSpec, McpSpec, Reading, Subscription, TIMEOUT_SECONDS};
use crate::typed::Additions;

pub const SPEC: HostSpec = HostSpec {
    title: "Cursor",
    program: "cursor",
    folder: |dirs| dirs.home.join(".cursor"),
    mcp: McpSpec::USUAL,
    hooks: HookSpec {
        is_versioned: true,
        subscriptions: SUBSCRIPTIONS,
        handler: |command| json!({"command": command, "timeout": TIMEOUT_SECONDS}),
        sent: |payload| payload.get("/cursor_version").or(payload.get("/workspace_roots")).is_some(),
        read: Some(read),
        answer,
        shows_notices: false,
        before_compaction: Some("preCompact"),
        ..HookSpec::USUAL
    },
    transcripts: None,
    additions: Additions::NONE,
    notes: |_, _| Vec::new(),
};

const SUBSCRIPTIONS: &[Subscription] = &[
    Subscription::to("sessionStart"),
    Subscription::to("beforeSubmitPrompt"),
    Subscription::to_tools("postToolUse", "Shell"),
    Subscription::to_tools("postToolUseFailure", "Shell"),
    Subscription::to("afterFileEdit"),
    Subscription::to("afterAgentResponse"),
    Subscription::to("preCompact"),
];

fn read(payload: &Payload, _: Duration) -> Reading {
    let in_turn = |happening| payload.event("/generation_id", happening);
    let in_tool = |happening| payload.event("/tool_use_id", happening);
    let is_shell = payload.text("/tool_name") == Some("Shell");
    let was_stopped = payload.is_true("/is_interrupt") || payload.text("/failure_type") == Some("permission_denied");
    match payload.event_name() {
        "sessionStart" | "SessionStart" => (Some(Trigger::Start), Vec::new()),
        "beforeSubmitPrompt" | "UserPromptSubmit" => (Some(Trigger::Turn), in_turn(payload.prompt(Host::Cursor))),
        "postToolUse" | "PostToolUse" if is_shell => (Some(Trigger::Step), in_tool(command(payload))),
        "postToolUseFailure" | "PostToolUseFailure" if is_shell && !was_stopped => (
            Some(Trigger::Step),
            in_tool(payload.command_exited(1, payload.text("/error_message").unwrap_or_default())),
        ),
        "afterFileEdit" => (None, in_tool(payload.file_edited())),
        "afterAgentResponse" => (None, in_turn(payload.reply("/text"))),
        _ => (None, Vec::new()),
    }
}

/// `tool_output` is JSON in a string, or in older versions the bare output.
fn command(payload: &Payload) -> Option<Happening> {
    let printed = payload.text("/tool_output").unwrap_or_default();
    let Some(result) = parse_inner(printed).filter(Value::is_object).map(Payload::from) else {
        return payload.command_exited(0, printed);
    };
    let status = result.get("/exitCode").and_then(Value::as_i64).unwrap_or(0);
    payload.command_exited(status, &result.joined(&["/output", "/stdout", "/stderr"]))
}

fn answer(input: &HookInput, context: &str) -> Value {
    let mut answer = if context.is_empty() { json!({}) } else { json!({"additional_context": context}) };
    if input.starts_turn() && !input.starts_conversation() {
        answer["continue"] = true.into();
    }
    answer
}
