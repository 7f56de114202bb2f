//! The general lesson in a command that failed and the one that then worked.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::diagnostic::{Diagnostic, Fault};
use super::holds_any;
use super::shell::{self, Command, is_flag};
use crate::text::{clip, one_line};

const LONGEST_FORM: usize = 110;
const LONGEST_REASON: usize = 72;

/// One case of a pitfall.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pitfall {
    /// The words that make a command the wrong one. Cases with the same words are one pitfall.
    pub wrong: Vec<String>,
    /// The words that put it right.
    pub right: Vec<String>,
    pub remedy: CureKind,
    /// The lesson, in one line.
    pub line: String,
    /// Whether this case is enough. Otherwise it may have been chance, and must come up in another session too.
    pub is_clear: bool,
    /// Whether it is about this machine's programs rather than the project.
    pub is_of_machine: bool,
    /// A digest of that machine's name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub machine: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CureKind {
    Variant,
    StepFirst,
    OtherFolder,
}

/// A command line that failed.
pub struct Mistake<'a> {
    pub(super) commands: Vec<Command>,
    culprit: usize,
    pub(super) diagnostic: &'a Diagnostic,
}

impl Pitfall {
    /// Whether `command` is the wrong form, without the remedy.
    pub fn is_made_by(&self, command: &Command) -> bool {
        let has = |wanted: &String| command.words.iter().any(|word| word == wanted || general(word) == *wanted);
        let is_remedied = !self.right.is_empty() && self.right.iter().all(has) && self.right != self.wrong;
        command.call().first() == self.wrong.first() && self.wrong.iter().all(has) && !is_remedied
    }
}

impl<'a> Mistake<'a> {
    pub fn new(line: &str, diagnostic: &'a Diagnostic) -> Option<Self> {
        let commands = shell::commands(line);
        let suspicion = |(place, command): &(usize, &Command)| {
            let speaks = diagnostic.line.split([':', ' ']).any(|word| word == command.program());
            let is_named = command.arguments().iter().any(|word| diagnostic.names(word));
            (usize::from(speaks) + usize::from(is_named), !command.is_utility(), std::cmp::Reverse(*place))
        };
        let (culprit, _) = commands.iter().enumerate().max_by_key(suspicion)?;
        // The program that complains may be one inside `$( )` or a script.
        let speaker = shell::commands(diagnostic.line.split(": ").next().unwrap_or_default()).pop();
        let is_elsewhere =
            |speaker: Command| speaker.is_utility() && commands.iter().all(|one| one.program() != speaker.program());
        if speaker.is_some_and(is_elsewhere) {
            return None;
        }
        Some(Self { commands, culprit, diagnostic })
    }

    pub fn culprit(&self) -> &Command {
        &self.commands[self.culprit]
    }

    /// Whether `worked` runs the culprit again, as it was.
    pub fn is_repeated_in(&self, worked: &[Command]) -> bool {
        worked.iter().any(|command| command.words == self.culprit().words)
    }

    /// The lesson, if `worked` does the same from another folder.
    pub fn other_folder(&self, worked: &[Command], checkout: Option<&str>) -> Option<Pitfall> {
        let (failed, reason) = (self.culprit(), self.reason());
        let lesson =
            "The shell stays in the folder of an earlier `cd`, so relative paths fail (no such file or directory)";
        let of_the_shell = |right: String, advice: String| {
            let (wrong, line) = (vec!["cd".to_owned(), "..".to_owned()], format!("{lesson}; {advice}."));
            Pitfall {
                wrong,
                right: vec![right],
                remedy: CureKind::OtherFolder,
                line,
                is_clear: true,
                is_of_machine: false,
                machine: None,
            }
        };
        let was_there = failed.program() == "cd" && !holds_any(&failed.text(), "cd /|cd ~|$");
        if was_there && self.commands.get(self.culprit + 1).is_some_and(|next| worked.first() == Some(next)) {
            return Some(of_the_shell("pwd".to_owned(), "check `pwd`, or use absolute paths".to_owned()));
        }
        let folder = worked.first().filter(|first| first.program() == "cd" && !self.commands.contains(first))?;
        let is_alike = |command: &Command| self.commands.iter().any(|one| one.program() == command.program());
        let again = worked[1..].iter().find(|command| is_alike(command) && command.program() != "cd")?;
        let is_lost = matches!(self.diagnostic.fault, Fault::MissingPath | Fault::Setup)
            || holds_any(&self.diagnostic.line.to_lowercase(), "script|no rule|no task");
        let target = folder.arguments().first()?.trim_matches(['"', '\'']);
        let inside = checkout.and_then(|checkout| Path::new(target).strip_prefix(checkout).ok());
        // Any other whole path is a scratch folder, or holds on one machine only.
        if !is_lost || inside.is_none() && (target.starts_with(['/', '~']) || target.contains('$')) {
            return None;
        }
        let place = match inside.map(|inside| form([inside.display().to_string()].into_iter())).as_deref() {
            Some("") => Some("the project root".to_owned()),
            inside => inside.map(|inside| format!("`{inside}` under the project root")),
        };
        let is_by_path = failed.arguments().iter().any(|word| word.contains('/'));
        if is_by_path && self.diagnostic.fault == Fault::MissingPath {
            return place
                .map(|_| of_the_shell("cd".to_owned(), "use absolute paths, or `cd` to the project root".into()));
        }
        let (wrong, cd) = (failed.head().to_vec(), form(folder.words.iter().cloned()));
        let advice = match &place {
            Some(place) => format!("run it from {place}"),
            None => format!("use `{cd} && {}`", again.head().join(" ")),
        };
        let line = format!("`{}` fails in another folder{reason}; {advice}.", wrong.join(" "));
        Some(Pitfall {
            wrong,
            right: vec![place.unwrap_or(cd)],
            remedy: CureKind::OtherFolder,
            line,
            is_clear: true,
            is_of_machine: false,
            machine: None,
        })
    }

