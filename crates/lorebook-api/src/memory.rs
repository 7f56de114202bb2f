use std::collections::BTreeMap;

use crate::{Citation, Kind, Load, Outcome, Provenance, State, Timestamp, Visibility};

/// Free-form JSON that a caller keeps with a memory.
pub type Metadata = serde_json::Map<String, serde_json::Value>;

responses! {
    /// A memory as it stands today.
    pub struct Memory {
        /// Fixed for the memory's life.
        pub id: String,
        /// The name of its project, or `global`.
        pub scope: String,
        /// Unique among the scope's live memories.
        pub name: Option<String>,
        /// The one line that the index shows.
        pub description: Option<String>,
        /// Its text.
        pub content: String,
        /// How it reaches the model.
        pub load: Load,
        /// What sort of thing it is.
        pub kind: Kind,
        /// Its subject. A project's memory hides global ones of the same block, except in `general`.
        pub block: String,
        /// Lower-case labels to filter by.
        pub tags: Vec<String>,
        /// From 0 to 1, after fading.
        pub importance: f64,
        /// How often it has been a confident match or read by an agent.
        pub uses: u32,
        /// A pinned memory goes first, and never fades or expires.
        pub pinned: bool,
        /// Goes up by one with every change.
        pub version: u32,
        /// Where it is in its life.
        pub state: State,
        /// The id of the memory that replaced it.
        pub superseded_by: Option<String>,
        /// Its date has passed or nobody has touched it for too long, so it is not sent unasked.
        pub expired: bool,
        /// When it stops being true, if its author has said so.
        #[schemars(with = "Option<crate::Rfc3339>")]
        pub expires_at: Option<Timestamp>,
        /// Its importance has all but gone.
        pub faded: bool,
        /// A file that it cites has changed or gone.
        pub stale: bool,
        /// Patterns of the models that it loads for. Empty means every model.
        pub models: Vec<String>,
        /// Text added for one model, by that model's key.
        pub overlays: BTreeMap<String, String>,
        /// The files that it rests on.
        pub cites: Vec<Citation>,
        /// The globs of the files that it comes with.
        pub paths: Vec<String>,
        /// The caller's own data.
        pub metadata: Metadata,
        /// How Lorebook came by it.
        pub provenance: Provenance,
        /// How it turned out.
        pub outcome: Option<Outcome>,
        /// The user who saved it.
        pub owner: String,
        /// Who may see it.
        pub visibility: Visibility,
        /// The session that it came from.
        pub session: Option<String>,
        /// The speaker's role, such as `user`.
        pub role: Option<String>,
        /// The speaker's name.
        pub author: Option<String>,
        /// When it happened.
        #[schemars(with = "crate::Rfc3339")]
        pub at: Timestamp,
        /// The source's own id for it.
        #[serde(rename = "ref")]
        pub source_ref: Option<String>,
        /// When it was stored.
        #[schemars(with = "crate::Rfc3339")]
        pub created_at: Timestamp,
        /// When it was last edited.
        #[schemars(with = "crate::Rfc3339")]
        pub updated_at: Timestamp,
    }
}

impl Memory {
    /// Its name, or else its id.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.id)
    }
}
