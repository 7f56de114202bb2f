//! One step on the memories that a person has selected in the web page. It may change in any release.

use lorebook_core::word_enum;

use crate::{Deletion, Omitted};

word_enum! {
    /// What to do to each memory.
    #[derive(Default)]
    pub enum Step as "step" {
        /// Move it to the trash.
        #[default]
        Forget = "forget",
        /// Bring it back.
        Restore = "restore",
        /// Pin it.
        Pin = "pin",
        /// Unpin it.
        Unpin = "unpin",
        /// Move it to the `search` tier.
        Shelve = "shelve",
    }
}

requests! {
    /// Memories to change, all or nothing, as one change.
    pub struct ChangeSelection {
        /// Their own scope.
        pub scope: Option<String>,
        /// Each with the version that the person saw.
        pub memories: Vec<Deletion>,
        /// What to do.
        pub step: Step,
    }
}

responses! {
    /// The result of changing a selection.
    pub struct SelectionChanged {
        /// How many were not so already.
        pub count: usize,
        /// What no longer fits the opening block.
        pub displaced: Vec<Omitted>,
        /// What the author should know.
        pub warnings: Vec<String>,
        /// The id of the change, if anything changed.
        pub change: Option<String>,
    }
}
