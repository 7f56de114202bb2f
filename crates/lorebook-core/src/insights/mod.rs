//! Patterns across sessions, and what to tell the next agent about them.
//!
//! A stored [`Insight`] holds ids and numbers, and none of its evidence's text. Its words are made when it is read
//! ([`wording`]), so whatever is edited, forgotten or erased leaves every insight at once.

pub mod identity;
pub mod patterns;
pub mod section;
pub mod wording;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Kind, MemoryId, Outcome, Record, ScopeId, Timestamp, Visibility, time, word_enum};

word_enum! {
    /// What sort of pattern an insight is.
    #[derive(Default)]
    pub enum InsightType as "insight type" {
        /// One failure, again and again.
        #[default]
        RecurringError = "recurring_error",
        /// One choice, made again and again.
        DecisionPattern = "decision_pattern",
        /// Corrections and failed outcomes on one subject.
        CorrectionPattern = "correction_pattern",
        /// A memory that keeps being used.
        HighValueMemory = "high_value_memory",
        /// A command that is the wrong way to do something, with a way that works.
        Pitfall = "pitfall",
        /// Something that the user wants done in every session.
        StandingRule = "standing_rule",
    }
}

word_enum! {
    /// Where an insight is in its life.
    #[derive(Default)]
    pub enum InsightStatus as "status" {
        /// Listed and suggested.
        #[default]
        Active = "active",
        /// Written to an instructions file or saved as a memory.
        Applied = "applied",
        /// Turned down for good.
        Dismissed = "dismissed",
        /// Its evidence has gone. New evidence brings it back.
        Retired = "retired",
    }
}

word_enum! {
    /// What a person thought of an insight.
    #[derive(Default)]
    pub enum Rating as "rating" {
        /// Adds 0.02 to its confidence.
        #[default]
        Helpful = "helpful",
        /// Takes 0.05 from its confidence.
        Unhelpful = "unhelpful",
    }
}

/// One rating of an insight.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Feedback {
    /// The rating.
    pub rating: Rating,
    /// Why.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
    /// Who gave it. A user's new rating replaces their last.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    /// When it was given.
    #[schemars(with = "crate::time::Rfc3339")]
    pub at: Timestamp,
}

/// An insight as it is stored and exported.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Insight {
    pub id: String,
    pub scope: ScopeId,
    pub status: InsightStatus,
    pub pattern: Pattern,
    pub feedback: Vec<Feedback>,
    /// Whether a session's start has told the user of it.
    pub announced: bool,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

/// What one run found.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pattern {
    #[serde(rename = "type")]
    pub insight_type: InsightType,
    pub owner: String,
    /// The strictest of its evidence's.
    pub visibility: Visibility,
    /// Newest first. Of a very large pattern, only the newest.
    pub evidence: Vec<MemoryId>,
    /// How many memories, or for a single memory how many uses, bear it out.
    pub count: usize,
    pub session_count: usize,
    /// Digests of what the evidence is about. They recognise the pattern after all its evidence has been replaced.
    pub keys: Vec<String>,
    /// The share of known outcomes that were good.
    pub success_rate: Option<f64>,
    /// Before feedback.
    pub confidence: f64,
    pub impact: f64,
    /// For a pitfall or a standing rule.
    pub tally: crate::learning::lesson::Tally,
}

