//! Where an engine keeps its files, and how it may behave.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use lorebook_api::{Code, Error, Result};
use lorebook_core::distil::DistilSettings;
use lorebook_core::settings::TABLE;
use lorebook_models::LanguageModel;
use lorebook_store::OpenOptions;

/// In the home: the URL that `setup` was run with.
const SAVED_DATABASE: &str = "database-url";

/// Told a model's name, and the bytes fetched so far and in all.
pub(crate) type OnDownload = Arc<dyn Fn(&str, u64, u64) + Send + Sync>;

/// How much an operation may hold up its caller.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[doc(hidden)]
pub enum Latency {
    /// Wait for locks, fetch a missing model, upgrade an old store and catch up on the index.
    #[default]
    Normal,
    /// Do none of that. For hooks, which must never delay an agent.
    Low,
}

/// Which server or member the command line acts through. The engine itself reads none of this.
#[doc(hidden)]
#[derive(Clone, Default)]
pub struct Access {
    pub server: Option<String>,
    pub token: Option<String>,
    pub allow_http: bool,
    pub org: Option<String>,
    pub user: Option<String>,
}

/// What [`crate::Engine::open`] needs.
#[derive(Clone)]
pub struct Options {
    home: PathBuf,
    models_dir: Option<PathBuf>,
    database_url: Option<String>,
    #[doc(hidden)]
    pub access: Access,
    pub(crate) model_hub: Option<String>,
    pub(crate) embedding_api_key: Option<String>,
    distil_api_key: Option<String>,
    pub(crate) uses_model: bool,
    pub(crate) may_download: bool,
    /// Values that beat `config.toml`, by their setting's key.
    pub(crate) overrides: HashMap<&'static str, String>,
    pub(crate) latency: Latency,
    is_mid_turn: bool,
    pub(crate) checkout: Option<String>,
    pub(crate) on_download: OnDownload,
}

impl Options {
    /// Uses the folder `home`, and takes nothing from the environment.
    pub fn new(home: impl Into<PathBuf>) -> Self {
        Self {
            home: home.into(),
            models_dir: None,
            database_url: None,
            access: Access::default(),
            model_hub: None,
            embedding_api_key: None,
            distil_api_key: None,
            uses_model: true,
            may_download: true,
            overrides: HashMap::new(),
            latency: Latency::Normal,
            is_mid_turn: false,
            checkout: None,
            on_download: Arc::new(|_, _, _| ()),
        }
    }

    /// Has reads in a project also see the memories that this checkout of it shares.
    #[doc(hidden)]
    #[must_use]
    pub fn in_checkout(self, checkout: &Path) -> Self {
        Self { checkout: Some(crate::checkout::key_of(checkout)), ..self }
    }

    /// As the command line does: `home`, else `LOREBOOK_HOME`, else the platform's data folder, with the
    /// environment's `LOREBOOK_*` and `HF_ENDPOINT`.
    pub fn from_environment(home: Option<PathBuf>) -> Result<Self> {
        let named = || std::env::var_os("LOREBOOK_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
        let home = home.or_else(named).or_else(|| Some(dirs::data_local_dir()?.join("lorebook"))).ok_or_else(|| {
            Error::new(
                Code::StoreUnavailable,
                "This system has no data folder.",
                "Choose one with --home or LOREBOOK_HOME.",
            )
        })?;
        let variables =
            std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        let ours = variables.filter(|(name, _)| name.starts_with("LOREBOOK_") || name == "HF_ENDPOINT");
        let options = ours.fold(Self::new(home), |options, (name, value)| options.with_variable(&name, &value));
        let saved = options.home.join(SAVED_DATABASE);
        if options.database_url().is_some() || !saved.exists() {
            return Ok(options);
        }
        let url = std::fs::read_to_string(&saved).map_err(|cause| Error::file("read", &saved, cause))?;
        Ok(options.with_database(url.trim()))
    }

    /// Makes the PostgreSQL database the home's, for processes that do not have this one's environment.
    #[doc(hidden)]
    pub fn save_database(&self) -> Result<()> {
        let Some(url) = self.database_url() else { return Ok(()) };
        self.create_home()?;
        let (path, mut file) = (self.home.join(SAVED_DATABASE), std::fs::OpenOptions::new());
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
        let written =
            file.write(true).create(true).truncate(true).open(&path).and_then(|mut file| writeln!(file, "{url}"));
        written.map_err(|cause| Error::file("write", &path, cause))
    }

    /// Acts as if an environment variable were set, such as `LOREBOOK_MODELS` or `LOREBOOK_CONTEXT_BUDGET`.
    #[must_use]
    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        let value = Some(value.to_owned()).filter(|value| !value.is_empty());
        match name {
            "LOREBOOK_MODELS" => self.models_dir = value.map(PathBuf::from),
            "LOREBOOK_DATABASE" => self.database_url = value,
            "LOREBOOK_SERVER" => self.access.server = value,
            "LOREBOOK_TOKEN" => self.access.token = value,
            "LOREBOOK_ALLOW_HTTP" => self.access.allow_http = matches!(value.as_deref(), Some("1" | "true")),
            "LOREBOOK_ORG" => self.access.org = value,
            "LOREBOOK_AS_USER" => self.access.user = value,
            "LOREBOOK_EMBEDDING_API_KEY" => self.embedding_api_key = value,
            "LOREBOOK_DISTIL_API_KEY" => self.distil_api_key = value,
            "HF_ENDPOINT" => self.model_hub = value,
            _ => {
                if let Some(setting) = TABLE.iter().find(|setting| setting.variable() == name) {
                    self.overrides.remove(setting.key);
                    self.overrides.extend(value.map(|value| (setting.key, value)));
                }
            }
        }
        self
    }

