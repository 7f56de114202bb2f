//! CSV and TSV: a memory a row, under a header that names the native keys.

mod rows;

use std::cmp::Reverse;
use std::io::BufRead;

use lorebook_api::{Error, Kind, Result};
use lorebook_core::native::plain_key;
use lorebook_core::outline::parse_inner;
use lorebook_core::text::clip;
use serde_json::{Map, Value};

use crate::Format;
use crate::dates::{self, DayOrder};
use crate::loader::Loader;
use crate::written::{CONTENT_KEYS, add_written};
use rows::{Rows, cells};

const SEPARATORS: [char; 4] = [',', '\t', ';', '|'];
/// How far down the header may be.
const TITLE_LINES: usize = 50;
/// How much of the file is searched for a date that shows the order of day and month.
const SAMPLED_BYTES: usize = 4 << 20;
const MOST_COLUMNS: usize = 1_000;
/// A native key, then what else its column may be called.
const ALIASES: [&[&str]; 4] = [
    &CONTENT_KEYS,
    &["at", "date", "time", "timestamp", "datetime", "when", "created"],
    &["tags", "tag", "labels", "keywords", "category", "categories"],
    &["created_at", "created at"],
];
const OTHER_KEYS: [&str; 12] =
    ["name", "description", "load", "kind", "type", "block", "importance", "pinned", "session", "role", "author", "id"];

struct Header {
    /// How many lines come before it.
    depth: usize,
    separator: char,
    /// The native key of each column.
    keys: Vec<String>,
    written: Vec<String>,
}

/// Whether `start` is the start of a table of memories, and not just of some text with the word "note" on a line.
pub fn is_table(start: &[u8]) -> bool {
    let header = Header::find(&mut Rows::new(start), &SEPARATORS).ok().flatten();
    header.is_some_and(|header| header.known() > 1 || (header.depth == 0 && header.written.contains(&"content".into())))
}

pub fn read(loader: &mut Loader<'_>, source: impl BufRead, tabs_only: bool) -> Result<()> {
    let mut rows = Rows::new(source);
    let header = Header::find(&mut rows, if tabs_only { &['\t'] } else { &SEPARATORS })?.ok_or_else(|| {
        Format::unknown(&format!("The table has no column for the text. Name it one of: {}.", CONTENT_KEYS.join(", ")))
    })?;
    header.check()?;
    rows.skip(header.depth + 1);
    let (order, scope) = (header.order_of_dates(&mut rows)?, loader.default_scope());
    let mut is_empty = true;
    while let Some((line, row)) = rows.next(header.separator)? {
        match row.and_then(|cells| header.record(cells)) {
            Ok(None) => continue,
            Ok(Some(record)) => add_written(loader, scope, line, record, order)?,
            Err(error) => loader.refuse(line, error),
        }
        is_empty = false;
    }
    if is_empty {
        loader.warn(format!("{} has a header and no rows.", loader.file_name()));
    }
    Ok(())
}

impl Header {
    /// The line and the separator that give the most known columns. A title such as "Note" gives fewer.
    fn find(rows: &mut Rows<impl BufRead>, separators: &[char]) -> Result<Option<Self>> {
        let mut candidates = Vec::new();
        for depth in 0..TITLE_LINES {
            let Some(line) = rows.peek(depth)? else { break };
            let line = line.as_deref().ok().filter(|line| line.len() < 64 << 10).unwrap_or_default();
            candidates.extend(separators.iter().filter_map(|&separator| Self::of(depth, line, separator)));
        }
        let merit = |header: &Self| (header.known(), header.written.iter().any(|name| name == "content"));
        Ok(candidates.into_iter().min_by_key(|header| Reverse(merit(header))))
    }

