//! All that differs from one host to the next.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use lorebook_core::capture::SessionEvent;
use lorebook_core::context::{Trigger, Unit};
use serde_json::{Value, json};

use crate::hook::HookInput;
use crate::install::{Note, UserDirs};
use crate::payload::Payload;
use crate::transcript::{Forks, Reader};
use crate::typed::Additions;

/// The hook keeps its own, shorter deadline. This one leaves room for a slow start, and for raising that.
pub const TIMEOUT_SECONDS: u32 = 30;

pub struct HostSpec {
    pub title: &'static str,
    /// Its name on the `PATH`.
    pub program: &'static str,
    /// Where it keeps its settings.
    pub folder: fn(&UserDirs) -> PathBuf,
    pub mcp: McpSpec,
    pub hooks: HookSpec,
    pub transcripts: Option<TranscriptSpec>,
    /// What it adds to the user's prompts.
    pub additions: Additions,
    /// What in its own settings bears on Lorebook. The flag says that its hooks have just been added or changed.
    pub notes: fn(&UserDirs, bool) -> Vec<Note>,
}

pub struct McpSpec {
    /// The settings file, from the host's folder. It is JSON unless its name ends in `.toml`.
    pub file: fn(&UserDirs) -> PathBuf,
    /// The key that holds the servers.
    pub key: &'static str,
    /// A server's entry in JSON, given its program and arguments.
    pub entry: fn(&str, Vec<String>) -> Value,
    /// How to make it pass on Lorebook's variables, if it would withhold them.
    pub forwarding: Forwarding,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Forwarding {
    Inherited,
    /// It drops the names that look secret, unless the entry's `env` refers to them.
    SecretsByReference,
    /// It drops all but those in the entry's `env_vars`.
    AllByName,
}

impl McpSpec {
    pub const USUAL: Self = Self {
        file: |_| "mcp.json".into(),
        key: "mcpServers",
        entry: |program, arguments| json!({"command": program, "args": arguments}),
        forwarding: Forwarding::Inherited,
    };
}

/// What the model can be told now, if anything, and what there is to capture.
pub type Reading = (Option<Trigger>, Vec<SessionEvent>);

pub struct HookSpec {
    /// The settings file, from the host's folder.
    pub file: fn(&UserDirs) -> PathBuf,
    /// For a host whose hooks are code: that whole file, with `COMMAND` for the words that run the hook.
    pub script: Option<&'static str>,
    /// Whether other hosts run the hooks in that file too.
    pub is_shared: bool,
    /// Whether that file must state a version and have a `hooks` key.
    pub is_versioned: bool,
    pub subscriptions: &'static [Subscription],
    /// What registers a command, beside its matcher.
    pub handler: fn(&str) -> Value,
    /// Whether it gives that command to PowerShell as it is, on Windows.
    pub uses_powershell: bool,
    /// Whether this host sent a payload to a hook that is shared. Only the payload can
    /// tell: variables are inherited when one agent is started from another's terminal.
    pub sent: fn(&Payload) -> bool,
    /// Reads a payload, waiting at most so long for what the host writes to a file instead.
    pub read: Option<fn(&Payload, Duration) -> Reading>,
    /// The object to print, given the text for the model, which may be empty.
    pub answer: fn(&HookInput, &str) -> Value,
    /// What its limit on that text is counted in.
    pub unit: Unit,
    pub shows_notices: bool,
    pub signals_compaction: bool,
    /// The event that comes just before a compaction, if the host has none after it.
    pub before_compaction: Option<&'static str>,
}

impl HookSpec {
    /// No hooks, and otherwise Claude Code's conventions, which most hosts follow.
    pub const USUAL: Self = Self {
        file: |_| "hooks.json".into(),
        script: None,
        is_shared: false,
        is_versioned: false,
        subscriptions: &[],
        handler: |command| json!({"hooks": [{"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}]}),
        uses_powershell: false,
        sent: |_| false,
        read: None,
        answer: |input, context| match context {
            "" => json!({}),
            _ => json!({"hookSpecificOutput": {"hookEventName": input.name, "additionalContext": context}}),
        },
        unit: Unit::Utf16,
        shows_notices: true,
        signals_compaction: false,
        before_compaction: None,
    };
}

/// An event that Lorebook asks a host for, and the tools that it wants it for.
pub struct Subscription {
    pub event: &'static str,
    pub tools: Option<&'static str>,
}

impl Subscription {
    pub const fn to(event: &'static str) -> Self {
        Self { event, tools: None }
    }

    pub const fn to_tools(event: &'static str, tools: &'static str) -> Self {
        Self { event, tools: Some(tools) }
    }
}

pub struct TranscriptSpec {
    /// The folders that may hold past sessions.
    pub folders: fn(&UserDirs) -> Vec<PathBuf>,
    /// The folder that the session in a file ran in, if its records do not say.
    pub ran_in: fn(&Path) -> Option<String>,
    /// Whether a record is of this host.
    pub wrote: fn(&Value) -> bool,
    /// What shows that near the start of a first record that is too long to have been read whole.
    pub marks: &'static [&'static str],
    /// Whether format 1's hooks gave its events ids that a transcript has not, so that they cannot be recognised.
    pub had_other_ids: bool,
    /// The session that each record of a file was copied from, by the record's id, if the file is a fork.
    pub copied: fn(&Path, &mut Forks) -> HashMap<String, String>,
    /// Takes in a record, and says whether its type is known.
    pub read: fn(&mut Reader, &Value) -> bool,
}
