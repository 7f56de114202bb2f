//! VS Code, which runs the hooks in Claude Code's settings.

use std::time::Duration;

use lorebook_core::context::Trigger;
use serde_json::json;

use super::claude_code;
use crate::payload::Payload;
use crate::spec::{HookSpec, HostSpec, McpSpec, Reading};

pub const SPEC: HostSpec = HostSpec {
    title: "VS Code",
    program: "code",
    folder: |dirs| dirs.applications().join("Code/User"),
    mcp: McpSpec {
        key: "servers",
        entry: |program, arguments| json!({"type": "stdio", "command": program, "args": arguments}),
        ..McpSpec::USUAL
    },
    hooks: HookSpec { sent, read: Some(read), ..HookSpec::USUAL },
    transcripts: None,
    additions: claude_code::SPEC.additions,
    notes: |_, _| Vec::new(),
};

fn sent(payload: &Payload) -> bool {
    payload.get("/hookEventName").is_some()
        || payload.text("/source") == Some("new")
        || payload.transcript_path().contains("/GitHub.copilot")
}

/// It drops what a prompt hook prints, and a delivery must not be recorded for that.
fn read(payload: &Payload, wait: Duration) -> Reading {
    let (trigger, events) = claude_code::read(payload, wait);
    (trigger.filter(|trigger| *trigger != Trigger::Turn), events)
}
