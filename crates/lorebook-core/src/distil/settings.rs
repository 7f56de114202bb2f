//! Which language model distils, and within what limits.

use crate::word_enum;

word_enum! {
    /// How the language model is reached.
    #[derive(Default)]
    pub enum Provider as "provider" {
        /// Nothing is sent to any.
        #[default]
        Off = "off",
        /// An endpoint that speaks OpenAI's chat completions.
        OpenAi = "openai",
        /// Anthropic's Messages API.
        Anthropic = "anthropic",
        /// The user's own Claude Code, run headless.
        ClaudeCode = "claude-code",
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DistilSettings {
    pub provider: Provider,
    pub model: Option<String>,
    pub endpoint: Option<String>,
    pub program: Option<String>,
    pub daily_tokens: usize,
    pub answer_tokens: usize,
    pub timeout_seconds: usize,
    pub idle_minutes: usize,
    pub days: usize,
    pub always_count: usize,
}

impl Default for DistilSettings {
    fn default() -> Self {
        Self {
            provider: Provider::Off,
            model: None,
            endpoint: None,
            program: None,
            daily_tokens: 100_000,
            answer_tokens: 4_000,
            timeout_seconds: 120,
            idle_minutes: 10,
            days: 30,
            always_count: 30,
        }
    }
}

impl DistilSettings {
    pub fn is_on(&self) -> bool {
        self.provider != Provider::Off
    }
}
