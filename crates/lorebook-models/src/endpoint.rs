//! Embeddings from a server that speaks OpenAI's `/embeddings` protocol.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use lorebook_core::{Error, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use ureq::Agent;
use ureq::http::HeaderMap;

use crate::embedder::unit_length;
use crate::{EMBEDDING_MODELS, Embedder, ModelSpec, Thresholds, unavailable};

/// No more of a text is sent. A server that refuses this much gets half, and so on down to `MIN_TEXT_BYTES`.
const MAX_TEXT_BYTES: usize = 8192;
const MIN_TEXT_BYTES: usize = 256;
const MAX_ATTEMPTS: u32 = 5;
const FIRST_BACKOFF: Duration = Duration::from_millis(100);
const MAX_REPLY_BYTES: u64 = 256 << 20;

/// An OpenAI-compatible embeddings endpoint, such as OpenAI's own, Ollama's or vLLM's.
#[derive(Clone)]
pub struct EndpointEmbedder {
    agent: Agent,
    url: String,
    host: String,
    model: String,
    label: String,
    api_key: Option<String>,
    timeout: Duration,
    deadline: Option<Instant>,
    /// Lowered when the server turns out to have a smaller limit.
    batch_size: Arc<AtomicUsize>,
    /// The width of the first vector received, or zero.
    dimensions: Arc<AtomicUsize>,
}

enum Failure {
    /// The server rejected what was sent, and may accept less.
    Refused(Error),
    Final(Error),
}

#[derive(Deserialize)]
struct Reply {
    data: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

impl EndpointEmbedder {
    /// `url` is the API's base, such as `http://localhost:11434/v1`, or the full address of its `/embeddings`.
    /// `timeout` bounds each batch, retries included. Nothing is sent yet.
    pub fn new(url: &str, model: &str, api_key: Option<String>, batch_size: usize, timeout: Duration) -> Result<Self> {
        let (base, query) = url.trim().split_at(url.trim().find('?').unwrap_or(url.trim().len()));
        let url = format!("{}/embeddings{query}", base.trim_end_matches('/').trim_end_matches("/embeddings"));
        let host = lorebook_net::host(&url).ok_or_else(|| {
            unavailable("The embeddings endpoint is not a web address.", "Give one like http://localhost:11434/v1.")
        })?;
        Ok(Self {
            agent: lorebook_net::config(&url).http_status_as_error(false).max_redirects(0).build().new_agent(),
            url,
            host,
            model: model.to_owned(),
            label: Self::label_for(model),
            api_key: api_key.map(|key| key.trim().to_owned()).filter(|key| !key.is_empty()),
            timeout,
            deadline: None,
            batch_size: Arc::new(batch_size.max(1).into()),
            dimensions: Arc::default(),
        })
    }

    /// The same endpoint, whose answers are not waited for beyond `deadline`.
    pub fn until(&self, deadline: Instant) -> Self {
        Self { deadline: Some(deadline), ..self.clone() }
    }

    /// The label of an endpoint's `model`. The address is no part of it, so a server can move.
    fn label_for(model: &str) -> String {
        format!("endpoint:{model}{}", if is_nomic(model) { "+tasks" } else { "" })
    }

    /// Embeds `texts` in as few requests as the server allows.
    fn embed_batch(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        match (self.request(texts), texts) {
            (Ok(vectors), _) => Ok(vectors),
            (Err(Failure::Refused(_)), [text]) if text.len() > MIN_TEXT_BYTES => {
                self.embed_batch(&[&text[..text.floor_char_boundary(text.len() / 2)]])
            }
            (Err(Failure::Refused(_)), [_, _, ..]) => {
                let (first, second) = texts.split_at(texts.len().div_ceil(2));
                let vectors = [self.embed_batch(first)?, self.embed_batch(second)?].concat();
                // With a long text in the batch, the refusal says nothing about how many the server takes.
                if texts.iter().all(|text| text.len() <= MIN_TEXT_BYTES) {
                    self.batch_size.fetch_min(first.len(), Ordering::Relaxed);
                }
                Ok(vectors)
            }
            (Err(Failure::Refused(error) | Failure::Final(error)), _) => Err(error),
        }
    }

