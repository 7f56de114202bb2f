//! Having a language model distil sessions: what it is sent, and which parts of its answer are believed.

mod answer;
mod extract;
mod request;
mod settings;

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

pub use answer::{Answer, Deed, Operation};
pub use extract::Extract;
pub use request::Request;
pub use settings::{DistilSettings, Provider};

use crate::{Record, Timestamp};

/// The characters of sessions in one request. With the rest, that suits a model with a context of 8,000 tokens.
pub const BATCH_CHARS: usize = 8_000;
/// What has just been said bears on the work in hand. That edge halves in this many days.
const FRESH_DAYS: f64 = 14.0;

/// What a scope's sessions are distilled into.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    /// A project's rules and facts.
    Project,
    /// The profile of a keyed project's end user.
    Person,
}

/// How far a session has been distilled. It holds none of the session's text.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// The key and the time of the last turn that was read.
    pub read_to: Option<(String, Timestamp)>,
    /// The session's [`crate::capture::Trail::place`] when it was last read to its end.
    pub finished: Option<String>,
    /// The key of its summary.
    pub summary: Option<String>,
    /// How many requests in a row have had no usable answer, and when the last was.
    pub failures: Option<(u32, Timestamp)>,
}

impl Progress {
    pub fn is_new(&self) -> bool {
        *self == Self::default()
    }

    /// The key that a summary of the turns read so far has, or would have.
    pub fn summary_key(&self, session: &str) -> Option<String> {
        self.read_to.as_ref().map(|(last, _)| crate::digest::key(&[session, "summary", last]))
    }

    /// The key of its summary, unless later turns have been read without a new one.
    pub fn whole_summary(&self, session: &str) -> Option<&String> {
        self.summary.as_ref().filter(|_| self.summary == self.summary_key(session))
    }

    pub fn after_failure(&self, now: Timestamp) -> Self {
        Self { failures: Some((self.failure_count().saturating_add(1), now)), ..self.clone() }
    }

    /// A session that the model keeps refusing is never given up, but must not use up each day's tokens.
    pub fn is_resting(&self, now: Timestamp) -> bool {
        self.failures.is_some_and(|(count, at)| {
            let rest = SignedDuration::from_mins(10 * 4_i64.pow(count.clamp(1, 6) - 1));
            at <= now && now.duration_since(at) < rest
        })
    }

    /// How much of the session one request takes. Its length may be what made the last one fail.
    pub fn room(&self) -> usize {
        BATCH_CHARS >> self.failure_count().min(3)
    }

    fn failure_count(&self) -> u32 {
        self.failures.map_or(0, |(count, _)| count)
    }
}

/// The tokens that an organisation's requests have used.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spending {
    /// Days since 1970 in UTC, so that processes in different zones agree.
    day: i64,
    on_that_day: usize,
    pub in_all: usize,
}

impl Spending {
    /// A clock that jumps back does not start the day again.
    pub fn today(&self, now: Timestamp) -> usize {
        if (0..=1).contains(&(self.day - day_of(now))) { self.on_that_day } else { 0 }
    }

    /// Counts `tokens` in place of the `reserved` ones that were counted before.
    pub fn settle(&mut self, reserved: usize, tokens: usize, now: Timestamp) {
        self.on_that_day = self.today(now).saturating_sub(reserved).saturating_add(tokens);
        self.in_all = self.in_all.saturating_sub(reserved).saturating_add(tokens);
        self.day = day_of(now);
    }
}

fn day_of(instant: Timestamp) -> i64 {
    instant.as_second().div_euclid(86_400)
}

/// Whether the job may replace or move a memory: it is the model's work, and no person has made it their own.
pub fn is_the_models(record: &Record) -> bool {
    record.provenance.distilled_by.is_some()
        && record.by_agent
        && !record.kind.is_event()
        && record.visibility == crate::Visibility::Private
        && !record.pinned
        && record.name.is_none()
}

/// How much a distilled memory deserves a place in the opening block.
pub fn weight(record: &Record, now: Timestamp) -> f64 {
    let days = now.duration_since(record.updated_at).as_secs_f64().max(0.0) / 86_400.0;
    (record.provenance.quotes.len().max(1) as f64).ln() + 0.5_f64.powf(days / FRESH_DAYS)
}
