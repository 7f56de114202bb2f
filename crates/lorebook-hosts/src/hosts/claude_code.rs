//! Claude Code, whose hooks several other hosts also load.

mod transcript;

use std::path::PathBuf;
use std::time::Duration;

use lorebook_core::capture::Happening;
use lorebook_core::context::Trigger;

use crate::Host;
use crate::install::{Note, UserDirs, json};
use crate::payload::Payload;
use crate::spec::{HookSpec, HostSpec, McpSpec, Reading, Subscription};
use crate::typed::Additions;

pub const SPEC: HostSpec = HostSpec {
    title: "Claude Code",
    program: "claude",
    folder: |dirs| dirs.moved_by("CLAUDE_CONFIG_DIR", ".claude"),
    mcp: McpSpec { file: mcp_file, ..McpSpec::USUAL },
    hooks: HookSpec {
        file: "settings.json",
        subscriptions: SUBSCRIPTIONS,
        read: Some(read),
        signals_compaction: true,
        ..HookSpec::USUAL
    },
    transcripts: Some(transcript::SPEC),
    additions: Additions {
        elements: &["ide_opened_file", "ide_selection", "ide_diagnostics", "user-prompt-submit-hook"],
        whole: &[
            "<<autonomous-loop",
            "<agent-message",
            "<bash-input>",
            "<bash-stderr>",
            "<bash-stdout>",
            // A command that the host answers itself. One that prompts the model starts with its message.
            "<command-name>",
            "<cross-session-message",
            "<ide_",
            "<local-command-",
            "<task-notification>",
            "<teammate-message",
            "<user-memory-input>",
            "Operation stopped by hook:",
        ],
        preambles: &[],
        footers: &[
            "\nIf you need specific details from before exiting plan mode",
            "\nNote: The user's next message may contain a correction",
        ],
    },
    notes,
};

/// The `error` of a turn that met a usage limit, which says nothing about the work.
const USAGE_LIMIT: &str = "rate_limit";

const SUBSCRIPTIONS: &[Subscription] = &[
    Subscription::to("SessionStart"),
    Subscription::to("SubagentStart"),
    Subscription::to("UserPromptSubmit"),
    Subscription::to_tools("PostToolUse", "Bash|PowerShell|Edit|Write|NotebookEdit"),
    Subscription::to_tools("PostToolUseFailure", "Bash|PowerShell"),
    Subscription::to("Stop"),
    Subscription::to("StopFailure"),
];

fn mcp_file(dirs: &UserDirs) -> PathBuf {
    let file = dirs.moved_by("CLAUDE_CONFIG_DIR", "").join(".claude.json");
    std::path::absolute(&file).unwrap_or(file)
}

pub(super) fn read(payload: &Payload, _: Duration) -> Reading {
    let in_turn = |happening| payload.event("/prompt_id", happening);
    let in_tool = |happening| payload.event("/tool_use_id", happening);
    let is_shell = matches!(payload.text("/tool_name"), Some("Bash" | "PowerShell"));
    match payload.event_name() {
        "SessionStart" | "SubagentStart" => (Some(start(payload)), Vec::new()),
        "UserPromptSubmit" => (Some(Trigger::Turn), in_turn(payload.prompt(Host::ClaudeCode))),
        "PostToolUse" if is_shell => {
            let is_unfinished = payload.is_true("/tool_response/interrupted")
                || payload.is_true("/tool_input/run_in_background")
                || payload.get("/tool_response/backgroundTaskId").is_some();
            let output = payload.joined(&["/tool_response/stdout", "/tool_response/stderr"]);
            (Some(Trigger::Step), in_tool(payload.command_exited(0, &output).filter(|_| !is_unfinished)))
        }
        "PostToolUse"
            if matches!(payload.text("/tool_name"), Some("Edit" | "MultiEdit" | "Write" | "NotebookEdit")) =>
        {
            (Some(Trigger::Step), in_tool(payload.file_edited()))
        }
        "PostToolUseFailure" if is_shell && !payload.is_true("/is_interrupt") => {
            let (status, output) = status_and_output(payload.text("/error").unwrap_or_default());
            (Some(Trigger::Step), in_tool(payload.command_exited(status, output)))
        }
        "Stop" => {
            (None, [transcript::remarks_of_turn(payload), in_turn(payload.reply("/last_assistant_message"))].concat())
        }
        "StopFailure" if payload.text("/error") != Some(USAGE_LIMIT) => {
            let error = payload.first_of(&["/last_assistant_message", "/error_details", "/error"]);
            (None, in_turn(error.map(|error| Happening::TurnFailed { error: error.to_owned() })))
        }
        _ => (None, Vec::new()),
    }
}

pub(super) fn start(payload: &Payload) -> Trigger {
    if matches!(payload.text("/source"), Some("clear" | "compact" | "fork")) {
        Trigger::Compacted
    } else {
        Trigger::Start
    }
}

fn status_and_output(error: &str) -> (i64, &str) {
    let (first_line, output) = error.split_once('\n').unwrap_or((error, ""));
    let status = first_line.strip_prefix("Exit code ").and_then(|status| status.trim().parse().ok());
    status.map_or((1, error), |status| (status, output))
}

fn notes(dirs: &UserDirs, _: bool) -> Vec<Note> {
    let settings = json::value_of(&dirs.read(Host::ClaudeCode, "settings.json"));
    let switch = "CLAUDE_CODE_DISABLE_AUTO_MEMORY";
    let is_switched_off = settings["env"][switch] == "1" || dirs.variable(switch) == Some("1".into());
    let hooks_off =
        Note::blocking("Claude Code has all hooks turned off.", "Remove \"disableAllHooks\" from its settings.json.");
    let own_memory = Note::advice(
        "Claude Code's own auto memory is on as well, so some things will be remembered twice.",
        "To keep one memory, set \"autoMemoryEnabled\": false in its settings.json.",
    );
    Note::those_that_apply([
        (settings["disableAllHooks"] == true, hooks_off),
        (settings["autoMemoryEnabled"] != false && !is_switched_off, own_memory),
    ])
}
