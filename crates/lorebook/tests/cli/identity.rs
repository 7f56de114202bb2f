//! A project is a repository, not a path or a name.

use crate::agent::Agent;
use crate::import_transcripts::Claude;
use crate::sandbox::{Sandbox, each};

fn project_of(sandbox: &Sandbox) -> String {
    sandbox.json(&["status"])["scope"].as_str().unwrap().to_owned()
}

#[test]
fn another_repository_at_the_same_path_is_another_project() {
    let shop = Sandbox::new().direct().with_remote("https://git.example/first/app");
    shop.remember("The first client's host is db.internal", "");
    std::fs::remove_dir_all(shop.path("shop")).unwrap();
    let other = shop.repository("shop").with_remote("https://git.example/second/other");
    assert_eq!(Agent::new(&other, "s1").start("startup"), "");
}

#[test]
fn a_repository_keeps_its_memory_through_a_rename_and_a_new_remote() {
    let shop = Sandbox::new().direct().with_remote("https://git.example/old/shop");
    shop.remember("Use tabs", "");
    assert_eq!(shop.with_remote("git@other.example:new/store.git").list(), ["Use tabs"]);
    std::fs::rename(shop.path("shop"), shop.path("store")).unwrap();
    assert_eq!(shop.inside("store").list(), ["Use tabs"]);
}

#[test]
fn a_repository_of_dotfiles_does_not_claim_the_folders_under_it() {
    let home = Sandbox::new().direct().repository("user");
    Agent::new(&home.inside("user/a"), "s1").prompt("The acquisition price for Initech is 40 million");
    assert!(home.inside("user/b").recall("acquisition price").is_empty());
}

#[test]
fn a_namesake_in_an_import_is_another_project() {
    let [first, second] = ["first", "second"].map(|client| {
        let api = Sandbox::new().direct().repository(&format!("{client}/api"));
        api.with_remote(&format!("https://git.example/{client}/api")).remember(client, "");
        api
    });
    second.stdin(first.text(&["export", "--all"])).json(&["import", "-"]);
    assert_eq!(second.list(), ["second"]);
    assert_eq!(second.json(&["list", "--all"])["memories"].as_array().unwrap().len(), 2);
}

#[test]
fn notes_in_a_folder_that_two_repositories_share_go_by_their_session() {
    let root = Sandbox::new().direct();
    let repositories = [("a-b", "s1"), ("a/b", "s2")].map(|(path, session)| {
        let folder = Claude::new(session, root.path(path)).user("p", "<private>x</private>").keep(&root);
        let note = format!("---\nname: {session}\nmetadata:\n  originSessionId: {session}\n---\nAbout {path}");
        root.write(&format!("{folder}/memory/{session}.md"), note);
        root.repository(path)
    });
    root.set_up();
    assert_eq!(repositories.map(|repository| repository.list()), [["About a-b"], ["About a/b"]]);
}

#[test]
fn bare_layouts_and_a_monorepos_worktrees_resolve_as_their_users_expect() {
    let mono = Sandbox::new().direct().inside("mono");
    mono.write("api/main.rs", "");
    ["init -q", "add .", "commit -qm first", "worktree add -q ../feature"].iter().for_each(|step| mono.git(step));
    mono.json(&["project", "create", "api"]);
    mono.json(&["project", "link", "api", "api"]);
    assert_eq!([project_of(&mono.inside("feature/api")), project_of(&mono.inside("feature"))], ["api", "mono"]);

    let store = mono.inside("store");
    store.git("clone -q --bare ../mono .bare");
    store.write(".git", "gitdir: ./.bare\n");
    store.git("worktree add -q work");
    assert_eq!([project_of(&store.inside("store/work")), project_of(&store)], ["store", "store"]);
    assert_eq!(each(&store.json(&["project", "list"])["projects"], "name"), ["api", "mono", "store"]);
}
