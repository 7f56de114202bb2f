//! Claude Code's transcripts.

use std::time::Duration;

use lorebook_core::capture::{Happening, SessionEvent};
use lorebook_core::outline::parse_inner;
use serde_json::{Value, json};

use super::USAGE_LIMIT;
use crate::Host;
use crate::payload::Payload;
use crate::spec::TranscriptSpec;
use crate::transcript::{Position, Reader, blocks, joined, label, set, texts};
use crate::typed::typed;

pub const SPEC: TranscriptSpec = TranscriptSpec {
    folders: |dirs| vec![dirs.folder(Host::ClaudeCode).join("projects")],
    ran_in: |_| None,
    wrote,
    marks: &["\"parentUuid\"", "\"queue-operation\""],
    had_other_ids: false,
    copied: super::forks::copied,
    read,
};

const BOOKKEEPING: &[&str] = &[
    "agent-color",
    "agent-name",
    "agent-setting",
    "ai-title",
    "atis-latch",
    "attribution-snapshot",
    "bridge-session",
    "call-started",
    "content-replacement",
    "cost-state",
    "custom-title",
    "ended-by-model",
    "file-history-delta",
    "file-history-snapshot",
    "last-prompt",
    "memory-mode",
    "mode",
    "permission-mode",
    "pr-link",
    "progress",
    "queue-operation",
    "summary",
    "tag",
    "tools-used",
    "worktree-state",
];
const INTERRUPTED: &str = "[Request interrupted by user";
/// How the result of a call starts that the user refused, and what comes before their remark.
const REFUSALS: [&str; 2] =
    ["The user doesn't want to proceed with this tool use.", "Permission for this tool use was denied."];
const REMARK: &str = "the user said:";
/// How much of a transcript's end is searched for the remarks of its last turn.
const LAST_TURN_BYTES: u64 = 1 << 20;

fn wrote(record: &Value) -> bool {
    let kind = record["type"].as_str().unwrap_or_default();
    let is_message = record["message"].is_object() || record["attachment"].is_object();
    let is_placed = ["sessionId", "leafUuid", "messageId"].iter().any(|key| record[key].is_string());
    is_placed && (is_message || BOOKKEEPING.contains(&kind))
}

fn read(reader: &mut Reader, record: &Value) -> bool {
    let kind = record["type"].as_str().unwrap_or_default();
    if kind == "queue-operation" {
        read_queue_operation(reader, record);
    }
    if !["user", "assistant", "system", "attachment"].contains(&kind) {
        return BOOKKEEPING.contains(&kind) || kind.starts_with("api-request");
    }
    if record["uuid"].as_str().is_some_and(|uuid| !reader.seen.insert(uuid.to_owned())) {
        return true;
    }
    set(&mut reader.position.session, &record["sessionId"]);
    // A fork starts with a copy of its origin's history, which is then stored once.
    set(&mut reader.position.session, &record["forkedFrom"]["sessionId"]);
    if let Some(origin) = record["uuid"].as_str().and_then(|uuid| reader.copied.get(uuid)) {
        reader.position.session.clone_from(origin);
    }
    set(&mut reader.position.folder, &record["cwd"]);
    set(&mut reader.position.branch, &record["gitBranch"]);
    reader.position.is_subagent = record["isSidechain"] == true;
    let attachment = &record["attachment"];
    match kind {
        "user" if record["isCompactSummary"] == true => {
            let summary = texts(&record["message"]["content"]).collect();
            reader.events.extend(reader.in_turn(Happening::Summarised { summary }));
        }
        "user" => read_user(reader, record),
        "assistant" => read_assistant(reader, record),
        "system" if record["subtype"] == "scheduled_task_fire" => {
            reader.end_turn();
            reader.position.is_timed = true;
        }
        // What the user typed while the agent was at work.
        "attachment" if attachment["type"] == "queued_command" && attachment["commandMode"] == "prompt" => {
            reader.prompt(users_texts(attachment, &attachment["prompt"]));
        }
        _ => {}
    }
    true
}

/// A prompt that is dequeued gets a record of its own. One that is removed has gone to the model mid-turn.
fn read_queue_operation(reader: &mut Reader, record: &Value) {
    match record["operation"].as_str() {
        Some("enqueue") => reader.queued.push_back(joined(&record["content"])),
        Some("dequeue") => drop(reader.queued.pop_front()),
        Some("remove") => {
            let oldest = reader.queued.pop_front();
            reader.prompt(record["content"].as_str().or(oldest.as_deref()));
        }
        _ => reader.queued.clear(),
    }
}