impl InsightType {
    /// The heading that its suggestions go under.
    #[doc(hidden)]
    pub const fn section(self) -> &'static str {
        match self {
            Self::RecurringError | Self::Pitfall => "Debugging & Errors",
            Self::DecisionPattern => "Development Patterns",
            Self::CorrectionPattern | Self::StandingRule => "Important Notes",
            Self::HighValueMemory => "Quick Reference",
        }
    }

    /// Whether it is learnt as it happens, and told to agents without being asked for.
    #[doc(hidden)]
    pub const fn is_lesson(self) -> bool {
        matches!(self, Self::Pitfall | Self::StandingRule)
    }

    /// One of them, in a sentence.
    #[doc(hidden)]
    pub const fn noun(self) -> &'static str {
        match self {
            Self::RecurringError => "a recurring error",
            Self::DecisionPattern => "a repeated decision",
            Self::CorrectionPattern => "a repeated correction",
            Self::HighValueMemory => "a much-used memory",
            Self::Pitfall => "a pitfall",
            Self::StandingRule => "a standing rule",
        }
    }

    /// Whether the memory is the sort of event that this type is made of.
    #[doc(hidden)]
    pub fn is_made_of(self, record: &Record) -> bool {
        // An error has always failed, and has a type of its own.
        let failed = record.outcome == Some(Outcome::Failed) && !matches!(record.kind, Kind::Error | Kind::Scratch);
        match self {
            Self::RecurringError => record.kind == Kind::Error,
            Self::DecisionPattern => record.kind == Kind::Decision,
            Self::CorrectionPattern => record.kind == Kind::Correction || failed,
            Self::HighValueMemory | Self::Pitfall | Self::StandingRule => false,
        }
    }
}

impl Insight {
    /// Whether a person has had the last word on it.
    pub fn is_settled(&self) -> bool {
        matches!(self.status, InsightStatus::Applied | InsightStatus::Dismissed)
    }

    /// By impact, then confidence, highest first.
    pub fn by_rank(&self, other: &Self) -> std::cmp::Ordering {
        let by_impact = other.pattern.impact.total_cmp(&self.pattern.impact);
        by_impact.then_with(|| other.confidence().total_cmp(&self.confidence())).then_with(|| self.id.cmp(&other.id))
    }

    /// Drops an erased memory from its evidence, and the comments, since any of them may quote it.
    pub fn erase(&mut self, memory: &MemoryId) {
        self.pattern.evidence.retain(|id| id != memory);
        self.feedback.iter_mut().for_each(|feedback| feedback.comment = None);
    }

    /// Its confidence after feedback.
    pub fn confidence(&self) -> f64 {
        rounded(self.feedback.iter().fold(self.pattern.confidence, |confidence, feedback| match feedback.rating {
            Rating::Helpful => (confidence + 0.02).min(0.99),
            Rating::Unhelpful => (confidence - 0.05).max(0.1),
        }))
    }
}

/// So that 0.4 + 0.3 passes a bar of 0.7.
fn rounded(value: f64) -> f64 {
    (value * 1e4).round() / 1e4
}

/// The settings of insights.
#[derive(Debug, Clone)]
pub struct InsightSettings {
    pub error_days: usize,
    pub decision_days: usize,
    pub correction_days: usize,
    pub use_days: usize,
    /// The uses that make a memory one of high value.
    pub min_uses: usize,
    pub suggest_confidence: f64,
    pub suggest_count: usize,
    /// Whether a session's start mentions a new insight, and from what confidence.
    pub announce: bool,
    pub announce_confidence: f64,
}

impl Default for InsightSettings {
    fn default() -> Self {
        Self {
            error_days: 30,
            decision_days: 60,
            correction_days: 30,
            use_days: 90,
            min_uses: 3,
            suggest_confidence: 0.7,
            suggest_count: 20,
            announce: true,
            announce_confidence: 0.8,
        }
    }
}

impl InsightSettings {
    /// How far back a type looks.
    pub fn days(&self, insight_type: InsightType) -> usize {
        match insight_type {
            InsightType::RecurringError => self.error_days,
            InsightType::DecisionPattern => self.decision_days,
            InsightType::CorrectionPattern => self.correction_days,
            InsightType::HighValueMemory => self.use_days,
            // A lesson that is obeyed leaves no new evidence.
            InsightType::Pitfall | InsightType::StandingRule => usize::MAX,
        }
    }

    /// When the memory leaves the last window that it is evidence in. `None` if it is never evidence.
    pub fn evidence_until(&self, record: &Record) -> Option<Timestamp> {
        let types = InsightType::ALL.iter().filter(|insight_type| insight_type.is_made_of(record));
        types.map(|&insight_type| time::days_after(record.at, self.days(insight_type))).max()
    }
}

#[cfg(test)]
mod tests;
