//! Where an engine keeps its files, and how it may behave.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use lorebook_api::{Code, Error, Result};
use lorebook_store::OpenOptions;

const DATABASE: &str = "LOREBOOK_DATABASE";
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

impl Latency {
    pub(crate) fn store_options(self) -> OpenOptions {
        match self {
            Self::Normal => OpenOptions { lock_timeout: Duration::from_secs(30), migrate: true },
            Self::Low => OpenOptions { lock_timeout: Duration::from_millis(100), migrate: false },
        }
    }
}

/// What [`crate::Engine::open`] needs.
#[derive(Clone)]
pub struct Options {
    home: PathBuf,
    variables: HashMap<String, String>,
    pub(crate) latency: Latency,
    pub(crate) on_download: OnDownload,
}

impl Options {
    /// Uses the folder `home`, and takes nothing from the environment.
    pub fn new(home: impl Into<PathBuf>) -> Self {
        Self {
            home: home.into(),
            variables: HashMap::new(),
            latency: Latency::Normal,
            on_download: Arc::new(|_, _, _| ()),
        }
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
        let options = Self { variables: ours.collect(), ..Self::new(home) };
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
        self.variables.insert(name.to_owned(), value.to_owned());
        self
    }

    /// Keeps the memories in the PostgreSQL database at `url`, as `LOREBOOK_DATABASE` does.
    #[must_use]
    pub fn with_database(self, url: &str) -> Self {
        self.with_variable(DATABASE, url)
    }

    /// The URL of the PostgreSQL database, if one is used. It may hold a password.
    pub fn database_url(&self) -> Option<&str> {
        self.variable(DATABASE)
    }

    /// Sets how much an operation may hold up its caller.
    #[doc(hidden)]
    #[must_use]
    pub fn with_latency(self, latency: Latency) -> Self {
        Self { latency, ..self }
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
        let cache = || Some(dirs::cache_dir()?.join("lorebook").join("models"));
        self.variable("LOREBOOK_MODELS").map(PathBuf::from).or_else(cache).unwrap_or_else(|| self.home.join("models"))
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

    #[doc(hidden)]
    pub fn latency(&self) -> Latency {
        self.latency
    }

    #[doc(hidden)]
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }
}
