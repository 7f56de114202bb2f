//! The command line by which a host starts Lorebook.

use std::borrow::Cow;

use serde_json::Value;

use crate::Host;

/// A program and the options that it is always given. Hosts scrub or change the environment, so nothing is left to it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Launch {
    /// An absolute path.
    pub program: String,
    /// Such as `--home` and its value.
    pub options: Vec<String>,
}

impl Launch {
    pub(super) fn arguments(&self, command: &[&str]) -> Vec<String> {
        command.iter().map(|&word| word.to_owned()).chain(self.options.iter().cloned()).collect()
    }

    pub(super) fn shell_line(&self, command: &[&str]) -> String {
        let arguments = self.arguments(command);
        [&self.program].into_iter().chain(&arguments).map(|word| quoted(word)).collect::<Vec<_>>().join(" ")
    }

    pub(super) fn hook_line(&self, host: Host) -> String {
        self.shell_line(&["hook", host.as_str()])
    }

    /// This program, or a Lorebook that was installed somewhere else.
    pub(super) fn is_our_program(&self, program: &str) -> bool {
        program == self.program || matches!(program.rsplit(['/', '\\']).next(), Some("lorebook" | "lorebook.exe"))
    }

    /// A handler that runs `lorebook hook` and nothing else. One that the user has built into a script is theirs.
    pub(super) fn is_our_hook(&self, handler: &Value) -> bool {
        let words = handler["command"].as_str().and_then(shlex::split).unwrap_or_default();
        let arguments = handler["args"].as_array().into_iter().flatten().filter_map(Value::as_str);
        words.first().is_some_and(|program| self.is_our_program(program))
            && words.iter().map(String::as_str).chain(arguments).any(|word| word == "hook")
            && !words.iter().any(|word| matches!(word.as_str(), "&&" | "||" | "|") || word.ends_with(';'))
    }
}

fn quoted(word: &str) -> Cow<'_, str> {
    if cfg!(windows) {
        // Forward slashes and double quotes mean the same to Git Bash, PowerShell and cmd.
        let word = word.replace('\\', "/");
        return if word.contains(' ') { format!("\"{word}\"") } else { word }.into();
    }
    // Quoting fails only on a NUL, which no path holds.
    shlex::try_quote(word).unwrap_or(word.into())
}
