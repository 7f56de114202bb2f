//! Claude Desktop, which has no hooks.

use crate::spec::{HookSpec, HostSpec, McpSpec};
use crate::typed::Additions;

pub const SPEC: HostSpec = HostSpec {
    title: "Claude Desktop",
    program: "claude-desktop",
    folder: |dirs| dirs.applications().join("Claude"),
    mcp: McpSpec { file: |_| "claude_desktop_config.json".into(), ..McpSpec::USUAL },
    hooks: HookSpec::USUAL,
    transcripts: None,
    additions: Additions::NONE,
    notes: |_, _| Vec::new(),
};
