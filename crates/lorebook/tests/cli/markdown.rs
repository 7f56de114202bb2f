//! Markdown in and out: notes, instruction files, Claude Code's memory, and the export that can be edited.

use std::collections::BTreeMap;

use serde_json::json;

use crate::sandbox::Sandbox;

const EXPORT: [&str; 6] = ["export", "--format", "markdown", "--output", "memory", "--include-private"];

fn exported(shop: &Sandbox) -> BTreeMap<String, String> {
    let files = std::fs::read_dir(shop.path("shop/memory")).unwrap().map(Result::unwrap);
    files.map(|file| (file.file_name().into_string().unwrap(), std::fs::read_to_string(file.path()).unwrap())).collect()
}

fn edit(shop: &Sandbox, name: &str, from: &str, to: &str) {
    let before = &exported(shop)[name];
    assert!(before.contains(from), "{before}");
    shop.write(&format!("memory/{name}"), before.replace(from, to));
}

/// Imports, and gives the counts of new, updated, unchanged and refused memories.
#[track_caller]
fn import(shop: &Sandbox, path: &str, status: i32) -> [u64; 4] {
    let mut report = shop.json_with_status(&["import", path], status);
    report["refused"] = report["refused"].as_array().unwrap().len().into();
    ["imported", "updated", "unchanged", "refused"].map(|count| report[count].as_u64().unwrap())
}

