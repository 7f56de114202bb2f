//! The bar that a match must clear to be sent to a model that did not ask for it.

use super::keywords::Match;
use super::question::Question;

/// Whether the query says enough for anything to be a confident answer to it.
pub fn is_specific(question: &Question) -> bool {
    question.terms.len() >= 2
}

/// Meaning and words must agree. With no vector to go on, nearly all the words must be there.
pub fn is_confident(words: &Match, cosine: Option<f32>, confident_cosine: f32) -> bool {
    match cosine {
        Some(cosine) => cosine >= confident_cosine && words.coverage >= 0.3,
        None => words.coverage >= 0.75 && words.terms.count_ones() >= 2,
    }
}
