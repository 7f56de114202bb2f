//! Registering Lorebook in a host's settings, taking it out again, and seeing what is there.
//!
//! Every edit is made to the file's own text, so the user's entries, comments and layout stay as they were.

mod file;
mod hooks;
pub(crate) mod json;
mod launch;
mod script;
mod servers;
mod user_dirs;

use std::path::PathBuf;

use lorebook_core::{Code, Error, Result};

use crate::Host;

pub use file::{read as read_file, replace_file, replace_unchanged};
pub use launch::Launch;
pub use user_dirs::UserDirs;

lorebook_core::word_enum! {
    /// One of the two things that Lorebook registers.
    pub enum Integration as "part" {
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
pub struct Registration {
    pub host: Host,
    pub part: Integration,
    pub path: PathBuf,
}

/// How an [`Registration`] stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wiring {
    Absent,
    /// Lorebook is there, but with another program or home, or without some event.
    Outdated,
    Current,
}

/// Something in a host's own settings that bears on Lorebook.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
pub struct Note {
    /// Whether it keeps the hooks from running.
    pub blocks_hooks: bool,
    pub message: &'static str,
    pub hint: &'static str,
}

impl Note {
    pub(crate) fn blocking(message: &'static str, hint: &'static str) -> Self {
        Self { blocks_hooks: true, message, hint }
    }

    pub(crate) fn advice(message: &'static str, hint: &'static str) -> Self {
        Self { blocks_hooks: false, message, hint }
    }

    pub(crate) fn those_that_apply(notes: impl IntoIterator<Item = (bool, Self)>) -> Vec<Self> {
        notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect()
    }
}

/// The notes that apply to `host` as it is set up now, and with `new_hooks`, once its hooks are added or changed.
pub fn notes(host: Host, dirs: &UserDirs, new_hooks: bool) -> Vec<Note> {
    (host.spec().notes)(dirs, new_hooks)
}

impl Registration {
    /// All that Lorebook registers with `host`.
    pub fn all_of(host: Host, dirs: &UserDirs) -> Vec<Self> {
        let at = |part, file: PathBuf| Self { host, part, path: dirs.folder(host).join(file) };
        let hooks = host.has_hooks().then(|| at(Integration::Hooks, (host.spec().hooks.file)(dirs)));
        hooks.into_iter().chain([at(Integration::Mcp, (host.spec().mcp.file)(dirs))]).collect()
    }

    /// Whether some Lorebook is registered as that part in the host's own settings.
    pub fn exists(host: Host, part: Integration, dirs: &UserDirs) -> bool {
        let is_there = |entry: &Self| entry.differs_from(Goal::Removed, &Launch::default()).unwrap_or(false);
        Self::all_of(host, dirs).iter().any(|registration| registration.part == part && is_there(registration))
    }

    /// What is registered, in words.
    pub fn describe(&self, launch: &Launch) -> String {
        match self.part {
            Integration::Mcp => format!("the MCP server `{}`", launch.shell_line(&["mcp"])),
            Integration::Hooks => {
                let events: Vec<_> = self.host.spec().hooks.subscriptions.iter().map(|wanted| wanted.event).collect();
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
        match self.edited(goal, launch)? {
            Some(_) if goal == Goal::Removed && self.script().is_some() => {
                std::fs::remove_file(&self.path).map_err(|cause| Error::file("remove", &self.path, cause))
            }
            text => text.map_or(Ok(()), |text| replace_file(&self.path, text.as_bytes())),
        }
    }

    fn script(&self) -> Option<&'static str> {
        self.host.spec().hooks.script.filter(|_| self.part == Integration::Hooks)
    }

    fn edited(&self, goal: Goal, launch: &Launch) -> Result<Option<String>> {
        let whole = file::read(&self.path)?;
        let before = whole.trim_start_matches('\u{feff}');
        let (host, mcp) = (self.host, &self.host.spec().mcp);
        let after = match self.part {
            Integration::Mcp if self.path.extension().is_some_and(|ending| ending == "toml") => {
                servers::edit_toml(before, mcp, goal, launch)
            }
            Integration::Mcp => json::edit(before, |root| servers::edit_json(root, mcp, goal, launch)),
            Integration::Hooks if let Some(script) = self.script() => script::edit(before, script, host, goal, launch),
            Integration::Hooks => json::edit(before, |root| hooks::edit(root, host, goal, launch)),
        };
        let after = after.map_err(|problem| {
            let message = format!("{} was left alone: {}.", self.path.display(), problem.trim_end_matches('.'));
            Error::new(Code::FileError, message, "Mend the file, then run `lorebook setup` again.")
        })?;
        Ok(after.map(|after| whole[..whole.len() - before.len()].to_owned() + &after))
    }
}
