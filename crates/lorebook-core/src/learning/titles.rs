//! What a prompt says about the work: the task that it names, and what it forbids.

use super::{holds_any, is_in, prose};
use crate::text::{clip, one_line};

/// The least [`rank`] of a prompt that names a task.
pub const TASK: u8 = 2;
const LONGEST_TITLE: usize = 160;
/// A prompt made of these alone could be typed in any session.
const ROUTINE: &str = "a again ahead all also and any are at branch can change changelog changes check clear comments commit \
    compact continue could create do draft everything exit fine fix for go good great hello hey hi i in into is it it's its \
    just keep let's lets like lint local looks main make me md merge my new next no now of off ok okay on one open origin our \
    please pr proceed pull push rebase remote resume run so sounds status sure test tests thank thanks that the them then \
    there these this to too try up update us we well with work works yeah yep yes you";

/// How well a prompt names a task: 0 for a routine order, 1 for a remark, and [`TASK`] for a task.
pub fn rank(prompt: &str) -> u8 {
    let title = of(prompt).to_lowercase();
    let words =
        title.split(|c: char| !c.is_alphanumeric() && c != '\'').filter(|word| word.chars().any(char::is_alphabetic));
    let weight: usize = words
        .filter(|word| !is_in(ROUTINE, word))
        .map(|word| if word.is_ascii() { 1 } else { word.chars().count() })
        .sum();
    weight.min(usize::from(TASK)) as u8
}

/// A prompt in one line. A pasted plan is named by its heading.
pub fn of(prompt: &str) -> String {
    let mut lines = prompt.lines().map(str::trim).filter(|line| !line.is_empty()).take(3);
    let heading = lines.find_map(|line| line.strip_prefix("# ")).map(|heading| heading.trim_start_matches("Plan: "));
    let start = heading.unwrap_or(&prompt[..prompt.floor_char_boundary(8 * LONGEST_TITLE)]);
    clip(&one_line(start), LONGEST_TITLE).into_owned()
}

/// The sentences in which the user says what not to do.
pub fn prohibitions(prompt: &str) -> Vec<&str> {
    const OPENINGS: [&str; 9] =
        [" don't ", " dont ", " do not ", " never ", " stop ", " leave ", " avoid ", " let's not ", " you must not "];
    let forbids = |clause: String| {
        OPENINGS.iter().any(|opening| clause.starts_with(opening))
            && !holds_any(&clause, " never mind | don't know | don't worry ")
    };
    prose::typed(prompt)
        .into_iter()
        .filter(|sentence| sentence.clauses().any(forbids))
        .map(|sentence| sentence.text)
        .collect()
}
