//! Finding the line of a tool's output that says what went wrong.

use crate::capture::without_colours;
use crate::text;

const MAX_CHARS: usize = 240;

/// Lines that start so are stack frames, excerpts, banners, progress or advice.
const NOISE: &[&str] = &[
    "at ",
    "file \"",
    "traceback ",
    "raise ",
    "throw ",
    "|",
    "^",
    "-->",
    ">",
    "==",
    "--",
    "__",
    "$ ",
    "exit code",
    "note:",
    "help:",
    "hint:",
    "= ",
    "warning",
    "warn ",
    "npm warn",
    "compiling ",
    "✓",
    "pass ",
    "ok ",
];
/// These report that something failed, and leave the reason to another line.
const SUMMARIES: &[&str] = &[
    "could not compile",
    "test failed",
    "tests failed",
    "test result:",
    "aborting due to",
    "ld returned",
    "] error ",
    "elifecycle",
    "command failed",
    "compilation failed",
    "build failed",
    "npm error code",
    "npm err! code",
    "npm error syscall",
    "npm error path",
    "npm error errno",
    "complete log",
    "error at setup",
    "error collecting",
    "error while importing",
    "subprocess-exited-with-error",
    "... failed",
];
const TROUBLE: &[&str] = &[
    "error",
    "fail",
    "cannot",
    "can't",
    "could not",
    "couldn't",
    "unable",
    "not found",
    "no such",
    "denied",
    "refused",
    "invalid",
    "missing",
    "undefined",
    "unexpected",
    "conflict",
    "timed out",
    "timeout",
    "rejected",
    "***",
    "expect(",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Telling {
    Plain,
    Summary,
    Trouble,
    Labelled,
}

/// The line of `output` that says what went wrong, with its detail if it is too general to stand alone.
pub fn headline(output: &str) -> String {
    let output = without_colours(output);
    let lines: Vec<&str> = output.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty()).collect();
    let ranked = (0..lines.len()).filter_map(|place| Some((telling(&lines, place)?, place)));
    // The first error causes the others, except in a Python traceback, which ends on the one that was not handled.
    let best = if output.contains("Traceback (most recent call last)") {
        ranked.max()
    } else {
        ranked.min_by_key(|&(telling, place)| (std::cmp::Reverse(telling), place))
    };
    let Some((_, place)) = best else { return String::new() };
    let line = lines[place].strip_prefix("E  ").unwrap_or(lines[place]);
    let whole = detail(&lines, place).map_or_else(|| line.to_owned(), |detail| format!("{line} ({detail})"));
    text::clip(&text::one_line(&whole), MAX_CHARS).into_owned()
}

fn telling(lines: &[&str], place: usize) -> Option<Telling> {
    let line = lines[place];
    let lower = text::clip(line, 2 * MAX_CHARS).to_lowercase();
    let is_excerpt = line.trim_start_matches(|letter: char| letter.is_ascii_digit()).starts_with(" |");
    let is_underlined = lines.get(place + 1).is_some_and(|next| next.chars().all(|mark| matches!(mark, '^' | '~')));
    if is_excerpt || is_underlined || lower.contains(": warning") || NOISE.iter().any(|start| lower.starts_with(start))
    {
        return None;
    }
    let follows_panic = place > 0 && lines[place - 1].contains("panicked at") && lines[place - 1].ends_with(':');
    let is_test_name = ["FAIL ", "FAILED ", "failures:"].iter().any(|start| line.starts_with(start));
    let is_count = lower.starts_with("found ") && lower.contains(" error");
    // Linters name the rule and not the trouble: "F401 `os` imported but unused".
    let is_rule = |word: &str| {
        word.len() >= 4
            && word.starts_with(char::is_uppercase)
            && word.trim_start_matches(char::is_uppercase).parse::<u16>().is_ok()
    };
    Some(
        if is_test_name || is_count || lower == "npm error" || SUMMARIES.iter().any(|summary| lower.contains(summary)) {
            Telling::Summary
        } else if follows_panic || line.starts_with("E  ") || has_label(&lower) {
            Telling::Labelled
        } else if TROUBLE.iter().any(|word| lower.contains(word)) || line.split(' ').take(2).any(is_rule) {
            Telling::Trouble
        } else {
            Telling::Plain
        },
    )
}

/// Whether a message follows a label such as `error:`, `error[E0308]:`, `error TS2304:` or `KeyError:`.
fn has_label(lower: &str) -> bool {
    let mut parts: Vec<&str> = lower.split(": ").collect();
    parts.pop();
    parts.iter().any(|part| {
        let is_code = |word: &&str| !word.contains('[') && word.ends_with(|letter: char| letter.is_ascii_digit());
        let word = part.rsplit(' ').take(2).find(|word| !is_code(word)).and_then(|word| word.split('[').next());
        ["error", "exception", "fatal", "panic"].iter().any(|label| word.is_some_and(|word| word.ends_with(label)))
    })
}

/// Which check failed, for an assertion, or what the compiler underlined, for a message that names nothing.
fn detail<'a>(lines: &[&'a str], place: usize) -> Option<&'a str> {
    let lower = lines[place].to_lowercase();
    if lower.contains("assert") || lower.contains("expect(") {
        return lines[..place].iter().rev().find_map(|line| {
            let rust_test = line.strip_prefix("thread '").and_then(|rest| rest.split('\'').next());
            let named = || ["● ", "FAIL ", "FAIL: ", ">   "].iter().find_map(|start| line.strip_prefix(start));
            rust_test.or_else(named).map(str::trim)
        });
    }
    if lower.starts_with("error[") && !lower.contains('`') {
        let underlined = lines[place + 1..].iter().take(12).find(|line| line.starts_with('|') && line.contains("^ "));
        return underlined?.rsplit("^ ").next();
    }
    None
}
