//! Where SQLite and PostgreSQL differ by nature, and Lorebook must not.

use serde_json::json;

use crate::sandbox::{Sandbox, each};

#[test]
fn control_characters_are_kept_and_found() {
    let shop = Sandbox::new();
    let texts = ["kiln \0 one", "kiln \u{1}\u{1} two", "kiln \u{1}\u{2}\0\u{1} three"];
    shop.import(texts.map(|text| json!({"content": text, "author": text, "session": text, "load": "search"})));
    let mut found = shop.recall("kiln");
    found.sort();
    assert_eq!(found, texts);
    assert_eq!(shop.recall("\u{1}\u{1}"), [texts[1]]);
}

#[test]
fn names_are_listed_in_the_order_of_their_bytes_across_pages() {
    let shop = Sandbox::new().inside("outside");
    let names = ["a-c", "a_a", "ab", "zoo", "école"];
    names.iter().rev().for_each(|name| drop(shop.json(&["project", "create", name])));
    let first = shop.json(&["project", "list", "--limit", "2"]);
    let rest = shop.json(&["project", "list", "--cursor", first["next"].as_str().unwrap()]);
    assert_eq!([each(&first["projects"], "name"), each(&rest["projects"], "name")].concat(), names);
}

#[test]
fn a_quotation_is_found_whatever_its_accents_and_the_case_of_its_plain_letters() {
    let shop = Sandbox::new();
    let id = shop.remember(r"École 100% c:\code", "");
    let quote = shop.remember(r"She said ÉCOLE 100% C:\CODE", "--kind turn");
    shop.remember(r"École 100 or so c:\code", "--kind decision");
    assert_eq!(each(&shop.json(&["forget", &id, "--erase"])["quoted_by"], "id"), [quote]);
}

#[test]
fn a_malformed_database_url_is_explained_and_its_password_is_never_shown() {
    let cases = [
        ("mysql://ann:made-up@localhost/x", "postgres://"),
        ("host=localhost password=made-up", "postgres://"),
        ("postgres://ann:p@made-up@localhost/x", "%40"),
        ("postgres://ann:p/made-up@localhost/x", "%2F"),
        ("postgres://localhost/x?password=p@made-up", "%40"),
        ("postgres://ann:made-up/x", "port"),
        ("postgres://ann:made-up@/x", "no host"),
        ("postgres://localhost/x?password=p&made-up", "unknown parameter"),
        ("postgres://ann:made-up@localhost/x?sslmode=yes", "verify-full"),
        ("postgres://ann:made-up@localhost/x?schema=a;b", "schema"),
    ];
    let shop = Sandbox::on(None).direct();
    for (url, fix) in cases {
        let said = shop.refuses(&["--database", url, "status"], "invalid_setting");
        assert!(said.contains(fix) && !said.contains("made-up"), "{url}: {said}");
    }
}

#[test]
fn a_database_that_does_not_answer_is_named_without_its_password() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let server = silent.local_addr().unwrap().to_string();
    let shop = Sandbox::on(None)
        .direct()
        .with("LOREBOOK_DATABASE", &format!("postgres://ann:made-up@{server}/x?connect_timeout=1"));
    let said = shop.refuses(&["list"], "store_unavailable");
    assert!(said.contains(&server) && said.contains("is running") && !said.contains("made-up"), "{said}");
}
