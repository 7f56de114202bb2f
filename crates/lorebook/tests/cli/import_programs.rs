//! Importing what other programs keep or export.

use std::io::{Cursor, Write};

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, lines};

fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Imports `file` twice, and gives the sandbox that it went into once.
#[track_caller]
fn imported(name: &str, file: impl AsRef<[u8]>, format: &str) -> Sandbox {
    let shop = Sandbox::new();
    shop.write(name, file);
    assert_eq!(shop.json(&["import", name])["formats"], json!([format]));
    assert_eq!(shop.json(&["import", name, "--format", format])["imported"], 0);
    shop
}

#[test]
fn a_chatgpt_export_gives_the_dialogue_that_was_on_show() {
    let node = |parent: &str, role: &str, kind: &str, parts: Value| {
        json!({"parent": parent, "message": {"author": {"role": role}, "recipient": "all", "create_time": null,
                                              "content": {"content_type": kind, "parts": parts}}})
    };
    let mut mapping = json!({
        "last": node("call", "assistant", "text", json!(["At 1,240 degrees."])),
        "root": {"message": null},
        "hidden": node("root", "user", "text", json!(["Custom instructions"])),
        "asked": node("hidden", "user", "multimodal_text", json!([{"asset_pointer": "x"}, "How hot for this glaze?"])),
        "regenerated": node("asked", "assistant", "text", json!(["A reply that was replaced"])),
        "thought": node("asked", "assistant", "thoughts", json!(["Hmm"])),
        "call": node("thought", "assistant", "text", json!(["search(glaze)"])),
    });
    mapping["hidden"]["message"]["metadata"] = json!({"is_visually_hidden_from_conversation": true});
    mapping["call"]["message"]["recipient"] = "browser".into();
    let file = json!([{"id": "c1", "title": "Kiln", "create_time": 1_771_581_600.0, "current_node": "last", "mapping": mapping}]).to_string();
    let archive =
        zipped(&[("conversations-000.json", file.as_bytes()), ("message_feedback.json", br#"[{"content": "{}"}]"#)]);
    for (name, bytes) in
        [("conversations.json", file.into()), ("download.zip", zipped(&[("a.zip", &archive)])), ("export.zip", archive)]
    {
        let expected = ["user | How hot for this glaze?", "assistant | At 1,240 degrees."];
        let expected = expected.map(|turn| format!("c1 | 2026-02-20T10:00:00Z | Kiln | {turn}"));
        assert_eq!(imported(name, bytes, "chatgpt").listed("session at metadata/conversation role content"), expected);
    }
}

#[test]
fn a_claude_export_gives_its_turns_and_its_memories() {
    let blocks = json!([{"type": "thinking", "thinking": "Hmm"}, {"type": "text", "text": "Cone 6."}]);
    let conversations = json!([{"uuid": "c1", "name": "Kiln", "created_at": "2026-02-20T10:00:00Z", "chat_messages": [
        {"uuid": "m1", "sender": "human", "text": "Which cone?", "content": [], "attachments": [{"extracted_content": "The recipe"}]},
        {"uuid": "m2", "sender": "assistant", "text": "Hmm Cone 6.", "content": blocks},
    ]}]);
    let memories = json!([{"conversations_memory": "**Work context**\n\nRuns a pottery.", "project_memories": {"p1": "Sells mugs."}}]);
    let [conversations, memories] = [conversations, memories].map(|file| file.to_string().into_bytes());
    let shop = imported(
        "export.zip",
        zipped(&[("conversations.json", &conversations), ("memories.json", &memories)]),
        "claude-ai",
    );
    let expected = [
        "user | Which cone?",
        "user | The recipe",
        "assistant | Cone 6.",
        "- | Work context: Runs a pottery.",
        "- | Sells mugs.",
    ];
    assert_eq!(shop.listed("role content"), expected);
}

#[test]
fn mem0_is_read_with_or_without_its_wrapper() {
    let items = json!([{"id": "4f6b1c52-8a3e", "memory": "Is vegetarian", "hash": "ab", "user_id": "ada", "metadata": {"source": "chat"},
                        "created_at": "2026-02-20T02:00:00-08:00", "updated_at": null}]);
    for file in [format!("{:#}", json!({"count": 1, "results": items, "next": null})), items.to_string()] {
        let listed = imported("mem0.json", file, "mem0").listed("content load tags at metadata/source");
        assert_eq!(listed, [r#"Is vegetarian | search | ["user:ada"] | 2026-02-20T10:00:00Z | chat"#]);
    }
}

#[test]
fn the_mcp_servers_graph_gives_a_memory_for_each_thing_it_says() {
    let graph = [
        json!({"type": "entity", "name": "Ada", "entityType": "person", "observations": ["Likes tea", "Lives in Leeds"]}),
        json!({"type": "entity", "name": "Acme", "entityType": "company", "observations": []}),
        json!({"type": "relation", "from": "Ada", "to": "Acme", "relationType": "works_at"}),
    ];
    let expected = ["Ada (person): Likes tea", "Ada (person): Lives in Leeds", "Acme (company)", "Ada works at Acme"];
    assert_eq!(imported("memory.json", lines(&graph).trim_end(), "mcp-memory").listed("content"), expected);
}

#[test]
fn claude_mems_database_is_read_and_left_untouched() {
    let shop = Sandbox::new();
    let (outside, path) = (shop.inside("mem #1"), shop.path("mem #1/claude-mem.db"));
    let tables = "PRAGMA journal_mode = WAL;
        CREATE TABLE sdk_sessions (content_session_id, memory_session_id, project);
        CREATE TABLE user_prompts (id, content_session_id, prompt_text, created_at);
        CREATE TABLE observations (id, memory_session_id, project, type, title, facts, created_at_epoch);
        CREATE TABLE session_summaries (id, memory_session_id, project, request, learned, notes);
        INSERT INTO sdk_sessions VALUES ('s1', 'm1', 'shop');
        INSERT INTO user_prompts VALUES (1, 's1', 'Pick a queue', '2026-02-20T09:00:00Z');
        INSERT INTO observations VALUES (1, 'm1', 'shop', 'decision', 'Chose NATS', '[\"It is small\"]', 1771581600000);
        INSERT INTO session_summaries VALUES (1, 'm1', 'shop', 'A queue', 'NATS fits', NULL);";
    rusqlite::Connection::open(&path).unwrap().execute_batch(tables).unwrap();
    let before = std::fs::read(&path).unwrap();

    assert_eq!([(); 2].map(|()| outside.json(&["import", "claude-mem.db"])["imported"].clone()), [3, 0]);
    let expected = [
        "s1 | turn | 2026-02-20T09:00:00Z | Pick a queue",
        "s1 | decision | 2026-02-20T10:00:00Z | Chose NATS\n- It is small",
        "s1 | fact | 2026-03-01T09:00:00Z | Request: A queue\nLearned: NATS fits",
    ];
    shop.json(&["project", "link", "shop"]);
    assert_eq!(shop.listed("session kind at content"), expected);
    assert_eq!((std::fs::read(&path).unwrap(), std::fs::read_dir(shop.path("mem #1")).unwrap().count()), (before, 1));
}

#[test]
fn an_archive_that_is_damaged_or_past_a_limit_is_refused() {
    let shop = Sandbox::new();
    let archive = zipped(&[("a.md", b"one"), ("b.md", b"two")]);
    let mut huge = archive.clone();
    let entries: Vec<usize> = (0..huge.len()).filter(|&at| huge[at..].starts_with(b"PK\x01\x02")).collect();
    entries.into_iter().for_each(|entry| huge[entry + 27] = 0xf0);
    shop.stdin(huge).refuses(&["import", "-"], "invalid_input");

    let nested = zipped(&[("a.zip", &zipped(&[("b.zip", &archive)]))]);
    for bytes in [&archive[..archive.len() / 2], &nested] {
        assert_eq!(shop.stdin(bytes).json_with_status(&["import", "-"], 1)["refused"][0]["code"], "file_error");
    }
    assert_eq!(shop.list().len(), 0);
}
