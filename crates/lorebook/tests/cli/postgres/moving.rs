//! The same memories on both databases.

use serde_json::{Value, json};

use super::on_postgres;
use crate::sandbox::{Sandbox, each};

const MODEL: &str = "all-MiniLM-L6-v2";
const TURNS: &str = include_str!("../../../../../bench/ranking/prompts/tuning/clinic.turns.jsonl");
const QUESTIONS: &str = include_str!("../../../../../bench/ranking/prompts/tuning/clinic.questions.jsonl");
const HISTORY: &str = include_str!("../../../../../examples/shop.jsonl");

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn a_store_moves_from_sqlite_whole_and_recall_gives_the_same_scores() {
    let laptop = Sandbox::on(None).using_model(MODEL).at("2026-03-23T09:00:00Z");
    laptop.stdin([TURNS, HISTORY].concat()).json(&["import", "-"]);
    let id = laptop.remember("Answer briefly", "--global --kind preference");
    laptop.json(&["edit", &id, "--global", "--content", "Answer very briefly"]);
    laptop.json(&["forget", &laptop.remember("erased", ""), "--erase"]);
    laptop.context("--session s1");
    laptop.json(&["maintain"]);
    let export = laptop.text(&["export", "--all"]);

    let (_, database) = on_postgres();
    let team = laptop.with("LOREBOOK_DATABASE", &database.url);
    laptop.inside("outside").stdin(&export).json(&["import", "-", "--database", &database.url]);
    assert_eq!(database.tables_holding("Answer very briefly").unwrap().len(), 2);
    assert_eq!(team.text(&["export", "--all"]), export);
    // Links between facts are derived, and no export holds them.
    team.json(&["maintain", "--job", "dedup"]);
    for view in [&["list"][..], &["history", "--all"], &["session", "show", "s1"], &["context"], &["insights", "list"]]
    {
        assert_eq!(team.json(view), laptop.json(view), "{view:?}");
    }

    let query = |line| format!("{}\n", json!({"query": serde_json::from_str::<Value>(line).unwrap()["question"]}));
    let queries: String = QUESTIONS.lines().map(query).collect();
    let [there, here] = [team, laptop].map(|sandbox| sandbox.stdin(&queries).text(&["recall", "--batch", "--peek"]));
    assert_eq!(here.matches("\"keywords_only\":false").count(), QUESTIONS.lines().count());
    assert_eq!(there, here);
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn maintain_gives_a_large_scope_its_graph_and_recall_finds_the_same() {
    let (shop, database) = on_postgres();
    let shop = shop.using_model(MODEL).with("LOREBOOK_POSTGRES_HNSW_FROM", "4097");
    let kiln = json!({"content": "The pottery oven needs a new thermostat", "kind": "turn"});
    shop.import([kiln].into_iter().chain((0..4_096).map(|n| json!({"content": format!("{n}"), "kind": "turn"}))));
    let found =
        || each(&shop.json(&["recall", "--peek", "ceramics kiln temperature", "-k", "1"])["results"], "content");
    assert_eq!(found(), ["The pottery oven needs a new thermostat"]);

    shop.json(&["maintain"]);
    // With the sketches blank, only the graph can find it.
    database.run("UPDATE sketches SET sketch = ''").unwrap();
    assert_eq!(found(), ["The pottery oven needs a new thermostat"]);
}
