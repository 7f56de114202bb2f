//! Text files as people really save them.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// `source` as UTF-8 without a byte-order mark. UTF-16 is recognised by its mark; invalid UTF-8 is passed on as it is.
pub fn decoded<R: Read>(source: R) -> impl BufRead {
    BufReader::with_capacity(1 << 16, DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source))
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
            let end = buffer.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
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
