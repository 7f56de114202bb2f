//! OpenCode, which has no hooks that run a command.

use serde_json::json;

use crate::spec::{HookSpec, HostSpec, McpSpec};
use crate::typed::Additions;

pub const SPEC: HostSpec = HostSpec {
    title: "OpenCode",
    program: "opencode",
    folder: |dirs| dirs.moved_by("XDG_CONFIG_HOME", ".config").join("opencode"),
    mcp: McpSpec {
        file: |dirs| {
            let has_comments = (SPEC.folder)(dirs).join("opencode.jsonc").exists();
            if has_comments { "opencode.jsonc" } else { "opencode.json" }.into()
        },
        key: "mcp",
        entry: |program, arguments| json!({"type": "local", "command": ([vec![program.into()], arguments].concat())}),
        ..McpSpec::USUAL
    },
    hooks: HookSpec::USUAL,
    transcripts: None,
    additions: Additions::NONE,
    notes: |_, _| Vec::new(),
};
