//! Scores how well passages answer a query, by reading each together with it.

use lorebook_core::Result;

use crate::kernels::Available;
use crate::model::{Mapped, Model};
use crate::parallel;

/// The cross-encoder. It costs as much per passage as embedding the query and the passage would.
pub struct Reranker {
    model: Model,
}

impl Mapped for Reranker {
    fn is_usable(&self) -> bool {
        self.model.is_usable()
    }
}

impl Reranker {
    pub(crate) fn new(model: Model) -> Result<Self> {
        let model = model.fully_checked()?;
        if model.parts()?.classifier.is_none() {
            return Err(model.discard());
        }
        Ok(Self { model })
    }

    /// A logit for each passage, in order: about -11 for an unrelated one, and above zero for a likely answer.
    pub fn score(&self, query: &str, passages: &[&str]) -> Vec<f32> {
        let parts = self.model.parts().expect("checked on loading");
        let classifier = parts.classifier.as_ref().expect("checked on loading");
        let (scheme, max_tokens) = (self.model.spec.scheme, self.model.spec.max_tokens);
        let (open, close) = scheme.markers();
        let query = [&[open], &scheme.tokenize(&parts.vocabulary, query, max_tokens / 4)[..], &[close]].concat();
        let kernel = Available::fastest();
        parallel::map(passages, |passage| {
            let passage = scheme.tokenize(&parts.vocabulary, passage, max_tokens - query.len() - 1);
            let ids = [&query[..], &passage, &[close]].concat();
            classifier.score(&parts.encode(kernel, &ids, query.len())[0])
        })
    }
}
