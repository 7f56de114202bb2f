//! What a user should know about a host besides its wiring.

use toml_edit::DocumentMut;

use super::{Places, file, json};
use crate::Host;

/// Something in a host's own settings that bears on Lorebook.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
pub struct Note {
    /// Whether it keeps the hooks from running.
    pub blocks_hooks: bool,
    pub message: &'static str,
    pub hint: &'static str,
}

/// The notes that apply to `host` as it is set up now, and with `new_hooks`, once its hooks are added or changed.
pub fn notes(host: Host, places: &Places, new_hooks: bool) -> Vec<Note> {
    let read = |name| file::read(&places.folder(host).join(name)).unwrap_or_default();
    let mut notes = Vec::new();
    let mut note_if = |applies: bool, blocks_hooks, message, hint| {
        notes.extend(applies.then_some(Note { blocks_hooks, message, hint }));
    };
    match host {
        Host::ClaudeCode => {
            let settings = json::value_of(&read("settings.json"));
            let switch = "CLAUDE_CODE_DISABLE_AUTO_MEMORY";
            let is_switched_off = settings["env"][switch] == "1" || places.variable(switch) == Some("1".into());
            note_if(
                settings["disableAllHooks"] == true,
                true,
                "Claude Code has all hooks turned off.",
                "Remove \"disableAllHooks\" from its settings.json.",
            );
            note_if(
                settings["autoMemoryEnabled"] != false && !is_switched_off,
                false,
                "Claude Code's own auto memory is on as well, so some things will be remembered twice.",
                "To keep one memory, set \"autoMemoryEnabled\": false in its settings.json.",
            );
        }
        Host::Codex => {
            let config: DocumentMut = read("config.toml").parse().unwrap_or_default();
            let feature = |name| config.get("features")?.get(name)?.as_bool();
            let trusted = config.get("hooks").and_then(|hooks| hooks.get("state")?.as_table_like());
            note_if(
                feature("hooks").or(feature("codex_hooks")) == Some(false),
                true,
                "Codex has hooks turned off.",
                "Set `hooks = true` under [features] in its config.toml.",
            );
            note_if(
                new_hooks || trusted.is_none_or(|trusted| trusted.is_empty()),
                true,
                "Codex silently skips a hook until you trust it.",
                "Start Codex, type /hooks and trust Lorebook's.",
            );
            note_if(
                feature("memories") == Some(true),
                false,
                "Codex's own memories are on as well, so some things will be remembered twice.",
                "To keep one memory, set `memories = false` under [features] in its config.toml.",
            );
        }
        Host::Gemini => note_if(
            json::value_of(&read("settings.json"))["hooksConfig"]["enabled"] == false,
            true,
            "Gemini CLI has hooks turned off.",
            "Set \"hooksConfig\": {\"enabled\": true} in its settings.json.",
        ),
        Host::Cursor | Host::VsCode | Host::ClaudeDesktop | Host::OpenCode => {}
    }
    notes
}
