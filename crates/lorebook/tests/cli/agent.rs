//! A stand-in for a host: it sends hook events as Claude Code words them.

use std::time::Duration;

use lorebook_core::settings::PostgresSettings;
use lorebook_store::{Durability, Identity, OpenOptions, Store};
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, each};

#[derive(Clone)]
pub struct Agent {
    pub sandbox: Sandbox,
    pub host: &'static str,
    pub session: &'static str,
}

impl Agent {
    /// A busy machine must not make these tests miss the deadline, so it is a long one. No job runs behind their back.
    pub fn new(sandbox: &Sandbox, session: &'static str) -> Self {
        let sandbox = sandbox.with("LOREBOOK_HOOK_DEADLINE_MS", "60000").with("LOREBOOK_JOBS_BACKGROUND", "false");
        Self { sandbox, host: "claude-code", session }
    }

    /// For a test about the store's own files and locks: see [`Sandbox::direct`].
    pub fn direct(self) -> Self {
        Self { sandbox: self.sandbox.direct(), ..self }
    }

    /// The hook's answer, or null if it printed nothing.
    #[track_caller]
    pub fn send(&self, event: &str, mut payload: Value) -> Value {
        payload["hook_event_name"] = event.into();
        payload["session_id"] = self.session.into();
        let printed = self.sandbox.stdin(payload.to_string()).text(&["hook", self.host]);
        if printed.is_empty() { Value::Null } else { serde_json::from_str(&printed).unwrap() }
    }

    /// What the model is told, from a hook that has no failure to report.
    #[track_caller]
    pub fn told(&self, event: &str, payload: Value) -> String {
        let answer = self.send(event, payload);
        assert_eq!(answer["systemMessage"], Value::Null);
        answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
    }

    #[track_caller]
    pub fn start(&self, source: &str) -> String {
        self.told("SessionStart", json!({"source": source}))
    }

    #[track_caller]
    pub fn prompt(&self, prompt: &str) -> String {
        self.told("UserPromptSubmit", json!({"prompt": prompt}))
    }

    #[track_caller]
    pub fn reply(&self, reply: &str) {
        assert_eq!(self.send("Stop", json!({"last_assistant_message": reply})), Value::Null);
    }

    #[track_caller]
    pub fn fail(&self, command: &str, output: &str) -> String {
        let error = format!("Exit code 1\n{output}");
        self.told(
            "PostToolUseFailure",
            json!({"tool_name": "Bash", "tool_input": {"command": command}, "error": error}),
        )
    }

    #[track_caller]
    pub fn succeed(&self, command: &str) {
        assert_eq!(
            self.send("PostToolUse", json!({"tool_name": "Bash", "tool_input": {"command": command}})),
            Value::Null
        );
    }

    /// What the model is told when a command has worked.
    #[track_caller]
    pub fn run(&self, command: &str, output: &str) -> String {
        let call =
            json!({"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": {"stdout": output}});
        self.told("PostToolUse", call)
    }

    /// What the model is told when it has used `Read` or `Edit` on a file.
    #[track_caller]
    pub fn open(&self, tool: &str, path: &str) -> String {
        self.told("PostToolUse", json!({"tool_name": tool, "tool_input": {"file_path": path}}))
    }

    /// The block that a session starts with, whatever its user is shown.
    #[track_caller]
    pub fn opening(&self) -> String {
        let answer = self.send("SessionStart", json!({"source": "startup"}));
        answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
    }

    /// The contents of the memories of one kind, oldest first.
    pub fn stored(&self, kind: &str) -> Vec<String> {
        each(&self.sandbox.json(&["list", "--kind", kind])["memories"], "content").into_iter().rev().collect()
    }

    pub fn store(&self) -> Store {
        let patience = OpenOptions { lock_timeout: Duration::from_secs(30), migrate: false, keep_log: false };
        let store = match &self.sandbox.database {
            Some(database) => Store::connect(&database.url, &PostgresSettings::default(), patience),
            None => Store::open(&self.sandbox.home_in_use().join("lorebook.db"), patience),
        };
        store.unwrap()
    }

    /// Runs `work` while the store's write lock is held.
    pub fn while_locked(&self, work: impl FnOnce()) {
        let (store, identity) = (self.store(), Identity::local());
        let _lock = store.write(&identity, Durability::Full).unwrap();
        work();
    }
}
