//! Gemini CLI. Its hooks carry no ids, so a turn is known by its words, in a hook as in an import.

mod transcript;

use std::time::Duration;

use lorebook_core::capture::{Happening, SessionEvent};
use lorebook_core::context::Trigger;
use serde_json::json;

use crate::Host;
use crate::install::{Note, UserDirs, json};
use crate::payload::Payload;
use crate::spec::{Forwarding, HookSpec, HostSpec, McpSpec, Reading, Subscription, TIMEOUT_SECONDS};
use crate::typed::Additions;

pub const SPEC: HostSpec = HostSpec {
    title: "Gemini CLI",
    program: "gemini",
    folder: |dirs| dirs.moved_by("GEMINI_CLI_HOME", "").join(".gemini"),
    mcp: McpSpec { file: |_| SETTINGS.into(), forwarding: Forwarding::SecretsByReference, ..McpSpec::USUAL },
    hooks: HookSpec {
        file: |_| SETTINGS.into(),
        subscriptions: SUBSCRIPTIONS,
        handler: |command| {
            let milliseconds = TIMEOUT_SECONDS * 1000;
            json!({"hooks": [{"name": "lorebook", "type": "command", "command": command, "timeout": milliseconds}]})
        },
        uses_powershell: true,
        sent: |payload| payload.transcript_path().contains("/.gemini/tmp/"),
        read: Some(read),
        ..HookSpec::USUAL
    },
    transcripts: Some(transcript::SPEC),
    additions: Additions {
        // Outside a terminal, the prompt arrives with what the `SessionStart` hooks said in front of it.
        elements: &["hook_context", "session_context"],
        footers: &["--- Content from referenced files ---"],
        ..Additions::NONE
    },
    notes,
};

/// The id of every prompt and reply.
const TURN: &str = "turn";
const SETTINGS: &str = "settings.json";

/// `PreCompress` is of no use: it fires before every request, whether or not anything is compressed.
const SUBSCRIPTIONS: &[Subscription] = &[
    Subscription::to("SessionStart"),
    Subscription::to("BeforeAgent"),
    Subscription::to_tools("AfterTool", "^(run_shell_command|read_file|write_file|replace)$"),
    Subscription::to("AfterAgent"),
];

fn read(payload: &Payload, _: Duration) -> Reading {
    let with_id =
        |id, happening: Option<_>| Vec::from_iter(happening.map(|happening| SessionEvent::new(id, happening)));
    let event = |happening| with_id(Some(TURN.to_owned()), happening);
    match (payload.event_name(), payload.text("/tool_name")) {
        ("SessionStart", _) if payload.text("/source") == Some("startup") => (Some(Trigger::Start), Vec::new()),
        // It throws away what this hook says, so the new session's first prompt has to open it.
        ("SessionStart", _) if payload.text("/source") == Some("clear") => (None, Vec::new()),
        // A resumed session comes back without the messages that held a hook's text.
        ("SessionStart", _) => (Some(Trigger::Compacted), Vec::new()),
        ("BeforeAgent", _) => (Some(Trigger::Turn), event(payload.prompt(Host::Gemini))),
        ("AfterTool", Some(_)) => {
            let id = transcript::id_of_call(payload).or_else(|| payload.owned("/timestamp"));
            (Some(Trigger::Step), with_id(id, tool_call(payload)))
        }
        ("AfterAgent", _) if payload.text("/prompt_response") != Some("[no response text]") => {
            (None, event(payload.reply("/prompt_response")))
        }
        _ => (None, Vec::new()),
    }
}

fn tool_call(payload: &Payload) -> Option<Happening> {
    match payload.text("/tool_name")? {
        "run_shell_command" => command(payload),
        "read_file" => payload.file_read(),
        "write_file" | "replace" if payload.get("/tool_response/error").is_none() => payload.file_edited(),
        _ => None,
    }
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

fn notes(dirs: &UserDirs, _: bool) -> Vec<Note> {
    let is_off = json::value_of(&dirs.read(Host::Gemini, SETTINGS))["hooksConfig"]["enabled"] == false;
    let hint = "Set \"hooksConfig\": {\"enabled\": true} in its settings.json.";
    let trusts_none = dirs.read(Host::Gemini, "trustedFolders.json").is_empty();
    let untrusted = Note::advice(
        "Gemini CLI runs no hooks and starts no MCP server in a folder that you have not trusted.",
        "Trust your repository when it asks.",
    );
    Note::those_that_apply([
        (is_off, Note::blocking("Gemini CLI has hooks turned off.", hint)),
        (trusts_none, untrusted),
    ])
}
