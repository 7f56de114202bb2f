//! What a command's output says went wrong, and whether that was the command's own fault.

use serde::{Deserialize, Serialize};

use super::holds_any;
use super::shell::{self, Command};
use crate::capture::Happening;
use crate::{failures, text};

/// A program complains of its arguments before it does anything else.
const LINES_AT_START: usize = 6;
const LINES_AT_END: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// The program has no such flag, subcommand or script.
    Usage,
    MissingProgram,
    /// An expression in an argument did not parse.
    Syntax,
    /// A service has no such address.
    Endpoint,
    /// Something has to be installed, enabled or left out.
    Setup,
    MissingPath,
    /// The network or a lock, which may be fine in a moment.
    Transient,
    /// The command did its job, and found the code at fault.
    RedTest,
    Other,
}

/// The likeliest first.
const PHRASES: [(Fault, &str); 7] = [
    (
        Fault::Transient,
        "timed out|timeout after|etimedout|econnreset|eai_again|connection reset|could not resolve host|\
        temporary failure|rate limit|too many requests|http 50|bad gateway|service unavailable|index.lock|\
        network is unreachable|tls handshake|socket hang up",
    ),
    (Fault::MissingProgram, "command not found|is not recognized as|executable file not found|: not found$"),
    (
        Fault::Usage,
        "unknown flag|unknown option|unknown switch|unknown shorthand|unknown command|unknown subcommand|\
        unknown argument|unknown json field|unknown primary|unknown predicate|unrecognized option|unrecognized argument|\
        unrecognized subcommand|unrecognized command|unrecognized flag|unrecognised option|invalid option|illegal option|\
        invalid flag|invalid choice|invalid command|bad option|unexpected argument|no such option|no such command|\
        no such subcommand|flag provided but not defined|is not a git command|missing script|script not found|\
        no rule to make target|no task |task not found|does not contain recipe|\" not found$|accepts at most|\
        accepts 1 arg|too many arguments|requires an argument|requires a value|cannot be used with|are mutually exclusive|\
        extra characters at the end|is required when|required flag|has been removed|no longer supported",
    ),
    (Fault::Syntax, "no matches found:|syntax error|failed to parse|parse error|syntaxerror"),
    (Fault::Endpoint, "(http 404)|(http 405)|(http 422)|404 not found|405 method not allowed"),
    (
        Fault::Setup,
        "no module named|cannot find module|cannot find package|build constraints exclude|matched no packages|\
        are ignored by|externally-managed|has no upstream|permission denied|is already used by worktree|\
        is already checked out|missing go.sum|is not set$|must be set|requires the features|could not determine which|\
        did you forget to|is not installed|unsupported engine|requires node|no tests found|no test files found",
    ),
    (
        Fault::MissingPath,
        "no such file or directory|directory not found|did not match any file|not a git repository|\
        could not find `cargo.toml`|cannot find main module|go.mod file not found|no configuration file|\
        could not read package.json|no makefile found|file or directory not found|does not contain main module",
    ),
];
/// What a task runner says around any command's own output.
const RUNNERS: &str = "Exit code |exited with code|exit status |with exit code|ELIFECYCLE|ERROR task failed|npm error code|\
    npm ERR! code|A complete log of|] Error 1|] $ ";
const RED: &str =
    "--- FAIL|FAILED |(fail)|✗|✕|● |AssertionError|assertion |panicked at|Tests: |failing$|test result: FAILED";

/// The line that says what went wrong.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub fault: Fault,
    pub line: String,
}

impl Fault {
    /// Whether the command was the wrong way to do something.
    pub fn is_misuse(self) -> bool {
        !matches!(self, Self::Transient | Self::RedTest | Self::Other)
    }
}

impl Diagnostic {
    /// What went wrong in a command, whatever its exit status says.
    pub fn of(happening: &Happening) -> Option<Self> {
        match happening {
            Happening::CommandFailed { command, output } => {
                let (diagnostic, commands) = (Self::of_failure(output), shell::commands(command));
                // A search that finds nothing and a comparison that finds a difference exit 1, which is an answer.
                let compares =
                    |last: &Command| last.program() == "cmp" || last.call().iter().take(2).any(|word| word == "diff");
                let is_silent = meaningful(output).next().is_none();
                let is_an_answer = commands.iter().all(|one| one.only_looks() || compares(one))
                    && (is_silent
                        || !diagnostic.fault.is_misuse()
                            && commands.last().is_some_and(compares)
                            && !output.contains("fatal:"));
                (!is_an_answer).then_some(diagnostic)
            }
            Happening::CommandSucceeded { command, output } => Self::hidden_in(command, output),
            _ => None,
        }
    }

