//! Gemini CLI's sessions. A message is written again each time that one of its tool calls moves on.

use std::path::{Path, PathBuf};

use lorebook_core::capture::Happening;
use lorebook_core::outline::parse_inner;
use serde_json::{Value, json};

use super::{TURN, tool_call};
use crate::Host;
use crate::install::UserDirs;
use crate::payload::Payload;
use crate::spec::TranscriptSpec;
use crate::transcript::{Reader, blocks, joined, label, set};

pub const SPEC: TranscriptSpec = TranscriptSpec {
    folders,
    ran_in,
    wrote,
    marks: &["\"projectHash\""],
    had_other_ids: true,
    copied: |_, _| Default::default(),
    read,
};

/// How much of a session's end is searched for the call that has just run.
const LAST_MESSAGE_BYTES: u64 = 256 << 10;

fn folders(dirs: &UserDirs) -> Vec<PathBuf> {
    let projects = dirs.folder(Host::Gemini).join("tmp").read_dir().into_iter().flatten().flatten();
    projects.map(|project| project.path().join("chats")).collect()
}

fn ran_in(session: &Path) -> Option<String> {
    let chats = session.ancestors().find(|folder| folder.ends_with("chats"))?;
    label(&std::fs::read_to_string(chats.with_file_name(".project_root")).ok()?.trim().into())
}

fn wrote(record: &Value) -> bool {
    record["sessionId"].is_string() && record["projectHash"].is_string()
}

fn read(reader: &mut Reader, record: &Value) -> bool {
    if wrote(record) {
        set(&mut reader.position.session, &record["sessionId"]);
        reader.position.is_subagent = record["kind"] == "subagent";
        reader.position.turn = Some(TURN.to_owned());
    }
    let said = joined(record.get("displayContent").unwrap_or(&record["content"]));
    let is_new = !said.is_empty() && reader.seen.insert(record["id"].to_string());
    match record["type"].as_str() {
        Some("user") if is_new => {
            reader.end_turn();
            reader.prompt([&*said]);
        }
        Some("gemini") => {
            // Its hook reports all that was said in a turn as one reply.
            match reader.last_words.as_mut().map(|words| &mut words.event.happening) {
                Some(Happening::Reply { text }) if is_new => text.extend(["\n", &said]),
                _ if is_new => reader.say(said),
                _ => {}
            }
            blocks(&record["toolCalls"]).for_each(|call| read_call(reader, call));
        }
        None | Some("user" | "info" | "warning" | "error") => {}
        Some(_) => return false,
    }
    true
}

fn read_call(reader: &mut Reader, call: &Value) {
    if call["status"] != "success" || !reader.seen.insert(call["id"].to_string()) {
        return;
    }
    let output = &call["result"][0]["functionResponse"]["response"]["output"];
    let payload = Payload::from(json!({"id": call["id"], "tool_name": call["name"], "tool_input": call["args"],
                                       "tool_response": {"llmContent": output}, "cwd": reader.position.folder}));
    reader.report(payload.event("/id", tool_call(&payload)));
}

/// The id of the call that a hook reports, which only the session's file has.
pub fn id_of_call(payload: &Payload) -> Option<String> {
    let tail = payload.transcript_tail(LAST_MESSAGE_BYTES)?;
    let message: Value = parse_inner(tail.lines().rev().find(|line| line.contains("\"toolCalls\""))?)?;
    let is_meant = |call: &&Value| call["result"].is_null() && Some(&call["args"]) == payload.get("/tool_input");
    label(&blocks(&message["toolCalls"]).find(is_meant)?["id"])
}
