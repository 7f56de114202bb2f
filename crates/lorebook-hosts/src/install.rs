//! Registering Lorebook in a host's settings, taking it out again, and seeing what is there.
//!
//! Every edit is made to the file's own text, so the user's entries, comments and layout stay as they were.

mod file;
mod hooks;
mod json;
mod launch;
mod notes;
mod places;
mod servers;

use std::path::PathBuf;

use lorebook_core::{Code, Error, Result};

use crate::{Host, hook};

pub use file::{read as read_file, replace_file, replace_unchanged};
pub use launch::Launch;
pub use notes::{Note, notes};
pub use places::Places;

lorebook_core::word_enum! {
    /// One of the two things that Lorebook registers.
    pub enum Part as "part" {
        Hooks = "hooks",
        Mcp = "mcp",
    }
}

/// What the settings should come to hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    Installed,
    Removed,
}

/// Where one host keeps one part.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Entry {
    pub host: Host,
    pub part: Part,
    pub path: PathBuf,
}

/// How an [`Entry`] stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wiring {
    Absent,
    /// Lorebook is there, but with another program or home, or without some event.
    Outdated,
    Current,
}

impl Entry {
    /// All that Lorebook registers with `host`.
    pub fn all_of(host: Host, places: &Places) -> Vec<Self> {
        let parts = Part::ALL.iter();
        parts.filter_map(|&part| Some(Self { host, part, path: places.file(host, part)? })).collect()
    }

    /// What is registered, in words.
    pub fn describe(&self, launch: &Launch) -> String {
        match self.part {
            Part::Mcp => format!("the MCP server `{}`", launch.shell_line(&["mcp"])),
            Part::Hooks => {
                let events: Vec<_> = hook::subscriptions(self.host).iter().map(|wanted| wanted.event).collect();
                format!("the hook `{}` on {}", launch.hook_line(self.host), events.join(", "))
            }
        }
    }

    pub fn wiring(&self, launch: &Launch) -> Result<Wiring> {
        Ok(if !self.differs_from(Goal::Removed, launch)? {
            Wiring::Absent
        } else if self.differs_from(Goal::Installed, launch)? {
            Wiring::Outdated
        } else {
            Wiring::Current
        })
    }

    /// Whether [`Self::apply`] would change the file.
    pub fn differs_from(&self, goal: Goal, launch: &Launch) -> Result<bool> {
        Ok(self.edited(goal, launch)?.is_some())
    }

    /// Changes the file if it needs it. It is read afresh, since a running host may have written to it meanwhile.
    pub fn apply(&self, goal: Goal, launch: &Launch) -> Result<()> {
        self.edited(goal, launch)?.map_or(Ok(()), |text| replace_file(&self.path, text.as_bytes()))
    }

    fn edited(&self, goal: Goal, launch: &Launch) -> Result<Option<String>> {
        let whole = file::read(&self.path)?;
        let before = whole.trim_start_matches('\u{feff}');
        let after = match (self.host, self.part) {
            (Host::Codex, Part::Mcp) => servers::edit_toml(before, goal, launch),
            (host, Part::Mcp) => json::edit(before, |root| servers::edit_json(root, host, goal, launch)),
            (host, Part::Hooks) => json::edit(before, |root| hooks::edit(root, host, goal, launch)),
        };
        let after = after.map_err(|problem| {
            let message = format!("{} was left alone: {}.", self.path.display(), problem.trim_end_matches('.'));
            Error::new(Code::FileError, message, "Mend the file, then run `lorebook setup` again.")
        })?;
        Ok(after.map(|after| whole[..whole.len() - before.len()].to_owned() + &after))
    }
}
