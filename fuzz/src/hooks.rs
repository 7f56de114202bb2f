//! A session's hook payloads, through to what capture would store. The input is a host, then a payload a line.

use std::path::Path;
use std::time::Duration;

use lorebook_core::capture::{Effect, SessionEvent, Trail, add_fix, failure_text, without_exclusions};
use lorebook_core::{Kind, Record, secrets, text};
use lorebook_hosts::hook::HookInput;
use serde_json::Value;

use super::{check_refusal, choice_and_rest};

const LONGEST_ERROR: usize = 2_000;

pub fn check(input: &[u8]) {
    let (host, payloads) =
        choice_and_rest(input, &["claude-code", "codex", "gemini", "cursor", "vscode", "copilot", "opencode"]);
    // Codex's hook reads exit statuses from its rollout, which the input serves as too.
    let folder = tempfile::tempdir().expect("a folder");
    std::fs::write(folder.path().join("rollout-1.jsonl"), payloads).expect("a rollout");

    let mut session = Captured::default();
    for payload in payloads.split(|&byte| byte == b'\n') {
        match HookInput::read(host.parse().expect("a host"), &confined(payload, folder.path()), Duration::ZERO) {
            Ok(input) => {
                check_answer(&input, &String::from_utf8_lossy(payload));
                input.events.into_iter().for_each(|event| session.take(event));
            }
            Err(error) => check_refusal(&error),
        }
    }
}

/// The payload with its transcript under `folder`, so that no made-up path reaches another file.
fn confined(payload: &[u8], folder: &Path) -> Vec<u8> {
    let json = text::without_lone_surrogates(String::from_utf8_lossy(payload).trim_start_matches('\u{feff}'));
    let mut object: Value = serde_json::from_str(&json).unwrap_or_default();
    let Some(Value::String(path)) = object.get_mut("transcript_path") else { return payload.to_vec() };
    *path = format!("{}/{}", folder.display(), path.replace("..", "_"));
    object.to_string().into_bytes()
}

fn check_answer(input: &HookInput, context: &str) {
    assert!(!input.session.is_empty(), "an input has no session");
    let answer: Value = serde_json::from_str(&input.answer(context, "notice").expect("an answer")).expect("JSON");
    let given = [&answer["additional_context"], &answer["hookSpecificOutput"]["additionalContext"]];
    assert!(given.contains(&&context.into()), "the host is not given the context as it was");
}

/// What a session has stored so far.
#[derive(Default)]
pub struct Captured {
    trail: Trail,
    errors: Vec<Record>,
}

impl Captured {
    pub fn take(&mut self, mut event: SessionEvent) {
        lorebook_core::capture::Cleaner::default().clean(&mut event);
        // A hook cleans an event, and so does the engine, perhaps after the spool or a server. An import does it once.
        let mut again: SessionEvent = through_json(&event);
        assert_eq!(
            (lorebook_core::capture::Cleaner::default().clean(&mut again), &again),
            (0, &event),
            "cleaning twice differs from cleaning once"
        );

        for effect in self.trail.observe("session", &event) {
            match effect {
                Effect::Store(draft) => {
                    assert!(!draft.content.is_empty(), "a draft is empty");
                    if draft.kind == Kind::Error {
                        let (content, provenance) = (draft.content.clone(), *draft.provenance);
                        self.errors.push(Record {
                            content,
                            provenance,
                            source_key: Some(draft.key),
                            ..Record::default()
                        });
                    }
                    check_stored(&draft.content, draft.kind);
                }
                Effect::Worked(_) => {}
                Effect::Fix(lorebook_core::learning::watch::Cure { key, fix, .. }) => {
                    let error = self.errors.iter().find(|error| error.source_key.as_ref() == Some(&key));
                    let mut error = error.expect("a fix is of an error that was stored").clone();
                    add_fix(&mut error, &fix);
                    assert!(error.provenance.fix.is_some() && failure_text(&error) != error.content, "no fix");
                    check_stored(&error.content, Kind::Error);
                }
            }
        }
        assert_eq!(through_json(&self.trail), self.trail, "the trail does not read back");
    }
}

fn check_stored(content: &str, kind: Kind) {
    if kind == Kind::Turn {
        assert_eq!(without_exclusions(content), content, "private text is stored");
        assert_eq!(secrets::find(content), None, "a secret is stored in {content:?}");
    } else {
        assert!(text::chars(content) <= LONGEST_ERROR, "an error or a correction is too long");
    }
}

fn through_json<T: serde::Serialize + serde::de::DeserializeOwned>(value: &T) -> T {
    serde_json::from_str(&serde_json::to_string(value).expect("JSON")).expect("what was written reads back")
}
