//! Reading a caller's message list: Anthropic Messages, OpenAI Chat Completions or OpenAI Responses.
//!
//! The three formats do not contradict each other, so one reader takes them all and the caller need not name one.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{Trigger, delivery_id_of};
use crate::capture::{Happening, SessionEvent};
use crate::{Code, Error, Result};

/// What a message list says about the session.
#[derive(Debug, Default)]
pub struct Conversation<'a> {
    /// A turn or a step. No block may follow while a tool call is unanswered, or if the assistant spoke last.
    pub trigger: Option<Trigger>,
    /// Texts shaped like our blocks, in order, each with the delivery id that it claims.
    pub blocks: Vec<(&'a str, &'a str)>,
    /// What the user has just said, unless a block already follows it.
    pub prompt: Option<String>,
    /// Everything else that the user and the assistant said.
    pub said: Vec<&'a str>,
    unanswered: HashSet<&'a str>,
    /// The prompts and the final replies.
    turns: Vec<Turn<'a>>,
    /// The index of the message being read.
    position: usize,
}

#[derive(Debug)]
struct Turn<'a> {
    position: usize,
    is_reply: bool,
    parts: Vec<&'a str>,
}

/// The message that carries `block`. This shape is valid in all three formats.
pub fn message_for(block: &str) -> Value {
    json!({ "role": "user", "content": block })
}

impl<'a> Conversation<'a> {
    pub fn read(messages: &'a [Value]) -> Result<Self> {
        let mut conversation = Self { trigger: Some(Trigger::Turn), ..Self::default() };
        for (position, message) in messages.iter().enumerate() {
            conversation.position = position;
            conversation.take(message).map_err(|problem| {
                let hint = "Pass the list as it goes to the model: Anthropic Messages, Chat Completions or Responses.";
                Error::new(Code::InvalidMessages, format!("messages[{position}] {problem}."), hint)
            })?;
        }
        if !conversation.unanswered.is_empty() {
            conversation.trigger = None;
        }
        Ok(conversation)
    }

    /// The prompts and the final replies, to capture.
    pub fn into_events(self) -> Vec<SessionEvent> {
        let event = |Turn { is_reply, parts, .. }| {
            let text = parts.join("\n");
            let happening = if is_reply { Happening::Reply { text } } else { Happening::Prompt { text } };
            // A position would change when the list is trimmed. With one id for all, a turn is known by its words.
            SessionEvent::new(Some("message".to_owned()), happening)
        };
        self.turns.into_iter().map(event).collect()
    }

    fn take(&mut self, message: &'a Value) -> Result<(), String> {
        if !message.is_object() {
            return Err("is not an object".into());
        }
        match (message["role"].as_str(), message["type"].as_str()) {
            (Some("user"), _) => self.take_user(message),
            (Some("assistant"), _) => self.take_assistant(message),
            (Some("tool"), _) => self.answer(field(message, "tool_call_id")?),
            (Some("function"), _) => self.answer(""),
            (Some("system" | "developer"), _) => {
                let parts = parts_of(message)?.into_iter().filter_map(text_of);
                self.blocks.extend(parts.filter_map(|text| Some((delivery_id_of(text)?, text))));
                Ok(())
            }
            (Some(role), _) => Err(format!("has the unknown role {:?}", crate::text::clip(role, 40))),
            (None, Some(kind)) if kind != "message" => self.take_item(kind, message),
            (None, _) => Err("has no role".into()),
        }
    }

    fn take_user(&mut self, message: &'a Value) -> Result<(), String> {
        if message["content"].is_null() {
            return Err("has no content".into());
        }
        let mut has_result = false;
        for part in parts_of(message)? {
            let text = text_of(part);
            if part["type"] == "tool_result" {
                has_result = true;
                self.answer(field(part, "tool_use_id")?)?;
            } else if let Some((id, text)) = text.and_then(|text| Some((delivery_id_of(text)?, text))) {
                self.blocks.push((id, text));
                self.prompt = None;
                if self.trigger.is_none() {
                    self.trigger = Some(Trigger::Turn);
                }
            } else if !has_result {
                // Text that rides along with tool results is the host's reminder, not a new turn.
                self.trigger = Some(Trigger::Turn);
                // A call that the user has spoken past will get no result, and must not hold up every later turn.
                self.unanswered.clear();
                self.hear(text, false);
                let prompt = self.prompt.get_or_insert_default();
                prompt.extend([if prompt.is_empty() { "" } else { "\n" }, text.unwrap_or_default()]);
            }
        }
        Ok(())
    }

