//! Agreement with the reference tokenisers and float models. `bench/run reference_fixture` writes the fixtures.

use lorebook_models::{EMBEDDING_MODELS, Embedder, LocalEmbedder, ModelSpec, RERANKER};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::{cache_with, cosine, default_spec, load};

#[derive(Deserialize)]
struct Embedded {
    tokens: Vec<u32>,
    vector: Vec<f32>,
}

#[derive(Deserialize)]
struct Scored {
    query: String,
    score: f32,
}

fn fixture<T: DeserializeOwned>(name: &str) -> Vec<T> {
    let lines = std::fs::read_to_string(format!("{}/tests/fixtures/{name}.jsonl", env!("CARGO_MANIFEST_DIR"))).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Each text with what the reference made of it.
fn cases<T: DeserializeOwned>(spec: &ModelSpec) -> Vec<(String, T)> {
    let (texts, references) = (fixture::<String>("texts"), fixture::<T>(spec.name));
    assert!(!texts.is_empty() && texts.len() == references.len());
    texts.into_iter().zip(references).collect()
}

fn assert_vectors_agree(spec: &ModelSpec, embedder: &LocalEmbedder, label: &str) {
    for (text, reference) in cases::<Embedded>(spec) {
        let agreement = cosine(&embedder.embed_passages(&[&text]).unwrap()[0], &reference.vector);
        assert!(agreement >= 0.99, "{label}: cosine {agreement} for {text:?}");
    }
}

#[test]
fn tokens_match_the_reference_tokenisers() {
    for spec in &EMBEDDING_MODELS {
        let embedder = load(spec);
        for (text, reference) in cases::<Embedded>(spec) {
            let tokens = embedder.tokens(&format!("{}{text}", spec.passage_prefix)).unwrap();
            assert_eq!(tokens, reference.tokens, "{}: {text:?}", spec.name);
        }
    }
}

#[test]
fn every_model_agrees_with_its_float_original() {
    for spec in &EMBEDDING_MODELS {
        assert_vectors_agree(spec, &load(spec), spec.name);
    }
}

#[test]
fn every_instruction_set_agrees_with_onnxruntime() {
    for name in LocalEmbedder::instruction_sets() {
        assert_vectors_agree(default_spec(), &load(default_spec()).with_instruction_set(name).unwrap(), name);
    }
}

#[test]
fn the_reranker_agrees_with_its_float_original() {
    let reranker = cache_with(&RERANKER).reranker().unwrap();
    let cases = cases::<Scored>(&RERANKER);
    let passages: Vec<&str> = cases.iter().map(|(text, _)| text.as_str()).collect();
    let scores = reranker.score(&cases[0].1.query, &passages);
    assert_eq!(scores.len(), cases.len());
    for (score, (text, reference)) in scores.iter().zip(&cases) {
        assert!((score - reference.score).abs() < 0.3, "{score} instead of {} for {text:?}", reference.score);
    }
}
