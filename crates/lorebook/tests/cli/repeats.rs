//! Saying the same thing again, and what must then still reach the model.

use crate::sandbox::{Sandbox, each};

#[test]
fn a_repeat_puts_off_expiry_and_fading_without_a_new_version() {
    let shop = Sandbox::new();
    shop.remember("Deploy on Tuesdays", "");
    assert_eq!(shop.after_days(364).json(&["remember", "Deploy on Tuesdays"])["memory"]["version"], 1);
    assert!(shop.after_days(367).context("").contains("Tuesdays"));

    let id = shop.remember("Fix the parser", "--kind scratch");
    let later = shop.after_days(20);
    assert_eq!(later.remember("Fix the parser", "--kind scratch"), id);
    later.json(&["maintain"]);
    assert_eq!(later.recall("parser"), ["Fix the parser"]);
}

#[test]
fn a_repeat_that_does_not_fit_the_block_says_so() {
    let shop = Sandbox::new().with("LOREBOOK_CONTEXT_ITEMS", "1");
    let id = shop.remember("Deploy on Tuesdays", "");
    shop.after_days(1).remember("Use tabs", "");
    assert_eq!(each(&shop.after_days(2).json(&["remember", "Deploy on Tuesdays"])["displaced"], "id"), [id]);
}

#[test]
fn superseding_can_correct_letter_case() {
    let shop = Sandbox::new();
    shop.remember("The variable is Api_Key", "--name key --pin");
    shop.remember("The variable is API_KEY", "--name key --pin --supersedes key");
    assert_eq!(shop.list(), ["The variable is API_KEY"]);
}

#[test]
fn a_merge_is_as_recent_as_the_later_of_the_two() {
    let shop = Sandbox::with_model().with("LOREBOOK_CONTEXT_ITEMS", "1");
    shop.remember("The staging port is 8080.", "");
    shop.after_days(30).remember("The staging port is 9090.", "");
    let today = shop.after_days(60);
    today.remember("Our staging port is 8080", "");
    today.json(&["maintain"]);
    assert_eq!(today.list().len(), 2);
    assert!(today.context("").contains("8080"));
}

#[test]
fn a_muted_memory_is_not_given_away_as_similar() {
    let shop = Sandbox::new();
    shop.remember("The kiln code is 71", "--name kiln");
    shop.context("--session s --mute kiln");
    let similar = |flags: &[&str]| each(&shop.json(&[&["remember"], flags].concat())["similar"], "name");
    assert!(similar(&["The kiln code is 72", "--session", "s"]).is_empty());
    assert!(similar(&["The kiln code is 73"]).contains(&"kiln".to_owned()));
}

#[test]
fn a_successor_reaches_no_more_people_or_models_than_what_it_replaces() {
    let shop = Sandbox::new();
    shop.remember("Answer briefly", "--kind preference --name tone --model gpt-*");
    let successor = &shop.json(&["remember", "Answer at length", "--supersedes", "tone"])["memory"];
    assert_eq!(successor["visibility"], "private");
    assert!(shop.context("--model gpt-5").contains("Answer at length"));
    assert!(!shop.context("--model claude-opus-5").contains("Answer at length"));
}

#[test]
fn the_same_words_are_sent_unprompted_once() {
    let shop = Sandbox::new();
    let words = "Quokka builds need the zebra toolchain installed first";
    shop.remember(words, "--kind correction");
    shop.remember(words, "--kind decision");
    let sent = || shop.json(&["context", "--session", "s", "--prompt", "quokka zebra toolchain"])["text"].to_string();
    assert_eq!(sent().matches(words).count(), 1);
    assert_eq!(sent().matches(words).count(), 0);
}