    fn take_assistant(&mut self, message: &'a Value) -> Result<(), String> {
        self.close();
        for part in parts_of(message)? {
            self.hear(text_of(part), true);
            // A server-side tool's call and result are both the assistant's, and may be in different messages.
            if part["type"].as_str().is_some_and(|kind| kind.ends_with("tool_use")) {
                self.call(field(part, "id")?);
            } else if let Some(id) = part["tool_use_id"].as_str() {
                self.unanswered.remove(id);
            }
        }
        match &message["tool_calls"] {
            Value::Null => Ok(()),
            Value::Array(calls) => calls.iter().try_for_each(|call| {
                self.call(field(call, "id")?);
                Ok(())
            }),
            _ => Err("has tool_calls that are not a list".into()),
        }
    }

    /// A Responses item that is not a message.
    fn take_item(&mut self, kind: &str, item: &'a Value) -> Result<(), String> {
        if kind == "tool_search_output" {
            return self.answer(item["call_id"].as_str().unwrap_or_default());
        } else if kind.ends_with("_output") {
            return self.answer(field(item, "call_id").or_else(|problem| field(item, "id").map_err(|_| problem))?);
        }
        match kind {
            "mcp_approval_response" => return self.answer(field(item, "approval_request_id")?),
            "mcp_approval_request" => self.call(field(item, "id")?),
            "function_call" | "custom_tool_call" => self.call(field(item, "call_id")?),
            "compaction" | "item_reference" | "current_time_reminder" | "configuration_update" => return Ok(()),
            _ => item["call_id"].as_str().into_iter().for_each(|id| self.call(id)),
        }
        self.close();
        Ok(())
    }

    fn hear(&mut self, text: Option<&'a str>, is_reply: bool) {
        let Some(text) = text else { return };
        self.said.push(text);
        match self.turns.last_mut().filter(|turn| turn.position == self.position) {
            Some(turn) => turn.parts.push(text),
            None => self.turns.push(Turn { position: self.position, is_reply, parts: vec![text] }),
        }
    }

    /// What the assistant says on its way to a tool call is not its reply.
    fn call(&mut self, id: &'a str) {
        self.unanswered.insert(id);
        self.turns.pop_if(|turn| turn.is_reply);
    }

    /// A result whose call has been trimmed away is harmless here, so it is not refused.
    fn answer(&mut self, call: &str) -> Result<(), String> {
        self.unanswered.remove(call);
        self.trigger = Some(Trigger::Step);
        self.prompt = None;
        Ok(())
    }

    fn close(&mut self) {
        self.trigger = None;
        self.prompt = None;
    }
}

fn field<'a>(value: &'a Value, name: &str) -> Result<&'a str, String> {
    value[name].as_str().ok_or_else(|| format!("has a tool call or result with no {name}"))
}

fn parts_of(message: &Value) -> Result<Vec<&Value>, String> {
    match &message["content"] {
        Value::Null => Ok(Vec::new()),
        text @ Value::String(_) => Ok(vec![text]),
        Value::Array(parts) if parts.iter().all(|part| part["type"].is_string()) => Ok(parts.iter().collect()),
        Value::Array(_) => Err("has a content part with no type".into()),
        _ => Err("has content that is neither text nor a list of parts".into()),
    }
}

fn text_of(part: &Value) -> Option<&str> {
    let is_text = matches!(part["type"].as_str(), Some("text" | "input_text" | "output_text"));
    part.as_str().or(part["text"].as_str().filter(|_| is_text))
}

#[cfg(test)]
mod tests;
