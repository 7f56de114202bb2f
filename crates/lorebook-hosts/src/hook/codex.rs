//! Codex's hooks. They do not say whether a command failed, so that is read from the end of the session's rollout.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::time::{Duration, Instant};

use lorebook_core::capture::{Happening, SessionEvent};
use lorebook_core::outline::parse_inner;
use serde_json::Value;

use super::{Moment, Payload, Subscription, claude_code};

pub(super) const SUBSCRIPTIONS: &[Subscription] = &[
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

pub(super) fn read(payload: &Payload, patience: Duration) -> (Moment, Option<SessionEvent>) {
    let in_turn = |happening| payload.event("/turn_id", happening);
    let in_tool = |happening| payload.event("/tool_use_id", happening);
    match (payload.event_name(), payload.text("/tool_name")) {
        ("SessionStart" | "SubagentStart", _) => (claude_code::start(payload), None),
        ("UserPromptSubmit", _) => {
            (Moment::Prompt, in_turn(payload.prompt().filter(|_| claude_code::is_from_a_person(payload))))
        }
        ("PostToolUse", Some("Bash")) => (Moment::ToolResult, in_tool(command(payload, patience))),
        ("PostToolUse", Some("apply_patch")) => (Moment::ToolResult, in_tool(patch(payload))),
        ("Stop", _) => (Moment::Silent, in_turn(payload.reply("/last_assistant_message"))),
        _ => (Moment::Silent, None),
    }
}

pub(crate) fn patch(payload: &Payload) -> Option<Happening> {
    let headings = ["*** Add File: ", "*** Update File: ", "*** Delete File: "];
    let lines = payload.text("/tool_input/command")?.lines();
    payload.edited(lines.filter_map(|line| headings.iter().find_map(|heading| line.strip_prefix(heading))))
}

/// A command whose status cannot be found is left out: a guess from its output would store false errors and fixes.
fn command(payload: &Payload, patience: Duration) -> Option<Happening> {
    let call = payload.text("/tool_use_id")?;
    let mut rollout = File::open(payload.text("/transcript_path")?).ok()?;
    let started = Instant::now();
    let status = loop {
        let record_in = |bytes| tail(&mut rollout, bytes).ok()?.lines().rev().find_map(|line| exit_status(line, call));
        match TAILS.into_iter().find_map(record_in) {
            Some(status) => break status,
            None if started.elapsed() >= patience => return None,
            None => std::thread::sleep(PAUSE),
        }
    };
    payload.command_exited(status, payload.text("/tool_response").unwrap_or_default())
}

fn tail(file: &mut File, bytes: u64) -> std::io::Result<String> {
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(bytes)))?;
    let mut tail = Vec::new();
    file.take(bytes).read_to_end(&mut tail)?;
    Ok(String::from_utf8_lossy(&tail).into_owned())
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
