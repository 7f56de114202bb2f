//! Claude Code's memory folders: `projects/<slug>/memory/`, with an index and a file a topic.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use lorebook_api::Result;
use serde_json::Value;

use super::note::Note;
use crate::jsonl;
use crate::loader::Loader;
use crate::routing::Otherwise;
use crate::source::Source;
use crate::text::decoded;

pub const INDEX: &str = "memory.md";

pub fn holds(source: &Source) -> bool {
    slug_folder(source).is_some() || source.path.with_file_name("MEMORY.md").is_file()
}

/// The project of the folder that the notes are about. Without one they are left out, and the report says so.
pub fn scope(loader: &mut Loader<'_>, source: &Source, session: Option<&str>) -> Result<Option<String>> {
    let Some(slug_folder) = slug_folder(source) else {
        let scope = loader.default_scope().map(str::to_owned);
        if scope.is_none() {
            loader.routes.leave_out(&source.path.parent().unwrap_or(&source.path).to_string_lossy());
        }
        return Ok(scope);
    };
    let slug = slug_folder.file_name().unwrap_or_default().to_string_lossy();
    let written_in = session.and_then(|session| folders_in_transcripts(slug_folder, &slug, Some(session)).pop_first());
    let folders = written_in.map_or_else(|| candidates(slug_folder, &slug), |folder| BTreeSet::from([folder]));
    let written_at = source.stamp.and_then(|(_, at)| at.try_into().ok());
    if folders.iter().any(|folder| loader.routes.was_off(folder, session, written_at)) {
        return Ok(None);
    }
    let is_named = source.depth <= 1;
    // With both `a/b` and `a-b` behind the slug, a note that names no session could be about either.
    let scope = match folders.first().filter(|_| folders.len() == 1) {
        Some(folder) => {
            loader.routes.scope_of_folder(folder, if is_named { Otherwise::Here } else { Otherwise::Register })?
        }
        None if is_named => loader.default_scope().map(str::to_owned),
        None => loader.options.chosen.clone(),
    };
    if scope.is_none() {
        loader.routes.leave_out(&slug);
    }
    Ok(scope)
}

/// Puts a topic's front matter, in either of its layouts, into the native keys.
pub fn translate(note: &mut Note, source: &Source) {
    if let Some(Value::Object(nested)) = note.fields.shift_remove("metadata") {
        note.fields.extend(nested.into_iter().map(|(key, value)| (key.to_lowercase(), value)));
    }
    let fields = &mut note.fields;
    fields.shift_remove("node_type");
    if let Some(session) = fields.shift_remove("originsessionid") {
        fields.insert("session".to_owned(), session);
    }
    if matches!(fields.get("type").and_then(Value::as_str), Some("user" | "feedback")) {
        fields.entry("kind").or_insert("preference".into());
    }
    if let Some(stem) = source.path.file_stem().filter(|_| source.name.is_some()) {
        fields.entry("name").or_insert(stem.to_string_lossy().into());
    }
    if let Some(line) = line_in_index(source) {
        fields.entry("description").or_insert(line.into());
    }
}

/// What the index says of a topic: `- [Title](file.md) — when to read it`, without the link.
fn line_in_index(source: &Source) -> Option<String> {
    let index = fs::read_to_string(source.path.with_file_name("MEMORY.md")).ok()?;
    let link = format!("]({})", source.path.file_name()?.to_str()?);
    let (before, after) = index.lines().find_map(|line| line.split_once(&link))?;
    Some(format!("{}{}", before.rsplit_once('[')?.1, after.trim_end()))
}

/// The index without its lines that only point to a topic's file. Line numbers stay as they are.
pub fn without_links(index: &str) -> String {
    let is_link = |line: &str| line.trim_start_matches(['-', '*', ' ']).starts_with('[') && line.contains(".md)");
    index.lines().flat_map(|line| [if is_link(line) { "" } else { line }, "\n"]).collect()
}

pub fn slug_folder(source: &Source) -> Option<&Path> {
    let slug_folder = source.path.parent().filter(|folder| folder.ends_with("memory"))?.parent()?;
    let is_slug = slug_folder.file_name()?.to_str()?.split_once('-')?.0.len() <= 1;
    (is_slug && slug_folder.parent()?.ends_with("projects")).then_some(slug_folder)
}

/// Claude Code's name for a path. Many paths have the same one, so it cannot simply be reversed.
fn slug_of(path: &str) -> String {
    path.encode_utf16()
        .map(|unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from))
        .collect()
}

fn candidates(slug_folder: &Path, slug: &str) -> BTreeSet<String> {
    let on_disk = folders_on_disk(Path::new("/"), slug);
    let used = if on_disk.len() == 1 { BTreeSet::new() } else { folders_in_transcripts(slug_folder, slug, None) };
    if used.is_empty() { on_disk.iter().map(|folder| folder.to_string_lossy().into_owned()).collect() } else { used }
}

fn folders_on_disk(within: &Path, slug: &str) -> Vec<PathBuf> {
    let Some(slug) = slug.strip_prefix('-') else {
        return Vec::from_iter((slug.is_empty() && within.is_dir()).then(|| within.to_owned()));
    };
    let below = |entry: fs::DirEntry| {
        let rest = slug.strip_prefix(&slug_of(&entry.file_name().to_string_lossy()))?;
        Some(folders_on_disk(&entry.path(), rest))
    };
    fs::read_dir(within).into_iter().flatten().flatten().filter_map(below).flatten().collect()
}

/// The folders with this slug that sessions started in, or that one session did.
fn folders_in_transcripts(slug_folder: &Path, slug: &str, session: Option<&str>) -> BTreeSet<String> {
    let started_in = |path: PathBuf| {
        let records = jsonl::read(decoded(File::open(path).ok()?, None)).map_while(Result::ok).take(20);
        let mut folders = records.filter_map(|parsed| Some(parsed.record.ok()?["cwd"].as_str()?.to_owned()));
        // A long slug is cut, and ends in a hash.
        folders.find(|folder| slug_of(folder).chars().take(200).eq(slug.chars().take(200)))
    };
    let is_wanted = |path: &PathBuf| {
        path.extension().is_some_and(|ending| ending == "jsonl")
            && session.is_none_or(|session| path.file_stem().is_some_and(|stem| stem == session))
            && path.is_file()
    };
    let files = fs::read_dir(slug_folder).into_iter().flatten().flatten().map(|entry| entry.path());
    files.filter(is_wanted).filter_map(started_in).collect()
}
