//! `doctor` finds derived data that disagrees with the memories, and `--repair` makes it again.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// One check of a doctor's report.
#[track_caller]
pub fn check<'a>(report: &'a Value, name: &str) -> &'a Value {
    report["checks"]
        .as_array()
        .unwrap()
        .iter()
        .find(|check| check["name"] == name)
        .unwrap_or_else(|| panic!("{report}"))
}

/// The file is whole, and the index agrees with the rows.
#[track_caller]
pub fn assert_sound(sandbox: &Sandbox) {
    assert_eq!(check(&sandbox.direct().json(&["doctor"]), "data")["status"], "ok");
}

fn run_sql(sandbox: &Sandbox, sql: &str) {
    match &sandbox.database {
        Some(postgres) => drop(postgres.run(sql).unwrap()),
        None => rusqlite::Connection::open(sandbox.home().join("lorebook.db")).unwrap().execute_batch(sql).unwrap(),
    }
}

#[test]
fn each_kind_of_derived_data_is_checked_and_rebuilt() {
    let operator = Sandbox::with_model().direct();
    operator.json(&["org", "create", "acme"]);
    operator.json(&["--org", "acme", "user", "add", "ana"]);
    let ana = operator.with("LOREBOOK_ORG", "acme").with("LOREBOOK_AS_USER", "ana");
    let turn =
        |content| json!({"content": content, "kind": "turn", "session": "s", "author": "Ana", "visibility": "private"});
    ana.import([
        turn("Is the kiln hot?"),
        turn("It is cooling"),
        json!({"content": "Glaze needs a day", "visibility": "private"}),
    ]);
    let gone = ana.remember("Clay is in the cellar", "--visibility private");
    ana.json(&["forget", &gone]);
    let answers =
        || ["is the kiln still hot", "glaze", "clay"].map(|query| ana.json(&["recall", "--peek", "--explain", query]));
    let before = answers();
    assert_sound(&operator);

    let damages = [
        ("postings", "DELETE FROM postings WHERE term = 'kiln'"),
        ("postings", "INSERT INTO postings SELECT org, shelf, segment, 'clay', list FROM postings WHERE term = 'kiln'"),
        ("catalog", "UPDATE doc_blocks SET docs = substr(docs, 28)"),
        ("authors", "DELETE FROM shelf_authors"),
        ("digests", "UPDATE memories SET content_key = NULL"),
        ("vectors", "DELETE FROM vectors WHERE slot = 1"),
        ("vectors", "UPDATE vectors SET packed = substr(packed, 1, 100) WHERE slot = 0"),
        ("vectors", "INSERT INTO unembedded SELECT org, shelf, slot FROM memories WHERE state = 'trashed'"),
        ("sketches", "INSERT INTO sketches SELECT org, shelf, 0, 1, packed FROM vectors WHERE slot = 0"),
        ("gists", "INSERT INTO gists SELECT org, 'ana', 'global', 'key', docs FROM doc_blocks"),
        ("shelves", "UPDATE shelves SET slots = 1"),
        ("shelves", "DELETE FROM shelves"),
    ];
    for (part, sql) in damages {
        run_sql(&operator, sql);
        let report = operator.json_with_status(&["doctor"], 1);
        assert_eq!(check(&report, "data")["message"], format!("These disagree with the memories: {part}."), "{sql}");
        let report = operator.json(&["doctor", "--repair"]);
        assert_eq!(check(&report, "repair")["message"], format!("Rebuilt: {part}."));
        assert_eq!(answers(), before, "{sql}");
    }
    assert_eq!(check(&operator.json(&["doctor", "--repair"]), "repair")["message"], "Nothing in the store needed it.");
}

#[test]
fn a_history_of_edits_is_no_fault() {
    let shop = Sandbox::new();
    let [first, second, third, _] =
        ["One", "Two", "Three", "Four"].map(|text| shop.remember(text, "--kind turn --session s"));
    shop.json(&["forget", &first]);
    shop.json(&["forget", &second, "--erase"]);
    shop.json(&["edit", &third, "--content", "Three again"]);
    shop.json(&["restore", &first]);
    shop.json(&["project", "create", "other"]);
    shop.json(&["project", "link", "other"]);
    assert_sound(&shop);
}
