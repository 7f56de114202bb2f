//! One user's machines, which sync through a folder.

use std::path::Path;

use serde_json::json;

use crate::agent::Agent;
use crate::sandbox::{Sandbox, each};
use crate::teams::Team;

const REMOTE: &str = "git@example.com:team/shop.git";

/// Two machines, whose clones of one repository have different names.
pub fn machines() -> (Sandbox, Sandbox) {
    machines_in(Sandbox::new())
}

fn machines_in(sandbox: Sandbox) -> (Sandbox, Sandbox) {
    let a = sandbox.direct().with_remote(REMOTE);
    let b = a.with("LOREBOOK_HOME", a.path("b-home").to_str().unwrap()).repository("work/store").with_remote(REMOTE);
    a.remember("The port is 80", "--name port --load always");
    for machine in [&a, &b] {
        machine.json(&["sync", a.path("folder").to_str().unwrap()]);
    }
    (a, b)
}

pub fn settle(machines: &[&Sandbox]) {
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
    let (a, b) = machines_in(Sandbox::on(None));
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
    for prompt in ["Rename the billing module", "Where do the invoices go?", "Split the billing module"] {
        Agent::new(&a, "first").prompt(prompt);
    }
    let client = a.repository("client");
    client.remember("The client is Acme", "");
    client.json(&["off"]);
    settle(&[&a, &b]);
    assert!(!holds(&a.path("folder"), "Acme"));
    assert_eq!(b.recall("invoices"), [""; 0]);
    [&a, &b].iter().for_each(|machine| drop(machine.json(&["sync", "--turns"])));
    assert_eq!(b.recall("invoices")[0], "Where do the invoices go?");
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

#[test]
fn a_link_merges_the_projects_on_every_machine() {
    let (a, b) = machines();
    let docs = |machine: &Sandbox, folder| machine.repository(folder).with_remote("git@example.com:team/docs.git");
    let (a_docs, b_docs) = (docs(&a, "docs"), docs(&b, "work/manual"));
    a_docs.remember("Pages are in Markdown", "--load always");
    b_docs.remember("Titles are short", "--load always");
    Agent::new(&a_docs, "first").prompt("Rewrite the chapter on refunds");
    settle(&[&a, &b]);
    a_docs.json(&["project", "link", "shop"]);
    b_docs.remember("Links are relative", "--load always");
    settle(&[&a, &b]);
    for (folder, session) in [(&a, "s1"), (&a_docs, "s2"), (&b, "s3"), (&b_docs, "s4")] {
        let told = Agent::new(folder, session).opening();
        let expected = ["port is 80", "in Markdown", "are short", "are relative", "chapter on refunds"];
        assert!(expected.iter().all(|words| told.contains(words)), "{session}: {told}");
        assert_eq!(each(&folder.json(&["project", "list"])["projects"], "id").len(), 1);
    }
    assert_eq!([&a, &b].map(|machine| machine.json(&["sync"])["sent"].clone()), [0, 0]);
}

#[test]
fn a_project_that_is_linked_to_a_server_is_neither_sent_nor_taken() {
    let team = Team::new();
    let laptop = team.laptop("ana", "");
    let folder = laptop.path("folder");
    laptop.remember("From before the link", "");
    laptop.json(&["project", "link", "store"]);
    laptop.remember("Use tabs", "--global");
    Agent::new(&laptop, "s1").prompt("From now on, use pnpm for installs.");
    laptop.json(&["sync", "--turns", folder.to_str().unwrap()]);
    assert!(holds(&folder, "Use tabs") && !holds(&folder, "before the link") && !holds(&folder, "pnpm"));

    let unlinked = Sandbox::new().direct().with_remote("https://git.example/store.git");
    unlinked.remember("From the other machine", "");
    unlinked.json(&["sync", folder.to_str().unwrap()]);
    laptop.json(&["sync"]);
    assert!(holds(&folder, "other machine") && laptop.files_holding("other machine").is_empty());
    assert!(team.operator.files_holding("other machine").is_empty());
}
