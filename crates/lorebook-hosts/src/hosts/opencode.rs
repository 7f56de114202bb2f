//! OpenCode. It has no hooks that run a command, so a plugin turns its callbacks into them.

mod transcript;

use std::time::Duration;

use lorebook_core::capture::Happening;
use lorebook_core::context::Trigger;
use serde_json::json;

use super::{claude_code, codex};
use crate::Host;
use crate::payload::Payload;
use crate::spec::{HookSpec, HostSpec, McpSpec, Reading, Subscription};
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
    hooks: HookSpec {
        file: |_| "plugins/lorebook.js".into(),
        script: Some(include_str!("opencode/plugin.js")),
        subscriptions: SUBSCRIPTIONS,
        read: Some(read),
        shows_notices: false,
        signals_compaction: true,
        ..HookSpec::USUAL
    },
    transcripts: Some(transcript::SPEC),
    additions: Additions::NONE,
    notes: |_, _| Vec::new(),
};

const SUBSCRIPTIONS: &[Subscription] = &[
    Subscription::to("chat.message"),
    Subscription::to_tools("tool.execute.after", "bash|read|edit|write|apply_patch"),
    Subscription::to("session.idle"),
];

fn read(payload: &Payload, _: Duration) -> Reading {
    let in_turn = |happening| payload.event("/prompt_id", happening);
    match payload.event_name() {
        "SessionStart" | "SubagentStart" => (Some(claude_code::start(payload)), Vec::new()),
        "UserPromptSubmit" => (Some(Trigger::Turn), in_turn(payload.prompt(Host::OpenCode))),
        "PostToolUse" => (Some(Trigger::Step), payload.event("/tool_use_id", tool_call(payload))),
        "Stop" => (None, in_turn(payload.reply("/last_assistant_message"))),
        _ => (None, Vec::new()),
    }
}

fn tool_call(payload: &Payload) -> Option<Happening> {
    match payload.text("/tool_name")? {
        // A command that was stopped has no status. In a stored session, `output` also holds what the plugin added.
        "bash" => payload.command_exited(
            payload.get("/tool_response/metadata/exit")?.as_i64()?,
            payload.first_of(&["/tool_response/metadata/output", "/tool_response/output"]).unwrap_or_default(),
        ),
        "read" => payload.file_read(),
        "edit" | "write" => payload.file_edited(),
        "apply_patch" => codex::patch(payload),
        _ => None,
    }
}
