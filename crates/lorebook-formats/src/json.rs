//! The records of a JSON document, one at a time.
//!
//! serde could stream an array too, but it stops at the first fault and cannot bound a record's size. So this only
//! finds where each record ends, and serde parses it.

use std::io::{self, BufRead};

use lorebook_api::{Code, Error, Result};
use lorebook_core::outline::check_values;
use lorebook_core::text::without_lone_surrogates;
use serde_json::Value;

use crate::text::{LARGEST_RECORD, io_failure, not_utf8, too_large};

/// Keys under which programs put their list of records.
const LISTS: [&str; 8] = ["results", "memories", "conversations", "entities", "relations", "data", "items", "records"];
/// Keys that make an object a record itself, whatever lists it has.
const TEXTS: [&str; 3] = ["content", "memory", "text"];
/// serde's own limit.
const DEEPEST: usize = 128;

/// One record from a source, or why it could not be read.
#[derive(Debug)]
pub struct Parsed {
    pub line: u64,
    pub record: Result<Value>,
}

/// One record's bytes as a value.
pub fn parse(bytes: &[u8]) -> Result<Value> {
    check_values(bytes, Code::MemoryTooLong, "The record")?;
    let text = std::str::from_utf8(bytes).map_err(|_| not_utf8())?;
    serde_json::from_str(text).or_else(|cause| {
        let mended = text.contains("\\u").then(|| serde_json::from_str(&without_lone_surrogates(text)).ok());
        mended.flatten().ok_or_else(|| {
            let problem = match cause.to_string() {
                _ if cause.is_eof() => "ends too soon".to_owned(),
                told if told.starts_with("recursion limit") => format!("is nested over {DEEPEST} levels deep"),
                told => format!("is not valid JSON: {}", told.split(" at line ").next().unwrap_or_default()),
            };
            Error::invalid(format!("The record {problem}."), "Correct it, and import the file again.")
        })
    })
}

/// As [`parse`], for one record with the slips that [`each_record`] forgives.
pub fn parse_loosely(bytes: &[u8]) -> Option<Value> {
    let mut only = None;
    let mut keep = |parsed: Parsed| parsed.record.map(|record| only = Some(record));
    let mut scanner = Scanner::new(bytes);
    scanner.record(false, &mut keep).ok()?;
    only.filter(|_| scanner.skip_gap(true) == Ok(None))
}

/// Visits the items of an array, those of a list inside an object, or objects that simply follow one another.
/// Says whether the file ends on a page that names a next one.
pub fn each_record(source: impl BufRead, visit: &mut dyn FnMut(Parsed) -> Result<()>) -> Result<bool> {
    let mut scanner = Scanner::new(source);
    while let Some(first) = scanner.skip_gap(true)? {
        match first {
            b'[' => scanner.list(visit)?,
            b'{' if !scanner.has_own_text() => scanner.record(true, visit)?,
            _ => scanner.record(false, visit)?,
        }
    }
    Ok(scanner.has_next_page)
}

struct Scanner<R> {
    source: R,
    line: u64,
    previous: u8,
    /// The record so far, without spacing, comments and trailing commas.
    record: Vec<u8>,
    is_too_large: bool,
    has_next_page: bool,
}

impl<R: BufRead> Scanner<R> {
    fn new(source: R) -> Self {
        Self { source, line: 1, previous: 0, record: Vec::new(), is_too_large: false, has_next_page: false }
    }

    fn list(&mut self, visit: &mut dyn FnMut(Parsed) -> Result<()>) -> Result<()> {
        self.advance(b'[');
        let mut is_cut_short = false;
        while let Some(next) = self.skip_gap(true)? {
            if next == b']' {
                self.advance(next);
                return Ok(());
            }
            self.record(false, &mut |parsed| {
                is_cut_short = parsed.record.is_err();
                visit(parsed)
            })?;
        }
        let error = Error::invalid("The file ends before its list does.", "Records may be missing: export it again.");
        if is_cut_short { Ok(()) } else { visit(Parsed { line: self.line, record: Err(error) }) }
    }

    /// Reads one value. If it `may_wrap` a list of records and does, those are visited instead.
    fn record(&mut self, mut may_wrap: bool, visit: &mut dyn FnMut(Parsed) -> Result<()>) -> Result<()> {
        let (line, mut open, mut depth, mut is_wrapper) = (self.line, Vec::new(), 0_usize, false);
        (self.record, self.is_too_large) = (Vec::new(), false);
        let mut names_next = false;
        while let Some(byte) = self.skip_gap(false)? {
            let is_at_top = may_wrap && depth == 1 && self.record.ends_with(b"\":");
            names_next |= is_at_top && byte == b'"' && self.is_after_key(&["next"]);
            if is_at_top && self.is_after_key(&TEXTS) {
                self.record.drain(1..self.record.iter().skip(1).position(|&byte| byte != b',').unwrap_or(0) + 1);
                (may_wrap, is_wrapper) = (false, false);
            }
            match byte {
                b'[' if is_at_top && self.is_after_key(&LISTS) => {
                    self.list(visit)?;
                    (self.record, is_wrapper) = (b"{".to_vec(), true);
                }
                // No key comes before it, so the record before this one was never closed.
                b'{' if open.last() == Some(&b'{') && !self.record.ends_with(b":") && !self.is_too_large => break,
                b'{' | b'[' => {
                    depth += 1;
                    open.extend((depth <= DEEPEST).then_some(byte));
                    self.keep(byte);
                }
                b'}' | b']' => {
                    depth = depth.saturating_sub(1);
                    open.truncate(depth);
                    self.record.pop_if(|last| *last == b',');
                    self.keep(byte);
                }
                b'"' => self.text()?,
                b',' | b':' => self.keep(byte),
                _ => self.word(byte)?,
            }
            if depth == 0 {
                break;
            }
        }
        let record = if self.is_too_large { Err(too_large()) } else { parse(&std::mem::take(&mut self.record)) };
        self.has_next_page = is_wrapper && names_next;
        if is_wrapper { Ok(()) } else { visit(Parsed { line, record }) }
    }

