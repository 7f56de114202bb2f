//! Text in, unit vector out.

use std::sync::{Mutex, MutexGuard, PoisonError};

use lorebook_core::Result;

use crate::encoder::WIDTH;
use crate::kernels::Available;
use crate::model::{Mapped, Model, Parts};
use crate::text::examined_part;
use crate::{Thresholds, parallel};

/// Maps any text to a vector of length one. A text's vector does not depend on what it is batched with.
pub trait Embedder: Send + Sync {
    /// Identifies the vector space. Vectors with different labels must never be compared.
    fn label(&self) -> &str;

    /// What cosines mean in this space.
    fn thresholds(&self) -> Thresholds;

    /// The vector to search with.
    fn embed_query(&self, text: &str) -> Result<Vec<f32>>;

    /// The vectors to store, in the order of `texts`.
    fn embed_passages(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>>;
}

/// A model that runs in this process. It reads a text's first [`max_tokens`](crate::ModelSpec::max_tokens) tokens.
pub struct LocalEmbedder {
    model: Model,
    kernel: Available,
    /// A hook searches with a prompt and then stores it, and so need run the model only once.
    last_query: Mutex<Option<Encoded>>,
}

struct Encoded {
    tokens: Vec<u32>,
    vector: Vec<f32>,
}

impl Mapped for LocalEmbedder {
    fn is_usable(&self) -> bool {
        self.model.is_usable()
    }
}

impl LocalEmbedder {
    pub(crate) fn new(model: Model) -> Self {
        Self { model, kernel: Available::fastest(), last_query: Mutex::default() }
    }

    /// The instruction sets that this processor has, fastest first.
    pub fn instruction_sets() -> Vec<&'static str> {
        Available::all().map(Available::name).collect()
    }

    /// Runs on the named one of [`Self::instruction_sets`] instead of the fastest.
    pub fn with_instruction_set(self, name: &str) -> Option<Self> {
        Some(Self { kernel: Available::all().find(|kernel| kernel.name() == name)?, ..self })
    }

    /// The token ids that the model reads for `text`, without a prefix.
    pub fn tokens(&self, text: &str) -> Result<Vec<u32>> {
        Ok(self.sequence(&self.model.parts()?, text))
    }

    fn sequence(&self, parts: &Parts, text: &str) -> Vec<u32> {
        let spec = self.model.spec;
        let (open, close) = spec.scheme.markers();
        [&[open], &spec.scheme.tokenize(&parts.vocabulary, text, spec.max_tokens - 2)[..], &[close]].concat()
    }

    fn prefixed(&self, parts: &Parts, prefix: &str, text: &str) -> Vec<u32> {
        self.sequence(parts, &[prefix, examined_part(text)].concat())
    }

    fn last_query(&self) -> MutexGuard<'_, Option<Encoded>> {
        self.last_query.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn embed(&self, parts: &Parts, ids: &[u32]) -> Result<Vec<f32>> {
        if !parts.words.are_intact(ids) {
            return Err(self.model.discard());
        }
        let mut pooled = vec![0.0; WIDTH];
        for state in &parts.encode(self.kernel, ids, ids.len()) {
            pooled.iter_mut().zip(state).for_each(|(sum, value)| *sum += value);
        }
        unit_length(pooled).ok_or_else(|| self.model.discard())
    }
}

impl Embedder for LocalEmbedder {
    fn label(&self) -> &str {
        self.model.spec.label()
    }

    fn thresholds(&self) -> Thresholds {
        self.model.spec.thresholds
    }

    fn embed_query(&self, text: &str) -> Result<Vec<f32>> {
        let parts = self.model.parts()?;
        let tokens = self.prefixed(&parts, self.model.spec.query_prefix, text);
        let vector = self.embed(&parts, &tokens)?;
        *self.last_query() = Some(Encoded { tokens, vector: vector.clone() });
        Ok(vector)
    }

    fn embed_passages(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let parts = self.model.parts()?;
        let vectors = parallel::map(texts, |text| {
            let tokens = self.prefixed(&parts, self.model.spec.passage_prefix, text);
            let known = self.last_query().as_ref().filter(|last| last.tokens == tokens).map(|last| last.vector.clone());
            known.map_or_else(|| self.embed(&parts, &tokens), Ok)
        });
        vectors.into_iter().collect()
    }
}

/// `vector` scaled to length one, or `None` if it has no direction.
pub(crate) fn unit_length(mut vector: Vec<f32>) -> Option<Vec<f32>> {
    let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt();
    vector.iter_mut().for_each(|value| *value /= length);
    length.is_normal().then_some(vector)
}
