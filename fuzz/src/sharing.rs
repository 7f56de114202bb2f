//! What reaches a machine from others: a repository's shared file, or a line of a sync folder.

use lorebook_core::sync::{Body, Chain, Entry, Meeting};
use lorebook_core::{Record, secrets};
use lorebook_formats::markdown::repository;

use super::{check_refusal, choice_and_rest};

pub fn check(input: &[u8]) {
    match choice_and_rest(input, &["file", "entry"]) {
        ("file", file) => repository::read(file).map_or_else(|refusal| check_refusal(&refusal), check_shared),
        (_, line) => serde_json::from_slice(line).into_iter().for_each(check_entry),
    }
}

fn check_shared(memory: Record) {
    assert_eq!(secrets::find(&memory.content), None, "a secret is let in by {memory:?}");
    assert!(memory.session.is_none() && memory.owner.is_empty(), "a file has set more than it may: {memory:?}");
    match repository::document(&memory) {
        Ok(written) => {
            let again = repository::read(written.as_bytes()).and_then(|memory| repository::document(&memory));
            assert_eq!(again, Ok(written), "sharing it again changes its bytes");
        }
        Err(refusal) => check_refusal(&refusal),
    }
}

fn check_entry(entry: Entry) {
    drop(entry.erasable_by());
    if let Body::Memory { chain, record, .. } = &entry.body {
        let mut longer = chain.clone();
        longer.push(record);
        assert_eq!(longer.meet(chain), Meeting::Known, "a chain does not know its own start");
        assert_eq!(longer.meet(&Chain::default()), Meeting::Known);
    }
    let line = serde_json::to_string(&entry).expect("an entry can be written");
    let relayed: Entry = serde_json::from_str(&line).expect("a relayed entry can be read");
    assert_eq!(relayed.key, entry.key);
}
