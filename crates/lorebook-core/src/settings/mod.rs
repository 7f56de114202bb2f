//! Every number and switch that a user can change, with its default.

mod table;
mod value;

pub use table::{Setting, TABLE};

use crate::distil::DistilSettings;
use crate::fading::Decay;
use crate::insights::InsightSettings;
use crate::tidy::JobSettings;
use crate::{Code, Error, Load, Result, Timestamp, word_enum};
use value::{Names, Parse, Positive};

word_enum! {
    /// Where a setting's value came from.
    #[derive(Default)]
    pub enum Source as "source" {
        /// Nobody set it.
        #[default]
        Default = "default",
        /// `config.toml`.
        Config = "config",
        /// An environment variable.
        Environment = "environment",
        /// A `[models."PATTERN"]` table in `config.toml`.
        Model = "model",
        /// The session's own settings.
        Session = "session",
    }
}

#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub limits: Limits,
    pub context: ContextSettings,
    pub retention: Retention,
    pub embedding: EmbeddingSettings,
    pub capture: CaptureSettings,
    pub hook: HookSettings,
    pub decay: Decay,
    pub jobs: JobSettings,
    pub insights: InsightSettings,
    pub distil: DistilSettings,
    pub server: ServerSettings,
    pub postgres: PostgresSettings,
    /// Session settings for models that match a pattern, in the order written.
    pub models: Vec<ModelSettings>,
    /// The keys that were set, and by what. A later entry wins.
    sources: Vec<(String, Source)>,
}

#[derive(Debug, Clone)]
pub struct Limits {
    pub always_chars: usize,
    pub index_chars: usize,
    pub search_chars: usize,
    pub always_count: usize,
    pub index_count: usize,
    pub advise_share: f64,
    pub index_tokens: usize,
    pub note_chars: usize,
    pub notes_chars: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            always_chars: 2_000,
            index_chars: 8_192,
            search_chars: 1 << 20,
            always_count: 200,
            index_count: 200,
            advise_share: 0.8,
            index_tokens: 2_500,
            note_chars: 1_500,
            notes_chars: 3_000,
        }
    }
}

impl Limits {
    /// The longest content that a tier takes.
    pub fn chars(&self, load: Load) -> usize {
        match load {
            Load::Always => self.always_chars,
            Load::Index => self.index_chars,
            Load::Search => self.search_chars,
        }
    }

    /// How many live memories a scope may hold in a tier, if it is capped.
    pub fn count(&self, load: Load) -> Option<usize> {
        match load {
            Load::Always => Some(self.always_count),
            Load::Index => Some(self.index_count),
            Load::Search => None,
        }
    }
}

#[derive(Debug, Clone)]
pub struct ServerSettings {
    pub requests: usize,
    pub workers: usize,
    pub request_seconds: usize,
}

impl Default for ServerSettings {
    fn default() -> Self {
        Self { requests: 256, workers: 8, request_seconds: 30 }
    }
}

#[derive(Debug, Clone)]
pub struct ContextSettings {
    pub budget: usize,
    pub items: usize,
    pub index_share: f64,
    pub inherited_share: f64,
    pub recall_items: usize,
    pub recall_chars: usize,
    pub model: Option<String>,
    pub mute: Vec<String>,
    pub preload: Vec<String>,
    pub subagents: bool,
    /// Whether facts on one subject are dated, ordered and sent together.
    pub link_facts: bool,
}

impl Default for ContextSettings {
    fn default() -> Self {
        Self {
            budget: 10_000,
            items: 50,
            index_share: 0.3,
            inherited_share: 0.2,
            recall_items: 2,
            recall_chars: 1_500,
            model: None,
            mute: Vec::new(),
            preload: Vec::new(),
            subagents: false,
            link_facts: true,
        }
    }
}

#[derive(Debug, Clone)]
pub struct CaptureSettings {
    pub enabled: bool,
    pub sensitive_files: Vec<String>,
}

impl Default for CaptureSettings {
    fn default() -> Self {
        Self { enabled: true, sensitive_files: Vec::new() }
    }
}

