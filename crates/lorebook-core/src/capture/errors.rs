//! The text of a captured error, and knowing the same error when it comes again.

use super::{commands, keep_ends};
use crate::failures::{self, COMMAND, FIX};
use crate::{Record, digest};

/// The metadata key under which errors that may be the same one have the same value.
pub const SIGNATURE: &str = "signature";

/// The most characters in an error, its fix included.
pub(super) const LONGEST: usize = 2_000;
/// The most characters of a command's output that are searched for what went wrong.
pub(super) const LONGEST_READ: usize = 20_000;
const LONGEST_COMMAND: usize = 300;
const LONGEST_FIX: usize = 700;

const FAILED: &str = "` failed";
const FIX_LABEL: &str = "\nLikely fix: ";

/// Words that mark the lines in which a program says what went wrong.
const COMPLAINTS: &[&str] = &[
    "error",
    "err!",
    "fail",
    "fatal",
    "panic",
    "exception",
    "cannot",
    "can't",
    "could not",
    "unable",
    "denied",
    "refused",
    "not found",
    "no such",
    "missing",
    "invalid",
];

/// A command line short enough to show.
pub(super) fn shown(command: &str) -> String {
    keep_ends(command, LONGEST_COMMAND)
}

/// The content of the error for a failed command. What went wrong is kept even from the middle of a long output.
pub(super) fn describe(command: &str, output: &str) -> String {
    let heading = format!("`{}{FAILED}", shown(command));
    if output.is_empty() {
        return heading + ".";
    }
    let room = LONGEST - heading.chars().count() - 2;
    let first_complaint = complaints(output).first().and_then(|line| output.find(line)).unwrap_or(0);
    let is_cut = output.chars().nth(room).is_some();
    format!("{heading}:\n{}", keep_ends(if is_cut { &output[first_complaint..] } else { output }, room))
}

/// The first lines that say what went wrong, or else the last lines.
fn complaints(output: &str) -> Vec<&str> {
    const LINES: usize = 3;
    let lines = || output.lines().map(str::trim).filter(|line| !line.is_empty());
    let complains = |line: &&str| {
        let line = line.to_lowercase();
        let is_progress =
            line.ends_with(" ok") || ["compiling ", "checking ", "download"].iter().any(|word| line.starts_with(word));
        !is_progress && COMPLAINTS.iter().any(|word| line.contains(word))
    };
    let found: Vec<_> = lines().filter(complains).take(LINES).collect();
    if found.is_empty() { lines().skip(lines().count().saturating_sub(LINES)).collect() } else { found }
}

/// The value of [`SIGNATURE`] for a command that printed `output`.
pub fn signature_of(output: &str) -> String {
    digest::short(&failures::signature(&complaints(output).join("\n")))
}

/// Whether `earlier`, an error with the same signature, is what has just happened again.
///
/// A signature ignores paths and numbers, so either the command or the very words of the complaint must match too.
pub fn is_same_failure(earlier: &Record, command: &str, output: &str) -> bool {
    let Some(earlier_command) = earlier.metadata.get(COMMAND).and_then(|command| command.as_str()) else {
        return false;
    };
    let (before, now) = (commands::parts(earlier_command), commands::parts(&shown(command)));
    let same_program = before.last().map(commands::Part::program) == now.last().map(commands::Part::program);
    let complaints = complaints(output);
    commands::work(&before) == commands::work(&now)
        || (same_program && !complaints.is_empty() && complaints.iter().all(|line| earlier.content.contains(line)))
}

/// An error's content without its fix.
pub fn failure_text(error: &Record) -> &str {
    let fix = error.metadata.get(FIX).and_then(|fix| fix.as_str());
    fix.and_then(|fix| error.content.strip_suffix(fix)?.strip_suffix(FIX_LABEL)).unwrap_or(&error.content)
}

/// What the failed command printed, or all of an error that was not captured from one or has no output.
pub fn failure_output(error: &Record) -> &str {
    let text = failure_text(error);
    let captured = text.strip_prefix('`').and_then(|text| text.split_once(&format!("{FAILED}:\n")));
    captured.map_or(text, |(_, output)| output)
}

/// Records `fix` in the metadata, for programs, and in the content, so that whoever recalls the error gets it too.
pub fn add_fix(error: &mut Record, fix: &str) {
    let fix = keep_ends(fix, LONGEST_FIX);
    let room = LONGEST - FIX_LABEL.len() - fix.chars().count();
    error.content = [&keep_ends(failure_text(error), room), FIX_LABEL, &fix].concat();
    error.metadata.insert(FIX.to_owned(), fix.into());
}

/// `output` without a terminal's colour and cursor codes.
pub(crate) fn without_colours(output: &str) -> String {
    let mut pieces = output.split("\u{1b}[");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |plain, piece| {
        let after_parameters = piece.trim_start_matches(|c| matches!(c, ' '..='?'));
        plain + after_parameters.strip_prefix(|c| matches!(c, '@'..='~')).unwrap_or(after_parameters)
    })
}
