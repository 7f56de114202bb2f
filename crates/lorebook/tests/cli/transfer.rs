//! Import and export.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, each};

#[test]
fn importing_fifty_times_changes_nothing_after_the_first() {
    let shop = Sandbox::new();
    let notes = || (0..100).map(|n| json!({"content": format!("note {n}"), "load": "search"}));
    assert_eq!(shop.import(notes())["imported"], 100);
    let size = || {
        std::fs::metadata(shop.home().join("lorebook.db"))
            .map_or_else(|_| shop.text(&["export", "--all"]).len() as u64, |file| file.len())
    };
    let first_size = size();
    for _ in 1..50 {
        assert_eq!(shop.import(notes())["unchanged"], 100);
    }
    assert_eq!(shop.list().len(), 100);
    assert_eq!(size(), first_size);
}

#[test]
fn events_are_told_apart_by_source_id_or_else_by_occurrence() {
    let shop = Sandbox::new();
    let turn = |session: &str, source: Option<u32>| json!({"content": "ok", "kind": "turn", "session": session, "ref": source});
    let turns =
        [turn("a", None), turn("a", None), turn("b", None), turn("a", Some(1)), turn("a", Some(1)), turn("b", Some(1))];
    assert_eq!(shop.import(turns.clone())["imported"], 5);
    assert_eq!(shop.after_days(1).import(turns)["imported"], 0);
}

#[test]
fn a_bad_record_costs_only_itself_and_is_reported_by_line() {
    let shop = Sandbox::new();
    let file = "{\"content\": \"good\"}\n\nnot json\n{\"content\": \" \"}\n{\"content\": \"x\", \"kind\": \"rumour\"}\n\
                {\"content\": \"x\", \"at\": \"03/04/2026\"}\n[1]\n{\"content\": \"also good\"}\n{\"content\": \"cut o";
    let report = shop.stdin(file).json_with_status(&["import", "-"], 1);
    let lines: Vec<&Value> = report["refused"].as_array().unwrap().iter().map(|refusal| &refusal["line"]).collect();
    assert_eq!(lines, [3, 4, 5, 6, 7, 9]);
    assert_eq!(report["refused"][1]["code"], "memory_empty");
    assert!(report["refused"][3]["message"].as_str().unwrap().contains("ambiguous"));
    assert_eq!(shop.list(), ["also good", "good"]);

    shop.stdin("some prose\n".repeat(60)).refuses(&["import", "-"], "unknown_format");
    shop.stdin("{\"type\": \"header\", \"version\": 99}\n{\"content\": \"new\"}")
        .refuses(&["import", "-"], "store_too_new");
    shop.inside("nowhere").stdin("{\"content\": \"x\"}").refuses(&["import", "-"], "memory_scope_required");
    shop.refuses(&["import", "missing.jsonl"], "file_error");
}

#[test]
fn files_as_people_save_them_give_the_same_memory() {
    let clean = r#"{"content": "Müller approves", "kind": "decision", "at": "2026-02-15T00:00:00Z", "tags": ["a", "b"], "pinned": true}"#;
    let untidy = r#"{" Content": "Müller approves", "KIND": "Decision", "At": "15 Feb 2026", "Tags": "A, b", "pinned": "yes", "name": "", "importance": NaN,}"#;
    let utf16: Vec<u8> = format!("\u{feff}{clean}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in [clean.into(), format!("\u{feff}\r\n# notes\r\n{clean},\r\n\r\n").into_bytes(), untidy.into(), utf16] {
        let shop = Sandbox::new();
        shop.stdin(file).json(&["import", "-"]);
        let memory = &shop.json(&["list"])["memories"][0];
        let fields = ["content", "kind", "at", "tags", "pinned"].map(|key| (key.to_owned(), memory[key].clone()));
        assert_eq!(Value::from_iter(fields), serde_json::from_str::<Value>(clean).unwrap());
    }
}

