//! Claude Code's hooks, which several other hosts also load.

use lorebook_core::capture::{Happening, SessionEvent};

use super::{Moment, Payload, Subscription};
use crate::Host;

pub(super) const SUBSCRIPTIONS: &[Subscription] = &[
    Subscription::to("SessionStart"),
    Subscription::to("SubagentStart"),
    Subscription::to("UserPromptSubmit"),
    Subscription::to_tools("PostToolUse", "Bash|PowerShell|Edit|Write|NotebookEdit"),
    Subscription::to_tools("PostToolUseFailure", "Bash|PowerShell"),
    Subscription::to("Stop"),
    Subscription::to("StopFailure"),
];

/// Who is running a hook from Claude Code's settings.
///
/// Only the payload can tell: variables are inherited when one agent is started from another's terminal.
pub(super) fn caller(payload: &Payload) -> Host {
    let has = |pointer| payload.get(pointer).is_some();
    let transcript = payload.text("/transcript_path").unwrap_or_default().replace('\\', "/");
    let file = transcript.rsplit('/').next().unwrap_or_default();
    if has("/cursor_version") || has("/workspace_roots") {
        Host::Cursor
    } else if has("/hookEventName") || payload.text("/source") == Some("new") || transcript.contains("/GitHub.copilot")
    {
        Host::VsCode
    } else if file.starts_with("rollout-") {
        Host::Codex
    } else if transcript.contains("/.gemini/tmp/") {
        Host::Gemini
    } else {
        Host::ClaudeCode
    }
}

pub(crate) fn read(payload: &Payload) -> (Moment, Option<SessionEvent>) {
    let in_turn = |happening| payload.event("/prompt_id", happening);
    let in_tool = |happening| payload.event("/tool_use_id", happening);
    let is_shell = matches!(payload.text("/tool_name"), Some("Bash" | "PowerShell"));
    match payload.event_name() {
        "SessionStart" | "SubagentStart" => (start(payload), None),
        "UserPromptSubmit" => (Moment::Prompt, in_turn(payload.prompt().filter(|_| is_from_a_person(payload)))),
        "PostToolUse" if is_shell => {
            let is_unfinished = payload.is_true("/tool_response/interrupted")
                || payload.is_true("/tool_input/run_in_background")
                || payload.get("/tool_response/backgroundTaskId").is_some();
            (Moment::ToolResult, in_tool(payload.command_exited(0, "").filter(|_| !is_unfinished)))
        }
        "PostToolUse"
            if matches!(payload.text("/tool_name"), Some("Edit" | "MultiEdit" | "Write" | "NotebookEdit")) =>
        {
            (Moment::ToolResult, in_tool(payload.file_edited()))
        }
        "PostToolUseFailure" if is_shell && !payload.is_true("/is_interrupt") => {
            let (status, output) = status_and_output(payload.text("/error").unwrap_or_default());
            (Moment::ToolResult, in_tool(payload.command_exited(status, output)))
        }
        "Stop" => (Moment::Silent, in_turn(payload.reply("/last_assistant_message"))),
        "StopFailure" => {
            let error = payload.first_of(&["/last_assistant_message", "/error_details", "/error"]);
            (Moment::Silent, in_turn(error.map(|error| Happening::TurnFailed { error: error.to_owned() })))
        }
        _ => (Moment::Silent, None),
    }
}

pub(super) fn start(payload: &Payload) -> Moment {
    if matches!(payload.text("/source"), Some("clear" | "compact" | "fork")) { Moment::Restart } else { Moment::Start }
}

/// Timers, finished background tasks and parent agents also submit prompts.
pub(super) fn is_from_a_person(payload: &Payload) -> bool {
    matches!(payload.text("/source"), None | Some("user" | "sdk"))
        && payload.get("/agent_id").is_none()
        && !payload.text("/prompt").is_some_and(|prompt| prompt.starts_with("<task-notification>"))
}

fn status_and_output(error: &str) -> (i64, &str) {
    let (first_line, output) = error.split_once('\n').unwrap_or((error, ""));
    let status = first_line.strip_prefix("Exit code ").and_then(|status| status.trim().parse().ok());
    status.map_or((1, error), |status| (status, output))
}
