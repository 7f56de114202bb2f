//! The moments at which a model can be told something.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::capture::Happening;
use crate::learning::diagnostic::Diagnostic;

/// Why context is asked for. A host reports it, and it reaches the engine as it is.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Trigger {
    /// A session starts or resumes. Whatever it was told before is still there.
    Start,
    /// The conversation was cleared, compacted or forked, and has lost what it was told.
    Compacted,
    /// A turn starts without any words of the user's.
    #[default]
    Turn,
    /// A turn starts with what the user typed.
    Prompt { text: String },
    /// Mid-turn, with every tool call answered.
    Step,
    /// Mid-turn, after a shell command worked.
    CommandRan { command: String },
    /// Mid-turn, after files were read or edited.
    Files { paths: Vec<String> },
    /// Mid-turn, after a shell command failed.
    CommandFailed { command: String, output: String },
}

impl Trigger {
    /// Narrows a turn or a step to what happened in it.
    pub fn narrowed_to(self, happening: &Happening) -> Self {
        match (self, happening) {
            (Self::Turn, Happening::Prompt { text }) if !text.is_empty() => Self::Prompt { text: text.clone() },
            (
                Self::Step,
                Happening::CommandFailed { command, output } | Happening::CommandSucceeded { command, output },
            ) => match Diagnostic::of(happening) {
                Some(_) => Self::CommandFailed { command: command.clone(), output: output.clone() },
                None => Self::CommandRan { command: command.clone() },
            },
            (Self::Step, Happening::Read { paths } | Happening::Edited { paths }) => {
                Self::Files { paths: paths.clone() }
            }
            (trigger, _) => trigger,
        }
    }

    /// What the user typed, if this is a prompt.
    pub fn prompt(&self) -> Option<&str> {
        if let Self::Prompt { text } = self { Some(text) } else { None }
    }

    /// Whether the model is between two turns, so that what it was told may be updated.
    pub fn starts_turn(&self) -> bool {
        match self {
            Self::Start | Self::Compacted | Self::Turn | Self::Prompt { .. } => true,
            Self::Step | Self::CommandRan { .. } | Self::Files { .. } | Self::CommandFailed { .. } => false,
        }
    }

    /// Whether a conversation begins, or begins again.
    pub fn starts_conversation(&self) -> bool {
        matches!(self, Self::Start | Self::Compacted)
    }
}
