//! Each host's hook payload as one [`HookInput`], and the answer in that host's own form.

use std::path::PathBuf;
use std::time::Duration;

use lorebook_core::capture::SessionEvent;
use lorebook_core::context::{Budget, Trigger};
use lorebook_core::{Error, Result};
use serde_json::{Value, json};

use crate::Host;
use crate::payload::Payload;

/// The most that Claude Code and Codex pass on whole. Where a host states no limit, this lowest known one is kept.
const CAP: usize = 10_000;

/// What a host has sent to one run of a hook.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HookInput {
    /// Who is calling. Some hosts run Claude Code's hooks, so this need not be the host that the hook was written for.
    pub host: Host,
    /// The host's name for the event.
    pub name: String,
    pub session: String,
    pub folder: Option<PathBuf>,
    pub model: Option<String>,
    /// The id of the subagent that it comes from.
    pub subagent: Option<String>,
    /// What there is to capture, not yet cleaned.
    pub events: Vec<SessionEvent>,
    /// The prompts that the session's timers will submit, if the host says.
    pub timers: Option<Vec<String>>,
    /// Whether the host says that a timer has submitted this prompt.
    pub is_timed: bool,
    /// It holds no text of `events`, so that cleaning those leaves no copy behind.
    trigger: Option<Trigger>,
}

impl HookInput {
    /// Reads what was sent to the hook registered with `host`. An event that Lorebook does not know has no trigger.
    ///
    /// `wait` is how long to wait for what a host writes to a file instead of sending it.
    pub fn read(host: Host, input: &[u8], wait: Duration) -> Result<Self> {
        let payload = Payload::parse(input)?;
        let borrower =
            Host::ALL.iter().find(|other| host.spec().hooks.is_shared && (other.spec().hooks.sent)(&payload));
        let host = *borrower.unwrap_or(&host);
        let read = host.spec().hooks.read.ok_or_else(|| {
            let hint = format!("Use one of: {}.", Host::words_with_hooks().join(", "));
            Error::invalid(format!("{} has no hooks.", host.title()), hint)
        })?;
        let session = payload.first_of(&["/conversation_id", "/session_id", "/sessionId"]).ok_or_else(|| {
            Error::invalid("The hook's input names no session.", "Check that the hook is registered for this host.")
        })?;
        let (trigger, events) = read(&payload, wait);
        let prompts =
            |timers: &Vec<Value>| timers.iter().filter_map(|timer| timer["prompt"].as_str()).map(Into::into).collect();
        Ok(Self {
            host,
            name: payload.event_name().to_owned(),
            session: session.to_owned(),
            folder: payload.folder().map(PathBuf::from),
            // `[1m]` is the size of the context window, not part of the model's id.
            model: payload.text("/model").and_then(|model| model.split('[').next()).map(str::to_owned),
            subagent: payload.owned("/agent_id"),
            events,
            timers: payload.get("/session_crons").and_then(Value::as_array).map(prompts),
            is_timed: matches!(payload.text("/source"), Some("loop_wakeup" | "schedule_wakeup")),
            trigger,
        })
    }

    /// Why the model can be told something now, if it can.
    pub fn trigger(&self) -> Option<Trigger> {
        let narrow = |trigger: Trigger, event: &SessionEvent| trigger.narrowed_to(&event.happening);
        Some(self.events.iter().fold(self.trigger.clone()?, narrow))
    }

    /// Whether a session or a turn starts.
    pub fn starts_turn(&self) -> bool {
        self.trigger.as_ref().is_some_and(Trigger::starts_turn)
    }

    /// Whether a conversation begins, or begins again.
    pub fn starts_conversation(&self) -> bool {
        self.trigger.as_ref().is_some_and(Trigger::starts_conversation)
    }

    /// The most context that the host passes on whole.
    pub fn cap(&self) -> Budget {
        self.host.cap()
    }

    /// Whether the host says when it has compacted the conversation.
    pub fn signals_compaction(&self) -> bool {
        self.host.spec().hooks.signals_compaction
    }

    /// Whether the conversation is about to lose what it was told, and nothing can be sent in its place now.
    pub fn precedes_compaction(&self) -> bool {
        self.host.spec().hooks.before_compaction == Some(&self.name)
    }

    /// Whether the host has a way to show a notice to the user now.
    pub fn shows_notices(&self) -> bool {
        self.host.spec().hooks.shows_notices && self.subagent.is_none() && self.starts_turn()
    }

    /// What to print, given `context` for the model and a `notice` for the user. Either may be empty.
    pub fn answer(&self, context: &str, notice: &str) -> Option<String> {
        let mut answer = (self.host.spec().hooks.answer)(self, context);
        if !notice.is_empty() && self.shows_notices() {
            answer["systemMessage"] = notice.into();
        }
        (answer != json!({})).then(|| answer.to_string())
    }
}

impl Host {
    /// Whether its hooks say which files the agent reads.
    pub fn reports_reads(self) -> bool {
        let mut tools = self.spec().hooks.subscriptions.iter().filter_map(|subscription| subscription.tools);
        tools.any(|tools| tools.to_lowercase().contains("read"))
    }

    /// The most context that it passes on whole.
    pub fn cap(self) -> Budget {
        Budget::new(CAP, self.spec().hooks.unit)
    }
}
