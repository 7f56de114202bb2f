//! The command line by which a host starts Lorebook.

use serde_json::Value;

use crate::{Host, Platform};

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
        Platform::HERE.shell_line(&self.words(command), false)
    }

    pub(super) fn words(&self, command: &[&str]) -> Vec<String> {
        [vec![self.program.clone()], self.arguments(command)].concat()
    }

    pub(super) fn hook_line(&self, host: Host) -> String {
        Platform::HERE.shell_line(&self.words(&["hook", host.as_str()]), host.spec().hooks.uses_powershell)
    }

    /// This program, or a Lorebook that was installed somewhere else.
    pub(super) fn is_our_program(&self, program: &str) -> bool {
        program == self.program || matches!(program.rsplit(['/', '\\']).next(), Some("lorebook" | "lorebook.exe"))
    }

    /// A handler that runs `lorebook hook` and nothing else. One that the user has built into a script is theirs.
    pub(super) fn is_our_hook(&self, handler: &Value) -> bool {
        let words = handler["command"]
            .as_str()
            .and_then(|line| shlex::split(line.trim_start_matches("& ")))
            .unwrap_or_default();
        let arguments = handler["args"].as_array().into_iter().flatten().filter_map(Value::as_str);
        words.first().is_some_and(|program| self.is_our_program(program))
            && words.iter().map(String::as_str).chain(arguments).any(|word| word == "hook")
            && !words.iter().any(|word| matches!(word.as_str(), "&&" | "||" | "|") || word.ends_with(';'))
    }
}
