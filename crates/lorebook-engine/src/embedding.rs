//! The embedding model, loaded when first needed. Without it everything still works on keywords.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use lorebook_api::{Code, Error, Result};
use lorebook_core::Record;
use lorebook_core::search::{Probe, pack_vectors, passages};
use lorebook_core::settings::EmbeddingSettings;
use lorebook_models::{DEFAULT_MODEL, Embedder, EndpointEmbedder, ModelCache, ModelSpec, Thresholds};
use lorebook_store::Vectors;

use crate::options::OnDownload;
use crate::{Options, Pace};

/// How long after a failed download the next one waits.
const RETRY_AFTER: Duration = Duration::from_secs(120);
/// A failure that took this long is remembered on disk, so that every command does not wait for the same time-out.
const SLOW_FAILURE: Duration = Duration::from_secs(2);
const DEFAULT_ENDPOINT_MODEL: &str = "text-embedding-3-small";

pub struct Embedding {
    source: Source,
}

enum Source {
    Off,
    Local(LocalModel),
    Endpoint(Arc<dyn Embedder>),
}

struct LocalModel {
    spec: &'static ModelSpec,
    cache: ModelCache,
    hub: Option<String>,
    may_download: bool,
    on_download: OnDownload,
    failure_mark: PathBuf,
    /// The last attempt to load it, and when that was.
    loaded: Mutex<Option<(Instant, Loaded)>>,
}

type Loaded = Result<Arc<dyn Embedder>>;

/// A query's vector, with what is known of the model that made it.
pub struct Meaning {
    pub probe: Probe,
    pub label: String,
    pub thresholds: Thresholds,
}

/// A memory's vectors.
pub struct Embedded {
    packed: Vec<u8>,
    /// Its first passage as a query, for finding its like.
    pub meaning: Meaning,
}

impl Embedded {
    pub fn vectors(&self) -> Vectors<'_> {
        Vectors { label: &self.meaning.label, packed: &self.packed }
    }
}

impl Embedding {
    pub fn new(settings: &EmbeddingSettings, options: &Options) -> Result<Self> {
        let bad_setting = |error: Error| Error::new(Code::InvalidSetting, format!("In embedding: {error}"), error.hint);
        let source = match (settings.model.as_deref(), &settings.endpoint) {
            (Some(model), _) if model.eq_ignore_ascii_case("none") => Source::Off,
            (model, Some(url)) => {
                let key = options.variable("LOREBOOK_EMBEDDING_API_KEY").map(str::to_owned);
                let timeout = match options.pace {
                    Pace::Patient => Duration::from_secs(settings.timeout_seconds as u64),
                    Pace::Hurried => Duration::from_millis(400),
                };
                let endpoint =
                    EndpointEmbedder::new(url, model.unwrap_or(DEFAULT_ENDPOINT_MODEL), key, settings.batch, timeout);
                Source::Endpoint(Arc::new(endpoint.map_err(bad_setting)?))
            }
            (model, None) => Source::Local(LocalModel {
                spec: ModelSpec::find(model.unwrap_or(DEFAULT_MODEL)).map_err(bad_setting)?,
                cache: ModelCache::new(options.models()),
                hub: options.variable("HF_ENDPOINT").map(str::to_owned),
                may_download: settings.download && options.pace == Pace::Patient,
                on_download: Arc::clone(&options.on_download),
                failure_mark: options.models().join("download-failed"),
                loaded: Mutex::default(),
            }),
        };
        Ok(Self { source })
    }

    /// What the model's vectors are labelled with. It loads nothing.
    pub fn label(&self) -> Option<&str> {
        match &self.source {
            Source::Off => None,
            Source::Local(local) => Some(local.spec.label()),
            Source::Endpoint(endpoint) => Some(endpoint.label()),
        }
    }

    /// Whether it can be used without a download.
    pub fn is_ready(&self) -> bool {
        match &self.source {
            Source::Off => false,
            Source::Local(local) => local.cache.has(local.spec),
            Source::Endpoint(_) => true,
        }
    }

    pub fn fetch(&self) -> Result<()> {
        if let Source::Local(local) = &self.source {
            local.fetch()?;
            *local.loaded.lock().unwrap_or_else(PoisonError::into_inner) = None;
        }
        Ok(())
    }

    pub fn embedder(&self) -> Result<Arc<dyn Embedder>> {
        match &self.source {
            Source::Off => {
                let hint = "Run `lorebook config unset embedding.model` to use one.";
                Err(Error::new(Code::ModelUnavailable, "No embedding model is configured.", hint))
            }
            Source::Local(local) => local.embedder(),
            Source::Endpoint(endpoint) => Ok(Arc::clone(endpoint)),
        }
    }

    pub fn of_query(&self, text: &str) -> Result<Meaning> {
        let embedder = self.embedder()?;
        Ok(meaning(&*embedder, &embedder.embed_query(text)?))
    }

    /// The vectors of each record, in order.
    pub fn of_records(&self, records: &[Record]) -> Result<Vec<Embedded>> {
        let embedder = self.embedder()?;
        let passages: Vec<Vec<String>> = records.iter().map(passages).collect();
        let texts: Vec<&str> = passages.iter().flatten().map(String::as_str).collect();
        let mut vectors = embedder.embed_passages(&texts)?.into_iter();
        let embedded = passages.iter().map(|passages| {
            let own: Vec<Vec<f32>> = vectors.by_ref().take(passages.len()).collect();
            Embedded {
                packed: pack_vectors(&own),
                meaning: meaning(&*embedder, own.first().map_or(&[], Vec::as_slice)),
            }
        });
        Ok(embedded.collect())
    }
}

fn meaning(embedder: &dyn Embedder, vector: &[f32]) -> Meaning {
    Meaning { probe: Probe::new(vector), label: embedder.label().to_owned(), thresholds: embedder.thresholds() }
}

impl LocalModel {
    fn embedder(&self) -> Result<Arc<dyn Embedder>> {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        loaded.take_if(|(since, outcome)| {
            outcome.is_err() && (since.elapsed() > RETRY_AFTER || self.cache.has(self.spec))
        });
        let (_, outcome) = loaded.get_or_insert_with(|| (Instant::now(), self.load()));
        outcome.clone()
    }

    fn load(&self) -> Result<Arc<dyn Embedder>> {
        let embedder = self.cache.embedder(self.spec).or_else(|missing| {
            let failed_ago =
                self.failure_mark.metadata().and_then(|mark| mark.modified()).ok().and_then(|at| at.elapsed().ok());
            if !self.may_download || failed_ago.is_some_and(|ago| ago < RETRY_AFTER) {
                return Err(missing);
            }
            self.fetch().and_then(|()| self.cache.embedder(self.spec))
        })?;
        Ok(Arc::new(embedder))
    }

    fn fetch(&self) -> Result<()> {
        let started = Instant::now();
        let report = |done, total| (self.on_download)(self.spec.name, done, total);
        self.cache.fetch(self.spec, self.hub.as_deref(), &report).inspect_err(|_| {
            if started.elapsed() > SLOW_FAILURE {
                let _ = std::fs::write(&self.failure_mark, "");
            }
        })
    }
}
