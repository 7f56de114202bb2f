//! Memories that come with a file, and the work behind one.

use crate::agent::Agent;
use crate::sandbox::Sandbox;

#[test]
fn a_memory_tied_to_files_comes_once_with_the_first_of_them() {
    let shop = Sandbox::new();
    shop.remember("Migrations are never edited once merged", "--path db/**/*.sql --name migrations");
    let agent = Agent::new(&shop, "s1");
    assert_eq!(agent.start("startup"), "");
    assert_eq!(agent.open("Read", "src/app.ts"), "");
    assert!(agent.open("Read", shop.path("shop/db/up/001.sql").to_str().unwrap()).contains("never edited"));
    assert_eq!(agent.open("Edit", "db/up/002.sql"), "");
    assert!(Agent::new(&shop.inside("shop/db"), "s2").open("Edit", "up/002.sql").contains("never edited"));

    let codex = Agent { host: "codex", ..Agent::new(&shop, "s3") }.start("startup");
    assert!(codex.contains("## Index") && codex.contains("[migrations"), "{codex}");
}

#[test]
fn nested_instructions_and_cursor_globs_are_tied_to_their_files() {
    let shop = Sandbox::new();
    shop.write("api/CLAUDE.md", "- Handlers return problem documents\n");
    shop.write(".cursor/rules/style.mdc", "---\nglobs: *.ts,*.tsx\nalwaysApply: false\n---\nComponents are functions");
    shop.json(&["import", "api/CLAUDE.md", ".cursor/rules/style.mdc"]);
    let agent = Agent::new(&shop, "s1");
    assert_eq!(agent.start("startup"), "");
    assert!(agent.open("Read", "api/orders.py").contains("problem documents"));
    assert!(agent.open("Read", "web/cart.tsx").contains("Components are functions"));
}

#[test]
fn a_memory_that_cites_a_file_keeps_its_tier_and_comes_with_it_only_if_it_is_missing() {
    let shop = Sandbox::new();
    shop.write("tax.toml", "rate = 20");
    shop.remember("The rate is a percentage", "--cites tax.toml");
    shop.remember("The rate was agreed with the accountant", "--cites tax.toml --load search");
    let agent = Agent::new(&shop, "s1");
    assert!(agent.start("startup").contains("a percentage"));
    let told = agent.open("Read", "tax.toml");
    assert!(told.contains("accountant") && !told.contains("a percentage"), "{told}");
}

#[test]
fn recall_by_file_gives_the_sessions_reasons_and_commits_behind_it() {
    let shop = Sandbox::new();
    let (first, second) = (Agent::new(&shop, "s1"), Agent::new(&shop, "s2"));
    first.prompt("Stop the cart from losing items on reload");
    first.open("Edit", "src/cart.ts");
    first.run("git commit -am 'Keep the cart'", "[main 3f2a9c1] Keep the cart");
    first.reply("The cart is now kept in local storage, because guests have no session.");
    second.prompt("Make the search box ignore accents");
    second.open("Edit", "src/search.ts");

    let told = shop.inside("shop/src").text(&["recall", "--file", "cart.ts"]);
    for part in ["losing items on reload", "guests have no session", "3f2a9c1 Keep the cart"] {
        assert!(told.contains(part), "{part}: {told}");
    }
    assert!(!told.contains("accents"), "{told}");
}
