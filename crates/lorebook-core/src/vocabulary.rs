//! The small closed sets of words that describe a memory.

use crate::{Error, Result, word_enum};

word_enum! {
    /// How a memory reaches the model.
    #[derive(Default)]
    pub enum Load as "load" {
        /// Its text is in the opening block.
        Always = "always",
        /// Its name and description are in the opening block, and its text is read on request.
        Index = "index",
        /// Its text is sent when recall finds it.
        #[default]
        Search = "search",
    }
}

word_enum! {
    /// Where a memory is in its life.
    #[derive(Default)]
    pub enum State as "state" {
        /// In use.
        #[default]
        Live = "live",
        /// Replaced by another memory, and kept as history.
        Superseded = "superseded",
        /// Forgotten, and restorable.
        Trashed = "trashed",
    }
}

word_enum! {
    /// Who may see a memory.
    #[derive(Default)]
    pub enum Visibility as "visibility" {
        /// Everyone who may see its scope.
        #[default]
        Shared = "shared",
        /// Its owner alone.
        Private = "private",
    }
}

word_enum! {
    /// How a decision or an attempt turned out.
    pub enum Outcome as "outcome" {
        /// It worked.
        Ok = "ok",
        /// It did not.
        Failed = "failed",
    }
}

/// Finds `word` among `known`, for [`word_enum!`].
#[doc(hidden)]
pub fn position_of(noun: &str, known: &[&str], word: &str) -> Result<usize> {
    let fold = |byte: u8| if byte == b'-' { b'_' } else { byte.to_ascii_lowercase() };
    let typed = word.trim();
    known.iter().position(|candidate| candidate.bytes().map(fold).eq(typed.bytes().map(fold))).ok_or_else(|| {
        let shown: String = typed.chars().take(40).collect();
        Error::invalid(format!("Unknown {noun} {shown:?}."), format!("Use one of: {}.", known.join(", ")))
    })
}

/// The JSON Schema of a word enum.
pub fn schema_of(words: &[&str]) -> schemars::Schema {
    schemars::json_schema!({ "type": "string", "enum": words })
}