#[derive(Debug, Clone)]
pub struct HookSettings {
    pub deadline_ms: usize,
    pub reopen_turns: usize,
}

impl Default for HookSettings {
    fn default() -> Self {
        Self { deadline_ms: 1_000, reopen_turns: 20 }
    }
}

#[derive(Debug, Clone, Default)]
pub struct ModelSettings {
    pub pattern: String,
    pub budget: Option<usize>,
    pub mute: Option<Vec<String>>,
    pub preload: Option<Vec<String>>,
}

#[derive(Debug, Clone)]
pub struct Retention {
    pub days: usize,
    pub turn_days: Option<usize>,
    pub warn_days: usize,
    pub receipt_days: usize,
    pub sessions: usize,
    pub receipts: usize,
}

impl Default for Retention {
    fn default() -> Self {
        Self { days: 365, turn_days: None, warn_days: 30, receipt_days: 90, sessions: 100_000, receipts: 2_000 }
    }
}

impl Retention {
    /// Receipts older than this are no longer kept.
    pub fn receipts_since(&self, now: Timestamp) -> Timestamp {
        crate::time::days_before(now, self.receipt_days)
    }
}

#[derive(Debug, Clone)]
pub struct EmbeddingSettings {
    /// `None` is the default local model.
    pub model: Option<String>,
    pub download: bool,
    pub endpoint: Option<String>,
    pub batch: usize,
    pub timeout_seconds: usize,
}

impl Default for EmbeddingSettings {
    fn default() -> Self {
        Self { model: None, download: true, endpoint: None, batch: 64, timeout_seconds: 20 }
    }
}

#[derive(Debug, Clone)]
pub struct PostgresSettings {
    pub pool_size: usize,
}

impl Default for PostgresSettings {
    fn default() -> Self {
        Self { pool_size: 16 }
    }
}

impl Settings {
    /// Sets `key` from its written form, or refuses it by name.
    pub fn set(&mut self, key: &str, value: &str, source: Source) -> Result<()> {
        let outcome = match model_key(key) {
            Some((pattern, field)) => self.set_for_model(pattern, field, value),
            None => (Setting::find(key)?.set)(self, value.trim()),
        };
        outcome.map_err(|expected| {
            let message = format!("The setting {key} cannot be {:?}.", crate::text::clip(value, 60));
            Error::new(Code::InvalidSetting, message, format!("Use {expected}."))
        })?;
        self.sources.push((key.to_owned(), source));
        Ok(())
    }

    /// Checks the rules that span several settings.
    pub fn check(&self) -> Result<()> {
        if self.context.index_share + self.context.inherited_share > 1.0 {
            let message = "The settings context.index_share and context.inherited_share add up to more than 1.";
            return Err(Error::new(Code::InvalidSetting, message, "Lower one of them."));
        }
        Ok(())
    }

    pub fn source_of(&self, key: &str) -> Source {
        self.sources.iter().rev().find(|(set, _)| set == key).map_or(Source::Default, |&(_, source)| source)
    }

    fn set_for_model(&mut self, pattern: &str, field: &str, value: &str) -> Result<(), String> {
        crate::model::check_pattern(pattern).map_err(|_| "a model pattern such as claude-* or small")?;
        let position = self.models.iter().position(|model| model.pattern == pattern).unwrap_or_else(|| {
            self.models.push(ModelSettings { pattern: pattern.to_owned(), ..ModelSettings::default() });
            self.models.len() - 1
        });
        let model = &mut self.models[position];
        match field {
            "budget" => model.budget = Some(Positive::parse(value)?),
            "mute" => model.mute = Some(Names::parse(value)?),
            "preload" => model.preload = Some(Names::parse(value)?),
            _ => return Err("budget, mute or preload as the last part of the key".into()),
        }
        Ok(())
    }
}

/// Splits `models.PATTERN.FIELD`. The pattern may hold dots of its own.
pub fn model_key(key: &str) -> Option<(&str, &str)> {
    key.strip_prefix("models.")?.rsplit_once('.')
}
