//! Importing JSON and tables as people really save them, and finding a file's format.

use serde_json::json;

use crate::sandbox::{Sandbox, each};

const KEYS: &str = "content kind at tags importance";
const CLEAN: [&str; 2] = [
    r#"Größe, not "size" | decision | 2026-02-15T00:00:00Z | ["a","b"] | 0.75"#,
    "Two\nlines | fact | 2026-02-03T00:00:00Z | [] | 0.5",
];

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn tables_and_lists_give_the_same_memories_however_they_were_saved() {
    let csv = "content,kind,at,tags,importance\n\"Größe, not \"\"size\"\"\",decision,2026-02-15,\"a,b\",0.75\n\"Two\nlines\",,2026-02-03\n";
    let german = "sep=;\r\nNote\r\n;;\r\nDatum egal;Type;Date;Text ;Importance;Tags;\r\nx;Decision;15.02.2026;Größe, not \"size\";0,75;a, b;\r\n\
                  ;;;;;;\r\nx;fact;03.02.2026;\"Two\r\nlines\";;;\r\n";
    let json = r#"[{"content": "Größe, not \"size\"", "kind": "decision", "at": "2026-02-15", "tags": ["a", "b"], "importance": 0.75},
                   {"Text": "Two\nlines", "at": "3 Feb 2026"}]"#;
    let files: [(&str, Vec<u8>); 11] = [
        ("a.csv", csv.into()),
        ("a.txt", format!("\u{feff}{}", csv.replace('\n', "\r")).into()),
        ("a.CSV", german.chars().map(|letter| u8::try_from(letter).unwrap()).collect()),
        ("a.tsv", utf16(&format!("\u{feff}{}", german.replace(';', "\t")))),
        ("a.csv", csv.replace("2026-02-15", "15/02/2026").replace("2026-02-03", "03/02/2026").into()),
        ("a.csv", csv.replace("2026-02-15", "2/15/26").replace("2026-02-03", "2/3/26").into()),
        ("a.csv", csv.replace("2026-02-15", "46068").replace(",\"a", ", \"a").replace('ö', "o\u{308}").into()),
        ("a.json", json.into()),
        ("a.json", utf16(json)),
        ("a.jsonl", format!("```json\n// mine\n{{\"memories\": {}}}\n```", json.replace("}]", "},]")).into()),
        ("a.json", json[1..json.len() - 1].replace(", \"", ",\n\"").into()),
    ];
    for (number, (name, bytes)) in files.into_iter().enumerate() {
        let shop = Sandbox::new();
        shop.write(name, bytes);
        shop.json(&["import", name, "--encoding", if name == "a.CSV" { "windows-1252" } else { "utf-8" }]);
        assert_eq!(shop.listed(KEYS), CLEAN, "file {number}");
    }
}

#[test]
fn what_could_be_misread_is_named_instead() {
    let shop = Sandbox::new();
    let table = shop.stdin("content,at\nfine,2026-02-01\nLaunch,03/02/2026\none, two,2026-02-01\nTotal,3\n\"cut o");
    let refused = &table.json_with_status(&["import", "-"], 1)["refused"];
    for (message, cause) in
        each(refused, "message").iter().zip(["2026-02-03 or 2026-03-02", "3 cells", "a total", "never closed"])
    {
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!([&refused[0]["line"], &refused[3]["line"]], [3, 6]);
    table.json_with_status(&["import", "-", "--dates", "month-first"], 1);
    assert_eq!(shop.listed("content at"), ["fine | 2026-02-01T00:00:00Z", "Launch | 2026-03-02T00:00:00Z"]);
    assert!(
        shop.stdin("content,kind,Content\na,fact,b").refuses(&["import", "-"], "invalid_input").contains("Two columns")
    );
}

#[test]
fn two_tables_that_both_number_their_rows_from_one_both_go_in() {
    let shop = Sandbox::new();
    for (table, imported) in [("id,text\n1,Tea", 1), ("id,text\n1,Coffee", 1), ("id,text\n1,Tea", 0)] {
        assert_eq!(shop.stdin(table).json(&["import", "-", "--load", "search"])["imported"], imported);
    }
    assert_eq!(shop.listed("content load"), ["Tea | search", "Coffee | search"]);
}

#[test]
fn an_unknown_format_is_refused_with_the_known_ones_and_passed_over_in_a_folder() {
    let shop = Sandbox::new();
    let strangers: [(&str, &[u8]); 4] = [
        ("letter.txt", b"Dear Ada,\nhello."),
        ("package.json", br#"{"name": "x"}"#),
        ("a.db", &[0; 999]),
        ("b.csv", b"x,y\n1,2"),
    ];
    for (name, bytes) in strangers {
        shop.write(&format!("mixed/{name}"), bytes);
        assert!(
            shop.refuses(&["import", &format!("mixed/{name}")], "unknown_format")
                .contains("claude-code, claude-memory, codex")
        );
    }
    shop.refuses(&["import", "mixed"], "unknown_format");
    shop.write("mixed/deep/a.md", "Found");
    shop.write("mixed/node_modules/x/README.md", "Not ours");
    let report = shop.json(&["import", "mixed"]);
    assert_eq!([&report["imported"], &report["files_skipped"]], [1, 4]);
}

#[test]
fn a_record_past_a_limit_costs_only_itself() {
    let shop = Sandbox::new();
    let long = json!({"content": "x".repeat(33 << 20)});
    let deep = format!("{{\"content\": \"x\", \"a\": {}{}}}", "[".repeat(200), "]".repeat(200));
    let wide = format!("{{\"content\": \"x\", \"a\": [{}0]}}", "0,".repeat(1_000_001));
    let report = shop
        .stdin(format!("[{long},\n{deep},\n{wide},\n{{\"content\": \"kept\"}}]"))
        .json_with_status(&["import", "-"], 1);
    let messages = [
        "The record is over 32 MiB.",
        "The record is nested over 128 levels deep.",
        "The record has over a million values.",
    ];
    assert_eq!(each(&report["refused"], "message"), messages);
    assert_eq!(shop.list(), ["kept"]);
}

#[test]
fn a_comment_after_the_opening_of_a_list_does_not_make_each_line_a_record() {
    let sandbox = Sandbox::new();
    sandbox.write("notes.json", "{\"memories\":[ // from the wiki\n{\"content\":\"We use tabs\"}]}\n");
    sandbox.json(&["import", "notes.json"]);
    assert_eq!(sandbox.list(), ["We use tabs"]);
}
