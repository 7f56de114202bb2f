//! The list of hosts.

mod claude_code;
mod claude_desktop;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod opencode;
mod vscode;

use crate::spec::HostSpec;

macro_rules! hosts {
    ($($variant:ident = $word:literal in $module:ident),+ $(,)?) => {
        lorebook_core::word_enum! {
            /// A program that runs an agent.
            pub enum Host as "host" { $($variant = $word),+ }
        }

        impl Host {
            pub(crate) const fn spec(self) -> &'static HostSpec {
                match self { $(Self::$variant => &$module::SPEC),+ }
            }
        }
    };
}

hosts! {
    ClaudeCode = "claude-code" in claude_code,
    Codex = "codex" in codex,
    Gemini = "gemini" in gemini,
    Cursor = "cursor" in cursor,
    VsCode = "vscode" in vscode,
    ClaudeDesktop = "claude-desktop" in claude_desktop,
    OpenCode = "opencode" in opencode,
    Copilot = "copilot" in copilot,
}

impl Host {
    /// Its name as its makers write it.
    pub const fn title(self) -> &'static str {
        self.spec().title
    }

    /// Whether Lorebook registers hooks with it, and not only the MCP server.
    pub fn has_hooks(self) -> bool {
        !self.spec().hooks.subscriptions.is_empty()
    }

    /// The words of the hosts that have hooks.
    pub fn words_with_hooks() -> Vec<&'static str> {
        Self::ALL.iter().filter(|host| host.has_hooks()).map(|host| host.as_str()).collect()
    }
}
