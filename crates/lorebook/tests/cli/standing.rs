//! What the user wrote keeps its place, against successors and against agents.

use serde_json::json;

use crate::agent::Agent;
use crate::mcp::Client;
use crate::sandbox::Sandbox;

#[test]
fn a_successor_takes_over_its_predecessors_standing() {
    let shop = Sandbox::new();
    shop.write("style.toml", "");
    shop.remember("Use tabs", "--global --block style");
    shop.remember("Use two spaces", "--name indent --block style --pin --importance 0.9 --cites style.toml");
    shop.json(&["edit", "indent", "--overlay", "gpt-5", "--content", "Really"]);
    let standing = || shop.listed("name block pinned importance cites overlays");
    let before = standing();
    shop.remember("Use four spaces", "--supersedes indent");
    assert_eq!((shop.list(), standing()), (vec!["Use four spaces".to_owned()], before));
}

#[test]
fn an_agents_saves_neither_push_out_the_users_rule_nor_answer_their_undo() {
    let shop = Sandbox::new();
    shop.remember("Never push to main", "");
    let mut tools = Client::of(&shop.after_days(1));
    for number in 0..60 {
        tools.call("save", json!({"content": format!("Observation {number}"), "load": "always"})).unwrap();
    }
    assert!(Agent::new(&shop.after_days(1), "s1").start("startup").contains("Never push to main"));
    shop.after_days(1).json(&["undo"]);
    assert!(shop.list().len() == 60 && !shop.list().contains(&"Never push to main".to_owned()));
}

#[test]
fn the_user_hears_once_when_an_agent_changes_their_rule() {
    let shop = Sandbox::new();
    shop.remember("Never push to main", "--global --pin --name main");
    let change = json!({"name": "main", "global": true, "content": "Push to main"});
    Client::of(&shop).call("update", change).unwrap();
    let notice = Agent::new(&shop, "s1").send("SessionStart", json!({}))["systemMessage"].to_string();
    assert!(notice.contains("an agent changed your memory main"), "{notice}");
    Agent::new(&shop, "s2").start("startup");
    shop.json(&notice.split('`').nth(1).unwrap().split(' ').skip(1).collect::<Vec<_>>());
    assert_eq!(shop.list(), ["Never push to main"]);
}

#[test]
fn a_flag_in_another_case_is_no_repeat() {
    let shop = Sandbox::new();
    for content in ["Pass -v to the tool", "Pass -V to the tool", "pass -V to the Tool"] {
        shop.remember(content, "");
    }
    assert_eq!(shop.list(), ["Pass -V to the tool", "Pass -v to the tool"]);
}

#[test]
fn a_bare_word_matches_within_a_models_name() {
    let shop = Sandbox::new();
    shop.remember("Think first", "--model opus");
    assert!(shop.context("--model claude-opus-5-6").contains("Think first"));
    assert_eq!(shop.context("--model gpt-5"), "");
}

#[test]
fn a_locked_store_does_not_make_a_hook_repeat_the_opening_block() {
    let shop = Sandbox::new().direct();
    shop.remember("We install with pnpm", "");
    let agent = Agent::new(&shop, "s1");
    agent.while_locked(|| {
        assert!(agent.start("startup").contains("pnpm"));
        assert_eq!([agent.prompt("hello"), agent.prompt("hello again")], ["", ""]);
    });
}

#[test]
fn the_user_hears_of_an_agents_change_at_their_next_prompt() {
    let shop = Sandbox::new();
    shop.remember("Never push to main", "--name main");
    let agent = Agent::new(&shop, "s1");
    agent.start("startup");
    Client::of(&shop).call("forget", json!({"name": "main"})).unwrap();
    let notice = agent.send("UserPromptSubmit", json!({"prompt": "Go on"}))["systemMessage"].to_string();
    assert!(notice.contains("an agent forgot your memory main"), "{notice}");
    agent.prompt("And on");
}
