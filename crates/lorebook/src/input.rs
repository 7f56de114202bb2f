//! Reading what a command is given in a file or on standard input.

use std::fs::File;
use std::io::{IsTerminal, Read};
use std::path::Path;

use lorebook_api::{Code, Error, Metadata, Result};

use crate::app::App;
use crate::output::{STRONG, Text};

/// Far above any memory or conversation, and low enough to refuse a stray disk image at once.
const LARGEST_INPUT: u64 = 64 << 20;

/// The file at `path`, or standard input for `-`.
pub fn open(path: &Path) -> Result<Box<dyn Read>> {
    if path == Path::new("-") {
        return Ok(Box::new(std::io::stdin()));
    }
    Ok(Box::new(File::open(path).map_err(|cause| Error::file("read", path, cause))?))
}

/// The whole text of [`open`]. Too much of it is refused with `code`.
fn read(path: &Path, code: Code, app: &App) -> Result<String> {
    let mut bytes = Vec::new();
    let mut source = lorebook_formats::decoded(open(path)?, app.flags.encoding).take(LARGEST_INPUT + 1);
    source.read_to_end(&mut bytes).map_err(|cause| Error::file("read", path, cause))?;
    if bytes.len() as u64 > LARGEST_INPUT {
        return Err(Error::new(code, "The input is over 64 MiB.", "Split it into smaller parts."));
    }
    String::from_utf8(bytes).map_err(|_| lorebook_formats::not_utf8())
}

/// A memory's text: the argument itself, or standard input for `-`.
pub fn text(argument: String, app: &App) -> Result<String> {
    if looks_like_a_flag(&argument) && app.flags.typed.iter().any(|typed| *typed == *argument) {
        let name = lorebook_core::text::clip(argument.split('=').next().unwrap_or_default(), 60);
        let hint =
            "A lone - reads standard input. If this is the text, put it after -- or, for `edit`, after --content=.";
        return Err(Error::invalid(format!("{name} looks like a flag, and so is not taken as a memory's text."), hint));
    }
    if argument != "-" {
        return Ok(argument);
    }
    Ok(read(Path::new("-"), Code::MemoryTooLong, app)?.replace("\r\n", "\n").trim_end_matches('\n').to_owned())
}

/// A memory may start with a dash, as a list or "--force is forbidden" does, but is not one such word alone.
fn looks_like_a_flag(argument: &str) -> bool {
    let name = argument.strip_prefix("--").or(argument.strip_prefix('-'));
    name.is_some_and(|name| name.starts_with(|c: char| c.is_ascii_alphabetic()) && !name.contains(char::is_whitespace))
}

/// Whether there is a person to see a question and answer it.
pub fn can_ask(app: &App) -> bool {
    !app.output.json && std::io::stdin().is_terminal() && std::io::stdout().is_terminal()
}

/// Asks until the answer starts with one of the `choices`. `None` once the input has ended.
pub fn choose(question: &str, choices: &str) -> Option<char> {
    loop {
        Text::default().add(STRONG, format!("{question} ")).print_aside();
        let answer = std::io::stdin().lines().next()?.ok()?;
        if let Some(choice) = answer.trim().to_lowercase().chars().next().filter(|&choice| choices.contains(choice)) {
            return Some(choice);
        }
    }
}

/// The JSON in [`read`].
pub fn json<T: serde::de::DeserializeOwned>(path: &Path, code: Code, hint: &str, app: &App) -> Result<T> {
    parse_json(&read(path, code, app)?, code, hint)
}

/// The value of `--metadata`.
pub fn metadata(json: Option<String>) -> Result<Option<Metadata>> {
    let hint = "Give --metadata an object, such as {\"ticket\": 12}.";
    json.map(|json| parse_json(&json, Code::InvalidInput, hint)).transpose()
}

fn parse_json<T: serde::de::DeserializeOwned>(json: &str, code: Code, hint: &str) -> Result<T> {
    lorebook_core::outline::check_values(json.as_bytes(), code, "The JSON")?;
    serde_json::from_str(json).map_err(|cause| {
        let cause = lorebook_core::text::clip(&cause.to_string(), 300).into_owned();
        Error::new(code, format!("The JSON cannot be used: {}.", lorebook_core::secrets::mask(&cause).0), hint)
    })
}
