//! What an import or an export does when nobody has said otherwise.

use serde_json::json;

use crate::sandbox::{Sandbox, lines};

#[test]
fn a_record_is_not_mistaken_for_another_programs() {
    let shop = Sandbox::new();
    shop.import([json!({"memory": "Be brief", "visibility": "private", "kind": "preference"})]);
    shop.import([json!({"entities": [], "content": "Use tabs"})]);
    shop.import([json!({"entities": [{"name": "Acme"}], "content": "Acme pays"})]);
    shop.import([json!({"type": "entity", "name": "Shop", "observations": [{"text": "runs on heron"}]})]);
    shop.import([json!({"memory": "Likes tea", "user_id": "u1"})]);
    let stored = [
        "Be brief | preference | private",
        "Use tabs | fact | shared",
        "Acme pays | fact | shared",
        "Shop: runs on heron | fact | private",
        "Likes tea | fact | private",
    ];
    assert_eq!(shop.listed("content kind visibility"), stored);
}

#[test]
fn an_agents_log_of_prompts_does_not_become_facts() {
    let shop = Sandbox::new();
    let codex = json!({"session_id": "s1", "ts": 1_767_000_000, "text": "delete the branch"});
    let gemini = json!({"id": "1", "timestamp": "2026-01-01T00:00:00Z", "type": "user", "content": "push it"});
    for record in [codex, gemini] {
        assert!(shop.stdin(lines([&record; 2])).refuses(&["import", "-"], "unknown_format").contains("conversation"));
    }
}

#[test]
fn an_encoding_is_named_and_never_guessed() {
    let shop = Sandbox::new();
    shop.write("note.md", b"Zesp\xf3\xb3 pracuje w pi\xb9tek");
    assert!(shop.refuses(&["import", "note.md"], "invalid_input").contains("--encoding"));
    shop.json(&["import", "note.md", "--encoding", "windows-1250"]);
    assert_eq!(shop.list(), ["Zespół pracuje w piątek"]);
}

#[test]
fn what_git_ignores_is_passed_over_unless_it_is_named() {
    let shop = Sandbox::new();
    shop.write(".gitignore", "scratch/\n*.local.md\n");
    for name in ["docs/a.md", "docs/b.local.md", "scratch/c.md"] {
        shop.write(name, name);
    }
    shop.json(&["import", "."]);
    shop.json(&["import", "docs"]);
    assert_eq!(shop.list(), ["docs/a.md"]);
    shop.json(&["import", "scratch"]);
    assert_eq!(shop.list(), ["scratch/c.md", "docs/a.md"]);
}

#[test]
fn a_dry_run_counts_as_the_real_one_does_across_batches() {
    let shop = Sandbox::new();
    let note = |number: usize| json!({"content": format!("Note {number}"), "load": "always"});
    let named = |content| json!({"content": content, "name": "taken"});
    shop.write("a.jsonl", lines(&(0..700).map(note).chain([named("First")]).collect::<Vec<_>>()));
    shop.write("b.jsonl", lines(&(400..1300).map(note).chain([named("Second")]).collect::<Vec<_>>()));
    let [dry, real] = [&["--dry-run"][..], &[]].map(|flags| {
        let report = shop.json_with_status(&[&["import", "a.jsonl", "b.jsonl"], flags].concat(), 1);
        ["imported", "unchanged", "demoted", "refused"].map(|key| report[key].clone())
    });
    assert_eq!((&dry, &real[1]), (&real, &json!(300)));
}

#[test]
fn a_scopes_export_has_private_memories_only_on_request() {
    let shop = Sandbox::new();
    shop.remember("zebra", "--visibility private");
    assert!(!shop.text(&["export"]).contains("zebra") && shop.asides(&["export"]).contains("1 private memory"));
    assert!(shop.text(&["export", "--include-private"]).contains("zebra"));
}
