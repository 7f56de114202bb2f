//! The text of a captured error, and knowing the same error when it comes again.

use super::{commands, keep_ends};
use crate::Record;
use crate::failures;

/// The most characters in an error, its fix included.
pub(super) const LONGEST: usize = 2_000;
/// The most characters of a command's output that are searched for what went wrong.
pub(super) const LONGEST_READ: usize = 20_000;
const LONGEST_COMMAND: usize = 300;
const LONGEST_FIX: usize = 700;

const FAILED: &str = "` failed";
const FIX_LABEL: &str = "\nLikely fix: ";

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
    program: String,
    work: Vec<String>,
    headline: String,
}

impl Recurrence {
    pub fn new(command: &str, output: &str) -> Self {
        let parts = commands::parts(&shown(command));
        Self {
            program: commands::program(&parts).to_owned(),
            work: commands::work(&parts),
            headline: failures::headline(output),
        }
    }

    /// A word that the command of every matching error holds.
    pub fn program(&self) -> &str {
        &self.program
    }

    /// Whether `earlier` is the same failure.
    ///
    /// The same command may complain of other paths and numbers. Other arguments need the very same words, and words
    /// that name something: `cat a` and `cat b` do not share a fix, nor does all that is "denied".
    pub fn repeats(&self, earlier: &Record) -> bool {
        let parts = commands::parts(earlier.provenance.command.as_deref().unwrap_or_default());
        let is_silent = failure_text(earlier).ends_with(&format!("{FAILED}."));
        let headline = || failures::headline(if is_silent { "" } else { failure_output(earlier) });
        if commands::work(&parts) == self.work {
            failures::signature(&headline()) == failures::signature(&self.headline)
        } else {
            commands::program(&parts) == self.program
                && self.headline.split(' ').count() > 3
                && headline() == self.headline
        }
    }
}

/// An error's content without its fix.
pub fn failure_text(error: &Record) -> &str {
    error
        .provenance
        .fix
        .as_deref()
        .and_then(|fix| error.content.strip_suffix(fix)?.strip_suffix(FIX_LABEL))
        .unwrap_or(&error.content)
}

/// What the failed command printed, or all of an error that was not captured from one or has no output.
pub fn failure_output(error: &Record) -> &str {
    let text = failure_text(error);
    let captured = text.strip_prefix('`').and_then(|text| text.split_once(&format!("{FAILED}:\n")));
    captured.map_or(text, |(_, output)| output)
}

/// What to tell a model of an error: `content`, and the fix if that was only put in the provenance.
pub fn with_fix(content: String, error: &Record) -> String {
    match error.provenance.fix.as_deref() {
        Some(fix) if !content.contains(fix) => content + FIX_LABEL + fix,
        _ => content,
    }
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
