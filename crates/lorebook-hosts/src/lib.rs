//! What each coding agent sends to a hook, what it accepts back, and where it keeps its settings.
//!
//! This crate is internal and may change in any release.

pub mod hook;
pub mod install;
pub mod transcript;

lorebook_core::word_enum! {
    /// A program that runs an agent.
    pub enum Host as "host" {
        ClaudeCode = "claude-code",
        Codex = "codex",
        Gemini = "gemini",
        Cursor = "cursor",
        VsCode = "vscode",
        ClaudeDesktop = "claude-desktop",
        OpenCode = "opencode",
    }
}

impl Host {
    /// Its name as its makers write it.
    pub const fn title(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::Cursor => "Cursor",
            Self::VsCode => "VS Code",
            Self::ClaudeDesktop => "Claude Desktop",
            Self::OpenCode => "OpenCode",
        }
    }

    /// Whether Lorebook registers hooks with it, and not only the MCP server.
    pub fn has_hooks(self) -> bool {
        !hook::subscriptions(self).is_empty()
    }
}
