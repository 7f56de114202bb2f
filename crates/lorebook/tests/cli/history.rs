use serde_json::json;

use crate::sandbox::{Sandbox, each};

#[test]
fn history_says_who_changed_what_and_each_undo_steps_further_back() {
    let shop = Sandbox::new();
    shop.remember("one", "--name n --session s1");
    shop.json(&["edit", "n", "--content", "two", "--importance", "0.9"]);
    shop.json(&["forget", "n"]);

    let changes = shop.json(&["history", "n"])["changes"].clone();
    assert_eq!(each(&changes, "action"), ["forget", "edit", "remember"]);
    assert_eq!([&changes[2]["actor"], &changes[2]["surface"], &changes[2]["session"]], ["local", "cli", "s1"]);
    assert_eq!(changes[2]["memories"][0]["after"]["content"], "one");
    assert_eq!(
        [&changes[1]["memories"][0]["before"]["content"], &changes[1]["memories"][0]["after"]["content"]],
        ["one", "two"]
    );

    shop.json(&["undo"]);
    assert_eq!(shop.recall("two"), ["two"]);
    shop.json(&["undo"]);
    assert_eq!(shop.list(), ["one"]);
    assert_eq!(shop.json(&["show", "n"])["memories"][0]["importance"], 0.5);
    let last = shop.json(&["undo"]);
    assert_eq!(shop.list(), [""; 0]);
    shop.refuses(&["undo"], "change_not_found");

    shop.json(&["undo", last["change"].as_str().unwrap()]);
    assert_eq!(shop.list(), ["one"]);
}

#[test]
fn a_later_edit_or_another_scope_stops_an_undo() {
    let shop = Sandbox::new();
    shop.remember("one", "--name n");
    let change = shop.json(&["edit", "n", "--content", "two"])["change"].as_str().unwrap().to_owned();
    shop.json(&["edit", "n", "--content", "three"]);
    shop.refuses(&["undo", &change], "memory_version_conflict");
    shop.refuses(&["undo", &change, "--global"], "change_not_found");
    assert_eq!(shop.list(), ["three"]);
}

#[test]
fn the_trash_keeps_a_memory_out_of_sight_until_it_is_restored() {
    let shop = Sandbox::with_model();
    shop.remember("The cat sleeps on the radiator", "--name cat");
    shop.json(&["forget", "cat"]);
    assert_eq!((shop.recall("cat").len(), shop.context("").len()), (0, 0));
    assert_eq!(each(&shop.json(&["list", "--state", "trashed"])["memories"], "name"), ["cat"]);
    shop.refuses(&["forget", "m.000000000000"], "memory_not_found");

    shop.json(&["restore", "cat"]);
    assert_eq!(shop.recall("feline napping"), ["The cat sleeps on the radiator"]);
}

#[test]
fn erased_text_is_in_no_file_and_cannot_be_imported_again() {
    let shop = Sandbox::with_model();
    shop.import(
        (0..300)
            .map(|n| json!({"content": format!("zebr{n} and zebs{n} are neighbours in the index"), "load": "search"})),
    );
    let id = shop.json(&["remember", "the code is zebra-552", "--description", "zebra-552 door"])["memory"]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    let export = shop.text(&["export"]);
    shop.json(&["edit", &id, "--content", "zebra-552 opens the door"]);
    shop.context("--session s1 --preload zebra-552-door");
    if shop.database.is_none() {
        shop.direct().json(&["backup"]);
    }
    assert!(shop.files_holding("zebra").len() >= 2);

    let erased = shop.json(&["forget", &id, "--erase"]);
    assert_eq!((&erased["erased"], &erased["pending"]), (&json!(true), &json!(false)));
    assert_eq!(shop.files_holding("zebra"), [] as [std::path::PathBuf; 0]);
    assert_eq!(each(&shop.json(&["history", &id])["changes"], "action"), ["erase", "edit", "remember"]);
    shop.refuses(&["undo"], "invalid_input");
    assert!(shop.context("--session s1").contains(&format!("- [{id}]")));

    assert_eq!(shop.stdin(export).json(&["import", "-"])["imported"], 0);
    assert_eq!(shop.import([json!({"content": "The code is zebra-552"})])["imported"], 0);
    assert!(shop.files_holding("zebra").is_empty());
}

#[test]
fn an_erasure_lists_quotes_and_is_pending_while_a_reader_holds_the_old_pages() {
    let shop = Sandbox::new();
    let id = shop.remember("okapi-7 is the code", "");
    let quote = shop.remember("I said: OKAPI-7 is the code.", "--kind turn");
    assert_eq!(each(&shop.json(&["forget", &id, "--erase"])["quoted_by"], "id"), [quote.as_str()]);
    if shop.database.is_some() {
        return;
    }

    let reader = rusqlite::Connection::open(shop.home().join("lorebook.db")).unwrap();
    reader.execute_batch("BEGIN; SELECT count(*) FROM memories").unwrap();
    assert_eq!(shop.json(&["forget", &quote, "--erase"])["pending"], true);
    reader.execute_batch("COMMIT").unwrap();
    assert_eq!(shop.json(&["status"])["warnings"], json!([]));
    assert!(shop.files_holding("OKAPI").is_empty() && shop.files_holding("okapi").is_empty());
}

#[test]
fn erasing_lists_what_quotes_any_version_now_or_in_its_own_history() {
    let shop = Sandbox::new();
    shop.remember("The vault phrase is \"zebra-552\"", "--name vault");
    let quotes = ["Note", "Also"].map(|word| shop.remember(&format!("{word}: The vault phrase is \"zebra-552\"."), ""));
    shop.json(&["edit", &quotes[1], "--content", "Reworded"]);
    shop.json(&["edit", "vault", "--content", "The phrase is elsewhere"]);
    let listed = each(&shop.json(&["forget", "vault", "--erase"])["quoted_by"], "id");
    assert!(listed.len() == 2 && quotes.iter().all(|id| listed.contains(id)), "{listed:?}");
}

#[test]
fn undoing_a_change_of_importance_works_after_a_use() {
    let shop = Sandbox::new();
    shop.remember("The kiln is hot", "--name kiln");
    shop.json(&["edit", "kiln", "--importance", "0.9"]);
    shop.json(&["show", "kiln", "--session", "s"]);
    shop.json(&["undo"]);
    assert_eq!(shop.json(&["list"])["memories"][0]["importance"], 0.5);
}
