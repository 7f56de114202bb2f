use lorebook_core::word_enum;

use crate::{Budget, Citation, DeliveryKind, Included, Omitted, SessionSettings};

word_enum! {
    /// The moment at which context is asked for.
    #[derive(Default)]
    pub enum Event as "event" {
        /// A user's turn starts.
        #[default]
        Turn = "turn",
        /// Mid-turn, with every tool call answered.
        Step = "step",
        /// The earlier blocks have left the conversation.
        Compact = "compact",
    }
}

requests! {
    /// A request for what a model should be told now.
    pub struct GetContext {
        /// The scope, with what it inherits.
        pub scope: Option<String>,
        /// The conversation. Without one, this is a preview and records nothing.
        pub session: Option<String>,
        /// The moment; `turn` by default. Not with `messages`.
        pub event: Option<Event>,
        /// The conversation so far, in the format of Anthropic Messages, Chat Completions or Responses.
        pub messages: Option<Vec<serde_json::Value>>,
        /// What the user has just said, to recall against. With `messages`, the last user turn by default.
        pub prompt: Option<String>,
        /// A command that has just failed. If it failed so before and was fixed, the fix is added.
        pub failure: Option<crate::Failure>,
        /// The model's id. It stays with the session.
        pub model: Option<String>,
        /// Names to hide. They stay with the session.
        pub mute: Option<Vec<String>>,
        /// Names whose whole text to send. They stay with the session.
        pub preload: Option<Vec<String>>,
        /// Characters in the opening block. It stays with the session.
        pub budget: Option<i64>,
        /// The most that the host accepts at once.
        pub cap: Option<Budget>,
        /// Whether a subagent is asking. It gets nothing unless `context.subagents` is on.
        pub subagent: bool,
        /// Citations whose files have changed or gone.
        pub outdated: Vec<Citation>,
    }
}

responses! {
    /// What is due to the model.
    pub struct Context {
        /// The block to append to the conversation, or `""` for nothing.
        pub text: String,
        /// With `messages`, the message to append, if any. It is for the model only: do not show it to the user.
        pub message: Option<serde_json::Value>,
        /// The name of the project, or `global`.
        pub scope: String,
        /// What sort of block `text` is.
        pub kind: Option<DeliveryKind>,
        /// The id that the block carries.
        pub delivery: Option<String>,
        /// The session's handle, which any request accepts in place of its id.
        pub handle: Option<String>,
        /// The model that it was built for.
        pub model: Option<String>,
        /// The memories in `text`.
        pub included: Vec<Included>,
        /// The ids of the memories that `text` withdraws.
        pub removed: Vec<String>,
        /// The memories left out of the model's view, each with its reason.
        pub omitted: Vec<Omitted>,
        /// How many memories are in `text`.
        pub included_count: usize,
        /// How many of those are inherited from `global`.
        pub inherited_count: usize,
        /// How many global memories the project overrides.
        pub overridden_count: usize,
        /// The settings in force, each with its source.
        pub settings: SessionSettings,
        /// What the user should know, such as memories that are about to expire.
        pub warnings: Vec<String>,
    }
}