    /// One request, repeated while the server is busy and time remains.
    fn request(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, Failure> {
        let body = json!({"model": self.model, "input": texts}).to_string();
        let started = Instant::now();
        let allowed = self.deadline.map_or(self.timeout, |at| at.saturating_duration_since(started).min(self.timeout));
        let remaining = || allowed.saturating_sub(started.elapsed());
        let mut attempts = 0;
        loop {
            let (status, headers, reply) = self.post(&body, remaining()).map_err(|error| {
                let what = match error {
                    ureq::Error::Timeout(_) => "did not answer in time".to_owned(),
                    error => format!("cannot be reached: {error}"),
                };
                Failure::Final(self.error(&what, "Check that it is running, and its address and timeout."))
            })?;
            let error = |hint| self.error(&format!("answered {status}{}", self.explanation(&reply)), hint);
            let wait = retry_after(&headers).unwrap_or(FIRST_BACKOFF * 2_u32.pow(attempts));
            attempts += 1;
            return match status {
                200 => self.vectors(&reply, texts.len()).map_err(Failure::Final),
                400 | 413 | 422 => Err(Failure::Refused(error("Check the model's name."))),
                // llama.cpp, of a text that is longer than its batch.
                500 if self.explanation(&reply).contains("too large") => {
                    Err(Failure::Refused(error("Raise the server's batch size.")))
                }
                401 | 403 => Err(Failure::Final(error("Check the API key in LOREBOOK_EMBEDDING_API_KEY."))),
                408 | 429 | 500.. if attempts < MAX_ATTEMPTS && wait < remaining() => {
                    std::thread::sleep(wait);
                    continue;
                }
                408 | 429 | 500.. => Err(Failure::Final(error("Try again later."))),
                _ => Err(Failure::Final(error("Check the endpoint's address and the model's name."))),
            };
        }
    }

    fn post(&self, body: &str, timeout: Duration) -> Result<(u16, HeaderMap, Vec<u8>), ureq::Error> {
        let mut request = self.agent.post(&self.url).config().timeout_global(Some(timeout)).build();
        if let Some(key) = &self.api_key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let (head, body) = request.content_type("application/json").send(body)?.into_parts();
        Ok((head.status.as_u16(), head.headers, body.into_with_config().limit(MAX_REPLY_BYTES).read_to_vec()?))
    }

    fn vectors(&self, reply: &[u8], expected: usize) -> Result<Vec<Vec<f32>>> {
        let unusable = |what| self.error(what, "Check that it is an OpenAI-compatible embeddings endpoint.");
        let Reply { mut data } = serde_json::from_slice(reply).map_err(|_| unusable("did not send embeddings"))?;
        if data.len() != expected {
            return Err(unusable("did not send one vector for each text"));
        }
        data.sort_by_key(|item| item.index);
        let checked = |item: Item| {
            let vector = unit_length(item.embedding).ok_or_else(|| unusable("sent an empty or unbounded vector"))?;
            match self.dimensions.compare_exchange(0, vector.len(), Ordering::Relaxed, Ordering::Relaxed) {
                Err(earlier) if earlier != vector.len() => Err(unusable("sent vectors of different lengths")),
                _ => Ok(vector),
            }
        };
        data.into_iter().map(checked).collect()
    }

    fn explanation(&self, reply: &[u8]) -> String {
        explanation(reply, self.api_key.as_deref())
    }

    fn error(&self, what: &str, hint: &str) -> Error {
        unavailable(format!("The embeddings endpoint at {} {what}.", self.host), hint)
    }

    /// The catalogue's entry if the server runs one of its models, or else the default's.
    fn nearest_spec(&self) -> &'static ModelSpec {
        ModelSpec::find(&self.model).unwrap_or(&EMBEDDING_MODELS[0])
    }

    /// What goes before a query, and before a passage.
    fn prefixes(&self) -> (&'static str, &'static str) {
        let spec = self.nearest_spec();
        if is_nomic(&self.model) {
            ("search_query: ", "search_document: ")
        } else {
            (spec.query_prefix, spec.passage_prefix)
        }
    }

    fn embed(&self, prefix: &str, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let texts: Vec<String> = texts.iter().map(|text| [prefix, sendable(text)].concat()).collect();
        let mut vectors = Vec::with_capacity(texts.len());
        while vectors.len() < texts.len() {
            let rest = texts[vectors.len()..].iter().map(String::as_str);
            let batch: Vec<&str> = rest.take(self.batch_size.load(Ordering::Relaxed)).collect();
            vectors.extend(self.embed_batch(&batch)?);
        }
        Ok(vectors)
    }
}

impl Embedder for EndpointEmbedder {
    fn label(&self) -> &str {
        &self.label
    }

    fn thresholds(&self) -> Thresholds {
        self.nearest_spec().thresholds
    }

    fn embed_query(&self, text: &str) -> Result<Vec<f32>> {
        Ok(self.embed(self.prefixes().0, &[text])?.concat())
    }

    fn embed_passages(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        self.embed(self.prefixes().1, texts)
    }
}

/// These models were trained with their task before every text, which servers do not add.
fn is_nomic(model: &str) -> bool {
    model.to_lowercase().contains("nomic-embed-text")
}

/// Servers refuse blank input, so a full stop stands in for it.
fn sendable(text: &str) -> &str {
    match text.trim() {
        "" => ".",
        text => &text[..text.floor_char_boundary(MAX_TEXT_BYTES)],
    }
}

/// The server's own account of a failure, made safe to print. Servers do echo keys.
pub(crate) fn explanation(reply: &[u8], api_key: Option<&str>) -> String {
    let reply: Value = serde_json::from_slice(reply).unwrap_or_default();
    let fields = [&reply["error"]["message"], &reply["error"], &reply["message"], &reply["detail"]];
    let Some(text) = fields.into_iter().find_map(Value::as_str) else { return String::new() };
    let text = api_key.map_or_else(|| text.to_owned(), |key| text.replace(key, "[key]"));
    format!(" ({:?})", &text[..text.floor_char_boundary(200)])
}

/// The wait that the server asks for, when it gives it in seconds.
pub(crate) fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    Duration::try_from_secs_f64(headers.get("retry-after")?.to_str().ok()?.trim().parse().ok()?).ok()
}
