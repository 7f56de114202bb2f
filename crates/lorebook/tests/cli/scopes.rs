use crate::agent::Agent;
use crate::sandbox::{Sandbox, each};

fn git(sandbox: &Sandbox, arguments: &str) {
    let mut git = sandbox.program("git");
    git.env("PATH", std::env::var_os("PATH").unwrap()).args([
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.com",
    ]);
    let output = git.args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn project_names(sandbox: &Sandbox) -> Vec<String> {
    each(&sandbox.json(&["project", "list"])["projects"], "name")
}

#[test]
fn a_repository_with_its_subfolders_and_worktrees_is_one_project_and_its_namesake_another() {
    let (x, y) = (Sandbox::new().inside("x/api"), "y/api");
    git(&x, "init -q");
    git(&x, "commit -q --allow-empty -m start");
    git(&x, "worktree add -q ../feature");
    x.remember("from the top", "");
    x.inside("x/api/src/deep").remember("from a subfolder", "");
    x.inside("x/feature/src").remember("from a worktree", "");
    x.repository(y).remember("from the namesake", "");

    assert_eq!(x.list(), ["from a worktree", "from a subfolder", "from the top"]);
    assert_eq!(x.inside(y).list(), ["from the namesake"]);
    assert_eq!(project_names(&x), ["api", "api-2"]);

    let impostor = x.inside("impostor");
    impostor.write(".git", format!("gitdir: {}\n", x.path("x/api/.git/worktrees/feature").display()));
    assert_eq!(impostor.list(), [""; 0]);
}

#[test]
fn a_second_clone_is_offered_a_link_which_brings_along_what_it_had() {
    let first = Sandbox::new().direct();
    first.write(".git/config", "[remote \"origin\"]\n\turl = https://dev:made-up-77@example.com/team/shop.git\n");
    first.remember("the first clone's", "--name layout");
    let second = first.repository("elsewhere/shop");
    second.write(".git/config", "[remote \"origin\"]\n\turl = git@example.com:team/shop\n");

    let output = second.run(&["remember", "the second clone's", "--name", "layout"]);
    assert!(String::from_utf8_lossy(&output.stderr).contains("lorebook project link shop"));
    assert_eq!(second.list(), ["the second clone's"]);
    assert!(first.files_holding("made-up-77").is_empty());

    assert_eq!(second.json(&["project", "link", "SHOP"])["moved"], 1);
    assert_eq!(each(&first.json(&["list"])["memories"], "name"), ["layout-2", "layout"]);
    assert_eq!(second.recall("second clone")[0], "the second clone's");
    assert_eq!(project_names(&first), ["shop"]);

    first.json(&["undo"]);
    assert_eq!(first.list(), ["the first clone's"]);
    assert_eq!(first.json(&["list", "--all"])["memories"].as_array().unwrap().len(), 2);
}

#[test]
fn the_offer_of_a_link_is_repeated_until_the_project_is_used() {
    let shop = Sandbox::new();
    shop.remember("Use tabs", "");
    shop.remember("Be brief", "--global --name brief");
    assert_eq!(shop.repository("blog").asides(&["list"]), "");
    let [first, clone] = ["one/wiki", "two/wiki"].map(|folder| shop.repository(folder));
    for repository in [&first, &clone] {
        repository.write(".git/config", "[remote \"origin\"]\n\turl = git@example.com:wiki\n");
    }
    first.list();

    let (here, offer) = (clone.after_days(1), "`lorebook project link wiki`");
    let agent = Agent::new(&here, "s1");
    assert!(agent.send("SessionStart", serde_json::json!({})).to_string().contains(offer));
    agent.prompt("Where has everything gone?");
    for command in [&["list"][..], &["status"], &["why", "brief"]] {
        assert_eq!(here.asides(command).matches(offer).count(), 1, "{command:?}");
    }
    here.remember("A fresh start", "");
    assert_eq!(here.asides(&["list"]), "");
}

#[test]
fn a_name_is_shown_from_every_scope_on_request() {
    let shop = Sandbox::new();
    shop.remember("tabs", "--name style");
    shop.repository("blog").remember("spaces", "--name style");
    assert_eq!(each(&shop.json(&["show", "style", "--all"])["memories"], "scope"), ["shop", "blog"]);
}

#[test]
fn restoring_a_store_from_inside_one_of_its_repositories_keeps_the_projects_id() {
    let shop = Sandbox::new();
    shop.remember("Use tabs", "");
    shop.json(&["project", "rename", "shop", "store"]);
    let everything = shop.text(&["export", "--all"]);
    let restored = shop.with("LOREBOOK_HOME", shop.path("other-home").to_str().unwrap());
    restored.stdin(everything).json(&["import", "-"]);
    assert_eq!(restored.json(&["project", "list"]), shop.json(&["project", "list"]));
    assert_eq!(restored.list(), ["Use tabs"]);
}

#[test]
fn any_folder_can_be_linked() {
    let notes = Sandbox::new().inside("notes");
    notes.json(&["project", "create", "Thesis"]);
    notes.json(&["project", "link", "thesis"]);
    assert_eq!(notes.inside("notes/chapter").json(&["remember", "cite by year"])["memory"]["scope"], "Thesis");
}

#[test]
fn a_write_needs_a_scope_that_exists_and_a_read_without_one_sees_global() {
    let shop = Sandbox::new();
    shop.remember("the project's", "--name own");
    shop.remember("everyone's", "--global --name shared");
    let outside = shop.inside("nowhere");
    for change in [
        &["remember", "x"][..],
        &["edit", "shared", "--pin"],
        &["forget", "shared"],
        &["undo"],
        &["remember", "x", "--all"],
    ] {
        outside.refuses(change, "memory_scope_required");
    }
    assert!(outside.refuses(&["remember", "x", "--project", "shpo"], "memory_scope_unknown").contains("\"shop\""));
    assert_eq!(outside.list(), ["everyone's"]);
    assert_eq!(each(&outside.json(&["list", "--all"])["memories"], "content"), ["everyone's", "the project's"]);
}

#[test]
fn an_explicit_scope_wins_over_the_folder_and_nothing_leaks_between_projects() {
    let a = Sandbox::with_model();
    let b = a.repository("b");
    b.list();
    let id = a.remember("use tabs", "");
    a.remember("deploy on Fridays", "--project b");

    assert_eq!(a.list(), ["use tabs"]);
    assert_eq!(b.list(), ["deploy on Fridays"]);
    assert!(!b.context("").contains("tabs"));
    assert!(!b.recall("use tabs").contains(&"use tabs".to_owned()));
    assert_eq!(b.json(&["remember", "use tabs please"])["similar"], serde_json::json!([]));
    assert_eq!(each(&a.json(&["remember", "use tabs please"])["similar"], "content"), ["use tabs"]);
    for reach in [&["show", &id][..], &["edit", &id, "--pin"], &["forget", &id], &["history", &id]] {
        b.refuses(reach, "memory_not_found");
    }
}

#[test]
fn a_project_overrides_global_by_name_and_by_named_block_but_cannot_change_it() {
    let shop = Sandbox::new();
    let global = shop.remember("indent with spaces", "--global --name indent");
    shop.remember("write British English", "--global --block style");
    shop.remember("be brief", "--global");
    assert!(shop.refuses(&["forget", &global], "memory_not_found").contains("--global"));
    shop.refuses(&["edit", "indent", "--pin"], "memory_not_found");

    shop.remember("indent with tabs", "--name indent");
    shop.remember("write American English", "--block style --load search");
    let context = shop.json(&["context"]);
    assert_eq!(each(&context["omitted"], "reason"), ["overridden", "overridden"]);
    assert_eq!([&context["included_count"], &context["inherited_count"], &context["overridden_count"]], [2, 1, 2]);
    assert_eq!(shop.list(), ["write American English", "indent with tabs", "be brief"]);
    assert_eq!(shop.recall("indent"), ["indent with tabs"]);

    shop.json(&["forget", "indent"]);
    assert!(shop.context("").contains("indent with spaces"));
}

#[test]
fn projects_are_renamed_found_by_key_and_deleted_only_on_purpose() {
    let shop = Sandbox::new();
    shop.remember("zebra-552 is the code", "");
    shop.refuses(&["project", "create", "SHOP"], "project_name_taken");
    shop.refuses(&["project", "create", "Global"], "project_name_invalid");
    shop.json(&["project", "rename", "shop", "store"]);
    assert_eq!(shop.json(&["list"])["memories"][0]["scope"], "store");

    let keyed = |key| shop.json(&["project", "create", "--key", key]);
    let first = keyed("User-1");
    assert_eq!((&keyed("User-1")["project"], &keyed("User-1")["created"]), (&first["project"], &false.into()));
    assert_ne!(keyed("user-1")["project"]["id"], first["project"]["id"]);
    assert!(!shop.refuses(&["list", "--project", "keyed-"], "memory_scope_unknown").contains("Did you mean"));

    shop.refuses(&["project", "delete", "store"], "project_not_empty");
    assert_eq!(shop.json(&["project", "delete", "store", "--erase"])["erased"], 1);
    assert!(shop.files_holding("zebra").is_empty());
}

#[test]
fn undoing_a_link_gives_the_folder_back_its_project_and_can_itself_be_undone() {
    let shop = Sandbox::new();
    shop.remember("Use tabs", "");
    shop.json(&["project", "create", "team"]);
    shop.json(&["project", "link", "team"]);
    let scopes = || each(&shop.json(&["list"])["memories"], "scope");
    let undo = shop.json(&["undo"])["change"].as_str().unwrap().to_owned();
    assert_eq!(scopes(), ["shop"]);
    shop.json(&["undo", &undo]);
    assert_eq!(scopes(), ["team"]);
}

#[test]
fn why_and_erase_tell_nothing_of_another_projects_text_and_nothing_at_all_of_a_keyed_one() {
    let shop = Sandbox::new();
    let ids = ["plain", "one", "two"].map(|name| {
        let key = if name == "plain" { vec![] } else { vec!["--key", name] };
        shop.json(&[vec!["project", "create", name], key].concat());
        shop.remember("Allergic to zebra-552", &format!("--project {name}"))
    });
    let why = shop.json(&["why", &ids[0]]);
    assert!(why["standing"] == "other_project" && !why.to_string().contains("zebra"), "{why}");
    shop.refuses(&["why", &ids[1]], "memory_not_found");
    shop.refuses(&["why", &ids[0], "--project", "one"], "memory_not_found");
    assert!(each(&shop.json(&["forget", &ids[1], "--erase", "--project", "one"])["quoted_by"], "id").is_empty());
}

#[test]
fn the_view_of_everything_marks_what_is_stale_in_any_project() {
    let shop = Sandbox::new();
    shop.write("retry.rs", "");
    shop.remember("Retries live in retry.rs", "--cites retry.rs");
    shop.write("retry.rs", "moved");
    assert_eq!(shop.inside("elsewhere").json(&["list", "--all"])["memories"][0]["stale"], true);
}

#[test]
fn a_sandboxs_empty_git_folder_makes_no_project_of_the_temporary_one() {
    let shop = Sandbox::new();
    let temporary = shop.repository("tmp").with("TMPDIR", shop.path("tmp").to_str().unwrap());
    temporary.inside("tmp/notes").refuses(&["remember", "x"], "memory_scope_required");
    assert_eq!(std::fs::read_dir(shop.path("tmp/.git")).unwrap().count(), 0);
}
