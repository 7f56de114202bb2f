//! What to do about an error, where that is said differently to a person with flags, a program with fields, and an
//! agent with tools. Advice that reads the same to all of them is a plain hint.

use crate::MemoryId;
use crate::history::Surface;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Remedy {
    ChooseScope,
    NameTheProject,
    UseGlobal,
    ImportElsewhere,
    /// Find the right name or id.
    ListMemories,
    /// Bring back the memory with this id.
    Restore(MemoryId),
    RestoreOrErase(MemoryId),
    /// Replace the memory with this name.
    Supersede(String),
    ShareSuccessor,
    MakeRoomInTier,
    ShortenOrIndex,
    ShortenOrSearch,
    AllowSecret,
    SaveModelNote,
    NameAChange,
    GiveOverlayText,
    GiveSessionOnly,
    SelectMemories,
    EmptyTrash,
    ExportThenErase,
}

impl Remedy {
    pub fn worded_for(&self, surface: Surface) -> String {
        let has_flags = match surface {
            Surface::Cli | Surface::Hook | Surface::Web | Surface::Job => true,
            Surface::Library | Surface::Http | Surface::Mcp => false,
        };
        let either = |flag: &str, field: &str| format!("`{}`", if has_flags { flag } else { field });
        let name = |field: &str| either(&format!("--{}", field.replace('_', "-")), field);
        let set = |field: &str, value: &str| either(&format!("--{field} {value}"), &format!("{field}: {value}"));
        let project = either("--project NAME", "scope: NAME");
        match self {
            Self::UseGlobal if surface == Surface::Mcp => "It is a global memory. To change it, set global.".into(),
            Self::ListMemories | Self::Restore(_) | Self::RestoreOrErase(_) if surface == Surface::Mcp => {
                "Find a live memory's name or id with recall.".into()
            }
            Self::ChooseScope if has_flags => {
                "Run it inside a git repository, or pass --project NAME or --global.".into()
            }
            Self::ChooseScope => "Pass `scope`: a project's name or id, or \"global\".".into(),
            Self::NameTheProject => format!("Name the project with {project} instead."),
            Self::UseGlobal => {
                let global = either("--global", "scope: global");
                format!("It is a global memory, which a project can only read. Pass {global} to change it.")
            }
            Self::ImportElsewhere => {
                format!("Pass {} to keep it for yourself, or {project}, or ask an admin.", name("private"))
            }
            Self::ListMemories => "`lorebook list` shows what is there.".into(),
            Self::Restore(id) => format!("Bring it back with `lorebook restore {id}`."),
            Self::RestoreOrErase(id) => {
                format!("`lorebook restore {id}` brings it back, and `lorebook forget --erase {id}` destroys it.")
            }
            Self::Supersede(taken) => {
                format!("Choose another name, edit that one, or replace it with {}.", set("supersedes", taken))
            }
            Self::ShareSuccessor => {
                format!("Pass {}, or save it without {}.", set("visibility", "shared"), name("supersedes"))
            }
            Self::MakeRoomInTier => {
                format!("Consolidate or forget some, or use {}, which has no limit.", set("load", "search"))
            }
            Self::ShortenOrIndex => format!("Shorten it, or give it a description and {}.", set("load", "index")),
            Self::ShortenOrSearch => format!("Shorten it, or save it with {}.", set("load", "search")),
            Self::AllowSecret => {
                format!("Say where the secret is kept instead, or pass {} if it is not one.", name("allow_secret"))
            }
            Self::SaveModelNote => {
                let models = either("--model PATTERN", "models: [PATTERN]");
                format!("Give the id that `lorebook status` shows, or save a note with {models}.")
            }
            Self::NameAChange => format!("Say what to change, such as {}.", set("content", "TEXT")),
            Self::GiveOverlayText => format!("Pass {}; empty text removes it.", set("content", "TEXT")),
            Self::GiveSessionOnly => format!(
                "Pass {}, and leave out {}: the messages say what the moment is.",
                name("session"),
                name("event")
            ),
            Self::SelectMemories => {
                format!("Pass {} or {}.", ["from_session", "since", "until"].map(name).join(", "), name("trash"))
            }
            Self::EmptyTrash => format!("Pass {} to empty it.", name("erase")),
            Self::ExportThenErase => {
                format!("Export it first if you may want them, then pass {}. That cannot be undone.", name("erase"))
            }
        }
    }
}