    /// Works on keywords alone, whichever embedding model the settings name.
    #[must_use]
    pub fn without_model(self) -> Self {
        Self { uses_model: false, ..self }
    }

    /// Never downloads a missing model of its own accord.
    #[must_use]
    pub fn without_downloads(self) -> Self {
        Self { may_download: false, ..self }
    }

    /// Keeps the models in `folder`, as `LOREBOOK_MODELS` does.
    #[must_use]
    pub fn with_models_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { models_dir: Some(folder.into()), ..self }
    }

    /// Keeps the memories in the PostgreSQL database at `url`, as `LOREBOOK_DATABASE` does.
    #[must_use]
    pub fn with_database(self, url: &str) -> Self {
        Self { database_url: Some(url.to_owned()).filter(|url| !url.is_empty()), ..self }
    }

    /// The URL of the PostgreSQL database, if one is used. It may hold a password.
    pub fn database_url(&self) -> Option<&str> {
        self.database_url.as_deref()
    }

    /// Sets how much an operation may hold up its caller.
    #[doc(hidden)]
    #[must_use]
    pub fn with_latency(self, latency: Latency) -> Self {
        Self { latency, ..self }
    }

    /// Says that an agent is in the middle of a turn, so that another hook will open the store soon.
    #[doc(hidden)]
    #[must_use]
    pub fn mid_turn(self, is_mid_turn: bool) -> Self {
        Self { is_mid_turn, ..self }
    }

    pub(crate) fn store_options(&self) -> OpenOptions {
        let can_wait = self.latency == Latency::Normal;
        let lock_timeout = if can_wait { Duration::from_secs(30) } else { Duration::from_millis(100) };
        OpenOptions { lock_timeout, migrate: can_wait, keep_log: self.is_mid_turn }
    }

    /// Reports a model's download: its name, and the bytes fetched so far and in all.
    #[must_use]
    pub fn on_download(self, report: impl Fn(&str, u64, u64) + Send + Sync + 'static) -> Self {
        Self { on_download: Arc::new(report), ..self }
    }

    /// The folder of the database and `config.toml`.
    pub fn home(&self) -> &Path {
        &self.home
    }

    /// The folder of the models. It is outside the home, so that a throwaway home downloads nothing.
    pub fn models_dir(&self) -> PathBuf {
        // Cleaners empty the caches on macOS, and a hook never downloads.
        let usual = if cfg!(target_os = "macos") { dirs::data_dir } else { dirs::cache_dir };
        let cache = || Some(usual()?.join("lorebook").join("models"));
        self.models_dir.clone().or_else(cache).unwrap_or_else(|| self.home.join("models"))
    }

    #[doc(hidden)]
    pub fn database(&self) -> PathBuf {
        self.home.join("lorebook.db")
    }

    /// Creates the home, for its owner alone.
    #[doc(hidden)]
    pub fn create_home(&self) -> Result<()> {
        let mut folder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&self.home).map_err(|cause| {
            let message = format!("Cannot create the home {}: {cause}.", self.home.display());
            Error::new(Code::StoreUnavailable, message, "Choose another folder with --home or LOREBOOK_HOME.")
        })
    }

    /// The model that distils, or what is missing for it.
    #[doc(hidden)]
    pub fn language_model(&self, settings: &DistilSettings) -> Result<LanguageModel> {
        LanguageModel::new(settings, self.distil_api_key.as_deref(), &self.home)
    }

    #[doc(hidden)]
    pub fn latency(&self) -> Latency {
        self.latency
    }
}
