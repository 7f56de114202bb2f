//! OpenCode's sessions, as `opencode export` has them: a session's `info`, and then each message with its `parts`.

use serde_json::{Value, json};

use super::tool_call;
use crate::payload::Payload;
use crate::spec::TranscriptSpec;
use crate::transcript::{Reader, blocks, label, set};

pub const SPEC: TranscriptSpec = TranscriptSpec {
    folders: |dirs| vec![dirs.moved_by("XDG_DATA_HOME", ".local/share").join("opencode")],
    ran_in: |_| None,
    wrote,
    marks: &[r#"{"info":{"id":"ses_"#],
    had_other_ids: false,
    copied: |_, _| Default::default(),
    read,
};

fn wrote(record: &Value) -> bool {
    record["info"]["id"].as_str().is_some_and(|id| id.starts_with("ses_"))
}

fn read(reader: &mut Reader, record: &Value) -> bool {
    let (info, parts) = (&record["info"], || blocks(&record["parts"]));
    let is_words = |part: &&Value| part["type"] == "text" && part["synthetic"] != true && part["ignored"] != true;
    let texts = parts().filter(is_words).filter_map(|part| part["text"].as_str());
    match info["role"].as_str() {
        None if wrote(record) => {
            set(&mut reader.position.session, &info["id"]);
            // As in a hook, a subagent's commands belong to the session that started it.
            set(&mut reader.position.session, &info["parentID"]);
            set(&mut reader.position.folder, &info["directory"]);
            reader.position.is_subagent = info["parentID"].is_string();
        }
        Some("user") => {
            reader.end_turn();
            reader.position.turn = label(&info["id"]);
            reader.prompt(texts);
        }
        // A compaction's summary is no reply.
        Some("assistant") if info["summary"] == true => {}
        Some("assistant") => {
            reader.last_words = None;
            if let Some(text) = texts.last().filter(|_| !parts().any(|part| part["type"] == "tool")) {
                reader.say(text.to_owned());
            }
            for call in parts().filter(|part| part["state"]["status"] == "completed") {
                let payload = Payload::from(json!({"id": call["callID"], "tool_name": call["tool"],
                    "tool_input": call["state"]["input"], "tool_response": call["state"], "cwd": reader.position.folder}));
                reader.report(payload.event("/id", tool_call(&payload)));
            }
        }
        _ => return false,
    }
    true
}
