//! A language model's answer to a request to distil. The input is what the user typed, then a NUL, then the answer.

use lorebook_core::distil::{Answer, Deed, Extract, Progress, Request, Subject};
use lorebook_core::{Kind, MemoryId, Record, digest, secrets};

pub fn check(input: &[u8]) {
    let input = String::from_utf8_lossy(input);
    let (prompt, answer) = input.split_once('\0').unwrap_or((&input, ""));
    let record = |number, kind| Record {
        id: MemoryId::new(digest::id('m', number)),
        kind,
        role: Some("user".to_owned()),
        content: prompt.to_owned(),
        ..Record::default()
    };
    let (turns, known) = ([record(1, Kind::Turn)], record(2, Kind::Fact));
    for subject in [Subject::Project, Subject::Person] {
        let extract = Extract::of("session", subject, &turns, &Progress::default(), None);
        let request = Request::new(subject, vec![extract], vec![known.clone()]);
        drop(request.message());
        for operation in Answer::read(&request, answer).unwrap_or_default().operations {
            assert_eq!(operation.turn, turns[0].id, "an operation has no evidence");
            match operation.deed {
                Deed::Confirm(id) => assert_eq!(id, known.id, "a memory that was not shown is confirmed"),
                Deed::Save { text, .. } | Deed::Summarise(text) => {
                    assert!(!text.is_empty() && !text.contains('\n'), "a memory is not one line");
                    assert_eq!(secrets::find(&text), None, "a secret is stored in {text:?}");
                }
            }
        }
    }
}
