//! The distil job, against mocks of the language models' APIs.

mod apis;
mod evidence;
mod failures;
mod memories;
mod privacy;
mod profile;
mod spending;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::agent::Agent;
use crate::recall_endpoint::server::{Reply, Request, Server};
use crate::sandbox::Sandbox;

const COMPLAINT: &str = "Why are you mocking the database again?";
const RULE: &str = "Test against the real database, not a mock.";

/// An OpenAI-compatible model that gives the replies that it is told to, and then finds nothing.
struct Model {
    server: Server,
    replies: Arc<Mutex<VecDeque<Reply>>>,
}

impl Model {
    fn start() -> Self {
        let replies = Arc::<Mutex<VecDeque<Reply>>>::default();
        let script = Arc::clone(&replies);
        let server = Server::start(move |_, _| script.lock().unwrap().pop_front().unwrap_or_else(|| finding([])));
        Self { server, replies }
    }

    fn will(&self, reply: Reply) -> &Self {
        self.replies.lock().unwrap().push_back(reply);
        self
    }

    /// The sandbox with this model turned on.
    fn serving(&self, sandbox: &Sandbox) -> Sandbox {
        using(sandbox, "openai", &self.server)
    }

    /// What it has been asked about.
    fn messages(&self) -> Vec<Value> {
        self.server.requests().iter().map(message_of).collect()
    }
}

fn using(sandbox: &Sandbox, provider: &str, server: &Server) -> Sandbox {
    sandbox
        .with("LOREBOOK_DISTIL_PROVIDER", provider)
        .with("LOREBOOK_DISTIL_MODEL", "mock-7b")
        .with("LOREBOOK_DISTIL_ENDPOINT", &format!("{}/v1", server.url))
        .with("LOREBOOK_JOBS_BACKGROUND", "false")
}

fn body_of(request: &Request) -> Value {
    serde_json::from_slice(&request.body).unwrap()
}

fn message_of(request: &Request) -> Value {
    let body = body_of(request);
    serde_json::from_str(body["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap()).unwrap()
}

/// It is billed as 1,000 tokens.
fn completion(text: &str, finish_reason: &str) -> Reply {
    let choice = json!({"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish_reason});
    let usage = json!({"prompt_tokens": 900, "completion_tokens": 100, "total_tokens": 1000});
    Reply::new(200, json!({"object": "chat.completion", "choices": [choice], "usage": usage}).to_string())
}

fn written(operations: impl IntoIterator<Item = Value>) -> String {
    json!({"operations": Vec::from_iter(operations)}).to_string()
}

fn finding(operations: impl IntoIterator<Item = Value>) -> Reply {
    completion(&written(operations), "stop")
}

fn add(kind: &str, text: &str, quote: &str) -> Value {
    json!({"op": "add", "kind": kind, "text": text, "session": 1, "quote": quote})
}

fn supersede(id: usize, kind: &str, text: &str, quote: &str) -> Value {
    json!({"op": "supersede", "id": id, "kind": kind, "text": text, "session": 1, "quote": quote})
}

fn confirm(id: usize, quote: &str) -> Value {
    json!({"op": "confirm", "id": id, "session": 1, "quote": quote})
}

fn the_rule() -> Value {
    add("rule", RULE, "why are you mocking the database")
}

/// A session that opens with a task, and goes on with these prompts.
fn work(sandbox: &Sandbox, session: &'static str, prompts: &[&str]) {
    // A hook does not wait for the lock that creating a store takes on PostgreSQL.
    sandbox.text(&["status"]);
    let agent = Agent::new(sandbox, session);
    for prompt in ["Add a test for refunds"].iter().chain(prompts) {
        agent.prompt(prompt);
        agent.reply("The refund test runs on a stand-in for the database.");
    }
}

/// Runs the job, and gives its report.
#[track_caller]
fn distil(sandbox: &Sandbox) -> Value {
    sandbox.json(&["maintain", "--job", "distil"])["jobs"][0].take()
}

/// The live memories that a model has worded, oldest first.
fn distilled(sandbox: &Sandbox) -> Vec<Value> {
    let listed = sandbox.json(&["list"])["memories"].take();
    let is_distilled = |memory: &&Value| memory["provenance"]["distilled_by"].is_string();
    listed.as_array().unwrap().iter().rev().filter(is_distilled).cloned().collect()
}

fn texts(sandbox: &Sandbox) -> Vec<String> {
    crate::sandbox::each(&json!(distilled(sandbox)), "content")
}
