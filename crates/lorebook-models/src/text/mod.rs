//! Turns text into a model's token ids.
//!
//! A general tokeniser library spends longer parsing its vocabulary than a whole recall takes, so the two schemes
//! that the catalogue needs are implemented here, over a table that is ready to use when mapped.

mod unigram;
mod vocabulary;
mod wordpiece;

pub use vocabulary::Vocabulary;

/// No more of a text than this is examined, which bounds the time spent on text that yields few tokens.
const MAX_TEXT_BYTES: usize = 32 * 1024;

/// How a model splits text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scheme {
    /// Uncased BERT.
    WordPiece,
    /// XLM-RoBERTa's SentencePiece.
    Unigram,
}

impl Scheme {
    /// The ids that open and close a sequence.
    pub fn markers(self) -> (u32, u32) {
        match self {
            Self::WordPiece => (wordpiece::OPEN, wordpiece::CLOSE),
            Self::Unigram => (unigram::OPEN, unigram::CLOSE),
        }
    }

    /// The first `limit` tokens of `text`. A marker spelled out in the text, such as `[SEP]`, is ordinary text.
    pub fn tokenize(self, vocabulary: &Vocabulary, text: &str, limit: usize) -> Vec<u32> {
        let mut ids = match self {
            Self::WordPiece => wordpiece::tokenize(vocabulary, examined_part(text), limit),
            Self::Unigram => unigram::tokenize(vocabulary, examined_part(text), limit),
        };
        ids.truncate(limit);
        ids
    }
}

/// The part of `text` that can affect its tokens.
pub fn examined_part(text: &str) -> &str {
    let text = text.trim_start();
    &text[..text.floor_char_boundary(MAX_TEXT_BYTES)]
}
