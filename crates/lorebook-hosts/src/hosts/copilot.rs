//! GitHub Copilot CLI. VS Code runs the same folder of hooks and a payload may not say which sent it, so both are read here.

use std::time::{Duration, Instant};

use lorebook_core::capture::Happening;
use lorebook_core::context::Trigger;
use lorebook_core::outline::parse_inner;
use serde_json::{Value, json};

use super::{claude_code, codex};
use crate::Host;
use crate::hook::HookInput;
use crate::payload::Payload;
use crate::spec::{HookSpec, HostSpec, McpSpec, Reading, Subscription, TIMEOUT_SECONDS};
use crate::typed::Additions;

pub const SPEC: HostSpec = HostSpec {
    title: "Copilot CLI",
    program: "copilot",
    folder: |dirs| dirs.moved_by("COPILOT_HOME", ".copilot"),
    mcp: McpSpec {
        file: |_| "mcp-config.json".into(),
        entry: |program, arguments| json!({"type": "local", "command": program, "args": arguments, "tools": ["*"]}),
        ..McpSpec::USUAL
    },
    hooks: HookSpec {
        file: |_| "hooks/lorebook.json".into(),
        is_shared: true,
        is_versioned: true,
        subscriptions: SUBSCRIPTIONS,
        handler: |command| json!({"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}),
        uses_powershell: true,
        sent,
        read: Some(read),
        answer,
        shows_notices: false,
        ..HookSpec::USUAL
    },
    transcripts: None,
    additions: Additions::NONE,
    notes: |_, _| Vec::new(),
};

/// Spelt in this way, the events come with their names. The two hosts name their tools differently, so all are asked for.
const SUBSCRIPTIONS: &[Subscription] = &[
    Subscription::to("SessionStart"),
    Subscription::to("UserPromptSubmit"),
    Subscription::to("PostToolUse"),
    Subscription::to("Stop"),
];

/// How much of a session's log is searched for its last reply.
const LAST_REPLY_BYTES: u64 = 1 << 20;
const PAUSE: Duration = Duration::from_millis(20);

fn sent(payload: &Payload) -> bool {
    let log = payload.transcript_path();
    payload.get("/timestamp").is_some() && (log.is_empty() || log.contains("/session-state/"))
}

fn read(payload: &Payload, wait: Duration) -> Reading {
    let event = |happening| payload.event("/timestamp", happening);
    match payload.event_name() {
        "SessionStart" | "SubagentStart" => (Some(claude_code::start(payload)), Vec::new()),
        "UserPromptSubmit" => (Some(Trigger::Turn), event(payload.prompt(Host::Copilot))),
        "PostToolUse" => tool_call(payload).map_or((None, Vec::new()), |call| (Some(Trigger::Step), event(Some(call)))),
        "Stop" => (None, event(last_reply(payload, wait))),
        _ => (None, Vec::new()),
    }
}

fn tool_call(payload: &Payload) -> Option<Happening> {
    let result =
        payload.first_of(&["/tool_result/text_result_for_llm", "/tool_response"]).unwrap_or_default().trim_end();
    let (output, last_line) = result.rsplit_once('\n').unwrap_or(("", result));
    let status_after = |words| last_line.rsplit_once(words)?.1.trim_end_matches('>').parse().ok();
    let is_unfinished =
        payload.is_true("/tool_input/isBackground") || payload.text("/tool_input/mode") == Some("async");
    match payload.text("/tool_name")? {
        // A command that is still running has no such line.
        "Bash" | "PowerShell" | "powershell" => payload.command_exited(status_after(" with exit code ")?, output),
        "run_in_terminal" if !is_unfinished => match status_after("Command exited with code ") {
            Some(status) => payload.command_exited(status, output),
            None => payload.command_exited(0, result),
        },
        "Read" | "read_file" => payload.file_read(),
        "Edit" | "Write" | "apply_patch" | "create_file" | "replace_string_in_file" | "insert_edit_into_file" => {
            payload.file_edited().or_else(|| codex::patch(payload))
        }
        _ => None,
    }
}

/// `Stop` does not carry the reply. Copilot CLI writes its log in batches, and has caught up once this hook is in it.
fn last_reply(payload: &Payload, wait: Duration) -> Option<Happening> {
    let started = Instant::now();
    let tail = loop {
        // Until its first batch, the log is not there.
        let tail = payload.transcript_tail(LAST_REPLY_BYTES).unwrap_or_default();
        let may_grow = sent(payload) && !payload.transcript_path().is_empty();
        if !may_grow || tail.rfind("\"agentStop\"") > tail.rfind("\"assistant.turn_start\"") {
            break tail;
        } else if started.elapsed() >= wait {
            return None;
        }
        std::thread::sleep(PAUSE);
    };
    let mut records = tail.lines().rev().filter_map(parse_inner::<Value>);
    let last = records.find(|record| record["type"] == "assistant.message" || record["type"] == "user.message")?;
    Some(last).filter(|last| last["type"] == "assistant.message").map(Payload::from)?.reply("/data/content")
}

/// Copilot CLI reads the text at the top, and VS Code inside the usual envelope.
fn answer(input: &HookInput, context: &str) -> Value {
    let mut answer = (HookSpec::USUAL.answer)(input, context);
    if !context.is_empty() {
        answer["additionalContext"] = context.into();
    }
    answer
}
