use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::{Kind, Record};

fn prompt(text: &str) -> Happening {
    Happening::Prompt { text: text.into() }
}

fn reply(text: &str) -> Happening {
    Happening::Reply { text: text.into() }
}

fn failed(command: &str, output: &str) -> Happening {
    Happening::CommandFailed { command: command.into(), output: output.into() }
}

fn ran(command: &str) -> Happening {
    Happening::CommandSucceeded { command: command.into(), output: String::new() }
}

fn effects(happenings: impl IntoIterator<Item = Happening>) -> Vec<Effect> {
    let mut trail = Trail::default();
    let observe = |happening| {
        let mut event = SessionEvent::new(None, happening);
        super::Cleaner::default().clean(&mut event);
        trail.observe("session", &event)
    };
    happenings.into_iter().flat_map(observe).collect()
}

fn drafts(happenings: impl IntoIterator<Item = Happening>) -> Vec<Draft> {
    let stored = |effect| if let Effect::Store(draft) = effect { Some(draft) } else { None };
    effects(happenings).into_iter().filter_map(stored).collect()
}

fn fixes(happenings: impl IntoIterator<Item = Happening>) -> Vec<String> {
    let fix = |effect| if let Effect::Fix(cure) = effect { Some(cure.fix) } else { None };
    effects(happenings).into_iter().filter_map(fix).collect()
}

fn error_record(command: &str, output: &str) -> Record {
    let draft = drafts([failed(command, output)]).remove(0);
    Record { content: draft.content, provenance: *draft.provenance, ..Record::default() }
}

#[test]
fn private_text_and_our_own_blocks_are_left_out() {
    for (typed, kept) in [
        ("a <private>b</private>c", Some("a c")),
        ("a <PRIVATE>b <private>c</private> d</Private>e", Some("a e")),
        ("a <private>never closed", Some("a [the rest is left out, after a private tag that was not closed]")),
        ("<lorebook type=\"opening\">\nUse tabs.\n</lorebook>", None),
        ("&lt;lorebook type=\"opening\"&gt;\nUse tabs.\n&lt;/lorebook&gt;\nWhy?", Some("Why?")),
        ("Look:\n<lorebook type=\"recall\">\ncut off", Some("Look:")),
        ("What is the <lorebook> tag? Or Vec<PrivateKey>?", Some("What is the <lorebook> tag? Or Vec<PrivateKey>?")),
        ("use DB_PASSWORD=made-up-9931 here", Some("use DB_PASSWORD=[redacted] here")),
    ] {
        assert_eq!(drafts([prompt(typed)]).first().map(|draft| draft.content.as_str()), kept);
    }
}

#[test]
fn a_repeat_is_new_only_after_a_reply() {
    let keys =
        drafts([prompt("go on"), prompt("go on"), reply("Done."), reply("Done."), prompt("go on"), reply("Done.")]);
    assert_eq!(keys.iter().map(|draft| &draft.key).collect::<BTreeSet<_>>().len(), 4);
}

#[test]
fn a_correction_names_the_reply_before_it() {
    let correction = "No, we keep settings in config/app.toml";
    let stored = drafts([prompt(correction), reply("I made settings.toml."), prompt(correction)]);
    assert_eq!(
        stored.iter().map(|draft| draft.kind).collect::<Vec<_>>(),
        [Kind::Turn, Kind::Turn, Kind::Turn, Kind::Correction]
    );
    assert_eq!(stored[3].corrects.as_ref(), Some(&stored[1].key));
}

#[test]
fn a_fix_is_the_one_command_that_cured_a_failure_within_its_turn() {
    let missing = || failed("npm test", "Error: Cannot find module 'x'");
    assert_eq!(fixes([missing(), ran("ls -la && git status"), ran("npm ci"), ran("npm  test 2>&1")]), ["npm ci"]);
    let edit = Happening::Edited { paths: vec!["src/a.js".into()] };
    for between in [edit, prompt("Now something else"), ran("npm run codegen")] {
        assert!(fixes([missing(), ran("npm ci"), between, ran("npm test")]).is_empty());
    }
}

#[test]
fn an_empty_search_and_our_own_refusal_are_not_errors() {
    assert_eq!(
        drafts([
            failed("grep -r kiln src", ""),
            failed("diff a b", "1c1\n< a"),
            failed("lorebook show x", "No such memory.")
        ]),
        []
    );
    assert_eq!(error_record("./check", "").content, "`./check` failed.");
}

#[test]
fn a_long_error_keeps_its_complaint_its_end_and_its_fix() {
    let noise = "   Compiling thiserror v2\n".repeat(200);
    let mut error = error_record("make", &format!("{noise}\u{1b}[31merror\u{1b}[0m: no linker\n{noise}exit 2"));
    add_fix(&mut error, "apt install lld");
    assert!(error.content.starts_with("`make` failed:\nerror: no linker\n"));
    assert!(error.content.ends_with("exit 2\nWhat worked: apt install lld"));
    assert!(error.content.chars().count() <= 2_000);
    assert!(failure_text(&error).ends_with("exit 2"));
    assert_eq!(error.provenance.fix.as_deref().unwrap(), "apt install lld");
}

#[test]
fn a_failure_is_known_again_by_its_command_or_its_very_words() {
    let is_known = |earlier: &Record, command, output| Recurrence::new(command, output).unwrap().repeats(earlier);
    let timeout = error_record("pytest tests/a.py", "collected 3\nError: no answer after 12 s");
    assert!(is_known(&timeout, "cd api && pytest tests/a.py", "collected 9 items\nError: no answer after 30 s"));
    assert!(is_known(&timeout, "pytest tests/b.py", "Error: no answer after 12 s"));
    assert!(!is_known(&timeout, "pytest tests/a.py", "Error: assertion is false"));
    assert!(!is_known(&error_record("ssh a", "Permission denied"), "ssh b", "Permission denied"));
    let missing = error_record("cat a/x", "cat: a/x: No such file or directory");
    assert!(!is_known(&missing, "cat b/y", "cat: b/y: No such file or directory"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn hearing_each_event_twice_stores_nothing_more(
        session in prop::collection::vec((0..4_u8, "(No, use |make|&&|;|\n|'|<<E|\\(|é| |<private>|\\\\){0,8}"), 0..20),
    ) {
        let happenings = session.iter().map(|(kind, text)| match kind {
            0 => prompt(text),
            1 => reply(text),
            2 => failed(text, text),
            _ => ran(text),
        });
        let keys = |drafts: Vec<Draft>| drafts.into_iter().map(|draft| draft.key).collect::<BTreeSet<_>>();
        let twice = happenings.clone().flat_map(|happening| [happening.clone(), happening]);
        prop_assert_eq!(keys(drafts(twice)), keys(drafts(happenings)));
    }
}

#[test]
fn a_success_keeps_the_ends_of_its_output_and_nothing_sensitive() {
    let cleaned = |command: &str, output: String| {
        let mut event = SessionEvent::new(None, Happening::CommandSucceeded { command: command.into(), output });
        Cleaner::default().clean(&mut event);
        let Happening::CommandSucceeded { output, .. } = event.happening else { unreachable!() };
        output
    };
    let kept = cleaned("make | tail", format!("\x1b[31mfirst\x1b[0m\n{}last", "a line\n".repeat(5_000)));
    assert!(kept.starts_with("first\n") && kept.ends_with("last") && kept.chars().count() <= 2_000);
    assert!(cleaned("cat .env", "COLOUR=blue".into()).contains("left out"));
}
