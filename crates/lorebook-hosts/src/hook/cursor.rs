//! Cursor's hooks.

use lorebook_core::capture::{Happening, SessionEvent};
use lorebook_core::outline::parse_inner;
use serde_json::Value;

use super::{Moment, Payload, Subscription};

pub(super) const SUBSCRIPTIONS: &[Subscription] = &[
    Subscription::to("sessionStart"),
    Subscription::to("beforeSubmitPrompt"),
    Subscription::to_tools("postToolUse", "Shell"),
    Subscription::to_tools("postToolUseFailure", "Shell"),
    Subscription::to("afterFileEdit"),
    Subscription::to("afterAgentResponse"),
];

pub(super) fn read(payload: &Payload) -> (Moment, Option<SessionEvent>) {
    let in_turn = |happening| payload.event("/generation_id", happening);
    let in_tool = |happening| payload.event("/tool_use_id", happening);
    let is_shell = payload.text("/tool_name") == Some("Shell");
    let was_stopped = payload.is_true("/is_interrupt") || payload.text("/failure_type") == Some("permission_denied");
    match payload.event_name() {
        "sessionStart" | "SessionStart" => (Moment::Start, None),
        "beforeSubmitPrompt" | "UserPromptSubmit" => (Moment::Prompt, in_turn(payload.prompt())),
        "postToolUse" | "PostToolUse" if is_shell => (Moment::ToolResult, in_tool(command(payload))),
        "postToolUseFailure" | "PostToolUseFailure" if is_shell && !was_stopped => {
            (Moment::ToolResult, in_tool(payload.command_exited(1, payload.text("/error_message").unwrap_or_default())))
        }
        "afterFileEdit" => (Moment::Silent, in_tool(payload.file_edited())),
        "afterAgentResponse" => (Moment::Silent, in_turn(payload.reply("/text"))),
        _ => (Moment::Silent, None),
    }
}

/// `tool_output` is JSON in a string, or in older versions the bare output.
fn command(payload: &Payload) -> Option<Happening> {
    let result: Value = payload.text("/tool_output").and_then(parse_inner).unwrap_or_default();
    let output: Vec<_> = ["output", "stdout", "stderr"].iter().filter_map(|key| result[key].as_str()).collect();
    payload.command_exited(result["exitCode"].as_i64().unwrap_or(0), &output.join("\n"))
}
