//! Fetches and runs Lorebook's embedding and reranking models, and asks language models. Internal: use `lorebook-api`.
//!
//! [`ModelCache::fetch`] downloads a model once and prepares a single file from it: int8 weights in the order that
//! the kernels read them, and a vocabulary that is already a hash table. Loading maps that file and parses nothing.

mod cache;
mod catalogue;
mod chat;
mod download;
mod embedder;
mod encoder;
mod endpoint;
mod kernels;
mod model;
mod parallel;
mod reranker;
mod sections;
mod text;

pub use cache::ModelCache;
pub use catalogue::{DEFAULT_MODEL, EMBEDDING_MODELS, ModelFile, ModelSpec, RERANKER, Thresholds};
pub use chat::{Failure, LanguageModel, Reply};
pub use embedder::{Embedder, LocalEmbedder};
pub use endpoint::EndpointEmbedder;
pub use kernels::instruction_set;
pub use model::Mapped;
pub use reranker::Reranker;

use lorebook_core::{Code, Error};

fn unavailable(message: impl Into<String>, hint: impl Into<String>) -> Error {
    Error::new(Code::ModelUnavailable, message, hint)
}
