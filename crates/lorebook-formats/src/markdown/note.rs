//! One file as one memory.

use std::path::Path;

use lorebook_api::{Kind, Visibility};
use lorebook_core::native::plain_key;
use lorebook_core::text::{clip, is_blank, one_line};
use lorebook_core::validation::DESCRIPTION_CHARS;
use lorebook_core::{digest, names, secrets};
use serde_json::{Map, Value};

use super::front_matter;

/// The key of the fingerprint that a memory had when it was exported.
pub const BASE: &str = "base";
/// What a note's date may be called, the likeliest first.
const DATES: [&str; 7] = ["at", "date", "modified", "updated", "updated_at", "created", "created_at"];
const OPENING_CHARS: usize = 100;

pub struct Note {
    pub fields: Map<String, Value>,
    pub body: String,
    pub lines_before: u64,
}

impl Note {
    pub fn parse(text: &str) -> Self {
        let (mut fields, mut body) = front_matter::split(text).unwrap_or((Map::new(), text));
        // A tool may put its own front matter above the writer's. An export's body is kept as it is.
        if let Some((more, rest)) = front_matter::split(body).filter(|_| !fields.contains_key(BASE))
            && ["name", "title", "description"].iter().any(|key| more.contains_key(*key))
        {
            fields.extend(more);
            body = rest;
        }
        let fields = fields.into_iter().filter(|(_, value)| !value.is_null());
        Self {
            fields: fields.map(|(key, value)| (plain_key(&key), value)).collect(),
            lines_before: text[..text.len() - body.len()].lines().count() as u64,
            body: body.to_owned(),
        }
    }

    /// The fingerprint that it was exported with, if it was.
    pub fn base(&self) -> Option<String> {
        let id = self.fields.get("id")?.as_str()?;
        self.fields.get(BASE).filter(|_| digest::is_id('m', id)).map(words)
    }

    /// The record of a note that Lorebook wrote. Its keys are the native ones.
    pub fn into_exported(mut self) -> Value {
        self.fields.shift_remove(BASE);
        self.fields.insert("content".to_owned(), self.body.trim_start_matches('\n').trim_end().into());
        self.fields.into()
    }

    /// The record of anyone else's note. Other tools use `state`, `version` or `kind` in their own ways, so a key that
    /// does not fit is kept as metadata.
    pub fn into_record(mut self, path: Option<&Path>) -> Value {
        let mut record = Map::new();
        let mut take = |key: &str| self.fields.shift_remove(key);
        let line = |value: Value| Some(one_line(&words(&value))).filter(|line| !line.is_empty());
        let (title, description) = (take("title").and_then(line), take("description").and_then(line));
        // A note has to ask for a place in every prompt, or a folder of them would crowd out the user's rules.
        record.insert("load".to_owned(), if description.is_some() { "index" } else { "search" }.into());
        if let Some(name) = take("name").and_then(line) {
            record.insert("name".to_owned(), names::memory(&name).unwrap_or(names::from_description(&name)).into());
        }
        record.extend(DATES.iter().find_map(|key| take(key)).map(|date| ("at".to_owned(), date)));
        if let Some(tags) = take("tags").or_else(|| take("tag")) {
            let tags = words(&tags).replace(" #", ",");
            record.insert("tags".to_owned(), tags.split(',').map(|tag| tag.trim().trim_start_matches('#')).collect());
        }

        let body = self.body.lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
        let content =
            if is_blank(&body) { title.clone().unwrap_or_default() } else { body.trim_matches('\n').to_owned() };
        let mut told = description.or(title).or_else(|| heading(&content));
        // Without a heading, the file's name is often the only place where the subject is named.
        if let Some(stem) = path.and_then(Path::file_stem).filter(|_| told.is_none()) {
            let stem = one_line(&stem.to_string_lossy());
            record.entry("name").or_insert(names::from_description(&stem).into());
            told = Some(opening(&content).map_or(stem.clone(), |opening| format!("{stem}: {opening}")));
        }
        let mut metadata = Map::new();
        if let Some(told) = told {
            record.insert("description".to_owned(), clip(&told, DESCRIPTION_CHARS - 1).into());
            metadata
                .extend((told.chars().count() >= DESCRIPTION_CHARS).then(|| ("description".to_owned(), told.into())));
        }
        record.insert("content".to_owned(), content.into());

        for (key, value) in self.fields {
            let word = words(&value);
            match (key.as_str(), value) {
                ("load" | "block" | "importance" | "pinned" | "pin" | "models" | "paths" | "globs", value) => {
                    record.insert(key, value)
                }
                ("author" | "session", _) => record.insert(key, word.into()),
                ("kind" | "type", _) if word.parse::<Kind>().is_ok() => record.insert("kind".to_owned(), word.into()),
                ("visibility", _) if word.parse::<Visibility>().is_ok() => record.insert(key, word.into()),
                ("metadata", Value::Object(fields)) => {
                    metadata.extend(fields);
                    None
                }
                (_, value) => metadata.insert(key, value),
            };
        }
        record.insert("metadata".to_owned(), metadata.into());
        record.into()
    }
}

/// The text of the heading that a note starts with.
fn heading(content: &str) -> Option<String> {
    let text = content.lines().next()?.strip_prefix('#')?.trim_start_matches('#').strip_prefix(' ')?;
    Some(one_line(text)).filter(|text| !text.is_empty())
}

/// The start of the first line that says something. It is masked first, as half a secret would not be recognised.
fn opening(content: &str) -> Option<String> {
    let masked = secrets::mask(content).0;
    let line = masked.lines().find(|line| line.contains(char::is_alphanumeric))?;
    Some(clip(&one_line(line.trim_start_matches(['-', '*', '>', ' '])), OPENING_CHARS).into_owned())
}

/// Any value as a person would say it.
pub fn words(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(words).collect::<Vec<_>>().join(", "),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}
