//! What callers rely on, whatever the text.

use lorebook_core::Code;
use lorebook_models::{EMBEDDING_MODELS, Embedder, ModelSpec, RERANKER};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::{cache_with, cosine, dot, load};

#[test]
fn any_text_has_a_unit_vector_that_does_not_depend_on_its_batch() {
    for spec in &EMBEDDING_MODELS {
        let embedder = load(spec);
        let config = Config { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
        let batches = prop::collection::vec(prop_oneof![any::<String>(), "(?s).{0,40}", "[a-z #]{0,200}"], 0..5);
        let outcome = TestRunner::new(config).run(&batches, |texts| {
            let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
            let together = embedder.embed_passages(&texts).unwrap();
            prop_assert_eq!(together.len(), texts.len());
            for (text, vector) in texts.iter().zip(&together) {
                prop_assert_eq!(vector.len(), spec.dimensions);
                prop_assert!((dot(vector, vector) - 1.0).abs() < 1e-4);
                prop_assert_eq!(vector, &embedder.embed_passages(&[text]).unwrap()[0]);
            }
            Ok(())
        });
        outcome.unwrap();
    }
}

#[test]
fn a_huge_text_is_read_only_up_to_the_token_limit() {
    for spec in &EMBEDDING_MODELS {
        let embedder = load(spec);
        for unit in ["word ", "x", "語", "\u{301}", "?"] {
            let text = unit.repeat(1 << 20);
            assert!(embedder.tokens(&text).unwrap().len() <= spec.max_tokens);
            assert_eq!(embedder.embed_query(&text), embedder.embed_query(&format!("{text} and a late ending")));
        }
        assert_eq!(embedder.embed_query(&format!("{}kiln", " ".repeat(1 << 20))), embedder.embed_query("kiln"));
    }
}

#[test]
fn a_marker_in_the_text_is_only_text() {
    for spec in &EMBEDDING_MODELS {
        let tokens = load(spec).tokens("one [SEP] two </s> three").unwrap();
        let (close, inner) = tokens.split_last().unwrap();
        assert!(!inner.contains(close), "{}", spec.name);
    }
}

#[test]
fn an_english_question_finds_a_german_note() {
    let embedder = load(ModelSpec::find("paraphrase-multilingual-MiniLM-L12-v2").unwrap());
    let question = embedder.embed_query("When is the database backed up?").unwrap();
    let notes = ["Die Datenbank wird jeden Sonntag gesichert.", "When is the team lunch?"];
    let notes = embedder.embed_passages(&notes).unwrap();
    assert!(cosine(&question, &notes[0]) > cosine(&question, &notes[1]) + 0.2);
}

#[test]
fn the_reranker_takes_texts_of_any_length() {
    let reranker = cache_with(&RERANKER).reranker().unwrap();
    let long = "many words ".repeat(10_000);
    let scores =
        [reranker.score(&long, &[&long, ""]), reranker.score("", &[&long]), reranker.score("none", &[])].concat();
    assert!(scores.len() == 3 && scores.iter().all(|score| score.is_finite()));
}

#[test]
fn models_are_found_by_name_or_repository_in_any_case() {
    assert_eq!(ModelSpec::find("E5-Small-V2").unwrap(), ModelSpec::find("intfloat/e5-small-v2").unwrap());
    let error = ModelSpec::find(RERANKER.name).unwrap_err();
    assert_eq!(error.code, Code::ModelUnavailable);
    assert!(error.hint.contains("all-MiniLM-L6-v2"));
}
