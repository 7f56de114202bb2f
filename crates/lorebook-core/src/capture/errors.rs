//! The text of a captured error, and knowing the same error when it comes again.

use super::keep_ends;
use crate::Record;
use crate::failures;
use crate::learning::diagnostic::{Diagnostic, Fault};
use crate::learning::pitfall::Mistake;
use crate::learning::shell::Command;

/// The most characters in an error, its fix included.
pub(super) const LONGEST: usize = 2_000;
/// The most characters of a command's output that are searched for what went wrong.
pub(super) const LONGEST_READ: usize = 20_000;
const LONGEST_COMMAND: usize = 300;
const LONGEST_FIX: usize = 320;

const FAILED: &str = "` failed";
const FIX_LABEL: &str = "\nWhat worked: ";
/// Format 1 took whatever happened before a success for its fix.
const GUESS_LABEL: &str = "\nLikely fix: ";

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
    let headline = failures::headline(output);
    // What a fix leaves of the start is the only part that is sure to last.
    let is_safe = output.chars().nth(room - LONGEST_FIX).is_none()
        || failures::headline(&keep_ends(output, room / 2)) == headline;
    let output = if is_safe { output } else { &format!("{headline}\n[…]\n{output}") };
    format!("{heading}:\n{}", keep_ends(output, room))
}

/// A command that has just failed, to compare with earlier errors.
pub struct Recurrence {
    culprit: Command,
    diagnostic: Diagnostic,
}

impl Recurrence {
    pub fn new(command: &str, output: &str) -> Option<Self> {
        let diagnostic = Diagnostic::of_failure(output);
        let culprit = Mistake::new(&shown(command), &diagnostic)?.culprit().clone();
        Some(Self { culprit, diagnostic })
    }

    pub fn of(error: &Record) -> Option<Self> {
        Self::new(error.provenance.command.as_deref()?, failure_output(error))
    }

    /// A word that the command of every matching error holds.
    pub fn program(&self) -> &str {
        self.culprit.program()
    }

    /// Whether `earlier` had the same diagnostic.
    ///
    /// The same command may complain of other paths and numbers. Other arguments need the very same words, and words
    /// that name something: `cat a` and `cat b` do not share a fix, nor does all that is "denied".
    pub fn repeats(&self, earlier: &Record) -> bool {
        let Some(Self { culprit, diagnostic }) = Self::of(earlier) else { return false };
        if culprit.words == self.culprit.words {
            return !diagnostic.signature().is_empty() && diagnostic.signature() == self.diagnostic.signature();
        }
        let is_telling = diagnostic.line.split(' ').count() > 3 || diagnostic.fault == Fault::Usage;
        culprit.program() == self.program() && is_telling && diagnostic == self.diagnostic
    }
}

/// An error's content without its fix.
pub fn failure_text(error: &Record) -> &str {
    error
        .provenance
        .fix
        .as_deref()
        .and_then(|fix| error.content.strip_suffix(fix))
        .and_then(|text| text.strip_suffix(FIX_LABEL).or(text.strip_suffix(GUESS_LABEL)))
        .unwrap_or(&error.content)
}

/// What the failed command printed, or all of an error that was not captured from one or has no output.
pub fn failure_output(error: &Record) -> &str {
    let text = failure_text(error);
    let captured = text.strip_prefix('`').and_then(|text| text.split_once(&format!("{FAILED}:\n")));
    captured.map_or(text, |(_, output)| output)
}

/// Records `fix` in the provenance, for programs, and in the content, so that whoever recalls the error gets it too.
pub fn add_fix(error: &mut Record, fix: &str) {
    let fix = keep_ends(fix, LONGEST_FIX);
    let room = LONGEST - FIX_LABEL.len() - fix.chars().count();
    error.content = [&keep_ends(failure_text(error), room), FIX_LABEL, &fix].concat();
    error.provenance.fix = Some(fix);
}

/// `output` without a terminal's colour and cursor codes.
pub(crate) fn without_colours(output: &str) -> String {
    let mut pieces = output.split('\u{1b}');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |plain, piece| {
        let Some(piece) = piece.strip_prefix('[') else { return plain + piece };
        let after_parameters = piece.trim_start_matches(|c| matches!(c, ' '..='?'));
        plain + after_parameters.strip_prefix(|c| matches!(c, '@'..='~')).unwrap_or(after_parameters)
    })
}
