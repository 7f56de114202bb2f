//! Turning what happens in an agent's session into memories.
//!
//! A hook and a transcript reader both describe a session as [`SessionEvent`]s and pass them, in order, to the session's
//! [`Trail`]. Each [`Draft`] that comes out has a key that depends on the event alone, not on who reported it, so
//! whatever is heard twice is stored once.

mod cleaning;
mod errors;
mod exclusions;
#[cfg(test)]
mod tests;
mod trail;
mod work;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Timestamp;

pub use cleaning::Cleaner;
pub(crate) use errors::without_colours;
pub use errors::{Recurrence, add_fix, failure_output, failure_text};
pub use exclusions::{without_exclusions, without_private};
pub use trail::{Draft, Effect, Trail};
pub use work::{Work, is_feature_branch};

/// One thing that happened in a session.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SessionEvent {
    /// The host's id for the turn (prompts, replies, failed turns) or for the tool call (the rest), if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// When it happened. Absent means now.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<crate::time::Rfc3339>")]
    pub at: Option<Timestamp>,
    /// Where it happened.
    #[serde(default, skip_serializing_if = "Origin::is_unknown", deserialize_with = "Origin::from_object")]
    pub origin: Origin,
    /// What it was.
    #[serde(flatten)]
    pub happening: Happening,
}

/// Where an agent is at work.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Origin {
    /// The program that runs it.
    pub host: Option<String>,
    /// The git branch.
    pub branch: Option<String>,
    /// Any label that tells the machine from the user's others.
    pub machine: Option<String>,
    /// The root folder of its checkout, so that what is learnt holds in any other.
    pub checkout: Option<String>,
}

impl Origin {
    /// Serde would also take a list for its fields.
    fn from_object<'de, D: serde::Deserializer<'de>>(given: D) -> Result<Self, D::Error> {
        serde_json::from_value(serde_json::Map::deserialize(given)?.into()).map_err(serde::de::Error::custom)
    }

    fn is_unknown(&self) -> bool {
        *self == Self::default()
    }
}

/// The kinds of [`SessionEvent`]. An interrupt is none of them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Happening {
    /// The person spoke.
    Prompt {
        /// What they typed.
        text: String,
    },
    /// The agent ended its turn.
    Reply {
        /// Its last message.
        text: String,
    },
    /// The turn ended in an error.
    TurnFailed {
        /// What the host reported.
        error: String,
    },
    /// A shell command failed.
    CommandFailed {
        /// The command line.
        command: String,
        /// What it printed.
        output: String,
    },
    /// A shell command succeeded.
    CommandSucceeded {
        /// The command line.
        command: String,
        /// What it printed. A pipe can hide a failure from the exit status, but not from this.
        #[serde(default)]
        output: String,
    },
    /// The host has summarised the conversation so far.
    Summarised {
        /// What a model wrote, which is never the user's word.
        summary: String,
    },
    /// The agent read files. Nothing is stored for it.
    Read {
        /// As for an edit.
        paths: Vec<String>,
    },
    /// The agent wrote to files.
    Edited {
        /// Relative to the checkout, where they are inside it.
        paths: Vec<String>,
    },
}

impl SessionEvent {
    /// An event that has just happened.
    pub fn new(id: Option<String>, happening: Happening) -> Self {
        Self { id, at: None, origin: Origin::default(), happening }
    }
}

/// At most `limit` characters of `text`. The middle goes, since a failure is told at the start or at the end.
fn keep_ends(text: &str, limit: usize) -> String {
    const GAP: &str = "\n[…]\n";
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    let kept = limit.saturating_sub(GAP.chars().count());
    let head_end = text.char_indices().nth(kept / 2).map_or(0, |(at, _)| at);
    let tail_start = text.char_indices().rev().take(kept - kept / 2).last().map_or(text.len(), |(at, _)| at);
    [&text[..head_end], GAP, &text[tail_start..]].concat()
}
