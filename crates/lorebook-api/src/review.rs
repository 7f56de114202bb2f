use lorebook_core::word_enum;

use crate::{Citation, Difference, Memory};

word_enum! {
    /// Why something is up for review.
    #[derive(Default)]
    pub enum Concern as "review type" {
        /// Close memories differ in a negation, a number, a name or just one word, or the newer announces a change.
        #[default]
        Conflict = "conflict",
        /// Memories may say the same.
        Duplicate = "duplicate",
        /// A file that a memory cites has changed or gone.
        Stale = "stale",
        /// Nobody has touched a memory for too long, so it is no longer sent.
        Expired = "expired",
    }
}

word_enum! {
    /// What to do about a group. A stale or expired memory is confirmed, edited or forgotten as any other is.
    #[derive(Default)]
    pub enum Verdict as "verdict" {
        /// All stand. The group does not come up again unless a text changes.
        #[default]
        Keep = "keep",
        /// They become one memory, with the tags and uses of all.
        Merge = "merge",
        /// One replaces the others, and takes their standing.
        Supersede = "supersede",
        /// Takes back a `keep`, so that the group is up for review again.
        Reopen = "reopen",
    }
}

requests! {
    /// Which part of the review queue to list.
    pub struct Review {
        /// The scope whose own memories to list.
        pub scope: Option<String>,
        /// List every scope's.
        pub all: bool,
        /// Only items of this type.
        #[serde(rename = "type")]
        pub concern: Option<Concern>,
        /// The citations that the caller found to have changed.
        pub outdated: Vec<Citation>,
        /// The size of a page.
        pub limit: Option<usize>,
        /// The `next` of the page before.
        pub cursor: Option<String>,
    }

    /// A decision about a group in the review queue.
    pub struct Resolve {
        /// The group's scope.
        pub scope: Option<String>,
        /// The item's id.
        pub id: String,
        /// The decision.
        pub verdict: Verdict,
        /// The name or id of the one that stays. By default the newest, though a merge prefers a pinned or named one.
        pub winner: Option<String>,
        /// The text after a merge. By default the winner's for a duplicate, and all the texts for a conflict.
        pub content: Option<String>,
        /// The session to attribute the change to.
        pub session: Option<String>,
    }
}

responses! {
    /// A page of the review queue.
    pub struct ReviewQueue {
        /// Stale and expired memories, then groups.
        pub items: Vec<ReviewItem>,
        /// The cursor of the next page, if there is one.
        pub next: Option<String>,
    }

    /// Something that a person should decide.
    pub struct ReviewItem {
        /// A group's own id, or the id of the one memory.
        pub id: String,
        /// Why it is here.
        #[serde(rename = "type")]
        pub concern: Concern,
        /// The one memory, or the group with the oldest first.
        pub memories: Vec<Memory>,
        /// How two of a group differ, unless they say the same.
        pub difference: Option<Difference>,
        /// How close those two are.
        pub cosine: Option<f64>,
    }

    /// The result of a decision.
    pub struct Resolved {
        /// The memories that are still live.
        pub memories: Vec<Memory>,
        /// The id of the change, if a memory changed.
        pub change: Option<String>,
    }
}
