//! Claude Desktop, which has no hooks.

use std::path::PathBuf;

use crate::install::UserDirs;
use crate::spec::{HookSpec, HostSpec, McpSpec};
use crate::typed::Additions;

pub const SPEC: HostSpec = HostSpec {
    title: "Claude Desktop",
    program: "claude-desktop",
    folder: |dirs| packaged(dirs).unwrap_or_else(|| dirs.applications().join("Claude")),
    mcp: McpSpec { file: |_| "claude_desktop_config.json".into(), ..McpSpec::USUAL },
    hooks: HookSpec::USUAL,
    transcripts: None,
    additions: Additions::NONE,
    notes: |_, _| Vec::new(),
};

/// Windows gives a packaged application a roaming folder of its own.
fn packaged(dirs: &UserDirs) -> Option<PathBuf> {
    let packages = dirs.variable("LOCALAPPDATA")?.join("Packages").read_dir().ok()?.flatten();
    let ours = packages.filter(|package| package.file_name().to_string_lossy().starts_with("Claude_"));
    ours.map(|package| package.path().join("LocalCache/Roaming/Claude")).find(|folder| folder.is_dir())
}
