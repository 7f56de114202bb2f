//! Cutting lines into cells.
//!
//! The `csv` crate splits `a, "b, c"` in three, and after a lost quote it reads the rest of the file as one cell.
//! People's files have both, and neither may pass in silence.

use std::collections::VecDeque;
use std::io::BufRead;

use lorebook_api::{Code, Error, Result};

use crate::text::{Lines, io_failure, not_utf8};

/// Room for the largest memory in any script.
const LONGEST_ROW: usize = 4 << 20;

/// A line's number, and what is on it or what is wrong with it.
pub type Numbered<T> = (u64, Result<T>);

pub struct Rows<R> {
    lines: Lines<R>,
    ahead: VecDeque<Numbered<String>>,
    /// A quote that is open at any line before this one is known not to close.
    unclosed_before: u64,
}

impl<R: BufRead> Rows<R> {
    pub fn new(source: R) -> Self {
        Self { lines: Lines::new(source, LONGEST_ROW), ahead: VecDeque::new(), unclosed_before: 0 }
    }

    /// The line this far ahead, without taking it.
    pub fn peek(&mut self, distance: usize) -> Result<Option<&Result<String>>> {
        while self.ahead.len() <= distance {
            let Some(line) = self.lines.next() else { return Ok(None) };
            let (number, bytes) = line.map_err(|cause| io_failure("read", &cause))?;
            let too_long = || Error::new(Code::MemoryTooLong, "The row is over 4 MiB.", "Split it into several rows.");
            let text = bytes.ok_or_else(too_long).and_then(|bytes| String::from_utf8(bytes).map_err(|_| not_utf8()));
            self.ahead.push_back((number, text));
        }
        Ok(self.ahead.get(distance).map(|(_, text)| text))
    }

    pub fn skip(&mut self, count: usize) {
        self.ahead.drain(..count.min(self.ahead.len()));
    }

    /// The next row. One whose quote is never closed costs only its first line.
    pub fn next(&mut self, separator: char) -> Result<Option<Numbered<Vec<String>>>> {
        self.peek(0)?;
        let Some((number, first)) = self.ahead.pop_front() else { return Ok(None) };
        let mut row = Row::new(separator);
        let mut state = match first {
            Ok(first) => row.feed(&first),
            Err(error) => return Ok(Some((number, Err(error)))),
        };
        let (mut taken, mut bytes) = (0, 0);
        while state == State::InQuotes && bytes < LONGEST_ROW && number >= self.unclosed_before {
            let Some(Ok(line)) = self.peek(taken)? else { break };
            (state, bytes, taken) = (row.feed(line), bytes + line.len() + 64, taken + 1);
        }
        if state != State::Whole {
            // Or each of those lines that opens a quote would read all the others again.
            self.unclosed_before = self.unclosed_before.max(number + taken as u64);
            let hint = "Close it, and write a quote inside a cell as two.";
            return Ok(Some((number, Err(Error::invalid("The row has a quote that is never closed.", hint)))));
        }
        self.skip(taken);
        Ok(Some((number, Ok(row.cells))))
    }
}

/// The cells of a row that has one line.
pub fn cells(line: &str, separator: char) -> Vec<String> {
    let mut row = Row::new(separator);
    row.feed(line);
    row.cells
}

#[derive(PartialEq)]
enum State {
    Whole,
    InQuotes,
    /// A quote from an earlier line was closed in the middle of a cell, so it was another cell's.
    Broken,
}

struct Row {
    separator: char,
    cells: Vec<String>,
    /// A quoted cell that goes on in the next line.
    open: Option<String>,
}

impl Row {
    fn new(separator: char) -> Self {
        Self { separator, cells: Vec::new(), open: None }
    }

    fn feed(&mut self, mut line: &str) -> State {
        loop {
            let is_continued = self.open.is_some();
            let opened = self.open.take().map(|cell| (cell + "\n", line));
            let opened = opened.or_else(|| Some((String::new(), line.trim_start_matches(' ').strip_prefix('"')?)));
            let mut quoted = None;
            if let Some((mut cell, inside)) = opened {
                let Some(after) = unquote(inside, &mut cell).map(|after| after.trim_start_matches(' ')) else {
                    self.open = Some(cell);
                    return State::InQuotes;
                };
                if after.is_empty() || after.starts_with(self.separator) {
                    quoted = Some((cell, after));
                } else if is_continued {
                    return State::Broken;
                }
            }
            // A cell that only starts with a quotation is taken as it stands.
            let (cell, after) = quoted.unwrap_or_else(|| {
                let (cell, after) = line.split_at(line.find(self.separator).unwrap_or(line.len()));
                (cell.to_owned(), after)
            });
            self.cells.push(cell.trim_end_matches('\0').trim().to_owned());
            let Some(rest) = after.strip_prefix(self.separator) else { return State::Whole };
            line = rest;
        }
    }
}

/// Adds `inside` to `cell` up to the closing quote, and gives what follows that.
fn unquote<'a>(mut inside: &'a str, cell: &mut String) -> Option<&'a str> {
    while let Some((before, after)) = inside.split_once('"') {
        cell.push_str(before);
        let Some(rest) = after.strip_prefix('"') else { return Some(after) };
        cell.push('"');
        inside = rest;
    }
    cell.push_str(inside);
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(file: &str) -> Vec<String> {
        let mut rows = Rows::new(file.as_bytes());
        let rows = std::iter::from_fn(|| rows.next(',').unwrap());
        rows.map(|(line, cells)| format!("{line} {}", cells.map_or("!".into(), |cells| cells.join("|")))).collect()
    }

    #[test]
    fn quotes_hold_separators_quotes_and_line_breaks() {
        let file = "a, \"b, c\" ,\r\n\"say \"\"hi\"\"\r\n\r\ntwice\",5\" disk\n\"Hi\" she said,x";
        assert_eq!(rows(file), ["1 a|b, c|", "2 say \"hi\"\n\ntwice|5\" disk", "5 \"Hi\" she said|x"]);
    }

    #[test]
    fn a_lost_quote_costs_one_line() {
        assert_eq!(rows("\"lost,1\nplain,2\n\"quoted\",3\n\"cut o"), ["1 !", "2 plain|2", "3 quoted|3", "4 !"]);
    }
}
