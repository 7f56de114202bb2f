//! Telling what a JSON record is by its shape, and loading it.

use lorebook_api::{Code, Error, Load, Result};
use lorebook_core::native::{Line, plain_key};
use lorebook_core::text::clip;
use serde_json::Value;

use crate::dates::{self, DayOrder};
use crate::json::Parsed;
use crate::loader::Loader;
use crate::programs::{chatgpt, claude_ai, mcp_memory, mem0};
use crate::source::unknown_format;
use crate::{Format, text};

/// What people call the text of a memory, the likeliest first.
pub const CONTENT_KEYS: [&str; 6] = ["content", "text", "memory", "note", "body", "observation"];
/// A file whose first records are all unreadable is in some other format.
const UNREADABLE_START: usize = 50;

/// Loads the records of one JSON or JSON Lines file.
pub struct Records<'l, 'a> {
    loader: &'l mut Loader<'a>,
    /// [`Format::Json`] or [`Format::Jsonl`].
    container: Format,
    /// Refusals from before the first good record. If none comes, they only show that the format is another.
    held: Option<Vec<(u64, Error)>>,
    has_strangers: bool,
    /// An export is taken exactly as it is.
    is_export: bool,
}

impl<'l, 'a> Records<'l, 'a> {
    pub fn new(loader: &'l mut Loader<'a>, container: Format) -> Self {
        Self { loader, container, held: Some(Vec::new()), has_strangers: false, is_export: false }
    }

    pub fn take(&mut self, Parsed { line, record }: Parsed) -> Result<()> {
        let record = match record {
            Ok(record) => record,
            Err(error) => return self.refuse(line, error),
        };
        let Some(format) = self.format_of(&record) else {
            self.has_strangers = true;
            return self.refuse(line, stranger(&record));
        };
        self.release();
        self.loader.met(format);
        self.is_export |= record["type"] == "header";
        let converted = match format {
            Format::ChatGpt => chatgpt::turns(&record),
            Format::ClaudeAi => claude_ai::records(&record),
            Format::Mem0 => Ok(vec![mem0::memory(record)]),
            Format::McpMemory => mcp_memory::memories(&record),
            _ if is_typed(&record) => Ok(vec![record]),
            _ => Ok(vec![with_content_key(record)]),
        };
        let scope = self.loader.default_scope();
        match converted {
            Ok(records) if self.is_export => records.into_iter().try_for_each(|one| self.loader.add(scope, line, one)),
            Ok(records) => records.into_iter().try_for_each(|one| add_written(self.loader, scope, line, one, None)),
            Err(error) => self.refuse(line, error),
        }
    }

    pub fn finish(mut self) -> Result<()> {
        match self.held.as_deref() {
            Some([(line, first), ..]) if self.has_strangers => return Err(in_another_format(*line, first)),
            Some([]) => self.loader.warn(format!("{} holds no records.", self.loader.file_name())),
            _ => self.release(),
        }
        Ok(())
    }

    fn format_of(&self, record: &Value) -> Option<Format> {
        let has = |key: &str| record.as_object().is_some_and(|fields| fields.keys().any(|own| plain_key(own) == key));
        let kind = record["type"].as_str().unwrap_or_default();
        if self.loader.options.format.is_none() && is_talk(record) {
            return None;
        }
        let shaped = if has("content") || is_typed(record) {
            self.container
        } else if has("mapping") {
            Format::ChatGpt
        } else if has("chat_messages") || has("conversations_memory") || has("project_memories") {
            Format::ClaudeAi
        } else if mem0::is_item(record) {
            Format::Mem0
        } else if ["entity", "relation"].contains(&kind) || has("entitytype") || has("relationtype") {
            Format::McpMemory
        } else {
            CONTENT_KEYS.into_iter().any(has).then_some(self.container)?
        };
        match self.loader.options.format {
            Some(Format::Json | Format::Jsonl) | None => Some(shaped),
            Some(asked) => (asked == shaped).then_some(asked),
        }
    }

