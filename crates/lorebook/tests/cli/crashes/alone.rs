//! Work that needs a store to itself, and what must hold however it was cut short.

use std::fs::{self, File};
use std::sync::OnceLock;

use super::victim::{self, Ending, Fate};
use crate::repair::assert_sound;
use crate::sandbox::{Sandbox, each};
use crate::sqlite::{back_up, local, notes, store_of};
use crate::{sharing, syncing};

const NOTES: usize = 200;
const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/compatibility/format-1/sqlite/lorebook.db.gz");

fn kill(sandbox: &Sandbox, arguments: &[&str], fate: Fate) -> Ending {
    victim::run(sandbox.command(&[&["--json"], arguments].concat()), "", fate)
}

pub fn creation(fate: Fate) -> Ending {
    let fresh = Sandbox::new().direct();
    let ending = kill(&fresh, &["remember", "First"], fate);
    let stored = fresh.list();
    assert!(stored == ["First"] || (stored.is_empty() && ending.stdout.is_empty()), "{stored:?}");
    assert_sound(&fresh);
    ending
}

pub fn restore(fate: Fate) -> Ending {
    let (source, other) = (local(), local());
    source.import(notes("jar", NOTES));
    other.remember("Replaced", "--global");
    let ending = kill(&other, &["backup", "--restore", &back_up(&source, &[])], fate);
    assert_sound(&other);
    if count_in(&other) == NOTES {
        other.json(&["backup", "--restore", &backups_of(&other)[0]]);
    } else {
        assert_eq!(ending.stdout, "");
    }
    assert_eq!(other.inside("outside").recall("replaced"), ["Replaced"]);
    ending
}

pub fn upgrade(fate: Fate) -> Ending {
    static WHOLE: OnceLock<usize> = OnceLock::new();
    let (old, whole) = (in_format_1(), *WHOLE.get_or_init(|| count_in(&in_format_1())));
    let ending = kill(&old, &["status"], fate);
    assert_eq!(count_in(&old), whole);
    assert_sound(&old);
    // The upgrade's backup is the way back to the old version.
    old.json(&["backup", "--restore", &backups_of(&old)[0]]);
    assert_eq!(count_in(&old), whole);
    ending
}

fn in_format_1() -> Sandbox {
    let old = local().inside("outside");
    fs::create_dir(old.home()).unwrap();
    let mut released = flate2::read::GzDecoder::new(File::open(FORMAT_1).unwrap());
    std::io::copy(&mut released, &mut File::create(store_of(&old)).unwrap()).unwrap();
    old
}

pub fn share(fate: Fate) -> Ending {
    let (ana, ben) = sharing::team();
    ana.remember("Use tabs", "--name tabs --load always");
    let ending = kill(&ana, &["share", "tabs"], fate);
    assert_eq!(ana.context("").matches("Use tabs").count(), 1);
    if ending.stdout.is_empty() {
        // It refuses if the killed one got far enough.
        ana.run(&["share", "tabs"]);
    }
    sharing::push(&ana);
    ben.git("pull -q");
    ben.json(&["trust"]);
    assert_eq!(ben.context("").matches("Use tabs").count(), 1);
    assert_eq!(ben.json(&["trust", "--show"])["memories"], 2);
    assert_sound(&ana);
    ending
}

pub fn sync(is_sender_killed: bool, fate: Fate) -> Ending {
    let (sender, receiver) = syncing::machines();
    sender.import(notes("jar", NOTES));
    sender.json(&["edit", "port", "--content", "The port is 81"]);
    if !is_sender_killed {
        sender.json(&["sync"]);
    }
    let ending = kill(if is_sender_killed { &sender } else { &receiver }, &["sync"], fate);
    syncing::settle(&[&sender, &receiver]);
    for machine in [&sender, &receiver] {
        assert_eq!(count_in(machine), NOTES + 1);
        assert_eq!(machine.recall("port"), ["The port is 81"]);
        assert_sound(machine);
    }
    ending
}

pub fn backups_of(sandbox: &Sandbox) -> Vec<String> {
    each(&sandbox.json(&["backup", "--list"])["backups"], "path")
}

fn count_in(sandbox: &Sandbox) -> usize {
    sandbox.json(&["export", "--all", "--output", "all.jsonl"])["exported"].as_u64().unwrap() as usize
}
