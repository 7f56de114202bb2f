//! JSON Lines, the native format.

use std::io::{self, Read, Write};

use lorebook_api::{Api, Code, Error, Export, Result};

use crate::{Lines, Parsed, decoded};

/// Room for both sides of an edit to the largest memory, with every character escaped.
const LONGEST_LINE: usize = 32 << 20;

/// Comments, and the fence around lines that were pasted from a chat.
const NOT_DATA: [&str; 3] = ["#", "//", "```"];

pub fn read(source: impl Read) -> impl Iterator<Item = Result<Parsed>> {
    Lines::new(decoded(source), LONGEST_LINE).filter_map(|line| {
        let (line, bytes) = match line {
            Ok(line) => line,
            Err(cause) => return Some(Err(io_failure("read", &cause))),
        };
        let Some(bytes) = bytes else {
            let record =
                Err(Error::new(Code::MemoryTooLong, "The line is over 32 MiB.", "Split it into several records."));
            return Some(Ok(Parsed { line, size: 0, record }));
        };
        // Files that were joined together have a byte-order mark where each began.
        let text =
            std::str::from_utf8(&bytes).map(|text| text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}'));
        let record = match text {
            Ok(text) if text.is_empty() || NOT_DATA.iter().any(|mark| text.starts_with(mark)) => return None,
            Ok(text) => serde_json::from_str(text.trim_end_matches(',')).map_err(|cause| {
                let problem = if cause.is_eof() {
                    "ends too soon".to_owned()
                } else {
                    format!("is not valid JSON at column {}", cause.column())
                };
                Error::invalid(format!("The line {problem}."), "Write each record as one JSON object on one line.")
            }),
            Err(_) => Err(Error::invalid("The line is not valid UTF-8.", "Save the file as UTF-8.")),
        };
        Some(Ok(Parsed { line, size: bytes.len(), record }))
    })
}

/// Writes an export, and says how many memories it holds. `progress` is told the same as it goes.
pub fn write(api: &dyn Api, mut request: Export, output: &mut dyn Write, progress: &dyn Fn(u64)) -> Result<u64> {
    let mut memories = 0;
    loop {
        let page = api.export(request.clone())?;
        for record in &page.records {
            writeln!(output, "{record}").map_err(|cause| io_failure("write", &cause))?;
            memories += u64::from(record["type"] == "memory");
        }
        progress(memories);
        request.cursor = page.next;
        if request.cursor.is_none() {
            return output.flush().map(|()| memories).map_err(|cause| io_failure("write", &cause));
        }
    }
}

fn io_failure(verb: &str, cause: &io::Error) -> Error {
    Error::new(
        Code::FileError,
        format!("Cannot {verb} the file: {cause}."),
        "Check the path and the disk, and try again.",
    )
}
