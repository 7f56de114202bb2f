use std::collections::BTreeMap;

use crate::{Kind, Load, State, Timestamp};

requests! {
    /// Which memories to count.
    pub struct CountMemories {
        /// The scope. Its live memories are counted with those that it inherits.
        pub scope: Option<String>,
        /// Only those in this state.
        pub state: State,
    }

    /// The memory whose fading to describe.
    pub struct GetFading {
        /// The scope to read from.
        pub scope: Option<String>,
        /// Its name or id.
        #[serde(rename = "ref")]
        pub reference: String,
    }
}

responses! {
    /// How many memories `list` would give, in all and under each of its filters. Zeros are left out.
    pub struct MemoryCounts {
        /// All of them.
        pub total: usize,
        /// How many of those are inherited from `global`.
        pub inherited: usize,
        /// By tier.
        pub loads: BTreeMap<Load, usize>,
        /// By kind.
        pub kinds: BTreeMap<Kind, usize>,
        /// By block.
        pub blocks: BTreeMap<String, usize>,
    }

    /// What time will do to a memory that nobody uses.
    pub struct Fading {
        /// Its importance from when that was last set until it has faded. Empty if it does not fade.
        pub curve: Vec<ImportanceAt>,
        /// Its half-life, if it fades.
        pub half_life_hours: Option<f64>,
        /// When it counts, or came to count, as faded.
        #[schemars(with = "Option<crate::Rfc3339>")]
        pub fades_at: Option<Timestamp>,
        /// When it expires, or did. Only unpinned `always` and `index` memories do.
        #[schemars(with = "Option<crate::Rfc3339>")]
        pub expires_at: Option<Timestamp>,
    }

    /// A point of a fading curve.
    pub struct ImportanceAt {
        /// When.
        #[schemars(with = "crate::Rfc3339")]
        pub at: Timestamp,
        /// From 0 to 1.
        pub importance: f64,
    }
}
