//! The user's own Claude Code as a plain model: headless, with no tools, hooks, instruction files or transcript.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;

use lorebook_core::secrets;
use lorebook_core::text::{clip, one_line};
use serde_json::Value;

use super::{Failure, LanguageModel, MOST_REPLY_BYTES, Reply, tokens_in, unless_it_quotes};
use crate::unavailable;

/// A version that lacks one of these refuses to start, and so never runs with its tools on.
const FLAGS: [&str; 11] = [
    "--print",
    "--safe-mode",
    "--tools",
    "",
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--no-session-persistence",
    "--settings",
    r#"{"disableAllHooks":true}"#,
    "--output-format",
    "json",
];

pub struct ClaudeCode {
    program: PathBuf,
    folder: PathBuf,
}

impl ClaudeCode {
    /// `program` is an absolute path, or a name on the `PATH`.
    pub fn find(program: Option<&str>, folder: &Path) -> Option<Self> {
        let program = PathBuf::from(program.unwrap_or(if cfg!(windows) { "claude.exe" } else { "claude" }));
        let path = std::env::var_os("PATH").unwrap_or_default();
        let on_path = std::env::split_paths(&path).map(|folder| folder.join(&program));
        // A relative one would be whatever the repository at hand has put there.
        let program = [program.clone()].into_iter().chain(on_path).find(|one| one.is_absolute() && one.is_file())?;
        Some(Self { program, folder: folder.to_owned() })
    }

    pub fn ask(&self, model: &LanguageModel, instructions: &str, message: &str) -> Reply {
        let mut command = Command::new(&self.program);
        command.args(FLAGS).arg(format!("--model={}", model.name)).args(["--system-prompt", instructions]);
        command.env("CLAUDE_CODE_MAX_OUTPUT_TOKENS", model.answer_tokens.to_string());
        command.env("CLAUDE_CODE_MAX_RETRIES", "2").env("MAX_THINKING_TOKENS", "0");
        // The job may descend from a session's hook, and this is no part of that session.
        command.env_remove("CLAUDECODE").env_remove("LOREBOOK_DISTIL_API_KEY");
        // An administrator's hooks run whatever the flags say, and Lorebook's may be among them.
        command.env("LOREBOOK_CAPTURE_ENABLED", "false").env("LOREBOOK_JOBS_BACKGROUND", "false");
        command.current_dir(&self.folder).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = match command.spawn() {
            Ok(child) => child,
            Err(cause) => return self.failed(&cause.to_string(), message, Some(0)),
        };
        // On standard input, since any user of the machine can read a process's arguments.
        let (stdin, input) = (child.stdin.take(), message.to_owned());
        std::thread::spawn(move || stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
        let (stdout, stderr) = (read_aside(child.stdout.take()), read_aside(child.stderr.take()));
        let printed = stdout.recv_timeout(model.timeout);
        let _ = (child.kill(), child.wait());
        let Ok(printed) = printed else { return model.timed_out() };

        let printed: Value = serde_json::from_str(&printed).unwrap_or_default();
        // With its setting `verbose` on, it prints every message, and the result last.
        let result = printed.as_array().and_then(|messages| messages.last()).unwrap_or(&printed);
        let (text, tokens) = (result["result"].as_str().unwrap_or_default(), tokens_in(&result["usage"]));
        match model.judge(text, &result["stop_reason"]) {
            Ok(_) if !result.is_object() => {
                let complaint = stderr.recv_timeout(std::time::Duration::from_secs(1)).unwrap_or_default();
                self.failed(&complaint, message, printed.is_null().then_some(0))
            }
            Ok(_) if result["is_error"] == true && tokens.is_none() => self.failed(text, message, Some(0)),
            text => Reply { text, tokens },
        }
    }

    fn failed(&self, complaint: &str, message: &str, tokens: Option<usize>) -> Reply {
        let complaint = format!(" ({})", clip(&one_line(&secrets::mask(complaint).0), 200));
        let message = format!("{} gave no answer{}.", self.program.display(), unless_it_quotes(complaint, message));
        let error = unavailable(message, "Check that Claude Code is up to date and logged in, and distil.model.");
        Reply { text: Err(Failure::Unavailable(error)), tokens }
    }
}

/// The thread is not joined, since a child of the agent's may keep the pipe open.
fn read_aside(pipe: Option<impl Read + Send + 'static>) -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        let _ = pipe.map(|pipe| pipe.take(MOST_REPLY_BYTES).read_to_end(&mut bytes));
        sender.send(String::from_utf8_lossy(&bytes).into_owned())
    });
    receiver
}
