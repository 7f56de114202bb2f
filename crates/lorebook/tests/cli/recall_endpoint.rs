//! An OpenAI-compatible embeddings endpoint in place of the local model, and what happens when a model changes or fails.

#[allow(dead_code)]
#[path = "../../../lorebook-models/tests/models/server.rs"]
pub mod server;

use serde_json::{Value, json};
use server::{Reply, Request, Server};

use crate::sandbox::Sandbox;

/// The mock model knows these subjects, each by words that share no term.
const SUBJECTS: [[&str; 2]; 3] = [["kiln", "furnace"], ["invoice", "bill"], ["dog", "hound"]];
const NOTES: [&str; 3] = ["kiln code is 71", "invoices go out monthly", "the dog sleeps outside"];

fn inputs(request: &Request) -> Vec<String> {
    serde_json::from_value(serde_json::from_slice::<Value>(&request.body).unwrap()["input"].take()).unwrap()
}

/// Gives each subject a dimension, counting from `first`. Vectors of two `first`s mislead if they are compared.
fn embeddings(request: &Request, width: usize, first: usize) -> Reply {
    let item = |(index, text): (usize, &String)| {
        let subject = SUBJECTS.iter().position(|words| words.iter().any(|word| text.contains(word)));
        let mut vector = vec![0.0; width];
        vector[subject.map_or(width - 1, |subject| (first + subject) % SUBJECTS.len())] = 1.0;
        json!({"index": index, "embedding": vector})
    };
    Reply::new(200, json!({"data": Vec::from_iter(inputs(request).iter().enumerate().map(item))}).to_string())
}

fn serving(width: usize, first: usize) -> Server {
    Server::start(move |request, _| embeddings(request, width, first))
}

fn using(sandbox: &Sandbox, server: &Server, model: &str) -> Sandbox {
    sandbox.with("LOREBOOK_EMBEDDING_ENDPOINT", &format!("{}/v1", server.url)).with("LOREBOOK_EMBEDDING_MODEL", model)
}

fn import(sandbox: &Sandbox, notes: impl IntoIterator<Item = impl Into<String>>) {
    sandbox.import(notes.into_iter().map(|note| json!({"content": note.into(), "load": "search"})));
}

#[track_caller]
fn assert_found_by_meaning(sandbox: &Sandbox) {
    for ([_, other_word], note) in SUBJECTS.into_iter().zip(NOTES) {
        let answer = sandbox.json(&["recall", other_word]);
        assert_eq!((&answer["results"][0]["content"], &answer["warnings"]), (&json!(note), &json!([])));
    }
}

#[test]
fn an_import_keeps_to_the_batch_limit_and_waits_out_a_429() {
    let server = Server::start(|request, before| match (before, inputs(request).len()) {
        (0, _) => Reply::with_header(429, "Retry-After", "0"),
        (_, 5..) => Reply::new(413, r#"{"error": {"message": "At most 4 inputs."}}"#),
        _ => embeddings(request, 8, 0),
    });
    let sandbox = using(&Sandbox::new(), &server, "mock")
        .with("LOREBOOK_EMBEDDING_BATCH", "16")
        .with("LOREBOOK_EMBEDDING_API_KEY", "made-up-key-4417");
    import(&sandbox, (0..40).map(|n| format!("filler {n}")).chain(NOTES.map(String::from)));

    assert_eq!(sandbox.json(&["status"])["unembedded"], 0);
    assert_found_by_meaning(&sandbox);
    for request in server.requests() {
        assert_eq!(request.path, "/v1/embeddings");
        assert_eq!(request.authorization.as_deref(), Some("Bearer made-up-key-4417"));
        assert!(inputs(&request).len() <= 16);
    }
    assert!(sandbox.files_holding("made-up-key-4417").is_empty());
}

#[test]
fn a_save_that_could_not_be_embedded_is_found_by_keyword_and_embedded_later() {
    let failing = Server::start(|_, _| Reply::with_header(503, "Retry-After", "0"));
    let silent = Server::start(|_, _| Reply::Silence);
    for (server, reason) in [(failing, "answered 503"), (silent, "did not answer in time")] {
        let sandbox = using(&Sandbox::new(), &server, "mock").with("LOREBOOK_EMBEDDING_TIMEOUT_SECONDS", "1");
        sandbox.remember(NOTES[0], "");
        let answer = sandbox.json(&["recall", "kiln"]);
        assert_eq!((&answer["results"][0]["content"], &answer["keywords_only"]), (&json!(NOTES[0]), &json!(true)));
        assert!(answer["warnings"][0].as_str().unwrap().contains(reason), "{answer}");
        assert_eq!(sandbox.json(&["status"])["unembedded"], 1);

        let mended = using(&sandbox, &serving(8, 0), "mock").with("LOREBOOK_EMBEDDING_TIMEOUT_SECONDS", "20");
        assert_eq!(mended.recall("furnace"), [NOTES[0]]);
        assert_eq!(mended.json(&["status"])["unembedded"], 0);
    }
}

#[test]
fn another_model_is_noticed_whatever_its_width() {
    let sandbox = Sandbox::new();
    import(&using(&sandbox, &serving(8, 0), "first"), NOTES);
    // The last keeps its name: some servers run whatever model they were started with.
    for (model, width, first) in [("first", 8, 0), ("same-width", 8, 1), ("wider", 12, 2), ("wider", 20, 0)] {
        assert_found_by_meaning(&using(&sandbox, &serving(width, first), model));
    }
}

#[test]
fn keywords_work_while_a_large_store_is_embedded_again() {
    let sandbox = Sandbox::new();
    let notes = (0..100).map(|n| format!("filler {n}")).chain(NOTES.map(String::from));
    import(&using(&sandbox, &serving(8, 0), "first"), notes.chain((100..200).map(|n| format!("filler {n}"))));

    let swapped = using(&sandbox, &serving(8, 1), "second");
    let answer = swapped.json(&["recall", "kiln code"]);
    assert_eq!(answer["results"][0]["content"], NOTES[0]);
    assert!(answer["warnings"][0].as_str().unwrap().contains("no vector yet"), "{answer}");
    // Each recall embeds some.
    for _ in 0..3 {
        swapped.recall("kiln code");
    }
    assert_found_by_meaning(&swapped);
}
