//! What the readers of other programs' data share. It all goes in as `search`, which is how they used it.

use lorebook_api::Error;
use lorebook_core::{capture, text};
use serde_json::{Value, json};

pub const LONGEST_LABEL: usize = 1_000;

/// A conversation on a chat site.
pub struct Chat<'a> {
    pub id: &'a Value,
    pub title: &'a Value,
    pub started: &'a Value,
}

impl Chat<'_> {
    /// A message as a turn, unless nothing is left of it once what capture never keeps has gone.
    pub fn turn(&self, id: &str, role: &str, at: &Value, said: &str) -> Option<Value> {
        let content = capture::without_exclusions(said);
        let at = if at.is_null() { self.started } else { at };
        (!text::is_blank(&content)).then(|| {
            json!({"content": content.trim(), "kind": "turn", "role": role, "session": label(self.id), "ref": id,
                   "at": label(at), "conversation": label(self.title)})
        })
    }
}

/// A value that many records get a copy of, and so must not be of any size.
pub fn label(value: &Value) -> Value {
    match value {
        Value::String(words) => text::clip(words, LONGEST_LABEL).into(),
        Value::Array(_) | Value::Object(_) => Value::Null,
        scalar => scalar.clone(),
    }
}

pub fn items(list: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn lacks(record: &str, part: &str) -> Error {
    Error::invalid(format!("The {record} has no {part}."), "Export it again, and import the file unchanged.")
}
