//! A memory as it is stored. What callers see, with today's importance and flags, is worked out from this.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Kind, Load, MemoryId, Outcome, Provenance, ScopeId, State, Timestamp, Visibility, digest};

/// The id and the name of the scope that every project inherits.
pub const GLOBAL: &str = "global";
/// The block that overrides nothing.
pub const GENERAL: &str = "general";

/// One version of a memory. Its JSON is what history and exports hold.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub id: MemoryId,
    pub scope: ScopeId,
    pub owner: String,
    pub visibility: Visibility,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    pub content: String,
    pub load: Load,
    pub kind: Kind,
    pub block: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    pub pinned: bool,
    /// Patterns of the models that it loads for. Empty means every model.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub models: Vec<String>,
    /// Text added for one model, by that model's key.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub overlays: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cites: Vec<Citation>,
    /// Globs of the files that it comes with, relative to the checkout.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    #[serde(skip_serializing_if = "serde_json::Map::is_empty")]
    pub metadata: serde_json::Map<String, serde_json::Value>,
    /// Written even if empty, which tells the record from one of format 1.
    pub provenance: Provenance,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    /// When it stops being true, if its author has said so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<Timestamp>,

    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// Lower case, such as `user` or `assistant`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    /// When it happened, which may be long before it was stored.
    pub at: Timestamp,
    /// The source's own id for it.
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub source_ref: Option<String>,
    /// What recognises it when its source is read again, whatever edits it has had since.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_key: Option<String>,
    /// Whether an agent saved it, and the user has not worded it since.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub by_agent: bool,
    /// Whether its author allowed a secret in it. Format 1 did not record that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allows_secret: Option<bool>,

    pub state: State,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub superseded_by: Option<MemoryId>,
    pub version: u32,
    pub created_at: Timestamp,
    /// When it was last edited.
    pub updated_at: Timestamp,
    pub usage: Usage,
}

/// What use does to a memory. It changes without making a new version.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// The importance at `importance_at`. Today's value is computed from the two, and never written back.
    pub importance: f64,
    pub importance_at: Timestamp,
    pub uses: u32,
    /// When it was last edited, confirmed or read. Retention counts from here.
    pub touched_at: Timestamp,
}

impl Usage {
    /// A memory's usage when it is first stored. Importance starts halfway unless its author says otherwise.
    pub fn new(importance: Option<f64>, now: Timestamp) -> Self {
        Self { importance: importance.unwrap_or(0.5), importance_at: now, uses: 0, touched_at: now }
    }
}

/// A file that a memory rests on, as it was when the memory was saved or confirmed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Citation {
    /// Relative to the project's folder if the file is inside it, else absolute.
    pub path: String,
    /// The SHA-256 of the file, in hex.
    pub digest: String,
}

impl Record {
    /// Its name, or else its id: what a person types to reach it.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.id)
    }

    pub fn is_global(&self) -> bool {
        self.scope.is_global()
    }

    pub fn is_live(&self) -> bool {
        self.state == State::Live
    }

    /// Whether its own expiry date has passed.
    pub fn has_lapsed(&self, now: Timestamp) -> bool {
        self.expires_at.is_some_and(|expiry| expiry <= now)
    }

    /// Whether its metadata has each key of `wanted`, with an equal value.
    pub fn has_metadata(&self, wanted: &serde_json::Map<String, serde_json::Value>) -> bool {
        // JSON does not tell 1 from 1.0, but a float cannot hold every id.
        let is_equal = |own: &serde_json::Value, value: &serde_json::Value| {
            own == value || (own.is_f64() || value.is_f64()) && own.as_f64() == value.as_f64()
        };
        wanted.iter().all(|(key, value)| self.metadata.get(key).is_some_and(|own| is_equal(own, value)))
    }

    /// Equal for two memories whose content differs only in letter case and spacing.
    pub fn content_key(&self) -> String {
        let folded = self.content.to_lowercase();
        digest::key(&folded.split_whitespace().collect::<Vec<_>>())
    }

    /// Whether the two differ only in spacing, and in the letter case of plain words. `-v` is not `-V`.
    pub fn says_the_same_as(&self, other: &Self) -> bool {
        let is_plain = |word: &str| {
            let letters = word.trim_end_matches(['.', ',', ':', ';', '!', '?']);
            (letters.len() > 1 || "aAiI".contains(letters)) && letters.chars().all(|c| c.is_alphabetic() || c == '\'')
        };
        let spelling = |word: &str| if is_plain(word) { word.to_lowercase() } else { word.to_owned() };
        self.content.split_whitespace().map(spelling).eq(other.content.split_whitespace().map(spelling))
    }

    /// Whether it is tied to the file at `path`, or cites it. A glob without a folder holds in every one.
    pub fn is_about_file(&self, path: &str) -> bool {
        let matches = |glob: &String| {
            let glob = glob.trim_start_matches("./").trim_matches('/');
            let glob = format!("{}{glob}", if glob.contains('/') { "" } else { "**/" });
            let compiled =
                globset::GlobBuilder::new(&glob).literal_separator(true).build().map(|glob| glob.compile_matcher());
            compiled.is_ok_and(|glob| std::path::Path::new(path).ancestors().any(|above| glob.is_match(above)))
        };
        // Most globs can be ruled out by their start, without being compiled.
        let may_match = |glob: &&String| {
            !glob.contains('/')
                || path.starts_with(
                    glob.trim_start_matches(['.', '/'])
                        .split(['*', '?', '[', '{'])
                        .next()
                        .unwrap_or_default()
                        .trim_end_matches('/'),
                )
                || glob.starts_with('.')
        };
        self.cites.iter().any(|citation| citation.path == path) || self.paths.iter().filter(may_match).any(matches)
    }

    /// Whether the two reach the same people and models in the same way, so that one could stand for the other.
    pub fn has_settings_of(&self, other: &Self) -> bool {
        (self.load, self.kind, self.visibility, self.pinned) == (other.load, other.kind, other.visibility, other.pinned)
            && (&self.name, &self.description, &self.block) == (&other.name, &other.description, &other.block)
            && (&self.models, &self.cites, &self.paths) == (&other.models, &other.cites, &other.paths)
    }
}
