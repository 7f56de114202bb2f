//! Forgetting in bulk, and what an erasure leaves alone.

use crate::agent::Agent;
use crate::import_transcripts::Claude;
use crate::sandbox::{Sandbox, each};

#[test]
fn a_session_or_a_span_goes_as_one_change_after_its_count_is_shown() {
    let shop = Sandbox::new();
    for (day, session) in [(0, "s1"), (1, "s2"), (2, "s3")] {
        let agent = Agent::new(&shop.after_days(day), session);
        agent.prompt(&format!("zebra {session} asks"));
        agent.reply(&format!("zebra {session} answers"));
    }
    let shop = shop.after_days(3);
    let listed = |flags: &[&str]| each(&shop.json(&[&["list"], flags].concat())["memories"], "session");
    assert_eq!(listed(&["--since", "2026-03-02", "--until", "2026-03-02"]), ["s2", "s2"]);
    assert_eq!(listed(&["--from-session", "s3"]), ["s3", "s3"]);

    assert!(shop.refuses(&["forget", "--since", "2026-03-02"], "invalid_input").contains("4 memories"));
    assert_eq!(shop.json(&["forget", "--since", "2026-03-02", "--yes"])["count"], 4);
    shop.json(&["undo"]);
    assert_eq!(shop.json(&["forget", "--from-session", "s1", "--erase", "--yes"])["count"], 2);
    shop.json(&["forget", "--from-session", "s2", "--yes"]);
    assert_eq!(shop.json(&["forget", "--trash", "--erase", "--yes"])["count"], 2);
    assert_eq!(listed(&[]), ["s3", "s3"]);
    assert!(shop.files_holding("zebra s1").is_empty() && shop.files_holding("zebra s2").is_empty());
}

#[test]
fn turns_are_kept_unless_a_setting_bounds_them() {
    let shop = Sandbox::new();
    Agent::new(&shop, "s1").prompt("zebra long ago");
    shop.remember("Use tabs", "");
    shop.after_days(40).json(&["maintain"]);
    assert_eq!(shop.list().len(), 2);
    shop.after_days(41).with("LOREBOOK_RETENTION_TURN_DAYS", "30").json(&["maintain"]);
    assert_eq!(shop.list(), ["Use tabs"]);
    assert!(shop.files_holding("zebra").is_empty());
}

#[test]
fn an_erased_project_stays_out_of_later_imports_and_leaves_a_line_in_the_history() {
    let shop = Sandbox::new().direct();
    let folder = Claude::new("s1", shop.path("shop")).user("p", "zebra prompt").keep(&shop);
    shop.write(&format!("{folder}/memory/note.md"), "zebra note");
    assert_eq!(shop.set_up()["imported"], 2);
    let export = shop.text(&["export", "--include-private"]);
    shop.json(&["project", "delete", "shop", "--erase"]);
    assert_eq!(shop.set_up()["imported"], 0);
    assert_eq!(each(&shop.json(&["history", "--global"])["changes"], "action"), ["erase"]);
    assert_eq!(shop.stdin(export).json(&["import", "-"])["imported"], 2);
}

#[test]
fn erasing_reports_a_file_that_may_be_the_only_copy_of_something_else() {
    let shop = Sandbox::on(None).direct();
    shop.remember("First", "");
    shop.json(&["backup", "b.db"]);
    shop.remember("only here", "");
    let store = shop.home().join("lorebook.db");
    let mut bytes = std::fs::read(&store).unwrap();
    bytes[..100].fill(0);
    std::fs::write(store, bytes).unwrap();
    shop.json(&["backup", "--restore", "b.db"]);
    shop.remember("For a moment", "--name brief");
    let said = shop.text(&["forget", "--erase", "brief"]);
    assert!(said.contains(shop.files_holding("only here")[0].to_str().unwrap()), "{said}");
}

#[test]
fn erasing_a_successor_mentions_its_predecessor() {
    let shop = Sandbox::new();
    let old = shop.remember("The door code is zebra", "");
    let new = shop.remember("For the door, the code is zebra", &format!("--supersedes {old}"));
    assert_eq!(each(&shop.json(&["forget", "--erase", &new])["quoted_by"], "id"), [old]);
}
