//! Telling what a JSON record is by its shape, and loading it.

use lorebook_api::{Code, Error, Result};
use lorebook_core::native::{Line, plain_key};
use lorebook_core::text::clip;
use serde_json::Value;

use crate::Format;
use crate::json::Parsed;
use crate::loader::Loader;
use crate::reader::FormatReader;
use crate::written::{CONTENT_KEYS, add_written, has_key};

/// A file whose first records are all unreadable is in some other format.
const UNREADABLE_START: usize = 50;

/// Loads the records of one JSON or JSON Lines file.
pub struct Records<'l, 'a> {
    loader: &'l mut Loader<'a>,
    /// [`Format::Json`] or [`Format::Jsonl`].
    layout: Format,
    /// Refusals from before the first good record. If none comes, they only show that the format is another.
    held: Option<Vec<(u64, Error)>>,
    has_unknown_records: bool,
    /// An export is taken exactly as it is.
    is_export: bool,
}

impl<'l, 'a> Records<'l, 'a> {
    pub fn new(loader: &'l mut Loader<'a>, layout: Format) -> Self {
        Self { loader, layout, held: Some(Vec::new()), has_unknown_records: false, is_export: false }
    }

    pub fn take(&mut self, Parsed { line, record }: Parsed) -> Result<()> {
        let record = match record {
            Ok(record) => record,
            Err(error) => return self.refuse(line, error),
        };
        let Some(format) = self.format_of(&record) else {
            self.has_unknown_records = true;
            return self.refuse(line, unknown_record(&record));
        };
        self.release();
        self.loader.met(format);
        self.is_export |= record["type"] == "header";
        let converted = match format.reader() {
            FormatReader::Records { convert, .. } => convert(record),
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

    pub fn warn_of_next_page(&mut self) {
        let file = self.loader.file_name();
        self.loader.warn(format!("{file} is one page of several. Import the page that its \"next\" names too."));
    }

    pub fn finish(mut self) -> Result<()> {
        match self.held.as_deref() {
            Some([(line, first), ..]) if self.has_unknown_records => return Err(in_another_format(*line, first)),
            Some([]) => self.loader.warn(format!("{} holds no records.", self.loader.file_name())),
            _ => self.release(),
        }
        Ok(())
    }

    fn format_of(&self, record: &Value) -> Option<Format> {
        if self.loader.options.format.is_none() && is_talk(record) {
            return None;
        }
        let shaped = if has_key(record, &["content"]) || is_typed(record) {
            self.layout
        } else {
            let program =
                Format::find(|reader| matches!(reader, FormatReader::Records { claims, .. } if claims(record)));
            program.or(has_key(record, &CONTENT_KEYS).then_some(self.layout))?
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

fn unknown_record(record: &Value) -> Error {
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
    Format::unknown(&format!("Nothing in the file can be imported. Line {line}: {}", first.message))
}
