use crate::{Citation, Kind, Load, Metadata, Outcome, Timestamp, Visibility};

requests! {
    /// A memory to save. Only `content` and a scope are required.
    pub struct Remember {
        /// Where to save it.
        pub scope: Option<String>,
        /// Its text.
        pub content: String,
        /// 1 to 64 of `a-z 0-9 _ -`. Made from the description if absent.
        pub name: Option<String>,
        /// One line of at most 200 characters.
        pub description: Option<String>,
        /// By default `index` with a description, `always` for a fact, preference or procedure, else `search`.
        pub load: Option<Load>,
        /// What sort of thing it is.
        pub kind: Kind,
        /// Its subject, such as `style`.
        pub block: Option<String>,
        /// Labels to filter by.
        pub tags: Vec<String>,
        /// From 0 to 1; 0.5 by default.
        pub importance: Option<f64>,
        /// Put it first, and never let it fade or expire.
        pub pinned: bool,
        /// Load it only for models that match one of these patterns.
        pub models: Vec<String>,
        /// The files that it rests on.
        pub cites: Vec<Citation>,
        /// Globs from the repository's root. It is delivered when the agent first reads or edits such a file.
        pub paths: Vec<String>,
        /// The git branch that it is made on. By default it is the session's.
        pub branch: Option<String>,
        /// The name or id of a memory that it replaces, and whose privacy and model patterns it takes by default.
        pub supersedes: Option<String>,
        /// Supersede the memory that has this `name`, if there is one.
        pub upsert: bool,
        /// When it stops being true, and is no longer sent or recalled. A date means its start, in UTC.
        #[serde(deserialize_with = "lorebook_core::time::read_start")]
        #[schemars(with = "Option<crate::Rfc3339>")]
        pub expires_at: Option<Timestamp>,
        /// With `supersedes`: refuse unless that memory is still at this version.
        pub if_version: Option<u32>,
        /// With `supersedes`: take `name`, `block`, `models` and `pinned` as they are given, even if empty.
        pub exact: bool,
        /// The caller's own data.
        pub metadata: Metadata,
        /// How it turned out.
        pub outcome: Option<Outcome>,
        /// By default preferences and turns are private, and the rest shared.
        pub visibility: Option<Visibility>,
        /// The id or handle of the session that it comes from.
        pub session: Option<String>,
        /// The speaker's role.
        pub role: Option<String>,
        /// The speaker's name.
        pub author: Option<String>,
        /// When it happened; now by default. A date such as 2026-03-01 means its start, in UTC.
        #[serde(deserialize_with = "lorebook_core::time::read_start")]
        #[schemars(with = "Option<crate::Rfc3339>")]
        pub at: Option<Timestamp>,
        /// The source's own id for it.
        #[serde(rename = "ref")]
        pub source_ref: Option<String>,
        /// Save it even if it seems to hold a secret.
        pub allow_secret: bool,
    }

    /// Memories to save as one change. If one is refused, none is saved.
    pub struct RememberBatch {
        /// The scope of them all.
        pub scope: Option<String>,
        /// The memories.
        pub memories: Vec<Remember>,
        /// The session that they come from.
        pub session: Option<String>,
    }

    /// Changes to a memory. What is absent stays as it is.
    pub struct Edit {
        /// The memory's own scope.
        pub scope: Option<String>,
        /// Its name or id.
        #[serde(rename = "ref")]
        pub reference: String,
        /// Refuse unless it is still at this version.
        pub if_version: Option<u32>,
        /// Its new text, or with `overlay` that model's added text.
        pub content: Option<String>,
        /// A model whose overlay `content` sets. Empty content removes the overlay.
        pub overlay: Option<String>,
        /// Its new name. Empty removes it.
        pub name: Option<String>,
        /// Its new description. Empty removes it.
        pub description: Option<String>,
        /// Its new tier.
        pub load: Option<Load>,
        /// Its new kind.
        pub kind: Option<Kind>,
        /// Its new block.
        pub block: Option<String>,
        /// Replaces its tags.
        pub tags: Option<Vec<String>>,
        /// Its new importance.
        pub importance: Option<f64>,
        /// Pins or unpins it.
        pub pinned: Option<bool>,
        /// Replaces its model patterns.
        pub models: Option<Vec<String>>,
        /// Replaces its citations.
        pub cites: Option<Vec<Citation>>,
        /// The globs of the files that it comes with.
        pub paths: Option<Vec<String>>,
        /// Replaces its metadata.
        pub metadata: Option<Metadata>,
        /// Its new expiry date, or a span from now such as `30d`. Empty removes it.
        pub expires_at: Option<String>,
        /// Its new outcome.
        pub outcome: Option<Outcome>,
        /// Its new visibility.
        pub visibility: Option<Visibility>,
        /// The session to attribute the change to.
        pub session: Option<String>,
        /// Accept text that seems to hold a secret.
        pub allow_secret: bool,
    }

    /// A memory that still holds.
    pub struct Confirm {
        /// The memory's own scope.
        pub scope: Option<String>,
        /// Its name or id.
        #[serde(rename = "ref")]
        pub reference: String,
        /// Refuse unless it is still at this version.
        pub if_version: Option<u32>,
        /// Its cited files as they are now. Absent keeps the recorded digests.
        pub cites: Option<Vec<Citation>>,
        /// The session to attribute the change to.
        pub session: Option<String>,
    }

    /// A memory to remove.
    pub struct Forget {
        /// The memory's own scope.
        pub scope: Option<String>,
        /// Its name or id.
        #[serde(rename = "ref")]
        pub reference: String,
        /// Refuse unless it is still at this version.
        pub if_version: Option<u32>,
        /// Destroy every version of it. This cannot be undone.
        pub erase: bool,
        /// Leave the rewriting of the store's files to an erasure that follows.
        pub defer: bool,
        /// The session to attribute the change to.
        pub session: Option<String>,
    }

    /// The memories to forget, which are those that meet every condition. At least one is needed.
    pub struct ForgetMany {
        /// Their own scope.
        pub scope: Option<String>,
        /// Look in every scope.
        pub all: bool,
        /// Only those that came from the session with this id or handle.
        pub from_session: Option<String>,
        /// Only those from this time on.
        pub since: Option<String>,
        /// Only those up to this time.
        pub until: Option<String>,
        /// Only those in the trash.
        pub trash: bool,
        /// Destroy every version of them. This cannot be undone.
        pub erase: bool,
        /// Count them, and change nothing.
        pub dry_run: bool,
    }

    /// A memory to bring back.
    pub struct Restore {
        /// The memory's own scope.
        pub scope: Option<String>,
        /// Its name or id.
        #[serde(rename = "ref")]
        pub reference: String,
        /// The session to attribute the change to.
        pub session: Option<String>,
    }

    /// Deletes and saves that stand or fall together.
    pub struct Consolidate {
        /// The scope of them all.
        pub scope: Option<String>,
        /// The memories to move to the trash.
        pub delete: Vec<Deletion>,
        /// The memories to save once those have gone.
        pub save: Vec<Remember>,
        /// The session to attribute the change to.
        pub session: Option<String>,
    }

    /// One delete in a consolidation.
    pub struct Deletion {
        /// The memory's name or id.
        #[serde(rename = "ref")]
        pub reference: String,
        /// Refuse everything unless it is still at this version.
        pub if_version: Option<u32>,
    }
}
