//! The embedding model, loaded when first needed. Without it everything still works on keywords.

use std::sync::Arc;
use std::time::{Duration, Instant};

use lorebook_api::{Code, Error, Result};
use lorebook_core::Record;
use lorebook_core::search::{Probe, pack_vectors, passages};
use lorebook_core::settings::EmbeddingSettings;
use lorebook_models::{
    DEFAULT_MODEL, Embedder, EndpointEmbedder, LocalEmbedder, ModelCache, ModelSpec, RERANKER, Reranker, Thresholds,
};
use lorebook_store::Vectors;

use crate::local_model::LocalModel;
use crate::{Latency, Options};

const DEFAULT_ENDPOINT_MODEL: &str = "text-embedding-3-small";

#[derive(Clone)]
pub struct Embedding {
    source: Source,
    deadline: Option<Instant>,
    /// The cross-encoder of deep recall.
    pub reranker: Arc<LocalModel<Reranker>>,
}

#[derive(Clone)]
enum Source {
    Off,
    Local(Arc<LocalModel<LocalEmbedder>>),
    Endpoint(Arc<EndpointEmbedder>),
}

/// A query's vector, with what is known of the model that made it.
#[derive(Clone)]
pub struct QueryEmbedding {
    pub probe: Probe,
    pub label: String,
    pub thresholds: Thresholds,
}

/// A memory's vectors.
pub struct Embedded {
    packed: Vec<u8>,
    label: String,
}

impl Embedded {
    pub fn vectors(&self) -> Vectors<'_> {
        Vectors { label: &self.label, packed: &self.packed }
    }
}

impl Embedding {
    pub fn new(settings: &EmbeddingSettings, options: &Options) -> Result<Self> {
        let bad_setting = |error: Error| Error::new(Code::InvalidSetting, format!("In embedding: {error}"), error.hint);
        let source = match (settings.model.as_deref(), &settings.endpoint) {
            _ if !options.uses_model => Source::Off,
            (Some(model), _) if model.eq_ignore_ascii_case("none") => Source::Off,
            (model, Some(url)) => {
                let key = options.embedding_api_key.clone();
                let timeout = match options.latency {
                    Latency::Normal => Duration::from_secs(settings.timeout_seconds as u64),
                    Latency::Low => Duration::from_millis(400),
                };
                let endpoint =
                    EndpointEmbedder::new(url, model.unwrap_or(DEFAULT_ENDPOINT_MODEL), key, settings.batch, timeout);
                Source::Endpoint(Arc::new(endpoint.map_err(bad_setting)?))
            }
            (model, None) => {
                let spec = ModelSpec::find(model.unwrap_or(DEFAULT_MODEL)).map_err(bad_setting)?;
                Source::Local(Arc::new(LocalModel::new(spec, ModelCache::embedder, settings, options)))
            }
        };
        let reranker = Arc::new(LocalModel::new(&RERANKER, |cache, _| cache.reranker(), settings, options));
        Ok(Self { source, deadline: None, reranker })
    }

    /// The same model, for a caller who does not wait for the network beyond `deadline`.
    pub fn until(&self, deadline: Option<Instant>) -> Self {
        Self { deadline, ..self.clone() }
    }

    /// What the model's vectors are labelled with. It loads nothing.
    pub fn label(&self) -> Option<&str> {
        match &self.source {
            Source::Off => None,
            Source::Local(local) => Some(local.spec.label()),
            Source::Endpoint(endpoint) => Some(endpoint.label()),
        }
    }

    /// The label, unless it is an endpoint's, which may come to stand for another model.
    pub fn local_label(&self) -> Option<&str> {
        self.label().filter(|_| matches!(self.source, Source::Local(_)))
    }

    /// Whether it can be used without a download.
    pub fn is_ready(&self) -> bool {
        match &self.source {
            Source::Off => false,
            Source::Local(local) => local.is_downloaded(),
            Source::Endpoint(_) => true,
        }
    }

    /// Whether this process has a local model in memory.
    pub fn is_loaded(&self) -> bool {
        matches!(&self.source, Source::Local(local) if local.is_loaded())
    }

    pub fn fetch(&self) -> Result<()> {
        if let Source::Local(local) = &self.source {
            local.fetch_again()?;
        }
        Ok(())
    }

    pub fn check_files(&self, may_fetch: bool) -> Result<()> {
        let embedder = match &self.source {
            Source::Local(local) => local.check_file(may_fetch),
            Source::Off | Source::Endpoint(_) => Ok(()),
        };
        embedder.and(if self.reranker.has_file() { self.reranker.check_file(may_fetch) } else { Ok(()) })
    }

    /// Whether the model's closeness to `text` means anything by itself. That takes a model that has been calibrated,
    /// and one that reads the script.
    pub fn can_judge(&self, text: &str) -> bool {
        let label = self.label().unwrap_or_default().to_lowercase();
        let is_calibrated =
            lorebook_models::EMBEDDING_MODELS.iter().any(|spec| label.contains(&spec.name.to_lowercase()));
        let (latin, other): (Vec<char>, Vec<char>) =
            text.chars().filter(|c| c.is_alphabetic()).partition(|c| *c < '\u{250}');
        is_calibrated && (label.contains("multilingual") || other.len() * 4 <= latin.len())
    }

    /// What the model's cosines mean. It loads nothing.
    pub fn thresholds(&self) -> Option<Thresholds> {
        match &self.source {
            Source::Off => None,
            Source::Local(local) => Some(local.spec.thresholds),
            Source::Endpoint(endpoint) => Some(endpoint.thresholds()),
        }
    }

    /// The cosine that `text` has with unrelated ones, if the model can judge it.
    pub fn unrelated_to(&self, text: &str) -> Option<f32> {
        self.thresholds().filter(|_| self.can_judge(text)).map(|thresholds| thresholds.unrelated)
    }

    pub fn embedder(&self) -> Result<Arc<dyn Embedder>> {
        match (&self.source, self.deadline) {
            (Source::Off, _) => {
                let hint = "Run `lorebook config unset embedding.model` to use one.";
                Err(Error::new(Code::ModelUnavailable, "No embedding model is configured.", hint))
            }
            (Source::Local(local), None) => Ok(local.get()?),
            (Source::Local(local), Some(deadline)) => Ok(local.get_by(deadline)?),
            (Source::Endpoint(endpoint), None) => Ok(endpoint.clone()),
            (Source::Endpoint(endpoint), Some(deadline)) => Ok(Arc::new(endpoint.until(deadline))),
        }
    }

    pub fn of_query(&self, text: &str) -> Result<QueryEmbedding> {
        let embedder = self.embedder()?;
        let probe = Probe::new(&embedder.embed_query(text)?);
        Ok(QueryEmbedding { probe, label: embedder.label().to_owned(), thresholds: embedder.thresholds() })
    }

    /// The vectors of each record, in order.
    pub fn of_records(&self, records: &[Record]) -> Result<Vec<Embedded>> {
        let embedder = self.embedder()?;
        let passages: Vec<Vec<String>> = records.iter().map(passages).collect();
        let texts: Vec<&str> = passages.iter().flatten().map(String::as_str).collect();
        let mut vectors = embedder.embed_passages(&texts)?.into_iter();
        let embedded = passages.iter().map(|passages| {
            let own: Vec<Vec<f32>> = vectors.by_ref().take(passages.len()).collect();
            Embedded { packed: pack_vectors(&own), label: embedder.label().to_owned() }
        });
        Ok(embedded.collect())
    }
}