    /// Whether the object ahead is small, and has its text after a list that would make it look like a wrapper.
    fn has_own_text(&mut self) -> bool {
        let ahead = self.source.fill_buf().unwrap_or_default();
        let object = serde_json::Deserializer::from_slice(ahead).into_iter::<Value>().next().and_then(Result::ok);
        object.is_some_and(|object| TEXTS.iter().any(|key| object[key].is_string()))
    }

    fn is_after_key(&self, keys: &[&str]) -> bool {
        let key = self.record.rsplit(|&byte| byte == b'"').nth(1).unwrap_or_default();
        keys.iter().any(|known| key.eq_ignore_ascii_case(known.as_bytes()))
    }

    /// A string ends with its line at the latest, so a lost quote costs one record.
    fn text(&mut self) -> Result<()> {
        self.keep(b'"');
        loop {
            let buffer = self.source.fill_buf().map_err(unreadable)?;
            let plain = memchr::memchr3(b'"', b'\\', b'\n', buffer).unwrap_or(buffer.len());
            self.is_too_large |= self.record.len() + plain > LARGEST_RECORD;
            if !self.is_too_large {
                self.record.extend_from_slice(&buffer[..plain]);
            }
            self.source.consume(plain);
            match self.peek()? {
                None | Some(b'\n') => return Ok(()),
                Some(b'"') => {
                    self.keep(b'"');
                    return Ok(());
                }
                Some(b'\\') => {
                    self.keep(b'\\');
                    self.peek()?.into_iter().for_each(|escaped| self.keep(escaped));
                }
                Some(_) => {}
            }
        }
    }

    /// A number, `true` or the like. The space after it keeps `1 2` from becoming `12`.
    fn word(&mut self, first: u8) -> Result<()> {
        let start = self.record.len();
        self.keep(first);
        while let Some(byte) = self.peek()?.filter(|byte| !b"{}[],:\" \t\r\n".contains(byte)) {
            self.keep(byte);
        }
        // Python writes a missing value so.
        if self.record[start..] == *b"NaN" {
            self.record.splice(start.., *b"null");
        }
        self.record.extend((!self.is_too_large).then_some(b' '));
        Ok(())
    }

    /// Passes spacing, comments and a code fence, and gives the byte after them.
    fn skip_gap(&mut self, with_commas: bool) -> Result<Option<u8>> {
        let mut is_comment = false;
        while let Some(byte) = self.peek()? {
            is_comment = matches!(byte, b'/' | b'#' | b'`') || (is_comment && !matches!(byte, b'\n' | b'\r'));
            if !(is_comment || byte.is_ascii_whitespace() || (with_commas && byte == b',')) {
                return Ok(Some(byte));
            }
            self.advance(byte);
        }
        Ok(None)
    }

    fn peek(&mut self) -> Result<Option<u8>> {
        Ok(self.source.fill_buf().map_err(unreadable)?.first().copied())
    }

    fn advance(&mut self, byte: u8) {
        self.line += u64::from(byte == b'\r' || (byte == b'\n' && self.previous != b'\r'));
        self.previous = byte;
        self.source.consume(1);
    }

    fn keep(&mut self, byte: u8) {
        self.is_too_large |= self.record.len() >= LARGEST_RECORD;
        self.record.extend((!self.is_too_large).then_some(byte));
        self.advance(byte);
    }
}

fn unreadable(cause: io::Error) -> Error {
    io_failure("read", &cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each record as its line and its JSON, or `!` if it was refused.
    fn records(document: &str) -> String {
        let mut found = Vec::new();
        let mut visit = |Parsed { line, record }| {
            found.push(format!("{line}:{}", record.map_or("!".to_owned(), |record| record.to_string())));
            Ok(())
        };
        each_record(io::BufReader::with_capacity(3, document.as_bytes()), &mut visit).unwrap();
        found.join(" ")
    }

    #[test]
    fn records_are_found_however_they_are_wrapped() {
        let expected = r#"1:{"a":"]\"}#\\"} 2:{"b":[1,{}]}"#;
        let (one, two) = (r#"{"a": "]\"}#\\"}"#, r#"{"b": [1, {},], }"#);
        assert_eq!(records(&format!("[{one}, // why\r\n{two},]")), expected);
        assert_eq!(records(&format!("{one}\r{two}")), expected);
        assert_eq!(records(&format!("{{\"count\": 2, \"results\": [{one}],\n\"relations\": [{two}]}}")), expected);
        assert_eq!(records(r#"{"content": "x", "items": [1]}"#), r#"1:{"content":"x","items":[1]}"#);
    }

    #[test]
    fn a_damaged_record_costs_only_itself() {
        let deep = format!("{}{}", "[".repeat(500), "]".repeat(500));
        for damaged in [r#"{"a": 1"#, r#"{"a": "x}"#, r#"{"a": 1 2}"#, "{'a': 1}", "oops", &deep] {
            assert_eq!(records(&format!("[{{}},\n{damaged},\n{{}}]")), "1:{} 2:! 3:{}", "{damaged}");
        }
        assert_eq!(records("[{},\n{\"a\": \"cut"), "1:{} 2:!");
        assert_eq!(records("[{},\n"), "1:{} 2:!");
        assert_eq!(records(r#"["\ud83d"]"#), "1:\"\u{fffd}\"");
    }
}
