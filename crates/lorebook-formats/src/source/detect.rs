//! A file's format, from its name and its start.

use std::io::Read;

use lorebook_api::Result;
use lorebook_hosts::Host;
use lorebook_hosts::transcript::Reader;
use serde_json::Value;

use super::{Source, unknown_format, unpack};
use crate::jsonl::{NOT_DATA, parse_line};
use crate::text::decoded;
use crate::{Format, Options, csv, markdown};

const SQLITE: &[u8] = b"SQLite format 3\0";

/// How a file is laid out, which decides its reader.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Container {
    Zip,
    Sqlite,
    Transcript,
    /// JSON Lines.
    Lines,
    /// Any other JSON.
    Document,
    Table,
    Markdown,
}

pub fn of(source: &Source, start: &[u8], options: &Options) -> Result<(Format, Container)> {
    if start.starts_with(unpack::ZIP) {
        return Ok((Format::Json, Container::Zip));
    }
    let mut bytes = Vec::new();
    // The start is in memory, and decoding replaces what it cannot read.
    let _ = decoded(start, options.encoding).read_to_end(&mut bytes);
    let text = String::from_utf8_lossy(&bytes);
    let is_data = |line: &&str| !line.is_empty() && !NOT_DATA.iter().any(|mark| line.starts_with(mark));
    let lines: Vec<&str> = text.split(['\n', '\r']).map(str::trim_end).filter(is_data).collect();

    let found = if start.starts_with(SQLITE) { Some(Format::ClaudeMem) } else { found(source, &text, &lines) };
    // The other files of a tree are not forced into the format that was asked for.
    let format = match (options.format, found) {
        (Some(asked), Some(found)) if container(asked, &lines) == container(found, &lines) => asked,
        (Some(asked), _) if source.is_named() => asked,
        (None, Some(found)) => found,
        // UTF-16 without its mark looks like a binary file.
        _ if source.is_named() && text.contains('\0') => {
            let problem = "The file is not UTF-8 text. If it is UTF-16, pass `--encoding utf-16le`.";
            return Err(unknown_format(problem));
        }
        _ => return Err(unknown_format("The file is in no format that can be imported.")),
    };
    Ok((format, container(format, &lines)))
}

fn found(source: &Source, text: &str, lines: &[&str]) -> Option<Format> {
    let extension = source.extension();
    let first = lines.first().map(|line| line.trim_start());
    // An exported note may hold whatever its memory does.
    let is_binary = !text.starts_with("---\n") && text.bytes().filter(|&byte| byte == 0).count() * 8 > text.len() + 32;
    Some(match extension.as_str() {
        _ if is_binary => return None,
        "md" | "markdown" | "mdc" => markdown::format_of(source),
        _ if first.is_none() => Format::Jsonl,
        "csv" => Format::Csv,
        "tsv" | "tab" => Format::Tsv,
        _ if first.is_some_and(|first| first.starts_with(['{', '['])) => of_json(lines),
        _ if csv::is_table(text.as_bytes()) => Format::Csv,
        _ if text.starts_with("---") => Format::Markdown,
        // The first lines of a file may be the damaged ones.
        _ if lines.iter().take(50).any(|line| line.starts_with("{\"")) => of_json(lines),
        _ => return None,
    })
}

fn of_json(lines: &[&str]) -> Format {
    let records = lines.iter().take(50).filter_map(|line| parse_line(Some(line.as_bytes()))?.ok());
    let mut records = records.filter(Value::is_object).peekable();
    let host = match records.peek() {
        Some(first) if first["type"] == "header" => None,
        Some(_) => records.find_map(|record| Reader::host_of(&record)),
        None => lines.first().and_then(|cut_short| Reader::host_of_start(cut_short)),
    };
    match host {
        Some(Host::Codex) => Format::Codex,
        Some(_) => Format::ClaudeCode,
        None if is_a_record_a_line(lines) => Format::Jsonl,
        None => Format::Json,
    }
}

fn is_a_record_a_line(lines: &[&str]) -> bool {
    let opens_more = |first: &str| {
        first.starts_with('[') || first.ends_with(['{', '[']) || first.contains("[{") && first.ends_with(',')
    };
    match lines {
        [] => true,
        [first, rest @ ..] => !opens_more(first.trim_start()) && rest.iter().any(|line| line.starts_with('{')),
    }
}

fn container(format: Format, lines: &[&str]) -> Container {
    match format {
        Format::ClaudeMem => Container::Sqlite,
        Format::ClaudeCode | Format::Codex => Container::Transcript,
        Format::Csv | Format::Tsv => Container::Table,
        Format::Markdown | Format::Instructions | Format::ClaudeMemory => Container::Markdown,
        _ if is_a_record_a_line(lines) => Container::Lines,
        _ => Container::Document,
    }
}
