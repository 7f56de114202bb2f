//! What differs between Linux, macOS and Windows, as functions that can be tested on any of them.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Platform {
    Linux,
    MacOs,
    Windows,
}

impl Platform {
    pub const HERE: Self = if cfg!(windows) {
        Self::Windows
    } else if cfg!(target_os = "macos") {
        Self::MacOs
    } else {
        Self::Linux
    };

    /// The path of a `file:` URI on this machine.
    pub fn path_of_uri(self, uri: &str) -> Option<String> {
        let path = percent_decode_str(uri.strip_prefix("file://").filter(|path| path.starts_with('/'))?);
        Some(self.native(&path.decode_utf8().ok()?).to_owned())
    }

    /// Editors write a Windows path as a URI has it: `/c:/work`.
    pub(crate) fn native(self, path: &str) -> &str {
        match path.as_bytes() {
            [b'/', drive, b':', ..] if self == Self::Windows && drive.is_ascii_alphabetic() => &path[1..],
            _ => path,
        }
    }

    /// What the name of a program's file may end in.
    pub(crate) fn program_endings(self) -> &'static [&'static str] {
        if self == Self::Windows { &[".exe", ".cmd"] } else { &[""] }
    }

    /// The variable that says where desktop applications keep their settings, and their usual place in the home folder.
    pub(crate) fn applications(self) -> (Option<&'static str>, &'static str) {
        match self {
            Self::Linux => (Some("XDG_CONFIG_HOME"), ".config"),
            Self::MacOs => (None, "Library/Application Support"),
            Self::Windows => (Some("APPDATA"), "AppData/Roaming"),
        }
    }

    /// `words` as a line for a host's shell, which on Windows may be PowerShell.
    pub(crate) fn shell_line(self, words: &[String], is_for_powershell: bool) -> String {
        let line = words.iter().map(|word| self.quoted(word)).collect::<Vec<_>>().join(" ");
        // To PowerShell a quoted program is only a string.
        if self == Self::Windows && is_for_powershell && line.starts_with('"') { format!("& {line}") } else { line }
    }

    fn quoted(self, word: &str) -> Cow<'_, str> {
        if self == Self::Windows {
            // Forward slashes and double quotes mean the same to Git Bash, PowerShell and cmd.
            let word = word.replace('\\', "/");
            return if word.contains([' ', '\'', '(', ')', '&', ';']) { format!("\"{word}\"") } else { word }.into();
        }
        // Quoting fails only on a NUL, which no path holds.
        shlex::try_quote(word).unwrap_or(word.into())
    }
}

#[cfg(test)]
mod tests {
    use super::Platform::{Linux, MacOs, Windows};

    #[test]
    fn a_uri_becomes_the_systems_own_path() {
        assert_eq!(Windows.path_of_uri("file:///c%3A/my%20shop").as_deref(), Some("c:/my shop"));
        assert_eq!(Linux.path_of_uri("file:///c%3A/caf%C3%A9").as_deref(), Some("/c:/café"));
        assert_eq!(MacOs.path_of_uri("vscode-remote://box/shop"), None);
        assert_eq!(Windows.native("/work"), "/work");
    }

    #[test]
    fn a_program_whose_path_has_a_space_still_runs() {
        let words = [r"C:\Users\Ann Lee\lorebook.exe", "hook"].map(String::from);
        assert_eq!(Windows.shell_line(&words, false), r#""C:/Users/Ann Lee/lorebook.exe" hook"#);
        assert_eq!(Windows.shell_line(&words, true), r#"& "C:/Users/Ann Lee/lorebook.exe" hook"#);
        assert_eq!(Windows.shell_line(&[r"C:\bin\lorebook.exe".into()], true), "C:/bin/lorebook.exe");
        assert_eq!(MacOs.shell_line(&["/Ann Lee/lorebook".into()], true), "'/Ann Lee/lorebook'");
    }
}
