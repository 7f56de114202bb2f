//! Asking a language model one question, over HTTP or through the user's agent.

mod agent;
mod http;

use std::path::Path;
use std::time::Duration;

use lorebook_core::distil::{DistilSettings, Provider};
use lorebook_core::{Code, Error, Result};
use serde_json::Value;

use crate::unavailable;
use agent::ClaudeCode;
use http::{Dialect, Endpoint};

const ANTHROPIC: &str = "https://api.anthropic.com/v1";
const MOST_REPLY_BYTES: u64 = 4 << 20;

pub struct LanguageModel {
    pub name: String,
    answer_tokens: usize,
    timeout: Duration,
    way: Way,
}

enum Way {
    Http(Endpoint),
    Agent(ClaudeCode),
}

/// What came of a question.
pub struct Reply {
    pub text: Result<String, Failure>,
    /// The tokens that it is billed as, if that is known.
    pub tokens: Option<usize>,
}

pub enum Failure {
    /// The question was refused, or its answer cut off. Another may fare better.
    Unusable(Error),
    /// A shorter question may be answered in time.
    TimedOut(Error),
    Unavailable(Error),
}

impl LanguageModel {
    /// Nothing is sent yet. An agent is run in `folder`.
    pub fn new(settings: &DistilSettings, api_key: Option<&str>, folder: &Path) -> Result<Self> {
        let lacks = |what: &str, hint: &str| {
            Error::new(Code::InvalidSetting, format!("The provider {} needs {what}.", settings.provider), hint)
        };
        let name =
            settings.model.clone().ok_or_else(|| lacks("a model", "Run `lorebook config set distil.model NAME`."))?;
        let api_key = api_key.map(str::trim).filter(|key| !key.is_empty());
        let endpoint = |dialect| {
            let hint = "Run `lorebook config set distil.endpoint URL`, with one like http://localhost:11434/v1.";
            let endpoint = address(settings).and_then(|url| Endpoint::new(dialect, url, api_key));
            endpoint.map(Way::Http).ok_or_else(|| lacks("an endpoint", hint))
        };
        let way = match settings.provider {
            Provider::Off => return Err(lacks("to be another", "Set distil.provider.")),
            Provider::Anthropic if api_key.is_none() && settings.endpoint.is_none() => {
                return Err(lacks("a key", "Set LOREBOOK_DISTIL_API_KEY where your agent or server starts."));
            }
            Provider::Anthropic => endpoint(Dialect::Anthropic)?,
            Provider::OpenAi => endpoint(Dialect::OpenAi)?,
            Provider::ClaudeCode => {
                Way::Agent(ClaudeCode::find(settings.program.as_deref(), folder).ok_or_else(|| {
                    lacks("its program", "Put `claude` on the PATH, or run `lorebook config set distil.program PATH`.")
                })?)
            }
        };
        let timeout = Duration::from_secs(settings.timeout_seconds as u64);
        Ok(Self { name, answer_tokens: settings.answer_tokens, timeout, way })
    }

    /// Who gets the questions under these settings, even if something that they need is missing here.
    pub fn recipient(settings: &DistilSettings) -> String {
        let model = settings.model.as_deref().unwrap_or("a model");
        if settings.provider == Provider::ClaudeCode {
            return format!("{model} through Claude Code, on the account that it uses");
        }
        match address(settings).and_then(|url| Some((lorebook_net::host(url)?, lorebook_net::is_in_the_clear(url)))) {
            Some((host, true)) => format!("{model} at {host}, unencrypted"),
            Some((host, false)) => format!("{model} at {host}"),
            None => format!("{model} at the endpoint that you set"),
        }
    }

    pub fn ask(&self, instructions: &str, message: &str) -> Reply {
        match &self.way {
            Way::Http(endpoint) => endpoint.ask(self, instructions, message),
            Way::Agent(agent) => agent.ask(self, instructions, message),
        }
    }

    /// `stop` is why the model stopped, in either API's words.
    fn judge(&self, text: &str, stop: &Value) -> Result<String, Failure> {
        let unusable = |what, hint| Err(Failure::Unusable(unavailable(format!("{} {what}.", self.name), hint)));
        match stop.as_str().unwrap_or_default() {
            "length" | "max_tokens" | "model_context_window_exceeded" => {
                unusable("was cut off in its answer", "Raise distil.answer_tokens, or the model's context.")
            }
            "content_filter" | "refusal" => unusable("refused to answer", "The sessions are tried again one by one."),
            _ => Ok(text.to_owned()),
        }
    }

    /// The model may have done the work all the same, so the cost is not known.
    fn timed_out(&self) -> Reply {
        let error = unavailable(format!("{} did not answer in time.", self.name), "Raise distil.timeout_seconds.");
        Reply { text: Err(Failure::TimedOut(error)), tokens: None }
    }
}

/// OpenAI's protocol has no default, so that text meant for a local model never goes elsewhere.
fn address(settings: &DistilSettings) -> Option<&str> {
    settings.endpoint.as_deref().or((settings.provider == Provider::Anthropic).then_some(ANTHROPIC))
}

/// Anthropic counts cached input apart from the rest, and OpenAI as a part of it.
fn tokens_in(usage: &Value) -> Option<usize> {
    let names = [
        "prompt_tokens",
        "completion_tokens",
        "input_tokens",
        "cache_creation_input_tokens",
        "cache_read_input_tokens",
        "output_tokens",
    ];
    // Some compatible servers give both sets of names, and some count reasoning only in the total.
    let names = if usage["prompt_tokens"].is_u64() { &names[..2] } else { &names[2..] };
    let sum = names.iter().filter_map(|name| usage[name].as_u64()).fold(0, u64::saturating_add);
    usize::try_from(sum.max(usage["total_tokens"].as_u64().unwrap_or(0))).ok().filter(|tokens| *tokens > 0)
}

/// A failure is kept in the job's report, which no erasure reaches. So an account that repeats the question is dropped.
fn unless_it_quotes(account: String, message: &str) -> String {
    let mut runs = account.char_indices().filter_map(|(at, _)| account.get(at..at + 16));
    if runs.any(|run| message.contains(run)) { String::new() } else { account }
}
