//! One user's machines, which sync through a folder.

use std::path::Path;

use serde_json::json;

use crate::agent::Agent;
use crate::sandbox::{Sandbox, each};

const REMOTE: &str = "git@example.com:team/shop.git";

/// Two machines, whose clones of one repository have different names.
fn machines() -> (Sandbox, Sandbox) {
    let a = Sandbox::on(None).direct().with_remote(REMOTE);
    let b = a.with("LOREBOOK_HOME", a.path("b-home").to_str().unwrap()).repository("work/store").with_remote(REMOTE);
    a.remember("The port is 80", "--name port --load always");
    for machine in [&a, &b] {
        machine.json(&["sync", a.path("folder").to_str().unwrap()]);
    }
    (a, b)
}

fn settle(machines: &[&Sandbox]) {
    for _ in 0..2 {
        machines.iter().for_each(|machine| drop(machine.json(&["sync"])));
    }
}

fn contents(machine: &Sandbox) -> Vec<String> {
    let mut contents = machine.listed("content");
    contents.sort();
    contents
}

pub fn holds(folder: &Path, text: &str) -> bool {
    std::fs::read_dir(folder).unwrap().flatten().map(|entry| entry.path()).any(|path| match path.is_dir() {
        true => holds(&path, text),
        false => std::fs::read(path).unwrap().windows(text.len()).any(|window| window == text.as_bytes()),
    })
}

#[test]
fn changes_reach_the_same_repository_on_another_machine() {
    let (a, b) = machines();
    assert!(Agent::new(&b, "first").start("startup").contains("The port is 80"));
    assert_eq!(b.repository("elsewhere/shop").listed("content"), [""; 0]);
    b.remember("The port is 8080", "--supersedes port");
    b.remember("Use tabs", "--name tabs --global");
    a.remember("export DB_PASSWORD=made-up-9931", "--name password --allow-secret");
    settle(&[&a, &b]);
    assert!(!holds(&a.path("folder"), "made-up-9931"));
    a.json(&["forget", "password"]);
    a.json(&["edit", "tabs", "--global", "--content", "Use spaces"]);
    settle(&[&a, &b]);
    assert_eq!([contents(&a), contents(&b)], [["The port is 8080", "Use spaces"]; 2]);
    assert_eq!(b.json(&["sync"])["sent"], 0);
}

#[test]
fn two_edits_both_survive_a_wrong_clock_and_are_reviewed_once() {
    let (a, b) = machines();
    a.json(&["edit", "port", "--content", "The port is 81"]);
    b.at("2001-01-01T00:00:00Z").json(&["edit", "port", "--content", "The port is 82"]);
    settle(&[&a, &b]);
    let pairs = |machine: &Sandbox| {
        each(&machine.json(&["review"])["items"], "id")
            .into_iter()
            .filter(|id| id.starts_with("r."))
            .collect::<Vec<_>>()
    };
    assert_eq!([contents(&a), contents(&b)], [["The port is 81", "The port is 82"]; 2]);
    assert_eq!((pairs(&a).len(), pairs(&a)), (1, pairs(&b)));
    a.json(&["review", "--keep", &pairs(&a)[0]]);
    settle(&[&a, &b]);
    assert_eq!(pairs(&b), [""; 0]);
}

#[test]
fn an_erasure_reaches_every_file_and_no_backup_or_copy_revives_it() {
    let (a, b) = machines();
    let backup = a.path("earlier.db");
    a.remember("Use tabs", "--name tabs");
    a.json(&["backup", backup.to_str().unwrap()]);
    b.json(&["edit", "port", "--content", "The port is 81"]);
    a.json(&["edit", "tabs", "--content", "Use spaces"]);
    a.json(&["forget", "tabs"]);
    a.remember("Lint first", "");
    settle(&[&a, &b]);
    assert!(a.program("/bin/cp").arg("-r").arg(a.home()).arg(a.path("c-home")).status().unwrap().success());
    let copy = a.with("LOREBOOK_HOME", a.path("c-home").to_str().unwrap());
    b.json(&["forget", "--erase", "port", "--yes"]);
    settle(&[&b, &a]);
    a.json(&["backup", "--restore", backup.to_str().unwrap()]);
    copy.remember("From the copy", "");
    settle(&[&copy, &a, &b]);
    assert_eq!([contents(&a), contents(&b), contents(&copy)], [["From the copy", "Lint first"]; 3]);
    assert_eq!(std::fs::read_dir(a.path("folder")).unwrap().count(), 3);
    for place in [a.path("folder"), a.home(), a.path("b-home"), a.path("c-home")] {
        assert!(!holds(&place, "The port is"), "{place:?}");
    }
}

#[test]
fn turns_wait_to_be_asked_for_and_what_is_off_stays_home() {
    let (a, b) = machines();
    Agent::new(&a, "first").prompt("Where do the invoices go?");
    let client = a.repository("client");
    client.remember("The client is Acme", "");
    client.json(&["off"]);
    settle(&[&a, &b]);
    assert!(!holds(&a.path("folder"), "Acme"));
    assert_eq!(b.recall("invoices"), [""; 0]);
    [&a, &b].iter().for_each(|machine| drop(machine.json(&["sync", "--turns"])));
    assert_eq!(b.recall("invoices"), ["Where do the invoices go?"]);
    client.json(&["on"]);
    settle(&[&a]);
    assert!(holds(&a.path("folder"), "Acme"));
    a.refuses(&["sync", a.path("").to_str().unwrap()], "invalid_input");
}

#[test]
fn a_dismissal_travels_and_the_jobs_do_the_syncing() {
    let (a, b) = machines();
    a.import(
        (1..=4).map(|n| json!({"content": "error: linker cc not found", "kind": "error", "session": format!("s{n}")})),
    );
    a.json(&["maintain", "--job", "insights"]);
    let insights = |machine: &Sandbox| each(&machine.json(&["insights", "list"])["insights"], "id");
    settle(&[&a, &b]);
    assert_eq!((insights(&b).len(), insights(&b)), (1, insights(&a)));
    b.json(&["insights", "dismiss", &insights(&b)[0]]);
    for (machine, home) in [(&b, a.path("b-home")), (&a, a.home())] {
        std::fs::remove_file(home.join("sync.lock")).unwrap();
        machine.with("LOREBOOK_JOBS_BACKGROUND", "true").json(&["maintain", "--due-only"]);
    }
    assert_eq!(insights(&a), [""; 0]);
}
