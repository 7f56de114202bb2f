//! Markdown: notes, agents' instruction files and memory folders, and an export that can be edited and read back.

mod claude_memory;
mod export;
mod forgotten;
pub(crate) mod front_matter;
pub(crate) mod instructions;
mod note;
mod reach;
pub mod repository;

use std::io::Read;
use std::path::Path;

use lorebook_api::{NoteFile, Result, build};
use lorebook_core::{digest, text};
use serde_json::json;

pub use export::{Written, write};

use crate::Format;
use crate::loader::Loader;
use crate::source::Source;
use crate::text::{LARGEST_RECORD, io_failure, not_utf8, too_large};
use crate::written::{add_written, tidy, tier_for};
use note::Note;

const INSTRUCTION_FILES: [&str; 8] = [
    ".cursorrules",
    ".clinerules",
    ".windsurfrules",
    "claude.md",
    "claude.local.md",
    "agents.md",
    "agents.override.md",
    "gemini.md",
];

pub(crate) fn format_of(source: &Source) -> Format {
    if INSTRUCTION_FILES.contains(&source.file_name().as_str()) && claude_memory::slug_folder(source).is_none() {
        Format::Instructions
    } else if claude_memory::holds(source) {
        Format::ClaudeMemory
    } else {
        Format::Markdown
    }
}

pub(crate) fn read(loader: &mut Loader<'_>, source: &Source, file: impl Read, format: Format) -> Result<()> {
    let text = text_of(file)?;
    if source.file_name() == forgotten::FILE {
        return forgotten::read(loader, &text);
    }
    let mut note = Note::parse(&text);
    let file = key_of(&source.path);
    // An exported memory may well be named `agents` or `memory`.
    if let Some(base) = note.base() {
        let has_own_scope = note.fields.contains_key("scope") && loader.options.chosen.is_none();
        let scope = loader.default_scope().filter(|_| !has_own_scope);
        return loader.add_note(scope, note.into_exported(), build!(NoteFile { file, base: Some(base) }), None);
    }

    let mut scope = loader.default_scope().map(str::to_owned);
    let mut is_list = format == Format::Instructions;
    if format == Format::ClaudeMemory {
        claude_memory::translate(&mut note, source);
        let session = note.fields.get("session").and_then(|session| session.as_str());
        let Some(own) = claude_memory::scope(loader, source, session)? else { return Ok(()) };
        (scope, is_list) = (Some(own), source.file_name() == claude_memory::INDEX);
    }
    if source.extension() == "mdc" {
        reach::translate_cursor_rule(&mut note);
    }
    if text::is_blank(&note.body) && !note.fields.contains_key("title") {
        loader.warn(format!("{} has no text.", loader.file_name()));
        return Ok(());
    }
    if is_list {
        return read_list(loader, scope.as_deref(), source, &note);
    }
    let mut record = note.into_record(source.name.as_ref().map(|_| source.path.as_path()));
    if source.name.is_none() {
        return add_written(loader, scope.as_deref(), 1, record, None);
    }
    let load = tier_for(loader, &record);
    match tidy(&mut record, loader.options.dates) {
        Ok(()) => {
            let note = build!(NoteFile { file, identity: identity_of(&source.path) });
            return loader.add_note(scope.as_deref(), record, note, load);
        }
        Err(error) => loader.refuse(1, error),
    }
    Ok(())
}

/// What a memory knows its file by.
fn key_of(real_path: &Path) -> String {
    digest::key(&["file", &real_path.to_string_lossy()])
}

fn identity_of(path: &Path) -> Option<String> {
    let metadata = path.metadata().ok()?;
    #[cfg(unix)]
    let identity = (std::os::unix::fs::MetadataExt::ino(&metadata), metadata.created().ok());
    #[cfg(not(unix))]
    let identity = metadata.created().ok()?;
    Some(digest::short(&format!("{identity:?}")))
}

/// The host already sends these files, so their rules are only there to be found.
fn read_list(loader: &mut Loader<'_>, scope: Option<&str>, source: &Source, note: &Note) -> Result<()> {
    let name = source.file_name();
    let visibility = if name.contains(".local.") || name.contains(".override.") { "private" } else { "shared" };
    let body = if name == claude_memory::INDEX { claude_memory::without_links(&note.body) } else { note.body.clone() };
    let folder = reach::folder_of(source).filter(|_| INSTRUCTION_FILES.contains(&name.as_str()));
    instructions::split(&body).into_iter().try_for_each(|(line, rule)| {
        let content = folder.as_ref().map_or(rule.clone(), |folder| format!("In {folder}/: {rule}"));
        let paths = Vec::from_iter(folder.as_ref().map(|folder| format!("{folder}/**")));
        let record = json!({"content": content, "paths": paths, "load": "search", "visibility": visibility});
        add_written(loader, scope, note.lines_before + line, record, None)
    })
}

/// A whole file with `\n` as its line break.
fn text_of(file: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    file.take(LARGEST_RECORD as u64 + 1).read_to_end(&mut bytes).map_err(|cause| io_failure("read", &cause))?;
    if bytes.len() > LARGEST_RECORD {
        return Err(too_large());
    }
    Ok(String::from_utf8(bytes).map_err(|_| not_utf8())?.replace("\r\n", "\n").replace('\r', "\n"))
}
