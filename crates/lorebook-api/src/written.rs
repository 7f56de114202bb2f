use crate::{Memory, Omitted};

responses! {
    /// The result of a save.
    pub struct Remembered {
        /// The memory as stored.
        pub memory: Memory,
        /// False if the same memory was there already.
        pub created: bool,
        /// The memories that it may be changing, closest first. Saving it again with `supersedes` replaces one.
        pub similar: Vec<Memory>,
        /// What no longer fits the opening block because of this save, the new memory included.
        pub displaced: Vec<Omitted>,
        /// What the author should know.
        pub warnings: Vec<String>,
        /// The id of the change, if anything changed.
        pub change: Option<String>,
    }

    /// The result of a batch of saves.
    pub struct RememberedBatch {
        /// The memories as stored, in the order given.
        pub memories: Vec<Memory>,
        /// How many of them were not there already.
        pub created_count: usize,
        /// What no longer fits the opening block.
        pub displaced: Vec<Omitted>,
        /// What the author should know.
        pub warnings: Vec<String>,
        /// The id of the change, if anything changed.
        pub change: Option<String>,
    }

    /// The result of changing one memory.
    pub struct Changed {
        /// The memory as it is now.
        pub memory: Memory,
        /// What no longer fits the opening block because of the change.
        pub displaced: Vec<Omitted>,
        /// What the author should know.
        pub warnings: Vec<String>,
        /// The id of the change, if anything changed.
        pub change: Option<String>,
    }

    /// The result of removing a memory.
    pub struct Forgotten {
        /// The memory's id.
        pub id: String,
        /// The memory in the trash. Absent once erased.
        pub memory: Option<Memory>,
        /// Whether it was destroyed.
        pub erased: bool,
        /// Whether its bytes are still in the store's files, because a reader is using them.
        pub pending: bool,
        /// Other memories that quote or state the erased text, and those that it replaced.
        pub quoted_by: Vec<Mention>,
        /// Where the erased bytes may still be, and why.
        pub warnings: Vec<String>,
        /// The id of the change.
        pub change: Option<String>,
    }

    /// The result of forgetting in bulk.
    pub struct ForgottenMany {
        /// How many memories went, or in a dry run would go.
        pub count: usize,
        /// Whether they were destroyed.
        pub erased: bool,
        /// Whether their bytes are still in the store's files.
        pub pending: bool,
        /// Where the erased bytes may still be, and why.
        pub warnings: Vec<String>,
        /// The id of the change.
        pub change: Option<String>,
    }

    /// A memory, named without its text.
    pub struct Mention {
        /// Its id.
        pub id: String,
        /// Its name, if it has one.
        pub name: Option<String>,
        /// The name of its project, or `global`.
        pub scope: String,
    }

    /// The result of a consolidation.
    pub struct Consolidated {
        /// The memories now in the trash.
        pub deleted: Vec<Memory>,
        /// The memories saved.
        pub saved: Vec<Memory>,
        /// What no longer fits the opening block.
        pub displaced: Vec<Omitted>,
        /// What the author should know.
        pub warnings: Vec<String>,
        /// The id of the change, if anything changed.
        pub change: Option<String>,
    }
}
