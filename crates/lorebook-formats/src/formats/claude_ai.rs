//! A conversation, or the remembered summary, of a claude.ai export.

use lorebook_api::{Code, Error, Result};
use lorebook_core::text::clip;
use serde_json::{Value, json};

use super::shared::{Chat, LONGEST_LABEL, items, label, lacks};
use crate::markdown::front_matter;
use crate::markdown::instructions::split;
use crate::reader::FormatReader;
use crate::written::has_key;

pub const READER: FormatReader = FormatReader::Records {
    claims: |record| has_key(record, &["chat_messages", "conversations_memory", "project_memories", "memory_files"]),
    convert: |record| records(&record),
};

const LARGEST_SUMMARY: usize = 1 << 20;

fn records(record: &Value) -> Result<Vec<Value>> {
    match &record["chat_messages"] {
        Value::Array(messages) => {
            let chat = Chat { id: &record["uuid"], title: &record["name"], started: &record["created_at"] };
            Ok(messages.iter().enumerate().flat_map(|(place, message)| turns(&chat, place, message)).collect())
        }
        _ if record.get("chat_messages").is_some() => Err(lacks("conversation", "messages")),
        // All of its rules are held at once.
        _ if record.to_string().len() > LARGEST_SUMMARY => {
            Err(Error::new(Code::MemoryTooLong, "The summary is over 1 MiB.", "Import it as a Markdown file."))
        }
        _ => Ok(memories(record)),
    }
}

/// What was said, and then each long paste or file, which the site keeps apart from it.
fn turns(chat: &Chat<'_>, place: usize, message: &Value) -> Vec<Value> {
    let role = if message["sender"] == "human" { "user" } else { "assistant" };
    let id = label(&message["uuid"]).as_str().map_or_else(|| place.to_string(), str::to_owned);
    // `text` also holds the model's thinking and placeholders for its tools.
    let blocks = items(&message["content"]).filter(|block| block["type"] == "text" || block["type"] == "voice_note");
    let said = match items(&message["content"]).next() {
        Some(_) => blocks.filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n"),
        None => message["text"].as_str().unwrap_or_default().to_owned(),
    };
    let attached = items(&message["attachments"]).enumerate().filter_map(|(number, attachment)| {
        chat.turn(&format!("{id}/{number}"), role, &message["created_at"], attachment["extracted_content"].as_str()?)
    });
    chat.turn(&id, role, &message["created_at"], &said).into_iter().chain(attached).collect()
}

fn memories(record: &Value) -> Vec<Value> {
    let of_projects = record["project_memories"].as_object().into_iter().flatten();
    let of_projects = of_projects.map(|(id, text)| (Some(clip(id, LONGEST_LABEL)), text));
    let files = items(&record["memory_files"]).map(|file| (None, &file["content"]));
    let summaries = [(None, &record["conversations_memory"])].into_iter().chain(of_projects).chain(files);
    let memories = summaries.flat_map(|(project, summary)| {
        let text = summary.as_str().unwrap_or_default();
        split(front_matter::split(text).map_or(text, |(_, body)| body)).into_iter().map(move |(_, content)| {
            json!({"content": content, "load": "search", "visibility": "private", "claude_project": project})
        })
    });
    memories.collect()
}
