use serde_json::{Value, json};

use crate::sandbox::{Sandbox, each};

pub fn notes(count: usize, load: &str) -> impl Iterator<Item = Value> {
    (0..count).map(move |n| json!({"content": format!("note {n}"), "name": format!("{load}-{n}"), "load": load, "description": format!("about {n}")}))
}

#[test]
fn the_tier_follows_from_the_kind_and_the_description() {
    let shop = Sandbox::new();
    let saved = |arguments: &[&str]| shop.json(&[&["remember"], arguments].concat())["memory"].clone();
    assert_eq!(saved(&["a fact"])["load"], "always");
    assert_eq!(saved(&["a choice", "--kind", "Decision"])["load"], "search");
    assert_eq!(saved(&["a taste", "--kind", "preference"])["visibility"], "private");
    let described = saved(&["the steps", "--description", "How we deploy"]);
    assert_eq!((&described["load"], &described["name"]), (&json!("index"), &json!("how-we-deploy")));
    assert_eq!(saved(&["other steps", "--description", "How we deploy?"])["name"], "how-we-deploy-2");
    assert_eq!(saved(&["- a list item", "--name", "Mixed_Case"])["name"], "mixed_case");
}

#[test]
fn a_bad_memory_is_refused_with_its_code_and_nothing_is_stored() {
    let shop = Sandbox::new();
    shop.remember("first", "--name taken");
    let (over_always, over_index, over_description) = ("é".repeat(2_001), "x".repeat(8_193), "d".repeat(201));
    let refusals: &[(&[&str], &str)] = &[
        (&[" \u{200b}\n"], "memory_empty"),
        (&[&over_always], "memory_too_long"),
        (&[&over_index, "--description", "d"], "memory_too_long"),
        (&["x", "--name", "has space"], "memory_name_invalid"),
        (&["x", "--name", "m.000000000000"], "memory_name_invalid"),
        (&["x", "--name", "TAKEN"], "memory_name_taken"),
        (&["x", "--description", "two\nlines"], "memory_description_invalid"),
        (&["x", "--description", &over_description], "memory_description_invalid"),
        (&["x", "--load", "index"], "memory_description_invalid"),
        (&["export DB_PASSWORD=made-up-9931"], "memory_contains_secret"),
        (&["x", "--metadata", r#"{"password": "made-up-9931"}"#], "memory_contains_secret"),
        (&["x", "--supersedes", "nobody"], "memory_not_found"),
        (&["x", "--importance", "NaN"], "invalid_input"),
        (&["x", "--importance", "-1"], "invalid_input"),
        (&["x", "--kind", "rumour"], "invalid_input"),
        (&["x", "--model", "["], "invalid_input"),
        (&["x", "--cites", "missing.rs"], "file_error"),
    ];
    for (arguments, code) in refusals {
        assert!(!shop.refuses(&[&["remember"], *arguments].concat(), code).contains("9931"));
    }
    shop.stdin("x".repeat((1 << 20) + 1)).refuses(&["remember", "-", "--load", "search"], "memory_too_long");
    assert_eq!(shop.list(), ["first"]);
    assert_eq!(shop.json(&["history"])["changes"].as_array().unwrap().len(), 1);

    shop.remember(&"é".repeat(2_000), "");
    shop.remember("export DB_PASSWORD=made-up-9931", "--allow-secret --name allowed");
    shop.json(&["edit", "allowed", "--pin"]);
    shop.refuses(&["edit", "taken", "--content", "export DB_PASSWORD=made-up-9931"], "memory_contains_secret");
    shop.refuses(&["edit", "taken", "--content", &over_always], "memory_too_long");
}

#[test]
fn a_full_tier_refuses_every_way_in() {
    let shop = Sandbox::new();
    shop.remember("about to expire", "--name old");
    let shop = shop.after_days(400);
    shop.remember("in the trash", "--name binned");
    let forgetting = shop.json(&["forget", "binned"])["change"].as_str().unwrap().to_owned();
    shop.remember("found by recall", "--name searched --load search");
    shop.import(notes(158, "always"));
    assert_eq!(shop.json(&["remember", "number 159"])["warnings"], json!([]));
    assert!(shop.json(&["remember", "number 160"])["warnings"][0].as_str().unwrap().contains("160 of 200"));
    shop.import((0..40).map(|n| json!({"content": format!("filler {n}")})));

    let ways_in: &[&[&str]] = &[
        &["remember", "one more"],
        &["remember", "about to expire", "--name", "old"],
        &["edit", "searched", "--load", "always"],
        &["edit", "old", "--pin"],
        &["confirm", "old"],
        &["restore", "binned"],
        &["undo", &forgetting],
    ];
    for way_in in ways_in {
        assert!(shop.refuses(way_in, "memory_scope_full").contains("200"));
    }
    shop.json(&["show", "old"]);
    shop.json(&["edit", "always-0", "--content", "reworded"]);
    shop.remember("a replacement", "--supersedes always-1");
    assert_eq!(shop.json(&["status"])["tiers"][0], json!({"load": "always", "count": 200, "limit": 200}));
}

#[test]
fn a_large_index_draws_advice() {
    let shop = Sandbox::new();
    shop.import(
        (0..50).map(|n| json!({"content": "text", "name": format!("n{n}"), "description": "long ".repeat(39)})),
    );
    let saved = shop.json(&["remember", "more", "--description", "one more"]);
    assert!(saved["warnings"][0].as_str().unwrap().contains("tokens"), "{saved}");
}

#[test]
fn a_repeat_is_a_duplicate_unless_it_is_an_event_or_its_settings_differ() {
    let shop = Sandbox::new();
    let id = shop.remember("Use tabs", "");
    let again = shop.json(&["remember", "  use\nTABS "]);
    assert_eq!((&again["created"], &again["memory"]["id"]), (&json!(false), &json!(id)));
    assert_ne!(shop.remember("Use tabs", "--load search"), id);
    assert_ne!(shop.remember("Chose tabs", "--kind decision"), shop.remember("Chose tabs", "--kind decision"));
    assert!(each(&shop.json(&["remember", "Use tabs everywhere"])["similar"], "id").contains(&id));
}

#[test]
fn a_superseded_memory_leaves_context_and_points_to_its_successor() {
    let shop = Sandbox::new();
    let old = shop.remember("We install with yarn", "--name installer");
    let later = shop.after_days(20);
    later.remember("Packages come through pnpm", "--name installer --supersedes installer");

    assert!(!later.context("").contains("yarn"));
    assert_eq!(later.recall("yarn"), ["Packages come through pnpm"]);
    assert_eq!(each(&later.json(&["list", "--state", "superseded"])["memories"], "id"), [old.as_str()]);
    assert_eq!(
        each(&later.json(&["recall", "yarn pnpm", "--as-of", "2026-03-10"])["results"], "content"),
        ["We install with yarn"]
    );
    later.refuses(&["edit", &old, "--pin"], "memory_not_found");
    later.json(&["forget", "installer"]);
    later.remember("Bun installs everything", "--name installer");
    later.refuses(&["restore", &old], "memory_name_taken");
}

#[test]
fn a_memory_is_marked_stale_from_when_its_file_changes_until_it_is_confirmed() {
    let shop = Sandbox::new();
    shop.write("net/retry.rs", "fn retry() {}");
    shop.inside("shop/net").remember("retries live in net/retry.rs", "--name retries --cites retry.rs");
    assert_eq!(shop.json(&["show", "retries"])["memories"][0]["cites"][0]["path"], "net/retry.rs");
    assert!(!shop.context("").contains("stale"));

    shop.write("net/retry.rs", "fn retry() { loop {} }");
    assert!(shop.inside("nowhere").context("--project shop").contains("possibly stale: net/retry.rs"));
    shop.json(&["confirm", "retries"]);
    assert!(!shop.context("").contains("stale"));

    std::fs::remove_file(shop.path("shop/net/retry.rs")).unwrap();
    assert!(shop.context("").contains("possibly stale"));
    assert_eq!(shop.json(&["recall", "retries"])["results"][0]["stale"], true);
    shop.json(&["confirm", "retries"]);
    assert_eq!(shop.json(&["list"])["memories"][0]["stale"], false);
}

#[test]
fn an_edit_checks_the_version_and_moves_the_index() {
    let shop = Sandbox::new();
    shop.remember("the kiln code is amber", "--name kiln --tag studio");
    let edited = shop.json(&["edit", "kiln", "--content", "the kiln code is violet", "--tag", "", "--if-version", "1"]);
    assert_eq!((&edited["memory"]["version"], &edited["memory"]["tags"]), (&json!(2), &json!([])));
    shop.refuses(&["edit", "kiln", "--content", "lost", "--if-version", "1"], "memory_version_conflict");
    shop.refuses(&["edit", "kiln"], "invalid_input");
    assert_eq!((shop.recall("amber").len(), shop.recall("violet").len()), (0, 1));
}

#[test]
fn a_consolidation_happens_whole_or_not_at_all_and_is_undone_as_one() {
    let shop = Sandbox::new().with("LOREBOOK_LIMITS_ALWAYS_COUNT", "2");
    shop.remember("run lint", "--name lint");
    shop.remember("run fmt", "--name fmt");
    let plan = |version: u32, saves: Value| {
        shop.stdin(
            json!({"delete": [{"ref": "lint"}, {"ref": "fmt", "if_version": version}], "save": saves}).to_string(),
        )
    };

    plan(2, json!([{"content": "run both"}])).refuses(&["consolidate"], "memory_version_conflict");
    assert!(
        plan(1, json!([{"content": "run both"}, {"content": ""}]))
            .refuses(&["consolidate"], "memory_empty")
            .contains("save[1]")
    );
    plan(1, json!([{"content": "a"}, {"content": "b"}, {"content": "c"}]))
        .refuses(&["consolidate"], "memory_scope_full");
    plan(1, json!([{"contnet": "a"}])).refuses(&["consolidate"], "invalid_input");
    assert_eq!(shop.list(), ["run fmt", "run lint"]);

    plan(1, json!([{"content": "run both", "name": "lint"}])).json(&["consolidate"]);
    assert_eq!(shop.list(), ["run both"]);
    shop.json(&["undo"]);
    assert_eq!(shop.list(), ["run fmt", "run lint"]);
}

#[test]
fn pages_cover_a_list_once_and_in_order() {
    let shop = Sandbox::new();
    shop.import(notes(5, "index"));
    ["g1", "g2", "g3"].iter().for_each(|content| drop(shop.remember(content, "--global")));
    shop.remember("hidden", "--global --name index-0");
    let mut page = shop.json(&["list", "--limit", "3"]);
    let mut contents = each(&page["memories"], "content");
    while let Some(cursor) = page["next"].as_str() {
        page = shop.json(&["list", "--limit", "3", "--cursor", cursor]);
        contents.extend(each(&page["memories"], "content"));
    }
    assert_eq!(contents, ["note 4", "note 3", "note 2", "note 1", "note 0", "g3", "g2", "g1"]);
    shop.refuses(&["list", "--cursor", "nonsense"], "invalid_input");
    shop.refuses(&["list", "--limit", "0"], "invalid_input");
}

#[test]
fn several_are_confirmed_or_forgotten_at_once_and_a_bad_one_does_not_stop_the_rest() {
    let shop = Sandbox::new();
    ["a", "b"].iter().for_each(|name| drop(shop.remember(name, &format!("--name {name}"))));
    let later = shop.after_days(400);
    assert_eq!(later.json(&["confirm", "a", "b"])["results"][1]["memory"]["name"], "b");
    assert_eq!(later.listed("expired"), ["false"; 2]);
    later.refuses(&["forget", "a", "b", "--if-version", "2"], "invalid_input");
    let refused = &later.json_with_status(&["forget", "a", "typo", "b"], 1)["refused"];
    assert_eq!([&refused[0]["ref"], &refused[0]["code"]], ["typo", "memory_not_found"]);
    assert!(later.list().is_empty());
}
