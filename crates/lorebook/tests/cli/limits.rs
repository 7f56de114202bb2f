//! The limits in docs/limits.md. `bench/run limits` also goes far past each, under a cap on memory and time.

use std::io::Write;

use serde_json::{Value, json};

use crate::agent::Agent;
use crate::sandbox::{Sandbox, each};
use crate::server::{Server, token};

fn text(length: usize) -> String {
    "x".repeat(length)
}

fn names(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("n{number}")).collect()
}

fn nested(levels: usize) -> Value {
    (0..levels).fold(json!(1), |inner, _| json!({"a": inner}))
}

fn memory(key: &str, value: impl Into<Value>) -> Value {
    json!({"scope": "global", "content": format!("About {key}"), key: value.into()})
}

#[test]
fn each_field_is_taken_at_its_limit_and_refused_past_it_with_nothing_stored() {
    type Make = fn(usize) -> Value;
    let cases: [(&str, usize, &str, Make); 23] = [
        ("remember", 2_000, "memory_too_long", |n| memory("content", text(n))),
        ("remember", 8_192, "memory_too_long", |n| json!({"scope": "global", "content": text(n), "description": "A"})),
        ("remember", 64, "memory_name_invalid", |n| memory("name", text(n))),
        ("remember", 64, "invalid_input", |n| memory("block", text(n))),
        ("remember", 200, "memory_description_invalid", |n| memory("description", "d".repeat(n))),
        ("remember", 256, "invalid_input", |n| memory("tags", names(n))),
        ("remember", 256, "invalid_input", |n| memory("models", names(n))),
        ("remember", 1_024, "invalid_input", |n| memory("tags", [text(n)])),
        ("remember", 1_024, "invalid_input", |n| memory("author", text(n))),
        ("remember", 1_024, "invalid_input", |n| memory("role", text(n))),
        ("remember", 1_024, "invalid_input", |n| memory("ref", text(n))),
        ("remember", 1_024, "invalid_input", |n| memory("cites", json!([{"path": text(n), "digest": "0"}]))),
        ("remember", 65_536, "invalid_input", |n| memory("metadata", json!({"a": text(n - 8)}))),
        ("remember", 32, "invalid_input", |n| memory("metadata", nested(n))),
        ("create_project", 64, "project_name_invalid", |n| json!({"name": text(n)})),
        ("create_project", 1_024, "invalid_input", |n| json!({"key": text(n)})),
        ("locate", 2_048, "invalid_input", |n| json!({"repository": {"path": "p".repeat(n)}})),
        ("add_user", 128, "invalid_input", |n| json!({"name": text(n)})),
        ("context", 1_024, "invalid_input", |n| json!({"session": text(n)})),
        ("context", 1_000, "invalid_context_settings", |n| json!({"session": "s", "mute": names(n)})),
        ("context", 10_000_000, "invalid_context_settings", |n| json!({"session": "s", "budget": n})),
        ("recall", 1_000, "invalid_input", |n| json!({"query": "a", "k": n})),
        ("list", 10_000, "invalid_input", |n| json!({"limit": n})),
    ];
    let sandbox = Sandbox::new().direct().with("LOREBOOK_JOBS_BACKGROUND", "false");
    let (server, token) = (Server::start(&sandbox), token(&sandbox, "tests", "--role admin"));

    let before = sandbox.text(&["export", "--all"]);
    for (operation, limit, code, request) in cases {
        let error = server.call(&token, operation, &request(limit + 1)).json();
        assert!(error["code"] == code && error["hint"] != "", "{operation} past {limit}: {error}");
    }
    assert_eq!(sandbox.text(&["export", "--all"]), before);
    for (operation, limit, _, request) in cases {
        server.call(&token, operation, &request(limit)).ok();
    }
}