    fn refuse(&mut self, line: u64, error: Error) -> Result<()> {
        match &mut self.held {
            Some(held) if held.len() >= UNREADABLE_START => return Err(in_another_format(held[0].0, &held[0].1)),
            Some(held) => held.push((line, error)),
            None => self.loader.refuse(line, error),
        }
        Ok(())
    }

    fn release(&mut self) {
        self.held.take().into_iter().flatten().for_each(|(line, error)| self.loader.refuse(line, error));
    }
}

/// Loads a record that a person or another program wrote. `shown` is the order of day and month that its file shows.
pub fn add_written(
    loader: &mut Loader<'_>,
    scope: Option<&str>,
    line: u64,
    mut record: Value,
    shown: Option<DayOrder>,
) -> Result<()> {
    let load = tier_for(loader, &record);
    if let Some(fields) = record.as_object_mut().filter(|_| load.is_some()) {
        // Another program may mean something else by this key.
        fields.retain(|key, _| plain_key(key) != "load");
    }
    match tidy(&mut record, loader.options.dates.or(shown)) {
        Ok(()) => return loader.add_in_tier(scope, line, record, load),
        Err(error) => loader.refuse(line, error),
    }
    Ok(())
}

/// The tier that the user asked for. Turns stay in `search`.
pub fn tier_for(loader: &Loader<'_>, record: &Value) -> Option<Load> {
    loader.options.load.filter(|_| record["kind"] != "turn")
}

/// Gives accents and dates one spelling.
pub fn tidy(record: &mut Value, order: Option<DayOrder>) -> Result<()> {
    let Some(fields) = record.as_object_mut() else { return Ok(()) };
    for (key, value) in fields.iter_mut() {
        match (plain_key(key).as_str(), value) {
            ("at" | "created_at" | "updated_at", Value::String(date)) => {
                dates::settle(date, order)?;
            }
            ("content" | "description" | "author" | "tags", Value::String(words)) => text::compose(words),
            ("tags", Value::Array(tags)) => {
                for tag in tags {
                    if let Value::String(tag) = tag {
                        text::compose(tag);
                    }
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// Whether it is one of an export's lines other than a memory.
fn is_typed(record: &Value) -> bool {
    Line::TYPES.iter().any(|kind| record["type"] == *kind)
}

/// A line of Codex's `history.jsonl` or of a Gemini session. Neither says which project it is from.
fn is_talk(record: &Value) -> bool {
    let has = |keys: &[&str]| keys.iter().all(|key| record.get(key).is_some());
    let is_message = matches!(record["type"].as_str(), Some("user" | "gemini" | "info" | "error" | "warning"));
    let is_logged = has(&["session_id", "ts", "text"]) || is_message && has(&["id", "timestamp"]);
    is_logged && !has(&["kind"]) || has(&["sessionId", "projectHash"])
}

fn with_content_key(mut record: Value) -> Value {
    if let Some(fields) = record.as_object_mut() {
        let own = CONTENT_KEYS.iter().find_map(|known| fields.keys().find(|key| plain_key(key) == *known)).cloned();
        if let Some(content) = own.filter(|own| own != "content").and_then(|own| fields.shift_remove(&own)) {
            fields.insert("content".to_owned(), content);
        }
    }
    record
}

fn stranger(record: &Value) -> Error {
    let hint = "Give each record a \"content\" key.";
    match record["type"].as_str() {
        _ if !record.is_object() => Error::invalid("The record is not a JSON object.", hint),
        _ if is_talk(record) => Error::invalid(
            "The record is from an agent's log of a conversation, and would be taken for a lasting fact.",
            "Import the agent's transcripts instead. `--format jsonl` takes the lines as facts all the same.",
        ),
        Some(kind) if kind != "memory" => Error::invalid(format!("Unknown record type {:?}.", clip(kind, 40)), hint),
        _ => Error::new(Code::MemoryEmpty, "The record has no content.", hint),
    }
}

fn in_another_format(line: u64, first: &Error) -> Error {
    unknown_format(&format!("Nothing in the file can be imported. Line {line}: {}", first.message))
}
