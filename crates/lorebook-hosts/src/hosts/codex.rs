//! Codex. Its hooks do not say whether a command failed, so that is read from the end of the session's rollout.

mod transcript;

use std::path::Path;
use std::time::{Duration, Instant};

use lorebook_core::capture::Happening;
use lorebook_core::context::{Trigger, Unit};
use lorebook_core::outline::parse_inner;
use serde_json::Value;
use toml_edit::DocumentMut;

use super::claude_code;
use crate::Host;
use crate::install::{Note, UserDirs};
use crate::payload::Payload;
use crate::spec::{Forwarding, HookSpec, HostSpec, McpSpec, Reading, Subscription};
use crate::typed::Additions;

pub const SPEC: HostSpec = HostSpec {
    title: "Codex",
    program: "codex",
    folder: |dirs| dirs.moved_by("CODEX_HOME", ".codex"),
    mcp: McpSpec {
        file: |_| "config.toml".into(),
        key: "mcp_servers",
        forwarding: Forwarding::AllByName,
        ..McpSpec::USUAL
    },
    hooks: HookSpec {
        subscriptions: SUBSCRIPTIONS,
        sent: |payload| payload.transcript_path().rsplit('/').next().is_some_and(|file| file.starts_with("rollout-")),
        read: Some(read),
        // It allows 2,500 tokens, which it estimates from bytes.
        unit: Unit::Bytes,
        signals_compaction: true,
        ..HookSpec::USUAL
    },
    transcripts: Some(transcript::SPEC),
    additions: Additions { preambles: &["## My request for Codex:"], ..Additions::NONE },
    notes,
};

const SUBSCRIPTIONS: &[Subscription] = &[
    Subscription::to("SessionStart"),
    Subscription::to("SubagentStart"),
    Subscription::to("UserPromptSubmit"),
    Subscription::to_tools("PostToolUse", "Bash|apply_patch"),
    Subscription::to("Stop"),
];

/// How much of a rollout's end to read. The record is usually the last line, but holds the command's whole output.
const TAILS: [u64; 3] = [64 << 10, 1 << 20, 8 << 20];
/// The record is usually there already, but Codex writes in the background.
const PAUSE: Duration = Duration::from_millis(20);

fn read(payload: &Payload, wait: Duration) -> Reading {
    let in_turn = |happening| payload.event("/turn_id", happening);
    let in_tool = |happening| payload.event("/tool_use_id", happening);
    match (payload.event_name(), payload.text("/tool_name")) {
        ("SessionStart" | "SubagentStart", _) => (Some(claude_code::start(payload)), Vec::new()),
        ("UserPromptSubmit", _) => (Some(Trigger::Turn), in_turn(payload.prompt(Host::Codex))),
        ("PostToolUse", Some("Bash")) => (Some(Trigger::Step), in_tool(command(payload, wait))),
        ("PostToolUse", Some("apply_patch")) => (Some(Trigger::Step), in_tool(patch(payload))),
        ("Stop", _) => (None, in_turn(payload.reply("/last_assistant_message"))),
        _ => (None, Vec::new()),
    }
}

pub(super) fn patch(payload: &Payload) -> Option<Happening> {
    let headings = ["*** Add File: ", "*** Update File: ", "*** Delete File: "];
    let lines = payload
        .first_of(&["/tool_input/command", "/tool_input/patchText", "/tool_input/input", "/tool_input"])?
        .lines();
    payload.edited(lines.filter_map(|line| headings.iter().find_map(|heading| line.strip_prefix(heading))))
}

/// A command whose status cannot be found is left out: a guess from its output would store false errors and fixes.
fn command(payload: &Payload, wait: Duration) -> Option<Happening> {
    let call = payload.text("/tool_use_id")?;
    payload.text("/transcript_path").filter(|rollout| Path::new(rollout).is_file())?;
    let started = Instant::now();
    let status = loop {
        let record_in = |bytes| payload.transcript_tail(bytes)?.lines().rev().find_map(|line| exit_status(line, call));
        match TAILS.into_iter().find_map(record_in) {
            Some(status) => break status,
            None if started.elapsed() >= wait => return None,
            None => std::thread::sleep(PAUSE),
        }
    };
    payload.command_exited(status, payload.text("/tool_response").unwrap_or_default())
}

fn exit_status(line: &str, call: &str) -> Option<i64> {
    let record: Value = line.contains(call).then(|| parse_inner(line))??;
    let (paginated, legacy) = (&record["payload"]["item"], &record["payload"]);
    if paginated["id"] == call {
        paginated["exit_code"].as_i64()
    } else if legacy["call_id"] == call {
        let stated =
            || legacy["output"].as_str()?.lines().find_map(|line| line.strip_prefix("Process exited with code "));
        legacy["exit_code"].as_i64().or_else(|| stated()?.parse().ok())
    } else {
        None
    }
}

fn notes(dirs: &UserDirs, has_new_hooks: bool) -> Vec<Note> {
    let config: DocumentMut = dirs.read(Host::Codex, "config.toml").parse().unwrap_or_default();
    let feature = |name| config.get("features")?.get(name)?.as_bool();
    let trusted = config.get("hooks").and_then(|hooks| hooks.get("state")?.as_table_like());
    let hooks_off =
        Note::blocking("Codex has hooks turned off.", "Set `hooks = true` under [features] in its config.toml.");
    let untrusted = Note::blocking(
        "Codex silently skips a hook until you trust it.",
        "Start Codex, type /hooks and trust Lorebook's.",
    );
    let own_memory = Note::advice(
        "Codex's own memories are on as well, so some things will be remembered twice.",
        "To keep one memory, set `memories = false` under [features] in its config.toml.",
    );
    Note::those_that_apply([
        (feature("hooks").or(feature("codex_hooks")) == Some(false), hooks_off),
        (has_new_hooks || trusted.is_none_or(|trusted| trusted.is_empty()), untrusted),
        (feature("memories") == Some(true), own_memory),
    ])
}
