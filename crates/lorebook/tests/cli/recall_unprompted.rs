//! How often unprompted recall is right, on the model-labelled prompts in `bench/ranking/prompts`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, each};

const HELD_OUT: [&str; 2] = ["held-out/firmware", "held-out/clinic"];

fn file(project: &str, part: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../bench/ranking/prompts/{project}.{part}.jsonl"))
}

fn lines(project: &str, part: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(file(project, part)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn holding(sandbox: Sandbox, project: &str) -> Sandbox {
    sandbox.import(lines(project, "turns"));
    sandbox
}

/// The ids of what `context` would send with this prompt. These stores have nothing for the opening block.
fn sent(sandbox: &Sandbox, prompt: &str) -> Vec<String> {
    each(&sandbox.json(&["context", "--prompt", prompt])["included"], "id")
}

/// The share of the memories sent that were relevant, and of the prompts with a relevant memory that got one.
fn precision_and_recall(sandbox: fn() -> Sandbox) -> (f64, f64) {
    let (mut memories, mut relevant, mut answerable, mut answered) = (0, 0, 0, 0);
    for project in HELD_OUT {
        let sandbox = holding(sandbox(), project);
        let stored = &sandbox.json(&["list", "--limit", "100"])["memories"];
        let refs: HashMap<String, String> = each(stored, "id").into_iter().zip(each(stored, "ref")).collect();
        for prompt in lines(project, "questions") {
            let evidence = prompt["evidence"].as_array().unwrap();
            let sent = sent(&sandbox, prompt["question"].as_str().unwrap());
            let right = sent.iter().filter(|id| evidence.contains(&json!(refs[*id]))).count();
            memories += sent.len();
            relevant += right;
            answerable += usize::from(!evidence.is_empty());
            answered += usize::from(right > 0);
        }
    }
    println!("{relevant} of {memories} memories were relevant; {answered} of {answerable} prompts got one");
    (relevant as f64 / memories as f64, answered as f64 / answerable as f64)
}

#[test]
fn held_out_prompts_get_what_is_relevant_and_little_else() {
    let (precision, recall) = precision_and_recall(Sandbox::with_model);
    assert!(precision >= 0.9 && recall >= 0.7, "precision {precision:.3}, recall {recall:.3}");
}

#[test]
fn on_keywords_alone_it_says_less_and_is_as_right() {
    let (precision, recall) = precision_and_recall(Sandbox::new);
    assert!(precision >= 0.9 && recall >= 0.2, "precision {precision:.3}, recall {recall:.3}");
}

#[test]
fn noise_gets_nothing_and_an_unknown_subject_nothing_confident() {
    for sandbox in [Sandbox::new(), Sandbox::with_model()] {
        let sandbox = holding(sandbox, "tuning/storefront");
        for noise in ["ok thanks", "continue", "run the tests", "what is 2+2?", "👍", "?"] {
            assert!(sent(&sandbox, noise).is_empty(), "{noise}");
        }
        let results = &sandbox.json(&["recall", "how is our Kubernetes ingress configured?"])["results"];
        assert!(results.as_array().unwrap().iter().all(|result| result["confident"] == false));
    }
}

#[test]
fn a_report_that_matches_brings_the_reply_that_solved_it() {
    let sandbox = holding(Sandbox::with_model(), "tuning/pipeline");
    let context = sandbox.json(&["context", "--prompt", "the nightly export ran twice last Sunday"]);
    assert!(context["text"].as_str().unwrap().contains("daylight saving"), "{context}");
}

#[test]
fn a_faded_memory_needs_a_stronger_match() {
    let sandbox = holding(Sandbox::with_model(), "tuning/storefront");
    let (loose, close) =
        ("How long until a logged-in user gets signed out?", "How long do login sessions live in Redis?");
    assert_eq!((sent(&sandbox, loose).len(), sent(&sandbox, close).len()), (1, 1));
    let later = sandbox.after_days(120);
    assert_eq!((sent(&later, loose).len(), sent(&later, close).len()), (0, 1));
    assert!(later.recall(loose)[0].starts_with("Login sessions"));
}

#[test]
fn a_saved_fact_comes_before_talk_about_it_and_an_assistant_is_heard() {
    let sandbox = holding(Sandbox::with_model(), "tuning/storefront");
    let talk = [
        "Which port was staging on again? I can never remember the staging port.",
        "I could not find the staging port in the repository, but the staging config may name it.",
        "Yesterday staging was down, so I tried every port I could think of.",
        "Staging seems to be up now, whichever port it uses.",
    ];
    let turn = |(n, content)| {
        let role = if n % 2 == 0 { "user" } else { "assistant" };
        json!({"kind": "turn", "session": "talk", "role": role, "content": content})
    };
    sandbox.remember("Staging port: 8443", "");
    sandbox.import(talk.into_iter().enumerate().map(turn));
    assert_eq!(sandbox.recall("which port is staging on?")[0], "Staging port: 8443");
    assert!(sandbox.recall("where did we have an N+1 query?")[0].starts_with("It was an N+1 query"));
}