#[test]
fn secrets_are_masked_and_what_does_not_fit_goes_in_as_search() {
    let shop = Sandbox::new().with("LOREBOOK_LIMITS_ALWAYS_COUNT", "1");
    let records = [
        json!({"content": "export DB_PASSWORD=made-up-9931", "extra": {"password": "made-up-9931"}}),
        json!({"content": "see the wiki", "description": "postgres://app:made-up-9931@db/shop"}),
        json!({"content": "commit 3f786850e387550fdab836ed7e6dc881de23001b"}),
        json!({"content": "long ".repeat(500), "load": "always"}),
    ];
    let lines: String = records.iter().map(|record| format!("{record}\n")).collect();
    let dry_run = shop.stdin(lines).json(&["import", "-", "--dry-run"]);
    assert_eq!(shop.list().len(), 0);
    let report = shop.import(records);
    for report in [&dry_run, &report] {
        assert_eq!([&report["imported"], &report["redacted"], &report["demoted"]], [4, 3, 2]);
    }
    assert_eq!(each(&shop.json(&["list"])["memories"], "load"), ["search", "search", "index", "always"]);
    assert!(shop.files_holding("made-up-9931").is_empty());
    assert_eq!(shop.recall("3f786850e387550fdab836ed7e6dc881de23001b").len(), 1);
}

#[test]
fn a_large_import_is_undone_as_one_and_can_be_imported_again() {
    let shop = Sandbox::new();
    shop.remember("was here before", "");
    let notes = || (0..2_500).map(|n| json!({"content": format!("note {n}"), "kind": "scratch"}));
    shop.import(notes());
    assert_eq!(shop.json(&["undo"])["undone"]["count"], 2_500);
    assert_eq!((shop.list(), shop.recall("note").len()), (vec!["was here before".to_owned()], 0));
    assert_eq!(shop.import(notes())["imported"], 2_500);
}

#[test]
fn vectors_are_there_when_an_import_returns_unless_told_not_to_wait() {
    let shop = Sandbox::with_model();
    let notes = |from: usize| {
        (from..from + 300).map(|n| format!("{}\n", json!({"content": format!("note {n}")}))).collect::<String>()
    };
    shop.stdin(notes(0)).json(&["import", "-"]);
    assert_eq!(shop.json(&["status"])["unembedded"], 0);
    shop.stdin(notes(300)).json(&["import", "-", "--no-wait"]);
    assert_eq!(shop.json(&["status"])["unembedded"], 300);
}

#[test]
fn an_export_of_everything_restores_everything() {
    let shop = Sandbox::new();
    shop.remember("everyone's", "--global --kind preference");
    shop.remember("yarn", "--name installer --tag tools");
    shop.remember("pnpm", "--supersedes installer");
    shop.remember("export DB_PASSWORD=made-up-9931", "--allow-secret --name guide --description line");
    shop.json(&["forget", &shop.remember("erased", ""), "--erase"]);
    shop.json(&["forget", &shop.remember("binned", "")]);
    shop.context("--session s1 --mute other");
    shop.json(&["show", "guide", "--session", "s1"]);
    shop.json(&["edit", "guide", "--content", "reworded"]);
    let export = shop.text(&["export", "--all"]);

    let restored = shop.with("LOREBOOK_HOME", shop.path("second-home").to_str().unwrap());
    for imported in [5, 0] {
        assert_eq!(restored.inside("nowhere").stdin(&export).json(&["import", "-"])["imported"], imported);
        assert_eq!(restored.text(&["export", "--all"]), export);
    }
    for view in [&["list"][..], &["history", "--all"], &["session", "show", "s1"], &["context"]] {
        assert_eq!(restored.json(view), shop.json(view));
    }
    assert_eq!(restored.import([json!({"content": "erased"})])["imported"], 0);
    restored.json(&["undo"]);
    assert_eq!(restored.recall("DB_PASSWORD").len(), 1);
}

#[test]
fn one_projects_export_can_be_copied_into_another() {
    let shop = Sandbox::new();
    shop.remember("yarn", "--name installer");
    shop.remember("pnpm", "--supersedes installer");
    shop.remember("not the project's", "--global --load search");
    let export = shop.text(&["export"]);
    assert!(!export.contains("not the project's") && !export.contains(shop.path("").to_str().unwrap()));

    let copy = shop.repository("copy").stdin(&export);
    assert_eq!([&copy.json(&["import", "-"])["imported"], &copy.json(&["import", "-"])["imported"]], [2, 0]);
    let found = &copy.json(&["recall", "yarn"])["results"][0];
    assert_eq!([&found["content"], &found["scope"]], ["pnpm", "copy"]);
}
