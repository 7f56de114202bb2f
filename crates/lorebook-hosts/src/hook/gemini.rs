//! Gemini CLI's hooks. They carry no ids, so the time that they state stands in for one.

use lorebook_core::capture::{Happening, SessionEvent};

use super::{Moment, Payload, Subscription};

/// `PreCompress` is of no use: it fires before every request, whether or not anything is compressed.
pub(super) const SUBSCRIPTIONS: &[Subscription] = &[
    Subscription::to("SessionStart"),
    Subscription::to("BeforeAgent"),
    Subscription::to_tools("AfterTool", "^(run_shell_command|write_file|replace)$"),
    Subscription::to("AfterAgent"),
];

pub(super) fn read(payload: &Payload) -> (Moment, Option<SessionEvent>) {
    let event = |happening| payload.event("/timestamp", happening);
    match (payload.event_name(), payload.text("/tool_name")) {
        ("SessionStart", _) if payload.text("/source") == Some("startup") => (Moment::Start, None),
        // A resumed session comes back without the messages that held a hook's text.
        ("SessionStart", _) => (Moment::Restart, None),
        ("BeforeAgent", _) => (Moment::Prompt, event(prompt(payload))),
        ("AfterTool", Some("run_shell_command")) => (Moment::ToolResult, event(command(payload))),
        ("AfterTool", Some("write_file" | "replace")) if payload.get("/tool_response/error").is_none() => {
            (Moment::ToolResult, event(payload.file_edited()))
        }
        ("AfterAgent", _) => (Moment::Silent, event(payload.reply("/prompt_response"))),
        _ => (Moment::Silent, None),
    }
}

/// Outside a terminal, the prompt arrives with what the `SessionStart` hooks said in front of it.
fn prompt(payload: &Payload) -> Option<Happening> {
    let prompt = payload.text("/prompt")?;
    let after_context = prompt.strip_prefix("<hook_context>").and_then(|rest| rest.split_once("</hook_context>"));
    Some(Happening::Prompt { text: after_context.map_or(prompt, |(_, typed)| typed).trim().to_owned() })
}

/// The result is `Output: ...`, then a line each for the exit status (unless it is 0), a signal and the process group.
fn command(payload: &Payload) -> Option<Happening> {
    let Some((_, result)) = payload.text("/tool_response/llmContent")?.split_once("Output: ") else {
        return payload.command_exited(1, payload.text("/tool_response/error/message")?);
    };
    let result = result.trim_end().trim_end_matches("</untrusted_context>").trim_end();
    let result = result.rsplit_once("\nProcess Group PGID: ").map_or(result, |(result, _)| result);
    let last_line = result.lines().last().unwrap_or_default();
    if last_line.starts_with("Signal: ") || payload.is_true("/tool_input/is_background") {
        return None;
    }
    let (output, status) = result
        .rsplit_once("\nExit Code: ")
        .and_then(|(output, after)| Some((output, after.lines().next()?.parse().ok()?)))
        .unwrap_or((result, 0));
    payload.command_exited(status, if output == "(empty)" { "" } else { output })
}
