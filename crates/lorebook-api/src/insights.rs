use std::collections::BTreeMap;

use crate::{Feedback, InsightStatus, InsightType, Rating, Remembered, Timestamp};

requests! {
    /// Where to look for patterns.
    pub struct RunInsights {
        /// The scope to look in.
        pub scope: Option<String>,
        /// Look in every scope.
        pub all: bool,
    }

    /// Which insights to list.
    pub struct ListInsights {
        /// The scope whose own insights to list.
        pub scope: Option<String>,
        /// List every scope's.
        pub all: bool,
        /// Only those of this type.
        #[serde(rename = "type")]
        pub insight_type: Option<InsightType>,
        /// Only those at this confidence or above.
        pub min_confidence: Option<f64>,
        /// By default, the active ones.
        pub status: InsightStatus,
        /// The size of a page.
        pub limit: Option<usize>,
        /// The `next` of the page before.
        pub cursor: Option<String>,
    }

    /// One insight, in any status.
    pub struct ShowInsight {
        /// Its scope.
        pub scope: Option<String>,
        /// Its id.
        pub id: String,
    }

    /// Asks for the insights that are worth applying.
    pub struct SuggestInsights {
        /// The scope whose own insights to suggest.
        pub scope: Option<String>,
        /// Suggest every scope's.
        pub all: bool,
    }

    /// What a person thought of an insight.
    pub struct RateInsight {
        /// Its scope.
        pub scope: Option<String>,
        /// Its id.
        pub id: String,
        /// The rating.
        pub rating: Rating,
        /// Why.
        pub comment: Option<String>,
    }

    /// Dismisses an insight, records that the caller has written it to a file, or takes either back.
    pub struct MarkInsight {
        /// Its scope.
        pub scope: Option<String>,
        /// Its id.
        pub id: String,
        /// `dismissed`, `applied` or `active`.
        pub status: InsightStatus,
    }

    /// Saves an insight's instruction as an `always` memory, which applies it.
    pub struct RememberInsight {
        /// Its scope.
        pub scope: Option<String>,
        /// Its id.
        pub id: String,
        /// The memory's text, in place of the insight's instruction.
        pub content: Option<String>,
        /// Save it in `global`, for every project, and not in its own.
        pub global: bool,
    }
}

responses! {
    /// A pattern, with its evidence and what to do about it.
    pub struct Insight {
        /// Fixed for the insight's life.
        pub id: String,
        /// The name of its project, or `global`.
        pub scope: String,
        /// What sort of pattern it is.
        #[serde(rename = "type")]
        pub insight_type: InsightType,
        /// Where it is in its life.
        pub status: InsightStatus,
        /// What it is about, in one line.
        pub title: String,
        /// One line that an agent can follow.
        pub instruction: String,
        /// The heading that the instruction goes under.
        pub section: String,
        /// From 0.1 to 0.99, after feedback.
        pub confidence: f64,
        /// From 0 to 10.
        pub impact: f64,
        /// How many memories, or for a memory of high value how many uses, bear it out.
        pub count: usize,
        /// How many sessions those came from.
        pub session_count: usize,
        /// The share of known outcomes that were good.
        pub success_rate: Option<f64>,
        /// The ids of the newest 100 of its memories.
        pub evidence: Vec<String>,
        /// Their sessions.
        pub sessions: Vec<String>,
        /// A few different pieces of their text.
        pub samples: Vec<String>,
        /// Their tags.
        pub tags: Vec<String>,
        /// For an error, the newest fix that was seen.
        pub fix: Option<String>,
        /// Other projects that have found the same. It is then worth saving as a global memory.
        pub also_in: Vec<String>,
        /// What people thought of it, oldest first.
        pub feedback: Vec<Feedback>,
        /// When it was first found.
        #[schemars(with = "crate::Rfc3339")]
        pub created_at: Timestamp,
        /// When its evidence, scores or status last changed.
        #[schemars(with = "crate::Rfc3339")]
        pub updated_at: Timestamp,
    }

    /// Insights by impact, then confidence.
    pub struct Insights {
        /// The insights.
        pub insights: Vec<Insight>,
        /// The cursor of the next page, if there is one.
        pub next: Option<String>,
    }

    /// The result of looking for patterns.
    pub struct InsightCounts {
        /// How many active insights there now are of each type.
        #[serde(flatten)]
        pub counts: BTreeMap<InsightType, usize>,
        /// How many of them are new.
        pub new: usize,
        /// What could not be done, and why.
        pub warnings: Vec<String>,
    }

    /// An insight that has become a memory.
    pub struct InsightRemembered {
        /// The insight, now applied.
        pub insight: Insight,
        /// The memory.
        #[serde(flatten)]
        pub remembered: Remembered,
    }
}
