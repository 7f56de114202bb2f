//! JSON Lines, the native format.

use std::io::{BufRead, Write};

use lorebook_api::{Api, Export, Result};
use serde_json::Value;

use crate::json::{self, Parsed};
use crate::text::{LARGEST_RECORD, Lines, io_failure, too_large};

/// Comments, and the fence around lines that were pasted from a chat.
pub(crate) const NOT_DATA: [&str; 3] = ["#", "//", "```"];

pub fn read(text: impl BufRead) -> impl Iterator<Item = Result<Parsed>> {
    Lines::new(text, LARGEST_RECORD).filter_map(|line| match line {
        Ok((line, bytes)) => Some(Ok(Parsed { line, record: parse_line(bytes.as_deref())? })),
        Err(cause) => Some(Err(io_failure("read", &cause))),
    })
}

/// The record on a line, unless the line is blank or a comment.
pub(crate) fn parse_line(bytes: Option<&[u8]>) -> Option<Result<Value>> {
    let Some(bytes) = bytes.map(<[u8]>::trim_ascii) else { return Some(Err(too_large())) };
    // Files that were joined together have a byte-order mark where each began.
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii();
    let is_data = !bytes.is_empty() && !NOT_DATA.iter().any(|mark| bytes.starts_with(mark.as_bytes()));
    is_data.then(|| json::parse(bytes).or_else(|error| json::parse_loosely(bytes).ok_or(error)))
}

/// Writes an export, and says how many memories it holds and how many it leaves out. `progress` is told the first.
pub fn write(
    api: &dyn Api,
    mut request: Export,
    output: &mut dyn Write,
    progress: &dyn Fn(u64),
) -> Result<(u64, usize)> {
    let (mut memories, mut left_out) = (0, 0);
    loop {
        let page = api.export(request.clone())?;
        for record in &page.records {
            writeln!(output, "{record}").map_err(|cause| io_failure("write", &cause))?;
            memories += u64::from(record["type"] == "memory");
        }
        left_out += page.left_out;
        progress(memories);
        request.cursor = page.next;
        if request.cursor.is_none() {
            return output.flush().map(|()| (memories, left_out)).map_err(|cause| io_failure("write", &cause));
        }
    }
}
