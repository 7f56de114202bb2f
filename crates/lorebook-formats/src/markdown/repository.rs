//! The file of a memory that is shared through a repository. It is the export's format, with only what a reviewer
//! needs, so its bytes change only when the memory does.

use std::path::{Component, Path};

use lorebook_api::{Error, Kind, Result, Timestamp};
use lorebook_core::native::Line;
use lorebook_core::record::GENERAL;
use lorebook_core::{Citation, Record, digest, names, text, validation};
use serde_json::{Value, json};

use super::front_matter;
use super::note::Note;

/// The keys of the front matter, in their order. Any other is ignored, so a file can set nothing else.
const KEYS: [&str; 15] = [
    "name",
    "description",
    "kind",
    "load",
    "block",
    "tags",
    "pinned",
    "models",
    "outcome",
    "overlays",
    "cites",
    "paths",
    "metadata",
    "expires_at",
    "id",
];

/// The id in it keeps two people's files apart, whatever they call their memories.
pub fn file_name(memory: &Record) -> String {
    let start = memory.name.clone().unwrap_or_else(|| names::from_description(&text::clip(&memory.content, 48)));
    format!("{start}.{}.md", memory.id.trim_start_matches("m."))
}

/// The text of a memory's file. A secret is refused, even one that its author allowed in the store.
pub fn document(memory: &Record) -> Result<String> {
    check_kind(memory)?;
    validation::check_secrets(&Record { allows_secret: None, ..memory.clone() }, None).map_err(|mut error| {
        error.hint = "A repository's files never hold one. Edit the secret out first.".into();
        error
    })?;
    let mut fields = json!(Record { cites: inside(&memory.cites), ..memory.clone() });
    for (key, is_unsaid) in
        [("block", memory.block == GENERAL), ("pinned", !memory.pinned), ("id", memory.id.is_empty())]
    {
        if is_unsaid {
            fields[key] = Value::Null;
        }
    }
    let given = KEYS.iter().filter(|key| !fields[key].is_null());
    let lines: String = given.map(|key| format!("{key}: {}\n", front_matter::written(&fields[key]))).collect();
    Ok(format!("---\n{lines}---\n\n{}\n", memory.content.trim_end()))
}

/// The memory in a file, with any secret masked. Its id is empty if the file gives none.
pub fn read(bytes: &[u8]) -> Result<Record> {
    let text = super::text_of(bytes)?;
    let text = text.trim_start_matches('\u{feff}');
    let has = |marker: &str| text.lines().any(|line| line.starts_with(marker));
    if has("<<<<<<< ") && has(">>>>>>> ") {
        return Err(Error::invalid("It has conflict markers.", "Resolve the conflict."));
    } else if text.starts_with("---\n") && front_matter::split(text).is_none() {
        return Err(Error::invalid("Its front matter cannot be read.", "Write `key: value` lines between two `---`."));
    }
    let mut note = Note::parse(text);
    let is_id = |value: &Value| value.as_str().is_some_and(|id| digest::is_id('m', id));
    note.fields.retain(|key, value| KEYS.contains(&key.as_str()) && (key != "id" || is_id(value)));
    // Stated, so that nothing in the file's metadata is taken for it.
    note.fields.insert("provenance".to_owned(), json!({}));
    let reworded = |error: Error| Error::new(error.code, error.message, "Correct the file.");
    match Line::read(note.into_exported(), 0, Timestamp::default(), Some(&mut 0)).map_err(reworded)? {
        Line::Memory(memory) => check_kind(&memory).map(|()| Record { cites: inside(&memory.cites), ..*memory }),
        _ => Err(Error::invalid("It is not a memory.", "Correct the file.")),
    }
}

fn check_kind(memory: &Record) -> Result<()> {
    if !matches!(memory.kind, Kind::Turn | Kind::Error | Kind::Correction) {
        return Ok(());
    }
    let message = format!("A captured {} is never shared through a repository.", memory.kind);
    Err(Error::invalid(message, "Save what it teaches with `lorebook remember`, and share that."))
}

/// A path outside the repository would tell of the sharer's disk, or let a file test what is on the reader's.
fn inside(cites: &[Citation]) -> Vec<Citation> {
    let is_inside = |path: &str| Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
    cites.iter().filter(|citation| is_inside(&citation.path)).cloned().collect()
}