#[test]
fn batches_and_json_of_too_many_values_are_refused_whole() {
    let sandbox = Sandbox::new().direct();
    let (server, token) = (Server::start(&sandbox), token(&sandbox, "tests", "--role admin"));
    let memories = vec![json!({"content": "A"}); 1_001];
    for (operation, request) in [
        ("consolidate", json!({"scope": "global", "save": memories})),
        ("capture", json!({"scope": "global", "session": "s", "events": vec![json!({}); 20_001]})),
        ("show", json!({"refs": names(1_001)})),
        ("import", json!({"scope": "global", "records": vec![json!({"record": memories[0]}); 10_001]})),
    ] {
        assert!(server.call(&token, operation, &request).refused(400, "invalid_input").contains(",000"));
    }

    let wide = format!(r#"{{"session_id": "s", "a": [{}0]}}"#, "0,".repeat(1_000_000));
    let headers = [("authorization", &*crate::server::bearer(&token))];
    assert!(server.send("POST", "/v1/list", &headers, &wide).refused(413, "request_too_large").contains("million"));
    let wide = sandbox.stdin(wide);
    assert!(wide.refuses(&["context", "--session", "s", "--messages", "-"], "invalid_messages").contains("million"));
    assert_eq!(wide.with("LOREBOOK_HOOK_DEADLINE_MS", "60000").text(&["hook", "claude-code"]), "");
    assert!(!sandbox.files_holding("over a million values").is_empty(), "the hook's refusal is logged");
    assert!(sandbox.list().is_empty());
}

#[test]
fn a_record_that_a_server_would_refuse_costs_only_itself() {
    let sandbox = Sandbox::new();
    let records = [json!({"content": "Deep", "a": nested(100)}), json!({"content": "Kept", "a": nested(31)})];
    let report = sandbox.stdin(crate::sandbox::lines(&records)).json_with_status(&["import", "-"], 1);
    assert_eq!(each(&report["refused"], "code"), ["invalid_input"]);
    assert_eq!(sandbox.list(), ["Kept"]);
    assert_eq!(sandbox.json(&["history"])["changes"].as_array().unwrap().len(), 1);
}

#[test]
fn what_many_records_share_is_cut_short_and_a_loop_is_read_once() {
    let (sandbox, long) = (Sandbox::new(), text(100_000));
    let message = json!({"author": {"role": "user"}, "content": {"content_type": "text", "parts": ["Hello"]}});
    let mapping = json!({"a": {"parent": "a", "message": message}, "b": {}, "c": {}});
    let chat = json!({"id": "c", "title": long, "current_node": "a", "mapping": mapping});
    let report = sandbox.import([chat, json!({"type": "entity", "name": long, "observations": ["One", "Two"]})]);
    assert_eq!((&report["imported"], &report["unchanged"]), (&json!(3), &json!(0)));
    sandbox.write("AGENTS.md", format!("# {long}\n- Three\n- Four\n"));
    assert_eq!(sandbox.json(&["import", "AGENTS.md"])["imported"], 2);
    assert!(sandbox.text(&["export"]).len() < 20_000);
}

#[test]
fn many_descriptions_that_give_one_name_each_get_their_own() {
    let sandbox = Sandbox::new();
    let records = || ('一'..).take(50).map(|sign| json!({"content": sign, "description": format!("API {sign}")}));
    assert_eq!(sandbox.import(records())["imported"], 50);
    assert_eq!(sandbox.import(records())["unchanged"], 50);
    assert_eq!(sandbox.listed("name")[..2], ["api", "api-2"]);
}

#[test]
fn a_table_is_limited_in_columns_and_an_archive_in_depth() {
    let sandbox = Sandbox::new();
    let table = |columns: usize| format!("content,{}\nIn a table\n", names(columns - 1).join(","));
    sandbox.stdin(table(1_001)).refuses(&["import", "-"], "invalid_input");
    let zipped = |(name, content): (&str, Vec<u8>), _| {
        let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(&content).unwrap();
        ("a.zip", archive.finish().unwrap().into_inner())
    };
    let archive = |depth| (0..depth).fold(("a.csv", table(1_000).into_bytes()), zipped).1;
    let report = sandbox.stdin(archive(3)).json_with_status(&["import", "-"], 1);
    assert_eq!((each(&report["refused"], "code"), sandbox.list().len()), (vec!["file_error".to_owned()], 0));
    assert_eq!(sandbox.stdin(archive(2)).json(&["import", "-"])["imported"], 1);
}

#[test]
fn a_users_idlest_session_makes_way_and_nobody_elses() {
    let sandbox = Sandbox::new().direct().with("LOREBOOK_RETENTION_SESSIONS", "2");
    sandbox.remember("Indent with tabs", "--global");
    sandbox.context("--global --session own");
    sandbox.json(&["user", "add", "ann"]);
    let on = |day| sandbox.after_days(day);
    for (day, session) in [(1, "a"), (2, "b"), (3, "a"), (4, "c")] {
        on(day).context(&format!("--global --session {session} --as-user ann"));
    }
    let kept = on(4).json(&["session", "list", "--global", "--as-user", "ann"]);
    assert_eq!(each(&kept["sessions"], "id"), ["c", "a"]);
    assert!(on(5).context("--global --session b --as-user ann").contains("tabs"));
    assert_eq!(sandbox.after_days(5).context("--global --session own"), "");
}

#[test]
fn a_reader_can_store_only_so_much_about_its_sessions() {
    let sandbox = Sandbox::new().direct().with("LOREBOOK_RETENTION_SESSIONS", "2");
    let (server, reader) = (Server::start(&sandbox), token(&sandbox, "reader", "--role reader"));
    let call = |operation, request| server.call(&reader, operation, &request);
    for session in names(5) {
        call("context", json!({"session": session})).ok();
    }
    assert_eq!(call("list_sessions", json!({})).ok()["sessions"].as_array().unwrap().len(), 2);

    let switch = |session: &str, enabled| call("switch_capture", json!({"session": session, "enabled": enabled}));
    for session in ["a", "b", "b"] {
        switch(session, false).ok();
    }
    assert!(switch("c", false).refused(400, "invalid_input").contains("retention.sessions"));
    switch("a", true).ok();
    switch("c", false).ok();

    let mut pending = call("hook_begin", json!({"session": "s"})).ok()["pending"].take();
    pending["session"]["model"] = text(2 << 20).into();
    call("hook_commit", json!({"delivered": pending})).refused(413, "request_too_large");
}

#[test]
fn a_session_whose_oldest_receipts_made_way_gets_a_new_opening_block() {
    let sandbox = Sandbox::new().with("LOREBOOK_RETENTION_RECEIPTS", "2");
    let agent = Agent::new(&sandbox, "s1");
    let has_first = |rule: &str| {
        sandbox.remember(rule, "");
        agent.prompt("Go on").contains("First")
    };
    assert_eq!(["First", "Second", "Third", "Fourth"].map(has_first), [true, false, false, true]);
    assert_eq!(sandbox.json(&["session", "show", "s1"])["deliveries"].as_array().unwrap().len(), 2);
}
