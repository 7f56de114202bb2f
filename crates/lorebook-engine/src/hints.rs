//! Hints are written for the command line, with each flag in backticks. A program has fields instead.

use lorebook_api::{Code, Error, Surface};

/// The flags that are not simply their field's name and value.
const IRREGULAR: [(&str, &str); 4] = [
    ("--global", "scope: global"),
    ("--project NAME", "scope: NAME"),
    ("--model PATTERN", "models: [PATTERN]"),
    ("--allow-secret", "allow_secret"),
];

/// `error` with a hint that a caller on `surface` can follow.
pub fn worded_for(surface: Surface, mut error: Error) -> Error {
    if !matches!(surface, Surface::Http | Surface::Library | Surface::Mcp) {
        return error;
    }
    error.hint = match error.code {
        Code::MemoryScopeRequired => "Pass `scope`: a project's name or id, or \"global\".".to_owned(),
        _ => error.hint.split('`').map(as_field).collect::<Vec<_>>().join("`"),
    };
    error
}

fn as_field(span: &str) -> String {
    let irregular = IRREGULAR.iter().find(|(flag, _)| *flag == span).map(|(_, field)| (*field).to_owned());
    irregular.or_else(|| Some(span.strip_prefix("--")?.replacen(' ', ": ", 1))).unwrap_or_else(|| span.to_owned())
}
