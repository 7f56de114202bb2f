//! Lorebook's operations, done locally on a store in a folder or in PostgreSQL.
//!
//! ```
//! use lorebook_api::{Api, GetContext, Remember, build};
//! use lorebook_engine::{Engine, Options};
//!
//! # fn main() -> lorebook_api::Result<()> {
//! # let home = tempfile::tempdir().unwrap();
//! let options = Options::new(home.path()).without_model();
//! let lorebook = Engine::open(options)?.local();
//! lorebook.remember(build!(Remember { scope: Some("global".into()), content: "Use tabs".into() }))?;
//! assert!(lorebook.context(GetContext::default())?.text.contains("Use tabs"));
//! # Ok(())
//! # }
//! ```
#![warn(missing_docs)]

mod auth;
mod checkout;
#[doc(hidden)]
pub mod config;
mod embedding;
mod facts;
mod idempotency;
mod ids;
mod jobs;
mod journal;
mod learning;
mod local_model;
mod op_context;
mod operations;
mod options;
mod paging;
mod present;
mod query;
#[doc(hidden)]
pub mod recovery;
mod rights;
mod scope;
mod search;
mod story;
#[doc(hidden)]
pub mod sync;
mod view;

use std::sync::Arc;

use lorebook_api::{Api, Result, Role, Surface, Timestamp};
use lorebook_core::settings::Settings;
use lorebook_store::{Attempt, Identity, Store};

#[doc(hidden)]
pub use auth::COOKIE_DAYS;
use embedding::Embedding;
use op_context::OpContext;
pub use options::{Access, Latency, Options};

/// Runs the manual's examples as tests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Manual;

/// An open store with its settings and its model. Cloning it is cheap, and threads may share it.
#[derive(Clone)]
pub struct Engine(Arc<Parts>);

struct Parts {
    store: Store,
    options: Options,
    settings: Arc<Settings>,
    embedding: Embedding,
    latency: Latency,
}

/// Where an operation gets the time.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Clock {
    /// The system's clock.
    #[default]
    System,
    /// Always this instant, for tests and simulations.
    Fixed(Timestamp),
}

impl Clock {
    /// The time, to the microsecond that a store keeps.
    pub fn now(self) -> Timestamp {
        lorebook_core::time::stored(match self {
            Self::System => Timestamp::now(),
            Self::Fixed(instant) => instant,
        })
    }
}

impl Engine {
    /// Opens the options' PostgreSQL database, or else the store in their home, creating what is missing. No model is
    /// loaded until one is needed.
    pub fn open(options: Options) -> Result<Self> {
        let settings = config::load(&options)?;
        let embedding = Embedding::new(&settings.embedding, &options)?;
        let store = match options.database_url() {
            Some(url) => Store::connect(url, &settings.postgres, options.store_options())?,
            None => options.create_home().and_then(|()| Store::open(&options.database(), options.store_options()))?,
        };
        Ok(Self(Arc::new(Parts { store, settings: Arc::new(settings), embedding, latency: options.latency, options })))
    }

    /// The operations, on behalf of the store's own user.
    pub fn local(&self) -> Local {
        Local {
            engine: self.clone(),
            settings: self.0.settings.clone(),
            identity: Identity::local(),
            surface: Surface::Library,
            clock: Clock::System,
            attempt: None,
        }
    }

    #[doc(hidden)]
    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// Where its store is, without any password.
    #[doc(hidden)]
    pub fn location(&self) -> String {
        self.0.store.location()
    }

    /// Downloads the embedding model now, if it is missing or damaged, rather than on first use.
    pub fn fetch_model(&self) -> Result<()> {
        self.0.embedding.fetch()
    }

    /// Loads the embedding model now, if one is configured, and embeds a word to see that it answers.
    pub fn load_model(&self) -> Result<()> {
        self.0.embedding.label().map_or(Ok(()), |_| self.0.embedding.of_query("ready").map(drop))
    }
}

/// The [`Api`] of an [`Engine`], for one user.
#[derive(Clone)]
pub struct Local {
    engine: Engine,
    settings: Arc<Settings>,
    identity: Identity,
    surface: Surface,
    clock: Clock,
    attempt: Option<Attempt>,
}

impl Local {
    /// Attributes changes to `surface`.
    #[doc(hidden)]
    #[must_use]
    pub fn through(self, surface: Surface) -> Self {
        Self { surface, ..self }
    }

    /// Takes the time from `clock`.
    #[must_use]
    pub fn with_clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// Acts for another user of the same organisation. The caller vouches for who that is.
    #[doc(hidden)]
    #[must_use]
    pub fn as_user(self, user: &str) -> Self {
        Self { identity: Identity { user: user.to_owned(), ..self.identity }, ..self }
    }

    /// Reads the settings again, for a process that outlives a `config set`. The model stays the one that was opened,
    /// and a file that has become unreadable changes nothing.
    #[doc(hidden)]
    #[must_use]
    pub fn with_current_settings(self) -> Self {
        let Ok(mut settings) = config::load(&self.engine.0.options) else { return self };
        settings.embedding = self.settings.embedding.clone();
        Self { settings: Arc::new(settings), ..self }
    }

    fn op_context(&self) -> OpContext<'_> {
        let Parts { store, embedding, latency, options, .. } = &*self.engine.0;
        OpContext {
            store,
            settings: &self.settings,
            options,
            embedding,
            latency: *latency,
            checkout: options.checkout.as_deref(),
            identity: &self.identity,
            surface: self.surface,
            now: self.clock.now(),
            attempt: self.attempt.as_ref(),
        }
    }
}

macro_rules! delegate {
    ($($(#[$doc:meta])* $name:ident($request:ident) -> $response:ident, for $role:ident $(, $repeat:ident)?;)+) => {
        impl Api for Local {
            $(fn $name(&self, request: lorebook_api::$request) -> Result<lorebook_api::$response> {
                let cx = self.op_context();
                rights::require(&cx, Role::$role, concat!("The operation `", stringify!($name), "`"))?;
                cx.store.retrying(request, |request| operations::$name(&cx, request)).map_err(|error| error.worded_for(cx.surface))
            })+
        }
    };
}

lorebook_api::with_operations!(delegate);