#[test]
fn a_folder_of_notes_is_a_memory_a_file_and_follows_its_edits() {
    let shop = Sandbox::new();
    let deploy = "\u{feff}--- \r\nDescription: Deploying: the short way\r\nTags:\r\n  - \"#Ops\"\r\n  - 2026\r\ndate: 15 Feb 2026\r\n\
                  state: draft\r\n---\r\n\r\nRun `make release`. \r\n";
    shop.write("notes/deploy.md", deploy);
    shop.write("notes/a/Kiln firing.md", "Cone 6.");
    shop.write("notes/b/Kiln firing.md", "---\n\nCone 10.\n\n---\n");
    assert_eq!(import(&shop, "notes", 0), [3, 0, 0, 0]);
    let expected = [
        "kiln-firing | search | Cone 6.",
        "kiln-firing-2 | search | ---\n\nCone 10.\n\n---",
        "deploying-the-short-way | index | Run `make release`.",
    ];
    assert_eq!(shop.listed("name load content"), expected);
    assert_eq!(shop.listed("tags at metadata/state")[2], r#"["ops","2026"] | 2026-02-15T00:00:00Z | draft"#);
    assert!(shop.context("").contains("Deploying: the short way") && shop.recall("firing").len() == 2);

    shop.write("notes/b/Kiln firing.md", "Cone 9.");
    assert_eq!(import(&shop, "notes", 0), [0, 1, 2, 0]);
    assert_eq!(shop.listed("name content")[1], "kiln-firing-2 | Cone 9.");
    std::fs::rename(shop.path("shop/notes"), shop.path("shop/moved")).unwrap();
    assert_eq!(import(&shop, "moved", 0), [0, 0, 3, 0]);
}

#[test]
fn an_instruction_file_is_split_into_rules_that_are_found_but_not_sent_again() {
    let shop = Sandbox::new();
    shop.write(
        "AGENTS.md",
        "## Style\n- Use tabs\n- No globals\n\n<!-- lorebook:begin -->\n- Learned\n<!-- lorebook:end -->\n",
    );
    shop.write("CLAUDE.local.md", "My port is 8123.");
    shop.write("MEMORY.md", "");
    assert_eq!(import(&shop, ".", 0), [3, 0, 0, 0]);
    let expected = ["shared | Style: Use tabs", "shared | Style: No globals", "private | My port is 8123."];
    assert_eq!(shop.listed("visibility content"), expected);
    assert!(!shop.context("").contains("tabs") && shop.recall("tabs") == ["Style: Use tabs"]);
}

#[test]
fn claude_codes_memory_goes_to_the_project_that_it_is_about() {
    let shop = Sandbox::new();
    let slug = dunce::canonicalize(shop.path("shop"))
        .unwrap()
        .to_str()
        .unwrap()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let memory = shop.inside(&format!("user/.claude/projects/{slug}/memory"));
    memory.write("MEMORY.md", "- [Tests](tests.md) - how to test\n- The API is in api/\n");
    memory.write("role.md", "---\nname: User role\ndescription: Who they are\ntype: user\n---\nA potter.");
    memory.write(
        "tests.md",
        "---\ndescription: How to test\nmetadata:\n  type: project\n  originSessionId: s1\n---\nUse a real database.",
    );
    shop.inside("user/.claude").write("history.jsonl", "{\"content\": \"not history\"}");

    assert_eq!(import(&shop.inside("user"), ".claude", 0), [3, 0, 0, 0]);
    let expected = [
        "- | fact | search | - | The API is in api/",
        "user-role | preference | index | - | A potter.",
        "tests | fact | index | s1 | Use a real database.",
    ];
    assert_eq!(shop.listed("name kind load session content"), expected);
}

#[test]
fn an_export_is_stable_and_reads_back_as_it_is() {
    let shop = Sandbox::new();
    shop.remember("export DB_PASSWORD=made-up-9931", "--name agents --allow-secret --pin --model gpt-* --block ops");
    let awkward = json!({"content": "---\nid: x\n---\r\n  indented \n", "description": "Say: \"no\" #1", "tags": ["no", "a,b", "007"],
                         "metadata": {"n": 1.5, "deep": [{"a": null}]}});
    shop.import([awkward, json!({"content": "明天迁移", "kind": "turn", "role": "user", "session": "7"})]);
    shop.json(&EXPORT);
    let first = exported(&shop);
    let later = shop.after_days(40);
    later.json(&["recall", "indented"]);
    assert_eq!((later.json(&EXPORT)["exported"].clone(), exported(&shop)), (json!(3), first));
    assert_eq!(import(&later, "memory", 0), [0, 0, 3, 0]);

    let copy = Sandbox::new();
    assert_eq!(import(&copy, shop.path("shop/memory").to_str().unwrap(), 0), [3, 0, 0, 0]);
    let [mut ours, mut theirs] = [&shop, &copy]
        .map(|store| store.listed("id name description tags pinned models block at session metadata/deep"));
    ours.sort();
    theirs.sort();
    assert_eq!(ours, theirs);
}

#[test]
fn an_edited_export_updates_its_memories_and_reports_where_both_sides_changed() {
    let shop = Sandbox::new();
    for name in ["ours", "theirs", "both"] {
        shop.remember(&format!("{name} at first"), &format!("--name {name}"));
    }
    shop.json(&EXPORT);
    for name in ["ours", "both"] {
        edit(&shop, &format!("{name}.md"), "at first", "in the file");
    }
    for name in ["theirs", "both"] {
        shop.json(&["edit", name, "--content", &format!("{name} in the store")]);
    }
    let report = shop.json_with_status(&["import", "memory"], 1);
    assert_eq!(
        [&report["refused"][0]["file"], &report["refused"][0]["code"]],
        ["memory/both.md", "memory_version_conflict"]
    );
    assert_eq!(shop.listed("content"), ["ours in the file", "theirs in the store", "both in the store"]);
    assert!(shop.context("").contains("ours in the file"));

    // The same copy may be edited again, but another copy of the same export has not seen the first edit.
    shop.write("other/ours.md", exported(&shop)["ours.md"].replace("in the file", "elsewhere"));
    assert_eq!(import(&shop, "other", 1), [0, 0, 0, 1]);
    edit(&shop, "ours.md", "load: always", "load: search");
    assert_eq!(import(&shop, "memory", 1), [0, 1, 1, 1]);
    shop.json(&["undo"]);
    assert_eq!(shop.listed("load")[0], "always");
    assert_eq!(import(&shop, "memory", 1), [0, 1, 1, 1]);
}

#[test]
fn exporting_again_clears_out_what_has_gone_but_never_an_edit_or_anothers_file() {
    let shop = Sandbox::new();
    for name in ["edited", "erased", "forgotten", "readme", "renamed"] {
        shop.remember(&format!("{name} text"), &format!("--name {name}"));
    }
    shop.write("memory/readme.md", "Mine");
    shop.json(&EXPORT);
    edit(&shop, "edited.md", "text", "by hand");
    shop.json(&["forget", "erased", "--erase"]);
    shop.json(&["forget", "forgotten"]);
    shop.json(&["edit", "renamed", "--name", "new"]);

    let report = shop.json_with_status(&EXPORT, 1);
    assert_eq!([&report["removed"], &report["kept"]], [&json!(2), &json!(["memory/edited.md"])]);
    let files = exported(&shop);
    assert_eq!(
        files.keys().map(|name| name.split('.').next().unwrap()).collect::<Vec<_>>(),
        ["+forgotten", "edited", "new", "readme", "readme"]
    );
    assert!(files["edited.md"].contains("by hand") && files["readme.md"] == "Mine");
    assert_eq!(import(&shop, "memory/edited.md", 0), [0, 1, 0, 0]);
    shop.json(&EXPORT);
}

#[test]
fn an_export_of_every_scope_is_read_back_into_each() {
    let shop = Sandbox::new();
    shop.remember("ours", "--name rule");
    shop.remember("everyone's", "--name rule --global");
    shop.json(&[&EXPORT[..], &["--all"]].concat());
    let global = shop.path("shop/memory/global/rule.md");
    std::fs::write(&global, std::fs::read_to_string(&global).unwrap().replace("everyone's", "anyone's")).unwrap();
    assert_eq!(import(&shop, "memory", 0), [0, 1, 1, 0]);
    assert_eq!(shop.inside("nowhere").list(), ["anyone's"]);
}

#[test]
fn an_export_leaves_out_captures_and_private_memories_unless_asked() {
    let shop = Sandbox::new();
    shop.remember("Use tabs", "--name style");
    shop.remember("Call me Zebra", "--kind preference");
    crate::agent::Agent::new(&shop, "s1").prompt("My zebra has escaped");
    assert_eq!(shop.json(&EXPORT)["exported"], 3);
    assert_eq!(shop.json(&EXPORT[..5])["left_out"], 2);
    assert_eq!(exported(&shop).into_keys().collect::<Vec<_>>(), ["style.md"]);
}

#[test]
fn a_note_written_into_an_export_becomes_its_memorys_one_file() {
    let shop = Sandbox::new();
    shop.write("memory/new.md", "Glaze on Fridays.\nNever on Mondays.");
    shop.write("memory/x.md", "# Kiln care\n\nCool it slowly.");
    shop.write("memory/draft.md", "First thoughts");
    assert_eq!(import(&shop, "memory", 0), [3, 0, 0, 0]);
    let described = ["draft | draft: First thoughts", "new | new: Glaze on Fridays.", "kiln-care | Kiln care"];
    assert_eq!(shop.listed("name description"), described);

    shop.write("memory/draft.md", "Second thoughts");
    assert_eq!(shop.json_with_status(&EXPORT, 1)["kept"], json!(["memory/draft.md"]));
    assert_eq!(import(&shop, "memory", 0), [0, 1, 2, 0]);
    shop.json(&EXPORT);
    assert_eq!(exported(&shop).into_keys().collect::<Vec<_>>(), ["draft.md", "kiln-care.md", "new.md"]);
    assert_eq!(import(&shop, "memory", 0), [0, 0, 3, 0]);
}

#[test]
fn a_tier_changes_when_the_user_or_the_file_asks_and_only_then() {
    let shop = Sandbox::new();
    let write = |front: &str, text: &str| shop.write("n/a.md", format!("---\ndescription: Kiln\n{front}---\n{text}"));
    write("", "Cone 6");
    shop.write("n/AGENTS.md", "- Use tabs");
    let tiers_after = |flags: &[&str]| {
        shop.json(&[&["import", "n"], flags].concat());
        shop.listed("load")
    };
    assert_eq!(tiers_after(&["--load", "search", "--private"]), ["search", "search"]);
    assert_eq!(tiers_after(&[]), ["search", "search"]);
    assert_eq!(tiers_after(&["--load", "always"]), ["always", "always"]);
    write("", "Cone 7");
    assert_eq!(tiers_after(&[]), ["always", "always"]);
    write("load: search\n", "Cone 7");
    assert_eq!(tiers_after(&[]), ["always", "search"]);
    assert_eq!(shop.listed("visibility content"), ["private | In n/: Use tabs", "private | Cone 7"]);
}
