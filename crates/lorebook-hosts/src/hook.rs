//! Each host's hook payload as one [`Call`], and the answer in that host's own form.

pub(crate) mod claude_code;
pub(crate) mod codex;
mod cursor;
mod gemini;
mod payload;

use std::path::PathBuf;
use std::time::Duration;

use lorebook_core::capture::SessionEvent;
use lorebook_core::context::{Budget, Unit};
use lorebook_core::{Error, Result};
use serde_json::{Map, Value, json};

use crate::Host;
pub(crate) use payload::Payload;

/// One run of a hook.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Call {
    /// Who is calling. Some hosts run Claude Code's hooks, so this need not be the host that the hook was written for.
    pub host: Host,
    /// The host's name for the event.
    pub name: String,
    pub session: String,
    pub folder: Option<PathBuf>,
    pub model: Option<String>,
    /// The id of the subagent that it comes from.
    pub subagent: Option<String>,
    pub moment: Moment,
    /// What there is to capture, not yet cleaned.
    pub event: Option<SessionEvent>,
}

/// What the model can be told during a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// A session starts or resumes. Whatever it was told before is still there.
    Start,
    /// The conversation was cleared, compacted or forked, and has lost what it was told.
    Restart,
    /// A turn starts.
    Prompt,
    /// A tool's result is on its way to the model.
    ToolResult,
    /// Nothing can be said.
    Silent,
}

/// An event that Lorebook asks a host for, and the tools that it wants it for.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Subscription {
    pub event: &'static str,
    pub tools: Option<&'static str>,
}

impl Subscription {
    const fn to(event: &'static str) -> Self {
        Self { event, tools: None }
    }

    const fn to_tools(event: &'static str, tools: &'static str) -> Self {
        Self { event, tools: Some(tools) }
    }
}

pub(crate) const fn subscriptions(host: Host) -> &'static [Subscription] {
    match host {
        Host::ClaudeCode => claude_code::SUBSCRIPTIONS,
        Host::Codex => codex::SUBSCRIPTIONS,
        Host::Gemini => gemini::SUBSCRIPTIONS,
        Host::Cursor => cursor::SUBSCRIPTIONS,
        Host::VsCode | Host::ClaudeDesktop | Host::OpenCode => &[],
    }
}

impl Call {
    /// Reads what was sent to the hook registered with `host`. An event that Lorebook does not know is [`Moment::Silent`].
    ///
    /// `patience` is how long to wait for what a host writes to a file instead of sending it.
    pub fn read(host: Host, input: &[u8], patience: Duration) -> Result<Self> {
        let payload = Payload::parse(input)?;
        let host = if host == Host::ClaudeCode { claude_code::caller(&payload) } else { host };
        let (moment, event) = match host {
            Host::ClaudeCode => claude_code::read(&payload),
            Host::Codex => codex::read(&payload, patience),
            Host::Gemini => gemini::read(&payload),
            Host::Cursor => cursor::read(&payload),
            // It drops what a prompt hook prints, and a delivery must not be recorded for that.
            Host::VsCode => match claude_code::read(&payload) {
                (Moment::Prompt, event) => (Moment::Silent, event),
                other => other,
            },
            Host::ClaudeDesktop | Host::OpenCode => {
                let hint = "Use claude-code, codex, gemini or cursor.";
                return Err(Error::invalid(format!("{} has no hooks.", host.title()), hint));
            }
        };
        let session = payload.first_of(&["/conversation_id", "/session_id", "/sessionId"]).ok_or_else(|| {
            Error::invalid("The hook's input names no session.", "Check that the hook is registered for this host.")
        })?;
        Ok(Self {
            host,
            name: payload.event_name().to_owned(),
            session: session.to_owned(),
            folder: payload.folder().map(PathBuf::from),
            // `[1m]` is the size of the context window, not part of the model's id.
            model: payload.text("/model").and_then(|model| model.split('[').next()).map(str::to_owned),
            subagent: payload.owned("/agent_id"),
            moment,
            event,
        })
    }

    /// The most context that the host passes on whole. Where a host states no limit, the lowest known one is kept.
    pub fn cap(&self) -> Budget {
        // Claude Code measures a JavaScript string. Codex allows 2,500 tokens, which it estimates from bytes.
        Budget::new(10_000, if self.host == Host::Codex { Unit::Bytes } else { Unit::Utf16 })
    }

    /// Whether the host says when it has compacted the conversation.
    pub fn signals_compaction(&self) -> bool {
        matches!(self.host, Host::ClaudeCode | Host::Codex)
    }

    /// Whether a session or a turn starts.
    pub fn starts_something(&self) -> bool {
        matches!(self.moment, Moment::Start | Moment::Restart | Moment::Prompt)
    }

    /// Whether the host has a way to show a notice to the user during this call.
    pub fn shows_notices(&self) -> bool {
        self.host != Host::Cursor && self.subagent.is_none() && self.starts_something()
    }

    /// What to print, given `context` for the model and a `notice` for the user. Either may be empty.
    pub fn answer(&self, context: &str, notice: &str) -> Option<String> {
        let mut answer = Map::new();
        if !context.is_empty() && self.host == Host::Cursor {
            answer.insert("additional_context".into(), context.into());
        } else if !context.is_empty() {
            let output = json!({"hookEventName": self.name, "additionalContext": context});
            answer.insert("hookSpecificOutput".into(), output);
        }
        if !notice.is_empty() && self.shows_notices() {
            answer.insert("systemMessage".into(), notice.into());
        }
        if self.host == Host::Cursor && self.moment == Moment::Prompt {
            answer.insert("continue".into(), true.into());
        }
        (!answer.is_empty()).then(|| Value::Object(answer).to_string())
    }
}