    pub fn of_failure(output: &str) -> Self {
        let lines: Vec<&str> = meaningful(output).collect();
        let is_red = lines.iter().any(|line| holds_any(&format!("{line}$"), RED));
        // In a test run, such phrases come from the code that is tested.
        let searched = if is_red { &lines[..lines.len().min(2)] } else { &lines };
        known(searched).unwrap_or_else(|| match lines.first() {
            Some(first) if first.to_lowercase().starts_with("usage:") => {
                Self { fault: Fault::Usage, line: "usage".into() }
            }
            _ => Self {
                fault: if is_red { Fault::RedTest } else { Fault::Other },
                line: failures::headline(&lines.join("\n")),
            },
        })
    }

    /// A misuse in the output of a line that exited well, because a pipe or a later command hid the status.
    pub fn hidden_in(line: &str, output: &str) -> Option<Self> {
        let (commands, lines) = (shell::commands(line), meaningful(output).collect::<Vec<_>>());
        let is_short = lines.len() <= LINES_AT_START;
        // What `cat` or `grep` prints may quote any message, so it must be short or name the program.
        let is_its_own = |said: &&str| {
            let speaker = said.split(':').next().unwrap_or_default();
            let speaks = |command: &Command| speaker == command.program();
            let is_quoted = speaker.contains(['/', '.']) && !speaker.contains(' ') || speaker.parse::<u32>().is_ok();
            commands.iter().any(speaks) || is_short && !is_quoted && commands.iter().any(|one| !one.is_utility())
        };
        let ends = lines.iter().take(LINES_AT_START).chain(lines.iter().skip(LINES_AT_START).rev().take(LINES_AT_END));
        let usage = lines.iter().take(LINES_AT_START).position(|said| said.to_lowercase().starts_with("usage:"));
        let own: Vec<&str> =
            ends.copied().filter(is_its_own).chain(lines[..usage.unwrap_or(0)].iter().copied()).collect();
        let may_hide = commands.len() > 1 || lines.len() == 1;
        known(&own).filter(|found| may_hide && found.fault.is_misuse() && !holds_any(output, RED))
    }

    /// What stays the same when it comes again.
    pub fn signature(&self) -> String {
        failures::signature(&self.line)
    }

    /// Whether it names this argument.
    pub fn names(&self, argument: &str) -> bool {
        let argument = shell::unquoted(argument).split('=').next().unwrap_or_default();
        let mut words = self.line.split(|c: char| c.is_whitespace() || "'\"`‘’:,=".contains(c));
        let letter =
            self.line.rsplit_once("option -- ").and_then(|(_, letter)| letter.trim_matches('\'').chars().next());
        let is_in_bundle = letter
            .is_some_and(|letter| shell::is_flag(argument) && !argument.starts_with("--") && argument.contains(letter));
        let is_its_folder = |word: &str| word.contains('/') && argument.starts_with(word.trim_end_matches('/'));
        argument.len() > 1 && (is_in_bundle || words.any(|word| word == argument || is_its_folder(word)))
    }
}

fn meaningful(output: &str) -> impl Iterator<Item = &str> {
    output
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !holds_any(line, RUNNERS) && !line.starts_with("$ "))
}

fn known(lines: &[&str]) -> Option<Diagnostic> {
    lines.iter().enumerate().find_map(|(place, line)| {
        let folded = text::clip(line, 400).to_lowercase() + "$";
        let (fault, _) = PHRASES.iter().find(|(_, phrases)| holds_any(&folded, phrases))?;
        // What it is about may be on the next line.
        let subject = lines.get(place + 1).filter(|_| line.ends_with(':'));
        let line = subject.map_or((*line).to_owned(), |subject| format!("{line} {subject}"));
        Some(Diagnostic { fault: *fault, line: text::clip(&line, 300).into_owned() })
    })
}
