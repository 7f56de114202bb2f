//! A session, and the settings in force for it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Budget;
use crate::settings::{ModelSettings, Settings, Source};
use crate::{ScopeId, Timestamp, digest, model};

/// A conversation that has asked for context.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Session {
    /// The caller's own id for it.
    pub id: String,
    pub scope: ScopeId,
    /// The model that it last named.
    pub model: Option<String>,
    pub mute: Option<Vec<String>>,
    pub preload: Option<Vec<String>>,
    pub budget: Option<usize>,
    /// The most that its host accepts at once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cap: Option<Budget>,
    /// How often it has been compacted. Only deliveries made since then are still in the conversation.
    pub epoch: u32,
    pub compacted_at: Option<Timestamp>,
    /// Turns since the last compaction.
    pub turns: u32,
    /// Where its agent is at work.
    #[serde(default)]
    pub origin: crate::capture::Origin,
    /// The lessons that the project's instruction files state already.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub instructed: Vec<String>,
    /// The repository's branches that have not been merged, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub open_branches: Option<Vec<String>>,
    /// Whether its host does not say which files the agent reads.
    #[serde(default)]
    pub lacks_file_hooks: bool,
    /// How often it has been asked to save a rule.
    #[serde(default)]
    pub nudges: u32,
    pub started_at: Timestamp,
    pub active_at: Timestamp,
}

/// The short id that a block shows, by which a tool call can name its session.
pub fn handle_of(session_id: &str) -> String {
    digest::derived_id('s', &[session_id])
}

/// The handle of a session that is named by its id or by its handle.
pub fn as_handle(session: &str) -> String {
    if digest::is_id('s', session) { session.to_owned() } else { handle_of(session) }
}

/// A value and where it came from.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
#[schemars(inline)]
pub struct Sourced<T> {
    /// The value in force.
    pub value: T,
    /// What set it.
    pub source: Source,
}

/// The settings in force for a session.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SessionSettings {
    /// Memories hidden from its context, recall and reads.
    pub mute: Sourced<Vec<String>>,
    /// Memories whose whole text it gets.
    pub preload: Sourced<Vec<String>>,
    /// Characters in its opening block.
    pub budget: Sourced<usize>,
}

impl Session {
    /// Whether `branch` is a feature branch that has been merged or deleted.
    pub fn has_merged(&self, branch: &str) -> bool {
        let is_closed = self.open_branches.as_ref().is_some_and(|open| open.iter().all(|name| name != branch));
        is_closed && crate::capture::is_feature_branch(branch)
    }

    /// Whether what was made on `branch` may not hold where this session is.
    pub fn is_away_from(&self, branch: &str) -> bool {
        let is_elsewhere = self.origin.branch.as_ref().is_some_and(|own| own != branch);
        is_elsewhere && crate::capture::is_feature_branch(branch) && !self.has_merged(branch)
    }

    /// The model that it named, or else the configured one.
    pub fn model_in<'a>(&'a self, settings: &'a Settings) -> Option<&'a str> {
        self.model.as_deref().or(settings.context.model.as_deref())
    }

    /// The tables whose pattern matches its model, the last written first.
    pub fn model_tables<'a>(&'a self, settings: &'a Settings) -> impl Iterator<Item = &'a ModelSettings> {
        settings
            .models
            .iter()
            .rev()
            .filter(|table| self.model_in(settings).is_some_and(|id| model::matches(&table.pattern, id)))
    }

    /// Each value from the session, else the last matching model table that sets it, else the general settings.
    pub fn settings_in(&self, settings: &Settings) -> SessionSettings {
        let tables: Vec<_> = self.model_tables(settings).collect();
        let general = &settings.context;
        let source = |key| settings.source_of(key);
        SessionSettings {
            mute: choose(&self.mute, tables.iter().map(|t| &t.mute), &general.mute, source("context.mute")),
            preload: choose(
                &self.preload,
                tables.iter().map(|t| &t.preload),
                &general.preload,
                source("context.preload"),
            ),
            budget: choose(&self.budget, tables.iter().map(|t| &t.budget), &general.budget, source("context.budget")),
        }
    }

    /// Notes that the earlier blocks and turns have left the conversation.
    pub fn compact(&mut self, now: Timestamp) {
        self.epoch += 1;
        self.compacted_at = Some(now);
        self.turns = 0;
    }
}

fn choose<'a, T: Clone + 'a>(
    own: &Option<T>,
    for_model: impl Iterator<Item = &'a Option<T>>,
    general: &T,
    general_source: Source,
) -> Sourced<T> {
    let (value, source) = match (own, for_model.flatten().next()) {
        (Some(value), _) => (value, Source::Session),
        (None, Some(value)) => (value, Source::Model),
        (None, None) => (general, general_source),
    };
    Sourced { value: value.clone(), source }
}
