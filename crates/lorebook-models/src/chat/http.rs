//! OpenAI's chat completions, which most local servers speak too, and Anthropic's messages.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use ureq::Agent;
use ureq::http::HeaderMap;

use super::{Failure, LanguageModel, MOST_REPLY_BYTES, Reply, tokens_in, unless_it_quotes};
use crate::endpoint::{explanation, retry_after};
use crate::unavailable;

const MOST_WAITS: u32 = 3;
const FIRST_BACKOFF: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    OpenAi,
    Anthropic,
}

pub struct Endpoint {
    dialect: Dialect,
    agent: Agent,
    url: String,
    host: String,
    api_key: Option<String>,
}

impl Endpoint {
    /// `url` is the API's base or the full address. `None` if it is no web address.
    pub fn new(dialect: Dialect, url: &str, api_key: Option<&str>) -> Option<Self> {
        let (base, query) = url.split_at(url.find('?').unwrap_or(url.len()));
        let base = base.trim_end_matches('/');
        let url = match dialect {
            Dialect::OpenAi => format!("{}/chat/completions{query}", base.trim_end_matches("/chat/completions")),
            Dialect::Anthropic => {
                format!("{}/v1/messages{query}", base.trim_end_matches("/messages").trim_end_matches("/v1"))
            }
        };
        // A redirect would take the sessions to someone whom the user has not named.
        let agent = lorebook_net::config(&url).http_status_as_error(false).max_redirects(0).build().new_agent();
        Some(Self { dialect, agent, host: lorebook_net::host(&url)?, url, api_key: api_key.map(str::to_owned) })
    }

    pub fn ask(&self, model: &LanguageModel, instructions: &str, message: &str) -> Reply {
        let mut body = json!({"model": model.name, "max_tokens": model.answer_tokens});
        let question = json!({"role": "user", "content": message});
        if self.dialect == Dialect::OpenAi {
            body["messages"] = json!([{"role": "system", "content": instructions}, question]);
            body["response_format"] = json!({"type": "json_object"});
        } else {
            (body["system"], body["messages"]) = (json!(instructions), json!([question]));
        }
        let (started, mut waits) = (Instant::now(), 0);
        let remaining = || model.timeout.saturating_sub(started.elapsed());
        loop {
            let (status, headers, reply) = match self.post(&body, remaining()) {
                Ok(answered) => answered,
                Err(error) => return self.lost(model, &error),
            };
            let account = explanation(&reply, self.api_key.as_deref());
            let wait = retry_after(&headers).unwrap_or(FIRST_BACKOFF * 2_u32.pow(waits));
            let (failure, hint): (fn(_) -> _, _) = match status {
                200 => return self.read(model, &reply),
                400 | 422 if self.dialect == Dialect::OpenAi && adapt(&mut body, &account) => continue,
                429 | 500 | 502 | 503 | 529 if waits < MOST_WAITS && wait < remaining() => {
                    std::thread::sleep(wait);
                    waits += 1;
                    continue;
                }
                408 | 504 | 524 => return model.timed_out(),
                400 | 413 | 422 => (Failure::Unusable, "Check distil.model, its context and your account's limits."),
                401..=403 => (Failure::Unavailable, "Check the key in LOREBOOK_DISTIL_API_KEY, and its account."),
                429 | 500.. => (Failure::Unavailable, "The next run tries again."),
                _ => (Failure::Unavailable, "Check distil.endpoint and distil.model."),
            };
            let message = format!("{} answered {status}{}.", self.host, unless_it_quotes(account, message));
            return Reply { text: Err(failure(unavailable(message, hint))), tokens: Some(0) };
        }
    }

    fn post(&self, body: &Value, timeout: Duration) -> Result<(u16, HeaderMap, Vec<u8>), ureq::Error> {
        let mut request = self.agent.post(&self.url).config().timeout_global(Some(timeout)).build();
        if self.dialect == Dialect::Anthropic {
            request = request.header("anthropic-version", "2023-06-01");
        }
        request = match (&self.api_key, self.dialect) {
            (Some(key), Dialect::OpenAi) => request.header("Authorization", format!("Bearer {key}")),
            (Some(key), Dialect::Anthropic) => request.header("x-api-key", key),
            (None, _) => request,
        };
        let (head, body) = request.content_type("application/json").send(body.to_string())?.into_parts();
        Ok((head.status.as_u16(), head.headers, body.into_with_config().limit(MOST_REPLY_BYTES).read_to_vec()?))
    }

    fn read(&self, model: &LanguageModel, reply: &[u8]) -> Reply {
        let reply: Value = serde_json::from_slice(reply).unwrap_or_default();
        let choice = &reply["choices"][0];
        let text = match self.dialect {
            Dialect::OpenAi if choice["message"]["refusal"].as_str().is_some_and(|why| !why.is_empty()) => {
                model.judge("", &json!("refusal"))
            }
            Dialect::OpenAi if choice.is_object() => {
                model.judge(&text_of(&choice["message"]["content"]), &choice["finish_reason"])
            }
            Dialect::Anthropic if reply["content"].is_array() => {
                model.judge(&text_of(&reply["content"]), &reply["stop_reason"])
            }
            _ => {
                let message = format!("{} did not answer as that provider does.", self.host);
                Err(Failure::Unavailable(unavailable(message, "Check distil.provider and distil.endpoint.")))
            }
        };
        Reply { text, tokens: tokens_in(&reply["usage"]) }
    }

    /// A request that never left costs nothing. One that broke off may have been worked on.
    fn lost(&self, model: &LanguageModel, error: &ureq::Error) -> Reply {
        use std::io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
        let may_have_left = match error {
            ureq::Error::Timeout(ureq::Timeout::Resolve | ureq::Timeout::Connect) => false,
            ureq::Error::Timeout(_) => return model.timed_out(),
            ureq::Error::Io(error) => {
                matches!(error.kind(), BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof)
            }
            error => matches!(error, ureq::Error::BodyExceedsLimit(_) | ureq::Error::Protocol(_)),
        };
        let message = format!("{} cannot be reached: {error}.", self.host);
        let error = unavailable(message, "Check that it is running, and distil.endpoint.");
        Reply { text: Err(Failure::Unavailable(error)), tokens: (!may_have_left).then_some(0) }
    }
}

/// Changes the field that a server has objected to, and says whether there was one.
///
/// Ollama knows only `max_tokens`, and OpenAI's reasoning models only its successor. Not every server has a JSON mode.
fn adapt(body: &mut Value, objection: &str) -> bool {
    let Some(fields) = body.as_object_mut() else { return false };
    if objection.contains("max_completion_tokens")
        && let Some(limit) = fields.remove("max_tokens")
    {
        fields.insert("max_completion_tokens".to_owned(), limit);
        return true;
    }
    objection.contains("response_format") && fields.remove("response_format").is_some()
}

/// Content is a string, or a list of blocks in which reasoning has another type.
fn text_of(content: &Value) -> String {
    let blocks = content.as_array().into_iter().flatten().filter(|block| block["type"] == "text");
    content.as_str().into_iter().chain(blocks.filter_map(|block| block["text"].as_str())).collect()
}
