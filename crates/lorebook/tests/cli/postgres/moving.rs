//! The same memories on both databases.

use serde_json::{Value, json};

use super::on_postgres;
use crate::sandbox::Sandbox;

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
