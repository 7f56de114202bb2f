//! Codex's rollouts, legacy and paginated.
//!
//! Prompts and replies come from its events. The messages among its response items repeat them, and add its own text.

use lorebook_core::outline::parse_inner;
use serde_json::{Value, json};

use super::patch;
use crate::Host;
use crate::payload::Payload;
use crate::spec::TranscriptSpec;
use crate::transcript::{Reader, blocks, joined, label, set};

pub const SPEC: TranscriptSpec = TranscriptSpec {
    folders: |dirs| ["sessions", "archived_sessions"].map(|name| dirs.folder(Host::Codex).join(name)).into(),
    ran_in: |_| None,
    wrote,
    marks: &["\"session_meta\""],
    had_other_ids: false,
    copied: |_, _| Default::default(),
    read,
};

const BOOKKEEPING: &[&str] = &[
    "compacted",
    "world_state",
    "session_state",
    "ghost_snapshot",
    "dynamic_tools_updated",
    "inter_agent_communication",
    "inter_agent_communication_metadata",
    "realtime_item",
    "security_risk_score",
    "token_usage_record",
];

fn wrote(record: &Value) -> bool {
    let kinds = ["session_meta", "response_item", "event_msg", "turn_context"];
    record["payload"].is_object() && kinds.iter().any(|kind| record["type"] == *kind)
}

fn read(reader: &mut Reader, record: &Value) -> bool {
    let payload = &record["payload"];
    match record["type"].as_str().unwrap_or_default() {
        // A fork repeats its origin's.
        "session_meta" if !reader.position.session.is_empty() => {}
        "session_meta" => {
            set(&mut reader.position.session, &payload["id"]);
            set(&mut reader.position.session, &payload["session_id"]);
            set(&mut reader.position.folder, &payload["cwd"]);
            set(&mut reader.position.branch, &payload["git"]["branch"]);
            reader.position.is_subagent = payload["source"].get("subagent").is_some();
        }
        "turn_context" => {
            set(&mut reader.position.folder, &payload["cwd"]);
            note_turn(reader, payload);
        }
        "event_msg" => read_event(reader, payload),
        "response_item" => read_response_item(reader, payload),
        other => return BOOKKEEPING.contains(&other),
    }
    true
}

fn note_turn(reader: &mut Reader, payload: &Value) {
    reader.position.turn = label(&payload["turn_id"]).or(reader.position.turn.take());
}

fn read_event(reader: &mut Reader, event: &Value) {
    let is_item = event["type"] == "item_completed";
    let item = if is_item { &event["item"] } else { event };
    let said = || joined(&item[if is_item { "content" } else { "message" }]);
    match item["type"].as_str().unwrap_or_default() {
        "task_started" | "turn_started" => {
            // Words that no end of turn followed were cut short.
            reader.last_words.take_if(|_| reader.position.awaits_end);
            reader.end_turn();
            reader.position.awaits_end = true;
            note_turn(reader, event);
        }
        "user_message" | "UserMessage" if item["kind"].as_str().is_none_or(|kind| kind == "plain") => {
            reader.last_words.take_if(|_| reader.position.awaits_end);
            reader.end_turn();
            note_turn(reader, event);
            reader.prompt([&*said()]);
        }
        "agent_message" | "AgentMessage" if item["phase"] != "commentary" => reader.say(said()),
        "task_complete" | "turn_complete" => {
            event["last_agent_message"].as_str().into_iter().for_each(|text| reader.say(text.to_owned()));
            reader.end_turn();
            reader.position.awaits_end = false;
        }
        "turn_aborted" => (reader.last_words, reader.position.awaits_end) = (None, false),
        "exec_command_end" | "CommandExecution" if item["source"] != "user_shell" && item["status"] != "declined" => {
            let Some(status) = item["exit_code"].as_i64() else { return };
            let id = item[if is_item { "id" } else { "call_id" }].as_str().unwrap_or_default();
            let call = reader
                .calls
                .remove(id)
                .unwrap_or_else(|| new_call(reader, id, "Bash", &command_line(&item["command"])));
            end_call(reader, call, status, item["aggregated_output"].as_str().unwrap_or_default());
        }
        // In code mode a patch is applied from inside a script, and this is its only record.
        "patch_apply_end" | "FileChange" if item["success"] == true || item["status"] == "completed" => {
            let id = item[if is_item { "id" } else { "call_id" }].as_str().unwrap_or_default();
            if !reader.calls.contains_key(id) {
                let call = Payload::from(new_call(reader, id, "apply_patch", ""));
                let paths = item["changes"].as_object().into_iter().flatten().map(|(path, _)| path.as_str());
                reader.report(call.event("/tool_use_id", call.edited(paths)));
            }
        }
        _ => {}
    }
}

