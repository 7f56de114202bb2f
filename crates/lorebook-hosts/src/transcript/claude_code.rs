//! Claude Code's transcripts.

use lorebook_core::capture::Happening;
use serde_json::{Value, json};

use super::{Reader, blocks, joined, label, set, texts};
use crate::hook::claude_code;

const BOOKKEEPING: &[&str] = &[
    "agent-color",
    "agent-name",
    "agent-setting",
    "ai-title",
    "atis-latch",
    "attribution-snapshot",
    "call-started",
    "content-replacement",
    "cost-state",
    "custom-title",
    "file-history-snapshot",
    "last-prompt",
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
/// How the texts start that the host writes in the user's name.
const FROM_THE_HOST: &[&str] = &[
    "<local-command-",
    "<command-name>",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<task-notification>",
    "<ide_opened_file>",
    "<ide_selection>",
    "<ide_diagnostics>",
    "<user-prompt-submit-hook>",
    "<teammate-message",
    "<user-memory-input>",
];
const INTERRUPTED: &str = "[Request interrupted by user";
const REMINDER: (&str, &str) = ("<system-reminder>", "</system-reminder>");

pub(super) fn wrote(record: &Value) -> bool {
    let kind = record["type"].as_str().unwrap_or_default();
    let is_message = record["message"].is_object() || record["attachment"].is_object();
    let is_placed = ["sessionId", "leafUuid", "messageId"].iter().any(|key| record[key].is_string());
    is_placed && (is_message || BOOKKEEPING.contains(&kind))
}

impl Reader {
    pub(super) fn read_claude_code(&mut self, record: &Value) -> bool {
        let kind = record["type"].as_str().unwrap_or_default();
        if !["user", "assistant", "system", "attachment"].contains(&kind) {
            return BOOKKEEPING.contains(&kind) || kind.starts_with("api-request");
        }
        if record["uuid"].as_str().is_some_and(|uuid| !self.seen.insert(uuid.to_owned())) {
            return true;
        }
        set(&mut self.position.session, &record["sessionId"]);
        // A fork starts with a copy of its origin's history, which is then stored once.
        set(&mut self.position.session, &record["forkedFrom"]["sessionId"]);
        set(&mut self.position.folder, &record["cwd"]);
        self.position.is_subagent = record["isSidechain"] == true;
        let attachment = &record["attachment"];
        match kind {
            "user" => self.read_user(record),
            "assistant" => self.read_assistant(record),
            // What the user typed while the agent was at work.
            "attachment" if attachment["type"] == "queued_command" && attachment["commandMode"] == "prompt" => {
                typed(attachment, &attachment["prompt"]).into_iter().for_each(|text| self.prompt(text));
            }
            _ => {}
        }
        true
    }

    fn read_user(&mut self, record: &Value) {
        let content = &record["message"]["content"];
        if texts(content).any(|text| text.starts_with(INTERRUPTED)) {
            self.last_words = None;
            return;
        }
        let mut results = blocks(content).filter(|block| block["type"] == "tool_result").peekable();
        if results.peek().is_some() {
            return results.for_each(|result| self.read_result(result, &record["toolUseResult"]));
        }
        self.end_turn();
        let prompt = typed(record, content);
        if prompt.is_some() || record["promptId"].is_string() {
            self.position.turn = label(&record["promptId"]);
        }
        prompt.into_iter().for_each(|text| self.prompt(text));
    }

    fn read_assistant(&mut self, record: &Value) {
        let message = &record["message"];
        let text = joined(&message["content"]);
        let mut calls = blocks(&message["content"]).filter(|block| block["type"] == "tool_use").peekable();
        if record["isApiErrorMessage"] == true {
            self.last_words = None;
            self.heard.extend(self.in_turn(Happening::TurnFailed { error: text }));
        } else if calls.peek().is_some() || message["stop_reason"] == "tool_use" {
            self.last_words = None;
        } else if !text.is_empty() && message["model"] != "<synthetic>" {
            self.say(text);
        }
        for call in calls {
            let kept = ["command", "file_path", "notebook_path", "run_in_background"];
            let input: Value = kept.into_iter().map(|key| (key, call["input"][key].clone())).collect();
            let (id, folder) = (call["id"].as_str().unwrap_or_default(), &self.position.folder);
            let payload = json!({"tool_name": call["name"], "tool_input": input, "tool_use_id": id, "cwd": folder});
            self.calls.insert(id.to_owned(), payload);
        }
    }

    fn read_result(&mut self, result: &Value, details: &Value) {
        let Some(mut payload) = result["tool_use_id"].as_str().and_then(|id| self.calls.remove(id)) else { return };
        if result["is_error"] == true {
            let error = joined(&result["content"]);
            // A call that was refused, by the user or by a rule, never ran.
            if !(error.starts_with("Exit code ") || error.starts_with("Command timed out"))
                || error.contains(INTERRUPTED)
            {
                return;
            }
            (payload["hook_event_name"], payload["error"]) = ("PostToolUseFailure".into(), error.into());
        } else {
            let response =
                json!({"interrupted": details["interrupted"], "backgroundTaskId": details["backgroundTaskId"]});
            (payload["hook_event_name"], payload["tool_response"]) = ("PostToolUse".into(), response);
        }
        self.report(claude_code::read(&payload.into()).1);
    }
}

/// What the person typed, if `record` is the person speaking.
fn typed(record: &Value, content: &Value) -> Option<String> {
    let is_marked = ["isMeta", "isCompactSummary", "isVisibleInTranscriptOnly"].iter().any(|key| record[key] == true);
    let is_automatic =
        record["origin"]["kind"].as_str().is_some_and(|kind| kind != "human") || record["promptSource"] == "system";
    let own = texts(content).map(without_reminders).filter(|text| !text.is_empty());
    let own: Vec<&str> = own.filter(|text| !FROM_THE_HOST.iter().any(|start| text.starts_with(start))).collect();
    let text = Some(own.join("\n")).filter(|text| !text.is_empty() && !is_marked && !is_automatic)?;
    // A command that prompts the model starts with its message. One that the host answers itself starts with its name.
    if !text.starts_with("<command-message>") {
        return Some(text);
    }
    let element = |name: &str| Some(text.split_once(&format!("<{name}>"))?.1.rsplit_once(&format!("</{name}>"))?.0);
    Some(format!("{} {}", element("command-name")?, element("command-args").unwrap_or_default()))
}

/// The host puts its reminders before or after the user's words. One in the middle is the user's own quotation.
fn without_reminders(text: &str) -> &str {
    let (opening, closing) = REMINDER;
    let mut text = text.trim();
    while let Some((_, rest)) = text.strip_prefix(opening).and_then(|rest| rest.split_once(closing)) {
        text = rest.trim_start();
    }
    while let Some((rest, _)) = text.strip_suffix(closing).and_then(|rest| rest.rsplit_once(opening)) {
        text = rest.trim_end();
    }
    text
}
