use lorebook_core::word_enum;

use crate::{Budget, Citation, Delivery, Included, Memory, Mention, Reason, SessionSettings, Timestamp};

requests! {
    /// Which sessions to list.
    pub struct ListSessions {
        /// Their scope.
        pub scope: Option<String>,
        /// List every scope's.
        pub all: bool,
        /// Only those that were active from this time on.
        pub since: Option<String>,
        /// Only those that had started by this time.
        pub until: Option<String>,
        /// Only those on this git branch.
        pub branch: Option<String>,
        /// Only those that edited this file, or one in this folder.
        pub file: Option<String>,
        /// Only those with this text in their branch, files or commits, or with a turn among its best matches.
        pub query: Option<String>,
        /// The size of a page.
        pub limit: Option<usize>,
        /// The `next` of the page before.
        pub cursor: Option<String>,
    }

    /// Which session to get.
    pub struct GetSession {
        /// The session's id or handle.
        pub session: String,
    }

    /// Whose receipt to give.
    pub struct ShowSession {
        /// The session's id or handle.
        pub session: String,
    }

    /// A memory to account for.
    pub struct Why {
        /// The scope that the model works in.
        pub scope: Option<String>,
        /// The memory's name or id.
        #[serde(rename = "ref")]
        pub reference: String,
        /// Answer for this session rather than for a new one.
        pub session: Option<String>,
        /// Answer for this model.
        pub model: Option<String>,
        /// Answer for a host that accepts at most this much at once.
        pub cap: Option<Budget>,
        /// Citations whose files have changed or gone.
        pub outdated: Vec<Citation>,
    }

    /// What to describe.
    pub struct GetStatus {
        /// The scope.
        pub scope: Option<String>,
        /// The language model to list notes for. By default the configured one, else the one last seen.
        pub model: Option<String>,
        /// Citations whose files have changed or gone.
        pub outdated: Vec<Citation>,
    }
}

word_enum! {
    /// How a memory stands towards the model.
    #[derive(Default)]
    pub enum Standing as "standing" {
        /// Its text is in the opening block.
        #[default]
        InBlock = "in_block",
        /// Its name and description are in the opening block.
        InIndex = "in_index",
        /// It is sent when recall finds it.
        OnRecall = "on_recall",
        /// It is left out, for a reason.
        Omitted = "omitted",
        /// It belongs to another project.
        OtherProject = "other_project",
        /// Another memory has replaced it.
        Superseded = "superseded",
        /// It is in the trash.
        Trashed = "trashed",
    }
}

responses! {
    /// A page of sessions.
    pub struct Sessions {
        /// The sessions.
        pub sessions: Vec<SessionSummary>,
        /// The cursor of the next page, if there is one.
        pub next: Option<String>,
    }

    /// A session in brief.
    pub struct SessionSummary {
        /// The caller's own id for it.
        pub id: String,
        /// The short id that its blocks show.
        pub handle: String,
        /// The name of its project, or `global`.
        pub scope: String,
        /// The model that it last used.
        pub model: Option<String>,
        /// When it first asked for context.
        #[schemars(with = "crate::Rfc3339")]
        pub started_at: Timestamp,
        /// When it last did.
        #[schemars(with = "crate::Rfc3339")]
        pub active_at: Timestamp,
        /// How often it has been compacted.
        pub compactions: u32,
        /// How many blocks it has been given.
        pub delivery_count: usize,
        /// Its task, in the user's words. This and what follows are there if it was captured or imported.
        pub title: Option<String>,
        /// The program that ran its agent.
        pub host: Option<String>,
        /// The git branch that it was last on.
        pub branch: Option<String>,
        /// The files that it edited, from the repository's root, the latest last.
        pub files: Vec<String>,
        /// Its commits, each as a short hash and a subject.
        pub commits: Vec<String>,
        /// The conclusions of the agent's last reply.
        pub outcome: Option<String>,
        /// What it left open.
        pub open: Vec<String>,
    }

    /// All that a session was given and read.
    pub struct Receipt {
        /// The session.
        #[serde(flatten)]
        pub session: SessionSummary,
        /// Its settings, each with its source.
        pub settings: SessionSettings,
        /// The most that its host accepts at once. It wins over a higher budget.
        pub cap: Option<Budget>,
        /// Every block, oldest first.
        pub deliveries: Vec<Delivery>,
        /// The size of the index as of the last block.
        pub index_chars: usize,
        /// The memories that the agent read or found for itself.
        pub reads: Vec<Read>,
    }

    /// A memory that an agent fetched.
    pub struct Read {
        /// The memory.
        #[serde(flatten)]
        pub memory: Mention,
        /// When it first did.
        #[schemars(with = "crate::Rfc3339")]
        pub at: Timestamp,
        /// Whether it asked by name, rather than through recall.
        pub by_name: bool,
    }

    /// Whether a memory reaches the model.
    pub struct Explanation {
        /// The memory.
        pub memory: Memory,
        /// Whether the opening block carries its text or its index line.
        pub delivered: bool,
        /// How it stands.
        pub standing: Standing,
        /// If it is omitted, why.
        pub reason: Option<Reason>,
        /// The same, in a sentence or two.
        pub explanation: String,
        /// The command that would get it to the model, or else the `why` to ask next.
        pub fix: Option<String>,
        /// The latest blocks that carried it, newest first.
        pub deliveries: Vec<Sighting>,
    }

    /// One time that a memory was sent.
    pub struct Sighting {
        /// The session's id.
        pub session: String,
        /// The block's id.
        pub delivery: String,
        /// When it was sent.
        #[schemars(with = "crate::Rfc3339")]
        pub at: Timestamp,
        /// The digest of the content that was sent.
        pub digest: String,
    }

    /// The state of the store and of one scope.
    pub struct Status {
        /// Where the store is.
        pub store: String,
        /// Its size on disk.
        pub store_bytes: u64,
        /// The name of the project, or `global`.
        pub scope: String,
        /// The scope's live memories in each tier.
        pub tiers: Vec<Tier>,
        /// How many of them have expired.
        pub expired: usize,
        /// The embedding model, if one is configured.
        pub embedding_model: Option<String>,
        /// Whether it can be used without a download.
        pub embedding_ready: bool,
        /// How many memories in the store are waiting for a vector.
        pub unembedded: usize,
        /// The language model.
        pub model: Option<String>,
        /// Its key, which patterns and overlays match.
        pub model_key: Option<String>,
        /// The notes that it would load.
        pub notes: Vec<Included>,
        /// The size of the opening block.
        pub block_chars: usize,
        /// The most that it may be: the budget, or `cap` if that is lower.
        pub budget: usize,
        /// The cap of the host of the caller's latest session here, if it is no higher than the budget.
        pub cap: Option<Budget>,
        /// The size of the whole index.
        pub index_chars: usize,
        /// The part of the budget that is guaranteed to the index.
        pub index_budget: usize,
        /// How many memories do not fit the block.
        pub unplaced: usize,
        /// How many items wait for review, counted up to 100.
        pub to_review: usize,
        /// What the user should know.
        pub warnings: Vec<String>,
    }

    /// How full a tier is.
    pub struct Tier {
        /// The tier.
        pub load: crate::Load,
        /// Its live memories that have not expired.
        pub count: usize,
        /// Its cap, if it has one.
        pub limit: Option<usize>,
    }
}