fn read_user(reader: &mut Reader, record: &Value) {
    let content = &record["message"]["content"];
    if texts(content).any(|text| text.starts_with(INTERRUPTED)) {
        reader.last_words = None;
        return;
    }
    let mut results = blocks(content).filter(|block| block["type"] == "tool_result").peekable();
    if results.peek().is_some() {
        return results.for_each(|result| read_result(reader, result, &record["toolUseResult"]));
    }
    reader.end_turn();
    let parts = users_texts(record, content);
    if typed(Host::ClaudeCode, parts.clone()).is_some() || record["promptId"].is_string() {
        reader.position.turn = label(&record["promptId"]);
    }
    reader.prompt(parts);
}

fn read_assistant(reader: &mut Reader, record: &Value) {
    let message = &record["message"];
    let text = joined(&message["content"]);
    let mut calls = blocks(&message["content"]).filter(|block| block["type"] == "tool_use").peekable();
    if record["isApiErrorMessage"] == true {
        reader.last_words = None;
        reader
            .events
            .extend(reader.in_turn(Happening::TurnFailed { error: text }).filter(|_| record["error"] != USAGE_LIMIT));
    } else if calls.peek().is_some() || message["stop_reason"] == "tool_use" {
        reader.last_words = None;
    } else if !text.is_empty() && message["model"] != "<synthetic>" {
        reader.say(text);
    }
    for call in calls {
        let kept = ["command", "file_path", "notebook_path", "run_in_background"];
        let input: Value = kept.into_iter().map(|key| (key, call["input"][key].clone())).collect();
        let (id, folder) = (call["id"].as_str().unwrap_or_default(), &reader.position.folder);
        let payload = json!({"tool_name": call["name"], "tool_input": input, "tool_use_id": id, "cwd": folder});
        reader.calls.insert(id.to_owned(), payload);
    }
}

fn read_result(reader: &mut Reader, result: &Value, details: &Value) {
    let Some(mut payload) = result["tool_use_id"].as_str().and_then(|id| reader.calls.remove(id)) else { return };
    if result["is_error"] == true {
        let error = joined(&result["content"]);
        if let Some(remark) = remark(&payload, &error).filter(|_| !reader.position.is_subagent) {
            return reader.report(Payload::from(payload).event("/tool_use_id", Some(remark)));
        }
        // A call that was refused, by the user or by a rule, never ran.
        if !(error.starts_with("Exit code ") || error.starts_with("Command timed out")) || error.contains(INTERRUPTED) {
            return;
        }
        (payload["hook_event_name"], payload["error"]) = ("PostToolUseFailure".into(), error.into());
    } else {
        let response = json!({"stdout": joined(&result["content"]), "interrupted": details["interrupted"],
                              "backgroundTaskId": details["backgroundTaskId"]});
        (payload["hook_event_name"], payload["tool_response"]) = ("PostToolUse".into(), response);
    }
    reader.report(super::read(&payload.into(), Duration::ZERO).1);
}

/// The texts of `content`, unless `record` is marked as the host's own.
fn users_texts<'a>(record: &Value, content: &'a Value) -> Vec<&'a str> {
    let is_marked = ["isMeta", "isCompactSummary", "isVisibleInTranscriptOnly"].iter().any(|key| record[key] == true);
    let is_automatic =
        record["origin"]["kind"].as_str().is_some_and(|kind| kind != "human") || record["promptSource"] == "system";
    texts(content).filter(|_| !is_marked && !is_automatic).collect()
}

/// What the user typed on refusing `call`. An MCP server writes its own errors, and so could make one up.
fn remark(call: &Value, error: &str) -> Option<Happening> {
    let is_built_in = call["tool_name"].as_str().is_some_and(|tool| !tool.starts_with("mcp__"));
    let refusal = REFUSALS.iter().find_map(|start| error.strip_prefix(start)).filter(|_| is_built_in)?;
    typed(Host::ClaudeCode, [refusal.split_once(REMARK)?.1])
}

/// The remarks of the turn that has just ended. No hook runs when the user refuses a call.
pub fn remarks_of_turn(stop: &Payload) -> Vec<SessionEvent> {
    let Some(turn) = stop.text("/prompt_id") else { return Vec::new() };
    let tail = stop.transcript_tail(LAST_TURN_BYTES).filter(|tail| tail.contains(REMARK)).unwrap_or_default();
    let mut reader = Reader::new(Host::ClaudeCode, Position::default());
    let mut remarks = Vec::new();
    for record in tail.lines().filter_map(parse_inner::<Value>) {
        let events = reader.read(&record).into_iter().flatten().map(|read| read.event);
        let is_result = blocks(&record["message"]["content"]).any(|block| block["type"] == "tool_result");
        let is_of_turn = is_result && record["promptId"].as_str().or(reader.position.turn.as_deref()) == Some(turn);
        remarks.extend(events.filter(|event| is_of_turn && matches!(event.happening, Happening::Prompt { .. })));
    }
    remarks
}