fn read_response_item(reader: &mut Reader, item: &Value) {
    let id = item["call_id"].as_str().unwrap_or_default();
    match item["type"].as_str().unwrap_or_default() {
        "function_call" | "custom_tool_call" | "local_shell_call" => {
            reader.last_words = None;
            let call = call_of(reader, id, item);
            reader.calls.extend(call.map(|call| (id.to_owned(), call)));
        }
        "function_call_output" | "custom_tool_call_output" => {
            let Some(call) = reader.calls.remove(id) else { return };
            match outcome(&item["output"]) {
                Outcome::Exited(status, output) => end_call(reader, call, status, &output),
                // A later call polls the process by its number.
                Outcome::Running(process) => drop(reader.calls.insert(process, call)),
                Outcome::Unknown => {}
            }
        }
        _ => {}
    }
}

fn call_of(reader: &mut Reader, id: &str, item: &Value) -> Option<Value> {
    let parsed = item["arguments"].as_str().and_then(parse_inner::<Value>);
    let arguments = parsed.as_ref().unwrap_or(&item["action"]);
    match item["name"].as_str().unwrap_or("shell") {
        "exec_command" => Some(new_call(reader, id, "Bash", arguments["cmd"].as_str()?)),
        "write_stdin" => reader.calls.remove(&arguments["session_id"].to_string()),
        "apply_patch" => {
            Some(new_call(reader, id, "apply_patch", item["input"].as_str().or(arguments["input"].as_str())?))
        }
        "shell" if arguments["command"][0] == "apply_patch" => {
            Some(new_call(reader, id, "apply_patch", arguments["command"][1].as_str()?))
        }
        "shell" | "shell_command" | "container.exec" => {
            Some(new_call(reader, id, "Bash", &command_line(&arguments["command"])))
        }
        _ => None,
    }
}

fn new_call(reader: &Reader, id: &str, tool: &str, command: &str) -> Value {
    json!({"tool_use_id": id, "tool_name": tool, "tool_input": {"command": command}, "cwd": reader.position.folder})
}

fn end_call(reader: &mut Reader, call: Value, status: i64, output: &str) {
    let call = Payload::from(call);
    let happening = match call.text("/tool_name") {
        Some("apply_patch") => patch(&call).filter(|_| status == 0),
        _ => call.command_exited(status, output),
    };
    reader.report(call.event("/tool_use_id", happening));
}

/// The line that was given to the shell, or else the words as one line.
fn command_line(command: &Value) -> String {
    let words: Vec<&str> = blocks(command).filter_map(Value::as_str).collect();
    match words[..] {
        [] => joined(command),
        [_, .., "-c" | "-lc" | "-Command", line] => line.to_owned(),
        _ => shlex::try_join(words).unwrap_or_default(),
    }
}

enum Outcome {
    Exited(i64, String),
    Running(String),
    Unknown,
}

/// What a tool's output says of its process. Older versions wrote JSON, and newer ones a few lines of heading.
fn outcome(output: &Value) -> Outcome {
    let text = joined(output.get("content").unwrap_or(output));
    let wrapped = text.starts_with('{').then(|| parse_inner::<Value>(&text)).flatten().unwrap_or_default();
    if let Some(status) = wrapped["metadata"]["exit_code"].as_i64() {
        return Outcome::Exited(status, joined(&wrapped["output"]));
    }
    let (heading, printed) = text.split_once("\nOutput:").unwrap_or((&text, ""));
    let stated = |label: &str| heading.lines().find_map(|line| line.strip_prefix(label)).map(str::trim);
    let status = stated("Process exited with code ").or(stated("Exit code: ")).and_then(|status| status.parse().ok());
    match (status, stated("Process running with session ID ")) {
        (Some(status), _) => Outcome::Exited(status, printed.to_owned()),
        (None, Some(process)) => Outcome::Running(process.to_owned()),
        _ if text.starts_with("Success. Updated") => Outcome::Exited(0, String::new()),
        _ => Outcome::Unknown,
    }
}