    fn of(depth: usize, line: &str, separator: char) -> Option<Self> {
        let written: Vec<String> = cells(line, separator).iter().map(|cell| plain_key(cell)).collect();
        let mut keys = written.clone();
        for aliases in ALIASES {
            if let Some(column) = aliases.iter().find_map(|alias| written.iter().position(|name| name == alias)) {
                aliases[0].clone_into(&mut keys[column]);
            }
        }
        // With one column nothing separates cells, and a comma is a comma.
        let separator = if keys.len() == 1 { '\n' } else { separator };
        keys.iter().any(|key| key == "content").then_some(Self { depth, separator, keys, written })
    }

    fn known(&self) -> usize {
        let is_known = |key: &str| OTHER_KEYS.contains(&key) || ALIASES.iter().any(|aliases| aliases[0] == key);
        self.keys.iter().filter(|key| is_known(key)).count()
    }

    fn check(&self) -> Result<()> {
        if self.keys.len() > MOST_COLUMNS {
            return Err(Error::invalid("The table has over 1,000 columns.", "Remove those that are not needed."));
        }
        let repeated = self.keys.iter().enumerate().find(|(at, key)| !key.is_empty() && self.keys[..*at].contains(key));
        repeated.map_or(Ok(()), |(_, key)| {
            Err(Error::invalid(format!("Two columns are named {:?}.", clip(key, 40)), "Rename or remove one of them."))
        })
    }

    fn order_of_dates(&self, rows: &mut Rows<impl BufRead>) -> Result<Option<DayOrder>> {
        let (mut written, mut bytes, mut distance) = (Vec::new(), 0, 0);
        while let Some(line) = rows.peek(distance)?.filter(|_| bytes < SAMPLED_BYTES) {
            let line = line.as_deref().unwrap_or_default();
            let columns = self.keys.iter().zip(cells(line, self.separator));
            written.extend(columns.filter(|(key, _)| is_time(key)).map(|(_, cell)| cell));
            (bytes, distance) = (bytes + line.len() + 64, distance + 1);
        }
        Ok(dates::order_among(written.iter().map(String::as_str)))
    }

    /// A row as a native record. Blank rows, a code fence and the header of a file that was joined on are none.
    fn record(&self, mut cells: Vec<String>) -> Result<Option<Value>> {
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        let names = self.written.iter().take(cells.len());
        let is_header =
            cells.len() > 1 && cells.iter().map(|cell| plain_key(cell.trim_matches('\u{feff}'))).eq(names.cloned());
        if cells.is_empty() || is_header || cells == ["```"] {
            return Ok(None);
        }
        if cells.len() > self.keys.len() {
            let message = format!("The row has {} cells, and the header {}.", cells.len(), self.keys.len());
            return Err(Error::invalid(message, format!("Put quotes around a cell that holds {:?}.", self.separator)));
        }
        let is_total = ["total", "totals", "sum"].contains(&cells[0].trim_end_matches(':').to_lowercase().as_str());
        if is_total && self.keys.len() > 1 && !cells[1..].iter().any(|cell| cell.contains(char::is_alphabetic)) {
            return Err(Error::invalid("The row looks like a total, not a memory.", "Remove it from the table."));
        }
        let mut record = Map::new();
        for (place, (key, cell)) in self.keys.iter().zip(cells).enumerate().filter(|(_, (_, cell))| !cell.is_empty()) {
            let structure = || parse_inner::<Value>(&cell).filter(|json| json.is_array() || json.is_object());
            let (key, value) = match key.as_str() {
                "" => (format!("column {}", place + 1), None),
                "type" if !self.keys.iter().any(|key| key == "kind") && cell.parse::<Kind>().is_ok() => {
                    ("kind".into(), None)
                }
                "tags" | "models" | "metadata" => (key.clone(), structure()),
                _ => (key.clone(), dates::from_serial(&cell).filter(|_| is_time(key)).map(Value::from)),
            };
            record.insert(key, value.unwrap_or(cell.into()));
        }
        record.entry("content").or_insert("".into());
        Ok(Some(record.into()))
    }
}

fn is_time(key: &str) -> bool {
    matches!(key, "at" | "created_at" | "updated_at")
}
