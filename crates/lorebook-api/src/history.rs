use crate::{Action, Memory, Surface, Timestamp};

requests! {
    /// Which changes to list.
    pub struct History {
        /// The scope whose changes to list.
        pub scope: Option<String>,
        /// List every scope's.
        pub all: bool,
        /// Only the changes to the memory with this name or id.
        #[serde(rename = "ref")]
        pub reference: Option<String>,
        /// The size of a page.
        pub limit: Option<usize>,
        /// The `next` of the page before.
        pub cursor: Option<String>,
    }

    /// A change to reverse.
    pub struct Undo {
        /// A scope that it changed.
        pub scope: Option<String>,
        /// Its id. By default, the caller's last explicit change in the scope that still stands.
        pub change: Option<String>,
        /// The session to attribute the reversal to.
        pub session: Option<String>,
    }
}

responses! {
    /// A page of the audit log.
    pub struct Changes {
        /// The changes, newest first.
        pub changes: Vec<Change>,
        /// The cursor of the next page, if there is one.
        pub next: Option<String>,
    }

    /// One entry of the audit log.
    pub struct Change {
        /// What `undo` takes.
        pub id: String,
        /// When it was made.
        #[schemars(with = "crate::Rfc3339")]
        pub at: Timestamp,
        /// What it did.
        pub action: Action,
        /// The user that it was made by or for.
        pub actor: String,
        /// The way in that it came through.
        pub surface: Surface,
        /// The session that it was made in.
        pub session: Option<String>,
        /// The change that it reversed.
        pub undoes: Option<String>,
        /// The change that reversed it.
        pub undone_by: Option<String>,
        /// Whether a later change to one of `memories` has to be undone before this one can be.
        #[serde(default)]
        pub overtaken: bool,
        /// How many memories it changed.
        pub count: usize,
        /// The last 20 of them.
        pub memories: Vec<BeforeAndAfter>,
    }

    /// What a change did to one memory. A creation has no `before`; an erased memory has neither side.
    pub struct BeforeAndAfter {
        /// The memory's id.
        pub id: String,
        /// The memory before the change.
        pub before: Option<Memory>,
        /// The memory after it.
        pub after: Option<Memory>,
    }

    /// The result of an undo.
    pub struct Undone {
        /// The change that was reversed.
        pub undone: Change,
        /// The id of the reversal, which can itself be undone.
        pub change: Option<String>,
    }
}
