//! What the model is told about the tools.
//!
//! This text is paid for in every request of every session, so it is short. It never holds memory state, so the
//! provider's prompt cache survives.

use rmcp::model::ToolAnnotations;
use serde_json::{Value, json};

pub(super) const INSTRUCTIONS: &str = "\
Lorebook is the user's long-term memory. Saved memory arrives in <lorebook> blocks; if this conversation has none, call \
context once. Pass a block's session value to every tool. Use recall before asking the user something that they may \
have said before.
Save what a later session would need and could not work out: the user's preferences and corrections, decisions and \
their reasons, conventions, hard-won fixes, where things are outside the repository. One self-contained fact per memory, \
with absolute dates. Use global only for what holds in every project.
Do not save what the code, git history or instruction files already say, progress on the current task, guesses, or secrets.
When a memory is wrong or out of date, update or forget it rather than adding another.";

lorebook_core::word_enum! {
    /// The tools, in the order in which they are listed.
    pub enum Tool as "tool" {
        Recall = "recall",
        Read = "read",
        Save = "save",
        Update = "update",
        Forget = "forget",
        Consolidate = "consolidate",
        Context = "context",
        Sessions = "sessions",
    }
}

impl Tool {
    /// The tool as a host offers it, where the model says which session and scope it means.
    pub(super) fn definition(self) -> rmcp::model::Tool {
        let (description, required, mut properties) = self.interface();
        if self == Self::Save {
            properties["cites"] = json!({"type": "array", "items": {"type": "string"}});
            properties["paths"] = properties["cites"].clone();
        }
        if !self.only_reads() {
            properties["global"] = json!({"type": "boolean"});
        }
        properties["session"] = json!({"type": "string"});
        let more = match self {
            Self::Save => {
                " cites: files it rests on; it is marked stale when they change. paths: globs of files that it is sent with. global: for all projects, not just this."
            }
            Self::Update => " Set global for a global memory.",
            _ => "",
        };
        let tool = self.define([description, more].concat(), required, properties);
        // Claude Code hides every other tool behind a search.
        let always_load = rmcp::model::object(json!({"anthropic/alwaysLoad": true}));
        if matches!(self, Self::Recall | Self::Save) { tool.with_meta(always_load.into()) } else { tool }
    }

    /// The tool as an application offers it, which has chosen the session and the scope itself.
    pub(super) fn confined_definition(self) -> rmcp::model::Tool {
        let (description, required, properties) = self.interface();
        self.define(description.to_owned(), required, properties)
    }

    fn define(self, description: String, required: &[&str], properties: Value) -> rmcp::model::Tool {
        let mut schema = rmcp::model::object(json!({"type": "object", "properties": properties}));
        if !required.is_empty() {
            schema.insert("required".into(), required.into());
        }
        let annotations = ToolAnnotations::new()
            .read_only(self.only_reads())
            .destructive(matches!(self, Self::Update | Self::Forget | Self::Consolidate))
            .idempotent(!matches!(self, Self::Save | Self::Consolidate))
            .open_world(false);
        rmcp::model::Tool::new(self.as_str(), description, schema).with_annotations(annotations)
    }

    const fn only_reads(self) -> bool {
        matches!(self, Self::Recall | Self::Read | Self::Context | Self::Sessions)
    }

    /// Its description, its required arguments, and its arguments besides `cites`, `global` and `session`.
    fn interface(self) -> (&'static str, &'static [&'static str], Value) {
        let [text, number, switch, object] =
            ["string", "integer", "boolean", "object"].map(|kind| json!({"type": kind}));
        let texts = json!({"type": "array", "items": text});
        let load = json!({"type": "string", "enum": ["always", "index", "search"]});
        let kinds = Vec::from_iter(lorebook_api::Kind::ALL.iter().filter(|kind| kind.traits().is_offered_to_agents));
        let kind = json!({"type": "string", "enum": kinds});
        match self {
            Self::Recall => (
                "Search memories and past conversations by keyword and meaning. Gives short lines; `read` gives the whole text. k: how many. since, until: a date or a span such as 7d.",
                &["query"],
                json!({"query": text, "k": number, "since": text, "until": text, "file": text, "metadata": object}),
            ),
            Self::Read => {
                ("Read memories in full, by name or id.", &["names"], json!({"names": texts, "offset": number}))
            }
            Self::Save => (
                "Save a memory for later sessions. load: always (sent to every session; keep it short; default for a fact, \
                 preference or procedure), index (only name and description are sent; default with a description) or \
                 search (found by recall). supersedes: a memory it replaces. upsert: replace any of this name. expires: a date or span.",
                &["content"],
                json!({"content": text, "name": text, "description": text, "kind": kind, "load": load, "tags": texts,
                    "supersedes": text, "upsert": switch, "expires": text, "metadata": object}),
            ),
            Self::Update => (
                "Change a memory, by name or id. With no change, confirms that a stale or expired one still holds. \
                 Refused if it is no longer at if_version.",
                &["name"],
                json!({"name": text, "content": text, "description": text, "load": load, "pinned": switch, "if_version": number}),
            ),
            Self::Forget => (
                "Move a memory to the trash, by name or id. The user can restore it.",
                &["name"],
                json!({"name": text}),
            ),
            Self::Consolidate => (
                "Replace several memories with fewer, all or nothing. Read them first. Each save takes the save tool's fields.",
                &["delete", "save"],
                json!({
                    "delete": {"type": "array", "items": {"type": "object", "properties": {"name": text, "if_version": number}}},
                    "save": {"type": "array", "items": {"type": "object", "properties": {"content": text, "name": text, "description": text}}},
                }),
            ),
            Self::Sessions => (
                "List past sessions with their task, outcome and commits, by time, branch or edited file. id: read one, \
                 with its last turns. around: a turn's id, for the turns around it.",
                &[],
                json!({"since": text, "until": text, "branch": text, "file": text, "id": text, "around": text}),
            ),
            Self::Context => (
                "Get the saved memory for this project, if no <lorebook> block has arrived. With session, get what has changed.",
                &[],
                json!({}),
            ),
        }
    }
}
