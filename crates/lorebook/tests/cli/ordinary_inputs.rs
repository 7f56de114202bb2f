//! Command lines and files as people really type and save them.

use serde_json::json;

use crate::sandbox::{Sandbox, each};

#[test]
fn a_short_flag_may_be_joined_to_its_value() {
    let shop = Sandbox::new();
    shop.remember("Link with -pthread", "");
    shop.text(&["remember", "-pshop", "Link statically"]);
    assert_eq!(shop.text(&["recall", "-k1", "link"]).matches("Link").count(), 1);
    assert_eq!(shop.recall("-pthread"), ["Link with -pthread"]);
}

#[test]
fn today_is_the_users_day() {
    let shop = Sandbox::new().with("TZ", "NZST-12");
    shop.at("2026-06-01T21:00:00Z").remember("Saved at nine", "");
    let at_four = shop.at("2026-06-02T04:00:00Z");
    assert_eq!(each(&at_four.json(&["list", "--since", "today"])["memories"], "content"), ["Saved at nine"]);
    assert!(at_four.text(&["recall", "nine", "--since", "today"]).contains("Saved at nine"));
    assert_eq!(at_four.json(&["list", "--until", "yesterday"])["memories"], json!([]));

    crate::agent::Agent::new(&shop.at("2026-06-01T21:00:00Z"), "s1").prompt("From now on, use pnpm for installs.");
    let told = crate::agent::Agent::new(&at_four, "s2").opening();
    assert!(told.contains("2026-06-02") && !told.contains("2026-06-01"), "{told}");
}

#[test]
fn a_renamed_note_is_the_same_memory_and_a_copy_is_not() {
    for heading in ["", "# Deploys\n\n"] {
        let shop = Sandbox::new();
        shop.write("notes/a.md", format!("{heading}Deploy on Fridays"));
        shop.json(&["import", "notes"]);
        let id = shop.listed("id");
        std::fs::rename(shop.path("shop/notes/a.md"), shop.path("shop/notes/b.md")).unwrap();
        shop.json(&["import", "notes"]);
        shop.write("notes/c.md", format!("{heading}Deploy on Fridays"));
        shop.json(&["import", "notes/c.md"]);
        shop.write("notes/b.md", format!("{heading}Deploy on Mondays"));
        shop.json(&["import", "notes"]);
        let listed = shop.listed("id content");
        assert!(listed.len() == 2 && listed[0].starts_with(&id[0]) && listed[0].ends_with("Mondays"), "{listed:?}");
    }
}

#[test]
fn one_page_of_several_says_so() {
    let shop = Sandbox::new();
    for next in [json!("https://mem0.example/v2/memories?page=2"), json!(null)] {
        let page = json!({"count": 2, "next": next, "results": [{"id": "1", "memory": "Likes tea", "user_id": "ann"}]});
        shop.write("page.json", page.to_string());
        assert_eq!(shop.asides(&["import", "page.json"]).contains("one page of several"), next.is_string());
    }
    assert_eq!(shop.list(), ["Likes tea"]);
}

#[test]
fn other_line_endings_do_not_make_a_cited_file_stale() {
    let shop = Sandbox::new();
    shop.write("a.txt", "one\ntwo\n");
    shop.remember("The list has two items", "--cites a.txt");
    shop.write("a.txt", "one\r\ntwo\r\n");
    assert!(!shop.context("").contains("stale"));
    shop.write("a.txt", "one\r\n");
    assert!(shop.context("").contains("stale"));
}

#[test]
fn a_note_keeps_its_whole_description() {
    for (name, text, expected) in [
        ("a.md", "---\ndescription: Works around bug #42\n---\nRetry", "Works around bug #42 | index"),
        ("a.md", "---\ndescription: Retries # to do\n---\nRetry", "Retries | index"),
        ("a.md", "---\ntags: [a]\n---\n---\ndescription: Retries\n---\nRetry", "Retries | index"),
        ("a.mdc", "---\ndescription: Style\nglobs: *.ts\nalwaysApply: false\n---\nTabs", "Style | search"),
        ("a.mdc", "---\ndescription: Style\nglobs:\nalwaysApply: true\n---\nTabs", "Style | always"),
    ] {
        let shop = Sandbox::new();
        shop.write(name, text);
        shop.json(&["import", name]);
        assert_eq!(shop.listed("description load"), [expected]);
    }
}

#[test]
fn a_topic_without_front_matter_is_described_by_its_line_in_the_index() {
    let shop = Sandbox::new();
    let notes = shop.inside("shop/notes");
    notes.write("MEMORY.md", "- [Pitfalls](pitfalls.md) — read before a release\n");
    notes.write("pitfalls.md", "The cache lies.");
    shop.json(&["import", "notes"]);
    assert_eq!(shop.listed("description load"), ["Pitfalls — read before a release | index"]);
}

#[test]
fn a_rule_names_the_folder_that_it_holds_for() {
    let shop = Sandbox::new();
    shop.inside("shop/api").write("CLAUDE.md", "- Use spaces");
    shop.write(".cursorrules", "- Use tabs");
    shop.json(&["import", "api/CLAUDE.md"]);
    shop.json(&["import", ".cursorrules"]);
    assert_eq!(shop.listed("content"), ["In api/: Use spaces", "Use tabs"]);
}

#[test]
fn chat_exports_give_their_words_and_not_their_markers() {
    let reply = "See \u{e200}entity\u{e202}[\"city\",\"Leeds\"]\u{e201}.\u{e200}cite\u{e202}turn0search1\u{e201}";
    let message = json!({"author": {"role": "assistant"}, "content": {"content_type": "text", "parts": [reply]}});
    let spoken = json!({"sender": "human", "content": [{"type": "voice_note", "text": "Which cone?"}]});
    for (file, expected) in [
        (json!({"id": "c1", "mapping": {"a": {"message": message}}}), "See Leeds."),
        (json!({"uuid": "c1", "chat_messages": [spoken]}), "Which cone?"),
        (json!({"memory_files": [{"path": "/a.md", "content": "---\nname: a\n---\n- Sells mugs"}]}), "Sells mugs"),
    ] {
        let shop = Sandbox::new();
        shop.write("export.json", json!([file]).to_string());
        shop.json(&["import", "export.json"]);
        assert_eq!(shop.listed("content"), [expected]);
    }
}
