use crate::{Citation, Folder, Kind, Load, Memory, Metadata, State};

requests! {
    /// Memories to read.
    pub struct Show {
        /// The scope to read from.
        pub scope: Option<String>,
        /// Look in every scope. A name then gives each scope's live memory of that name.
        pub all: bool,
        /// Their names or ids.
        pub refs: Vec<String>,
        /// The session that is reading. Its mutes apply, and its receipt lists the reads.
        pub session: Option<String>,
        /// Record nothing.
        pub peek: bool,
        /// Citations whose files have changed or gone.
        pub outdated: Vec<Citation>,
    }

    /// Which memories to list.
    pub struct List {
        /// The scope to read from.
        pub scope: Option<String>,
        /// List every scope.
        pub all: bool,
        /// Only those in this state.
        pub state: State,
        /// Only those of this kind.
        pub kind: Option<Kind>,
        /// Only those in this tier.
        pub load: Option<Load>,
        /// Only those in this block.
        pub block: Option<String>,
        /// Only those with all of these tags.
        pub tags: Vec<String>,
        /// Only those whose metadata has each of these keys, with an equal value.
        pub metadata: Metadata,
        /// Only those that came from the session with this id or handle.
        pub from_session: Option<String>,
        /// Only those whose text, name or description holds each of these words. It reads the whole scope, so use
        /// `recall` for live memories.
        pub containing: Option<String>,
        /// Only those that the memory with this id took the place of.
        pub superseded_by: Option<String>,
        /// Only those from this time on.
        pub since: Option<String>,
        /// Only those up to this time.
        pub until: Option<String>,
        /// The size of a page.
        pub limit: Option<usize>,
        /// The `next` of the page before.
        pub cursor: Option<String>,
        /// Citations whose files have changed or gone.
        pub outdated: Vec<Citation>,
    }

    /// Whose citations to list.
    #[doc(hidden)]
    pub struct Citations {
        /// The scope, with what it inherits.
        pub scope: Option<String>,
    }
}

responses! {
    /// Memories, in the order asked for.
    pub struct Shown {
        /// The memories.
        pub memories: Vec<Memory>,
    }

    /// A page of memories, newest first within each scope.
    pub struct Listed {
        /// The memories.
        pub memories: Vec<Memory>,
        /// The cursor of the next page, if there is one.
        pub next: Option<String>,
    }

    /// The files that live memories cite.
    #[doc(hidden)]
    pub struct Cited {
        /// Each citation once.
        pub citations: Vec<Citation>,
        /// The project's folders, which relative paths start from.
        pub folders: Vec<Folder>,
    }
}
