//! A model on this machine: downloaded and loaded when first needed.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use lorebook_api::{Code, Error, Result};
use lorebook_core::settings::EmbeddingSettings;
use lorebook_models::{Mapped, ModelCache, ModelSpec};

use crate::options::OnDownload;
use crate::{Latency, Options};

/// How long after a failed download the next one waits.
const RETRY_AFTER: Duration = Duration::from_secs(120);
/// A failure that took this long is remembered on disk, so that every command does not wait for the same time-out.
const SLOW_FAILURE: Duration = Duration::from_secs(2);

pub struct LocalModel<M> {
    pub spec: &'static ModelSpec,
    open: Open<M>,
    cache: ModelCache,
    hub: Option<String>,
    may_download: bool,
    on_download: OnDownload,
    failure_mark: PathBuf,
    /// The last attempt to load it, and when that was.
    loaded: Mutex<Option<(Instant, Result<Arc<M>>)>>,
}

type Open<M> = fn(&ModelCache, &'static ModelSpec) -> Result<M>;

impl<M: Mapped> LocalModel<M> {
    pub fn new(spec: &'static ModelSpec, open: Open<M>, settings: &EmbeddingSettings, options: &Options) -> Self {
        Self {
            spec,
            open,
            cache: ModelCache::new(options.models_dir()),
            hub: options.model_hub.clone(),
            may_download: settings.download && options.may_download && options.latency == Latency::Normal,
            on_download: Arc::clone(&options.on_download),
            failure_mark: options.models_dir().join("download-failed"),
            loaded: Mutex::default(),
        }
    }

    pub fn is_downloaded(&self) -> bool {
        self.cache.has(self.spec)
    }

    pub fn is_loaded(&self) -> bool {
        matches!(*self.loaded.lock().unwrap_or_else(PoisonError::into_inner), Some((_, Ok(_))))
    }

    /// Whether there is a file for it, in whatever state.
    pub fn has_file(&self) -> bool {
        self.cache.path(self.spec).exists()
    }

    pub fn check_file(&self, may_fetch: bool) -> Result<()> {
        if may_fetch { self.fetch_again() } else { self.cache.check(self.spec) }
    }

    /// Downloads it now if it is missing, whatever has failed before.
    pub fn fetch_again(&self) -> Result<()> {
        self.fetch()?;
        *self.loaded.lock().unwrap_or_else(PoisonError::into_inner) = None;
        Ok(())
    }

    pub fn get(&self) -> Result<Arc<M>> {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        loaded.take_if(|(since, outcome)| match outcome {
            Ok(model) => !model.is_usable(),
            Err(_) => since.elapsed() > RETRY_AFTER || self.cache.has(self.spec),
        });
        let (_, outcome) = loaded.get_or_insert_with(|| (Instant::now(), self.load()));
        outcome.clone()
    }

    /// As [`Self::get`], but a download that is not done by `deadline` is left to go on by itself.
    pub fn get_by(self: &Arc<Self>, deadline: Instant) -> Result<Arc<M>>
    where
        M: Send + Sync + 'static,
    {
        if self.is_downloaded() {
            return self.get();
        }
        let (model, (sender, loaded)) = (Arc::clone(self), mpsc::channel());
        // Without a thread the sender is dropped, which ends the wait.
        let _ = std::thread::Builder::new().spawn(move || sender.send(model.get()));
        loaded.recv_timeout(deadline.saturating_duration_since(Instant::now())).unwrap_or_else(|_| {
            let message = format!("The download of {} did not finish in time.", self.spec.name);
            Err(Error::new(Code::ModelUnavailable, message, "Check the network, and try again."))
        })
    }

    fn load(&self) -> Result<Arc<M>> {
        let model = (self.open)(&self.cache, self.spec).or_else(|missing| {
            let failed_ago =
                self.failure_mark.metadata().and_then(|mark| mark.modified()).ok().and_then(|at| at.elapsed().ok());
            if !self.may_download || failed_ago.is_some_and(|ago| ago < RETRY_AFTER) {
                return Err(missing);
            }
            self.fetch().and_then(|()| (self.open)(&self.cache, self.spec))
        })?;
        Ok(Arc::new(model))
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
