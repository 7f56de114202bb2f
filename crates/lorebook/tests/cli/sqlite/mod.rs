//! SQLite's own files: copying and damaging them. The runs on a server and on PostgreSQL add nothing.

mod backups;
mod damage;
mod disks;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::agent::Agent;
use crate::sandbox::Sandbox;

pub fn local() -> Sandbox {
    Sandbox::on(None).direct()
}

pub fn store_of(sandbox: &Sandbox) -> PathBuf {
    sandbox.home().join("lorebook.db")
}

pub fn notes(word: &str, count: usize) -> impl Iterator<Item = Value> {
    (0..count).map(move |number| json!({"content": format!("{word}{number} is on the shelf"), "load": "search"}))
}

/// Takes a backup, and gives its path.
pub fn back_up(sandbox: &Sandbox, destination: &[&str]) -> String {
    sandbox.json(&[&["backup"], destination].concat())["backup"]["path"].as_str().unwrap().to_owned()
}

/// Every way of writing says what is wrong and what to do, in words that include `advice`, and a hook exits 0.
#[track_caller]
fn assert_cannot_write(sandbox: &Sandbox, advice: &str) {
    let input = sandbox.stdin(r#"{"content": "Never stored"}"#);
    for command in [&["remember", "Never stored"][..], &["import", "-"], &["maintain"]] {
        let said = input.refuses(command, "store_unavailable");
        assert!(said.contains(advice), "{command:?}: {said}");
    }
    let said = input.refuses(&["mcp"], "store_unavailable");
    assert!(said.contains(advice), "{said}");
    let answer = Agent::new(sandbox, "s1").send("SessionStart", json!({}));
    assert!(answer["systemMessage"].as_str().unwrap().contains(advice), "{answer}");
    Agent::new(sandbox, "s1").send("UserPromptSubmit", json!({"prompt": "Said meanwhile"}));
    assert_eq!(sandbox.json_with_status(&["doctor"], 1)["ok"], false);
}
