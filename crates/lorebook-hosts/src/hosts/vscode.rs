//! VS Code, which runs the hooks in Copilot CLI's folder, and Claude Code's if it is told to.

use serde_json::json;

use super::copilot;
use crate::payload::Payload;
use crate::spec::{HookSpec, HostSpec, McpSpec};
use crate::typed::Additions;

pub const SPEC: HostSpec = HostSpec {
    title: "VS Code",
    program: "code",
    folder: |dirs| dirs.applications().join("Code/User"),
    mcp: McpSpec {
        key: "servers",
        entry: |program, arguments| json!({"type": "stdio", "command": program, "args": arguments}),
        ..McpSpec::USUAL
    },
    hooks: HookSpec {
        file: |dirs| dirs.home.join(".copilot/hooks/lorebook-vscode.json"),
        sent,
        shows_notices: true,
        ..copilot::SPEC.hooks
    },
    transcripts: None,
    additions: Additions::NONE,
    notes: |_, _| Vec::new(),
};

fn sent(payload: &Payload) -> bool {
    payload.get("/hookEventName").is_some() || payload.transcript_path().to_lowercase().contains("/github.copilot")
}
