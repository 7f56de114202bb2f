use std::collections::BTreeMap;

use crate::{Citation, Kind, Load, Memory, Metadata, Timestamp};

requests! {
    /// A question for the store.
    pub struct Recall {
        /// The scope to search, with what it inherits.
        pub scope: Option<String>,
        /// Search every scope.
        pub all: bool,
        /// Only what is about this file: the memories tied to it, and the turns of sessions that edited it. The query may be empty.
        pub file: Option<String>,
        /// Any text.
        pub query: String,
        /// How many results; 10 by default.
        pub k: Option<usize>,
        /// Only memories of one of these kinds.
        pub kinds: Vec<Kind>,
        /// Only memories in this tier.
        pub load: Option<Load>,
        /// Only memories in this block.
        pub block: Option<String>,
        /// Only memories with all of these tags.
        pub tags: Vec<String>,
        /// Only memories whose metadata has each of these keys, with an equal value.
        pub metadata: Metadata,
        /// Only what happened at or after this. A date such as 2026-03-01 means its start, in UTC.
        #[serde(deserialize_with = "lorebook_core::time::read_start")]
        #[schemars(with = "Option<crate::Rfc3339>")]
        pub since: Option<Timestamp>,
        /// Only what happened at or before this. A date means its end.
        #[serde(deserialize_with = "lorebook_core::time::read_end")]
        #[schemars(with = "Option<crate::Rfc3339>")]
        pub until: Option<Timestamp>,
        /// Answer from what was current at this time. A date means its end.
        #[serde(deserialize_with = "lorebook_core::time::read_end")]
        #[schemars(with = "Option<crate::Rfc3339>")]
        pub as_of: Option<Timestamp>,
        /// The most characters of content in all. A result that does not fit whole is given as its best passage.
        pub budget: Option<usize>,
        /// Only results that are sure enough to be sent unprompted.
        pub confident: bool,
        /// Read the best matches again with a cross-encoder: slower, and a better order.
        pub deep: bool,
        /// Give each signal's part in the score.
        pub explain: bool,
        /// Count no use.
        pub peek: bool,
        /// The session that is asking. Its mutes apply.
        pub session: Option<String>,
        /// Citations whose files have changed or gone.
        pub outdated: Vec<Citation>,
    }
}

responses! {
    /// The answer to a query.
    pub struct Recalled {
        /// The matches, best first.
        pub results: Vec<Match>,
        /// Whether meaning played no part, because no model was at hand.
        pub keywords_only: bool,
        /// What limited the answer.
        pub warnings: Vec<String>,
        /// With `file`, the sessions that edited it, the latest first.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub sessions: Vec<crate::SessionSummary>,
    }

    /// One result.
    pub struct Match {
        /// The memory.
        #[serde(flatten)]
        pub memory: Memory,
        /// Higher is better. Comparable only within one answer.
        pub score: f64,
        /// Whether it is sure enough to be sent unprompted.
        pub confident: bool,
        /// Whether it is a turn that states a fact which has since been forgotten, replaced or has expired.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        pub outdated: bool,
        /// The id of a newer memory that seems to be on its subject, or of the one that replaced what it states.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub newer: Option<String>,
        /// Whether `content` is only a passage, cut to fit the budget.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        pub excerpt: bool,
        /// Each signal's part in the score, on request.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub signals: Option<BTreeMap<String, f64>>,
    }
}
