//! What memory has cost, and what it has done.

requests! {
    /// Which project's figures to give.
    pub struct GetStats {
        /// Its name or id.
        pub scope: Option<String>,
    }
}

responses! {
    /// Counts for the caller's sessions in one project, as far as their receipts are kept.
    pub struct Stats {
        /// How many sessions there have been.
        pub sessions: usize,
        /// How many characters they were sent.
        pub characters: usize,
        /// An estimate of the same in tokens.
        pub tokens: usize,
        /// How many standing rules are in force.
        pub rules: usize,
        /// The pitfalls that are in force, the weightiest first.
        pub pitfalls: Vec<Mistakes>,
        /// The oldest time that receipts are kept for. A week that began before it lacks some of its tokens.
        #[schemars(with = "crate::Rfc3339")]
        pub since: crate::Timestamp,
        /// The figures by week, oldest first.
        pub weeks: Vec<Week>,
        /// What the distil job has made and spent.
        pub distil: DistilStats,
    }

    /// The distil job's figures. Its tokens are those of the whole organisation.
    pub struct DistilStats {
        /// Whether a provider is set.
        pub is_on: bool,
        /// How many of the project's live memories it has worded.
        pub memories: usize,
        /// The tokens spent today, by UTC.
        pub tokens_today: usize,
        /// The most that a day may take.
        pub daily_tokens: usize,
        /// The tokens ever spent.
        pub tokens: usize,
    }

    /// How often one mistake was made.
    pub struct Mistakes {
        /// The insight's id.
        pub id: String,
        /// The lesson.
        pub title: String,
        /// In sessions that had not been told of it.
        pub before: usize,
        /// In sessions that had.
        pub after: usize,
    }

    /// One week's figures.
    pub struct Week {
        /// The date of its Monday.
        pub start: String,
        /// An estimate of the tokens sent.
        pub tokens: usize,
        /// How often a known mistake was made again, among the latest 30 cases of each pitfall not dismissed.
        pub repeats: usize,
    }
}
