//! What must hold of Lorebook's parsers for any input. Each target is a plain function that panics if it does not.
//!
//! `fuzz/run` feeds them from libFuzzer, and the test suite feeds them the files in `fuzz/seeds`.

mod answers;
mod blocks;
mod dates;
mod hooks;
mod imports;
mod learning;
mod messages;
mod secrets;
mod sharing;

use lorebook_core::{Error, Timestamp};

pub type Target = fn(&[u8]);

/// Each has a folder of seeds and a dictionary of the same name.
pub const TARGETS: [(&str, Target); 9] = [
    ("answers", answers::check),
    ("blocks", blocks::check),
    ("dates", dates::check),
    ("hooks", hooks::check),
    ("imports", imports::check),
    ("learning", learning::check),
    ("messages", messages::check),
    ("secrets", secrets::check),
    ("sharing", sharing::check),
];

fn now() -> Timestamp {
    "2026-03-11T15:00:00Z".parse().expect("a time")
}

/// A refusal says what is wrong and what to do, and does not echo its input at length.
fn check_refusal(error: &Error) {
    assert!(!error.message.is_empty() && !error.hint.is_empty(), "a refusal lacks a message or a hint: {error:?}");
    assert!(error.message.chars().count() < 1_200, "a refusal is too long to read: {error:?}");
}

/// A target's first line says what the rest is. Any other line picks one of the `choices` too, so no input is wasted.
fn choice_and_rest<'a>(input: &'a [u8], choices: &[&'static str]) -> (&'static str, &'a [u8]) {
    let mut parts = input.splitn(2, |&byte| byte == b'\n');
    let (first, rest) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let named = choices.iter().find(|choice| choice.as_bytes() == first);
    (named.unwrap_or(&choices[first.iter().map(|&byte| usize::from(byte)).sum::<usize>() % choices.len()]), rest)
}
