//! The two calls of a hook. They may change in any release.

use lorebook_core::context::{Session, Trigger};

use crate::{Budget, Citation, Cited, Context, Delivery, Locate, Located, SessionEvent};

requests! {
    /// How to find a hook's project. The first of these that gives one decides.
    pub struct HookSite {
        /// The project that the hook's command line names.
        pub scope: Option<String>,
        /// The session and its working folder.
        pub locate: Locate,
        /// The project that the folder is linked to, for a server that is told no folder.
        pub linked: Option<String>,
    }

    /// A hook's request for what is due. It records no delivery.
    pub struct HookBegin {
        /// Where the agent is.
        pub site: HookSite,
        /// The conversation. A subagent has one of its own.
        pub session: String,
        /// Why it asks.
        pub trigger: Trigger,
        /// Where the agent is at work.
        pub origin: lorebook_core::capture::Origin,
        /// As a conversation starts, the project's instruction files, whose rules need no repeating.
        pub instructions: Option<String>,
        /// As a conversation starts, the branches that have not been merged.
        pub open_branches: Option<Vec<String>>,
        /// Whether the host does not say which files the agent reads.
        pub lacks_file_hooks: bool,
        /// The model's id.
        pub model: Option<String>,
        /// Names to hide.
        pub mute: Option<Vec<String>>,
        /// The most that the host accepts at once.
        pub cap: Option<Budget>,
        /// Whether a subagent is asking.
        pub subagent: bool,
        /// For a host that does not signal compaction: send the opening block again after this many turns.
        pub reopen_every: Option<u32>,
        /// Whether the host can show notices to the user now.
        pub shows_notices: bool,
        /// Earlier deliveries that still wait in the spool, oldest first. They count as delivered.
        pub uncommitted: Vec<PendingDelivery>,
        /// Citations whose files have changed or gone.
        pub outdated: Vec<Citation>,
    }

    /// What to record once a hook has printed its answer.
    pub struct PendingDelivery {
        /// The session as it then is.
        #[schemars(skip)]
        pub session: Session,
        /// The block, if there was one.
        #[schemars(skip)]
        pub delivery: Option<Delivery>,
        /// The changes that the user was told of, each after the id of its memory.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub told: Vec<(String, String)>,
        /// The same for the user's own store, if this is for a team's.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub personal: Option<Box<PendingDelivery>>,
    }

    /// All that a hook writes. Doing it twice changes nothing.
    pub struct HookCommit {
        /// A conversation that has lost its blocks, and could not be sent a new one.
        pub restart: Option<String>,
        /// What was printed.
        pub delivered: Option<PendingDelivery>,
        /// Where the events happened, and in which session.
        pub site: HookSite,
        /// What to capture.
        pub events: Vec<SessionEvent>,
    }
}

responses! {
    /// What a hook has to say.
    pub struct HookAnswer {
        /// For the model.
        pub context: Context,
        /// For the user, a line each.
        pub notices: Vec<String>,
        /// What to commit once both are printed.
        pub pending: Option<PendingDelivery>,
        /// The project that was found, unless one was named.
        pub located: Located,
        /// The files whose state `context` depends on.
        pub cited: Cited,
    }

    /// A hook's writes have been made.
    pub struct HookCommitted {}
}
