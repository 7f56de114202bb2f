//! Where each host keeps its settings.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;

use super::{Entry, Goal, Launch, Part};
use crate::Host;

/// A user's home folder, and the variables that move things out of it.
#[derive(Debug, Clone, Default)]
pub struct Places {
    pub home: PathBuf,
    pub variables: HashMap<OsString, OsString>,
}

impl Places {
    /// Whether the host has left its folder here, or its program is on the `PATH`.
    pub fn has(&self, host: Host) -> bool {
        let program = match host {
            Host::ClaudeCode => "claude",
            Host::VsCode => "code",
            other => other.as_str(),
        };
        let path = self.variable("PATH").unwrap_or_default();
        self.folder(host).is_dir()
            || std::env::split_paths(&path).any(|folder| folder.is_absolute() && folder.join(program).is_file())
    }

    /// Whether some Lorebook is registered among the host's own hooks.
    pub fn has_hook(&self, host: Host) -> bool {
        let entry = self.file(host, Part::Hooks).map(|path| Entry { host, part: Part::Hooks, path });
        entry.is_some_and(|entry| entry.differs_from(Goal::Removed, &Launch::default()).unwrap_or(false))
    }

    /// The folders in which the host has left past sessions and its own notes on them.
    pub fn histories(&self, host: Host) -> Vec<PathBuf> {
        let parts: &[&str] = match host {
            Host::ClaudeCode => &["projects"],
            Host::Codex => &["sessions", "archived_sessions"],
            _ => &[],
        };
        parts.iter().map(|part| self.folder(host).join(part)).filter(|folder| folder.is_dir()).collect()
    }

    pub(super) fn variable(&self, name: &str) -> Option<PathBuf> {
        self.variables.get(&OsString::from(name)).filter(|value| !value.is_empty()).map(PathBuf::from)
    }

    pub(super) fn folder(&self, host: Host) -> PathBuf {
        let moved_by = |name, usual| self.variable(name).unwrap_or_else(|| self.home.join(usual));
        let xdg = moved_by("XDG_CONFIG_HOME", ".config");
        let applications = if cfg!(target_os = "macos") {
            self.home.join("Library/Application Support")
        } else if cfg!(windows) {
            moved_by("APPDATA", "AppData/Roaming")
        } else {
            xdg.clone()
        };
        match host {
            Host::ClaudeCode => moved_by("CLAUDE_CONFIG_DIR", ".claude"),
            Host::Codex => moved_by("CODEX_HOME", ".codex"),
            Host::Gemini => moved_by("GEMINI_CLI_HOME", "").join(".gemini"),
            Host::Cursor => self.home.join(".cursor"),
            Host::VsCode => applications.join("Code/User"),
            Host::ClaudeDesktop => applications.join("Claude"),
            Host::OpenCode => xdg.join("opencode"),
        }
    }

    pub(super) fn file(&self, host: Host, part: Part) -> Option<PathBuf> {
        let folder = self.folder(host);
        let name = match (host, part) {
            (Host::ClaudeCode, Part::Mcp) => {
                return Some(
                    self.variable("CLAUDE_CONFIG_DIR").unwrap_or_else(|| self.home.clone()).join(".claude.json"),
                );
            }
            (Host::ClaudeCode, Part::Hooks) | (Host::Gemini, _) => "settings.json",
            (Host::Codex | Host::Cursor, Part::Hooks) => "hooks.json",
            (_, Part::Hooks) => return None,
            (Host::Codex, Part::Mcp) => "config.toml",
            (Host::Cursor | Host::VsCode, Part::Mcp) => "mcp.json",
            (Host::ClaudeDesktop, Part::Mcp) => "claude_desktop_config.json",
            (Host::OpenCode, Part::Mcp) if folder.join("opencode.jsonc").exists() => "opencode.jsonc",
            (Host::OpenCode, Part::Mcp) => "opencode.json",
        };
        Some(folder.join(name))
    }
}
