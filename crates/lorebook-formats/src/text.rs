//! Text files as people really save them.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use lorebook_api::{Code, Error, Result};
use unicode_normalization::UnicodeNormalization;

/// Room for both sides of an edit to the largest memory, with every character escaped.
pub const LARGEST_RECORD: usize = 32 << 20;

pub fn too_large() -> Error {
    Error::new(Code::MemoryTooLong, "The record is over 32 MiB.", "Split it into several records.")
}

pub fn io_failure(verb: &str, cause: &io::Error) -> Error {
    let message = format!("Cannot {verb} the file: {}.", cause.to_string().trim_end_matches('.'));
    Error::new(Code::FileError, message, "Check that the file is whole and the disk has room, and try again.")
}

pub fn not_utf8() -> Error {
    let hint = "Save it as UTF-8, or name its encoding, as in `--encoding windows-1252`.";
    Error::invalid("The text is not valid UTF-8.", hint)
}

/// An encoding that the user has named.
#[derive(Debug, Clone, Copy)]
pub struct Encoding(&'static encoding_rs::Encoding);

impl std::str::FromStr for Encoding {
    type Err = &'static str;

    fn from_str(label: &str) -> Result<Self, Self::Err> {
        let encoding = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
        encoding.map(Self).ok_or("name one such as windows-1252, windows-1250, shift_jis or utf-16le")
    }
}

/// Joins accents to their letters, which macOS keeps apart.
pub fn compose(text: &mut String) {
    if !text.is_ascii() && !unicode_normalization::is_nfc(text) {
        *text = text.nfc().collect();
    }
}

/// `source` as UTF-8. A byte-order mark decides, and else `encoding`. Invalid UTF-8 is passed on, to be refused.
pub fn decoded<R: Read>(source: R, encoding: Option<Encoding>) -> impl BufRead {
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(encoding.map(|Encoding(named)| named).filter(|named| *named != encoding_rs::UTF_8));
    BufReader::with_capacity(1 << 16, decoder.bom_override(true).utf8_passthru(true).strip_bom(true).build(source))
}

/// The lines of a file, ended by LF, CRLF or CR, each with its number. One over the limit is skipped, and is `None`.
pub struct Lines<R> {
    source: R,
    longest: usize,
    number: u64,
    after_carriage_return: bool,
}

impl<R: BufRead> Lines<R> {
    pub fn new(source: R, longest: usize) -> Self {
        Self { source, longest, number: 0, after_carriage_return: false }
    }

    fn read_line(&mut self) -> io::Result<Option<(u64, Option<Vec<u8>>)>> {
        if std::mem::take(&mut self.after_carriage_return) && self.source.fill_buf()?.starts_with(b"\n") {
            self.source.consume(1);
        }
        if self.source.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let mut line = Some(Vec::new());
        loop {
            let buffer = self.source.fill_buf()?;
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let part = &buffer[..end.unwrap_or(buffer.len())];
            line.take_if(|line| line.len() + part.len() > self.longest);
            line.iter_mut().for_each(|line| line.extend_from_slice(part));
            self.after_carriage_return = end.is_some_and(|end| buffer[end] == b'\r');
            let consumed = part.len() + usize::from(end.is_some());
            self.source.consume(consumed);
            if end.is_some() || consumed == 0 {
                self.number += 1;
                return Ok(Some((self.number, line)));
            }
        }
    }
}

impl<R: BufRead> Iterator for Lines<R> {
    type Item = io::Result<(u64, Option<Vec<u8>>)>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read_line().transpose()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_ending_counts_once_and_a_long_line_costs_only_itself() {
        let source = BufReader::with_capacity(2, &b"a\r\nb\rtoo long\n\nc"[..]);
        let lines: Vec<_> = Lines::new(source, 4).map(Result::unwrap).collect();
        let text = |text: &str| Some(text.as_bytes().to_vec());
        assert_eq!(lines, [(1, text("a")), (2, text("b")), (3, None), (4, text("")), (5, text("c"))]);
    }
}