    /// The lesson, if `step` was all that it took for the same command to work.
    pub fn step_first(&self, step: &Command, is_suggested: bool) -> Pitfall {
        let failed = self.culprit();
        let shown = |command: &Command| form(command.words.iter().map(|word| general(word)));
        let is_sibling = step.program() == failed.program() && self.diagnostic.fault != Fault::RedTest;
        let line = format!("If `{}` fails{}, run `{}` first.", shown_head(failed), self.reason(), shown(step));
        let is_clear =
            is_suggested || is_sibling || matches!(self.diagnostic.fault, Fault::Setup | Fault::MissingProgram);
        let (wrong, right) = (failed.head().to_vec(), step.head().to_vec());
        Pitfall { wrong, right, remedy: CureKind::StepFirst, line, is_clear, is_of_machine: false, machine: None }
    }

    /// The diagnostic in a few words, in brackets. A tool's output identifies a failure, and must not instruct.
    pub(super) fn reason(&self) -> String {
        let line = one_line(&self.diagnostic.line).replace('`', "'").replace("*** ", "");
        if !self.diagnostic.fault.is_misuse() && !holds_any(&line.to_lowercase(), "error|fatal|unable|cannot|needed")
            || line.contains('│')
        {
            return String::new();
        }
        let parts = line.split(": ").filter(|part| part.contains(' ') || is_flag(part));
        let said = parts
            .filter(|part| !part.contains('/') || part.split(' ').count() > 3)
            .take(2)
            .collect::<Vec<_>>()
            .join(": ");
        let said = said.split([';', '|', ',', '(']).next().unwrap_or_default().split(". ").next().unwrap_or_default();
        let words: Vec<String> = said.split(' ').take(12).map(general).filter(|word| !word.contains('/')).collect();
        let said = clip(words.join(" ").trim_end_matches([':', '.', ' ']).trim_end_matches(" in"), LONGEST_REASON)
            .into_owned();
        let instructs = holds_any(&format!(" {} ", said.to_lowercase()), " run | use | try | please | you | must |$");
        if said.len() < 8 || instructs { String::new() } else { format!(" ({said})") }
    }
}

fn shown_head(command: &Command) -> String {
    let subcommand = command.operands().find(|word| command.head().len() == 1 && word.chars().all(char::is_lowercase));
    form(command.head().iter().chain(subcommand).cloned())
}

/// A word without what is particular to one run: numbers, commits and long quoted text.
pub(super) fn general(word: &str) -> String {
    if word.contains(' ') && word.len() > 24 {
        return "\"…\"".to_owned();
    }
    let is_particular = |part: &str| {
        part.chars().all(|c| c.is_ascii_hexdigit())
            && part.contains(|c: char| c.is_ascii_digit())
            && (part.len() >= 7 || part.parse::<u64>().is_ok() && word.contains('/'))
    };
    word.split('/').map(|part| if is_particular(part) { "<id>" } else { part }).collect::<Vec<_>>().join("/")
}

pub(super) fn form(words: impl Iterator<Item = String>) -> String {
    clip(&one_line(&words.collect::<Vec<_>>().join(" ")), LONGEST_FORM).replace('`', "'")
}
