//! A file's format, from its name and its start.

use std::io::Read;

use lorebook_api::Result;
use lorebook_hosts::{Host, transcript};
use serde_json::Value;

use crate::jsonl::{NOT_DATA, parse_line};
use crate::reader::FormatReader;
use crate::source::Source;
use crate::text::decoded;
use crate::{Format, Options, csv, markdown};

/// A file of JSON records is [`Format::Jsonl`] or [`Format::Json`], by its layout. Each record has its own format.
pub fn of(source: &Source, start: &[u8], options: &Options) -> Result<Format> {
    let mut bytes = Vec::new();
    // The start is in memory, and decoding replaces what it cannot read.
    let _ = decoded(start, options.encoding).read_to_end(&mut bytes);
    let text = String::from_utf8_lossy(&bytes);
    let is_data = |line: &&str| !line.is_empty() && !NOT_DATA.iter().any(|mark| line.starts_with(mark));
    let lines: Vec<&str> = text.split(['\n', '\r']).map(str::trim_end).filter(is_data).collect();

    let binary =
        Format::find(|reader| matches!(reader, FormatReader::Binary { magic, .. } if start.starts_with(magic)));
    let opencode = (is_database(start) && source.file_name().starts_with("opencode")).then_some(Format::OpenCode);
    let found = opencode.or(binary).or_else(|| found(source, &text, &lines));
    // The other files of a tree are not forced into the format that was asked for.
    let format = match (options.format, found) {
        (Some(asked), Some(found)) if are_alike(asked, found) => asked,
        (Some(asked), _) if source.is_named() => asked,
        (None, Some(found)) => found,
        // UTF-16 without its mark looks like a binary file.
        _ if source.is_named() && text.contains('\0') => {
            let problem = "The file is not UTF-8 text. If it is UTF-16, pass `--encoding utf-16le`.";
            return Err(Format::unknown(problem));
        }
        _ => return Err(Format::unknown("The file is in no format that can be imported.")),
    };
    Ok(if matches!(format.reader(), FormatReader::Native | FormatReader::Records { .. }) {
        layout(&lines)
    } else {
        format
    })
}

pub fn is_database(start: &[u8]) -> bool {
    start.starts_with(b"SQLite format 3\0")
}

fn found(source: &Source, text: &str, lines: &[&str]) -> Option<Format> {
    let extension = source.extension();
    let first = lines.first().map(|line| line.trim_start());
    // An exported note may hold whatever its memory does.
    let is_binary = !text.starts_with("---\n") && text.bytes().filter(|&byte| byte == 0).count() * 8 > text.len() + 32;
    Some(match extension.as_str() {
        _ if is_binary => return None,
        "md" | "markdown" | "mdc" | "cursorrules" | "clinerules" | "windsurfrules" => markdown::format_of(source),
        _ if first.is_none() => Format::Jsonl,
        _ if let Some(format) = Format::of_extension(&extension) => format,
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
        // A session in one document, which has been laid out over many lines.
        _ if lines.first() == Some(&"{") => transcript::Reader::host_of_start(
            &lines.iter().take(4).flat_map(|line| line.split_whitespace()).collect::<String>(),
        )
        .filter(|host| matches!(host, Host::Gemini | Host::OpenCode)),
        Some(first) if first["type"] == "header" => None,
        Some(_) => records.find_map(|record| transcript::Reader::host_of(&record)),
        None => lines.first().and_then(|cut_short| transcript::Reader::host_of_start(cut_short)),
    };
    Format::find(|reader| matches!(reader, FormatReader::Transcript(own) if Some(own) == host)).unwrap_or(Format::Json)
}

fn layout(lines: &[&str]) -> Format {
    let opens_more = |first: &str| {
        let is_commented = !first.ends_with('}') && ["{ //", "[ //"].iter().any(|opening| first.contains(opening));
        is_commented
            || first.starts_with('[')
            || first.ends_with(['{', '['])
            || first.contains("[{") && first.ends_with(',')
    };
    let is_a_record_a_line = lines
        .split_first()
        .is_none_or(|(first, rest)| !opens_more(first.trim_start()) && rest.iter().any(|line| line.starts_with('{')));
    if is_a_record_a_line { Format::Jsonl } else { Format::Json }
}

/// Whether a file that looks like `found` can be read as `asked`.
fn are_alike(asked: Format, found: Format) -> bool {
    match (asked.reader(), found.reader()) {
        (FormatReader::Native | FormatReader::Records { .. }, FormatReader::Native)
        | (FormatReader::Markdown, FormatReader::Markdown)
        | (FormatReader::Transcript(_), FormatReader::Transcript(_)) => true,
        _ => asked == found || [asked, found].iter().all(|format| matches!(format, Format::Csv | Format::Tsv)),
    }
}
