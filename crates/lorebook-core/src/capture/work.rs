//! The record of a session's work, kept up event by event so that it is right even after a crash.

use serde::{Deserialize, Serialize};

use super::{Happening, SessionEvent};
use crate::Timestamp;
use crate::learning::{conclusions, shell, titles};
use crate::text::clip;

const MOST_FILES: usize = 300;
const MOST_COMMITS: usize = 50;
const MOST_COMMANDS: usize = 8;
const LONGEST_COMMAND: usize = 120;
const LONGEST_SUBJECT: usize = 100;

/// Each list has its newest last. Turns and errors are named by their keys.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Work {
    pub host: Option<String>,
    pub branch: Option<String>,
    pub started_at: Option<Timestamp>,
    /// When its latest turn or failure was.
    pub active_at: Option<Timestamp>,
    pub prompts: usize,
    /// The prompt that names the task best, and how well.
    pub title: Option<(String, u8)>,
    /// The latest prompt that is more than a routine order.
    pub last_task: Option<String>,
    /// The latest reply that concludes something.
    pub outcome: Option<String>,
    /// Whether the latest prompt has had no reply.
    pub is_unanswered: bool,
    /// The prompts in which the user said what not to do.
    pub prohibitions: Vec<String>,
    pub files: Vec<String>,
    /// Each one's subject, after its short hash if git printed that.
    pub commits: Vec<String>,
    pub worked: Vec<String>,
    /// The commands that failed when they last ran, each with its error.
    pub failing: Vec<(String, String)>,
    /// The host's latest summary of the conversation.
    pub summary: Option<String>,
    /// Whether some of the session is withheld, so that no summary may be kept.
    pub is_partial: bool,
    /// How often something of the session has been erased, which outdates every copy of the record.
    pub erasures: u32,
}

/// Whether a branch holds one piece of work, and not a project's whole history.
pub fn is_feature_branch(branch: &str) -> bool {
    !["main", "master", "trunk", "develop", "dev", "HEAD"].contains(&branch)
}

impl Work {
    /// Whether it edited this file, or one in this folder.
    pub fn edited(&self, path: &str) -> bool {
        self.files.iter().any(|file| std::path::Path::new(file).starts_with(path))
    }

    /// Whether `text` is in its branch, or in one of its files or commits.
    pub fn mentions(&self, text: &str) -> bool {
        self.branch.iter().chain(&self.files).chain(&self.commits).any(|own| own.contains(text))
    }

    /// `stored` is the key of the turn or the error that the event made.
    pub(super) fn note(&mut self, event: &SessionEvent, stored: Option<&str>) {
        match (&event.happening, stored.map(str::to_owned)) {
            (Happening::Prompt { text }, Some(key)) => self.note_prompt(text, key),
            (Happening::Reply { text }, Some(key)) => {
                self.is_unanswered = false;
                if self.outcome.is_none() || !conclusions::of_agent(text).is_empty() {
                    self.outcome = Some(key);
                }
            }
            (Happening::CommandFailed { command, .. }, Some(key)) => {
                for check in checks_in(command).pop().into_iter() {
                    self.worked.retain(|worked| *worked != check);
                    self.failing.retain(|(failing, _)| *failing != check);
                    push(&mut self.failing, (check, key.clone()), MOST_COMMANDS);
                }
            }
            (Happening::CommandSucceeded { command, output }, None) => self.note_success(command, output),
            (Happening::Edited { paths }, _) => {
                let is_inside = |path: &&String| !path.starts_with(['/', '\\']) && !path.contains(':');
                paths.iter().filter(is_inside).for_each(|path| push(&mut self.files, path.clone(), MOST_FILES));
            }
            (Happening::Summarised { summary }, _) => {
                self.summary = Some(summary.clone()).filter(|summary| !self.is_partial && !summary.is_empty());
            }
            _ => {}
        }
        if stored.is_some() {
            self.started_at = self.started_at.or(event.at);
            self.active_at = self.active_at.max(event.at);
            self.host = event.origin.host.clone().or(self.host.take());
            self.branch = event.origin.branch.clone().or(self.branch.take());
        }
    }

    pub(super) fn withhold(&mut self) {
        (self.summary, self.is_partial) = (None, true);
        // A command may quote the turn too.
        self.worked.clear();
        self.failing.clear();
    }

    fn note_prompt(&mut self, text: &str, key: String) {
        (self.prompts, self.is_unanswered) = (self.prompts + 1, true);
        let rank = titles::rank(text);
        if self.title.as_ref().is_none_or(|(_, best)| rank > *best) {
            self.title = Some((key.clone(), rank));
        }
        if rank >= titles::TASK {
            self.last_task = Some(key.clone());
        }
        if !titles::prohibitions(text).is_empty() {
            push(&mut self.prohibitions, key, MOST_COMMANDS);
        }
    }

    fn note_success(&mut self, line: &str, output: &str) {
        for check in checks_in(line) {
            // A narrower or a wider run of the same tool supersedes its failure.
            let head = |command: &str| shell::commands(command).pop().map(|command| command.head().to_vec());
            self.failing.retain(|(failing, _)| head(failing) != head(&check));
            push(&mut self.worked, check, MOST_COMMANDS);
        }
        commits_in(line, output).into_iter().for_each(|commit| push(&mut self.commits, commit, MOST_COMMITS));
    }
}

fn commits_in(line: &str, output: &str) -> Vec<String> {
    let printed = output.lines().filter(|_| line.contains("commit")).filter_map(|said| {
        let (place, subject) = said.strip_prefix('[')?.split_once("] ")?;
        let hash = place.rsplit_once(' ')?.1;
        (hash.len() >= 7 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
            .then(|| format!("{hash} {}", clip(subject, LONGEST_SUBJECT)))
    });
    let printed: Vec<String> = printed.collect();
    // With `-q` or behind a wrapper, git does not print the commit. A pipe may have hidden a failure.
    let has_failed = ["fail", "error", "fatal", "nothing "].iter().any(|sign| output.to_lowercase().contains(sign));
    if printed.is_empty() && !has_failed { Vec::from_iter(subject_given(line)) } else { printed }
}

/// The first line of the message that a command line gives to `git commit`.
fn subject_given(line: &str) -> Option<String> {
    let commits = |command: &shell::Command| command.call().windows(2).take(2).any(|words| words == ["git", "commit"]);
    let command = shell::commands(line).into_iter().find(commits)?;
    let is_message =
        |flag: &str| flag == "--message" || flag.starts_with('-') && flag.len() <= 4 && flag.ends_with('m');
    let message = &command.words.windows(2).find(|pair| is_message(&pair[0]))?[1];
    let subject = match message.contains("<<") {
        true => line.split_once("git commit")?.1.split_once("<<")?.1.lines().nth(1)?,
        false => shell::unquoted(message).lines().next()?,
    };
    (!subject.starts_with('$') && !subject.is_empty()).then(|| clip(subject.trim(), LONGEST_SUBJECT).into_owned())
}

/// The commands of a line that build, test or run something.
fn checks_in(line: &str) -> Vec<String> {
    let is_check = |command: &shell::Command| {
        let is_chore = command
            .call()
            .iter()
            .take(2)
            .any(|word| ["git", "gh", "mkdir", "rm", "cp", "mv", "export"].contains(&word.as_str()));
        !command.only_looks() && !command.is_utility() && !command.is_piped && !is_chore
    };
    let texts = shell::commands(line).into_iter().filter(is_check).map(|command| command.text());
    texts.filter(|text| text.len() <= LONGEST_COMMAND && !text.contains('\n')).collect()
}

fn push<T: PartialEq>(list: &mut Vec<T>, item: T, most: usize) {
    list.retain(|earlier| *earlier != item);
    list.drain(..list.len().saturating_sub(most - 1));
    list.push(item);
}

#[test]
fn a_commit_is_known_from_what_git_printed_or_else_from_its_message() {
    for (line, output, commit) in [
        ("git commit -m 'Add tax'", "[main 3f2a9c1] Add tax", Some("3f2a9c1 Add tax")),
        ("git add . && git commit -qm 'Add tax'", "", Some("Add tax")),
        ("quiet git commit -m \"$(cat <<'END'\nAdd tax\n\nIt was missing.\nEND\n)\"", "ok", Some("Add tax")),
        ("git commit -m 'Add tax' | tail", "nothing to commit, working tree clean", None),
        ("echo \"git commit -m 'Add tax'\"", "", None),
    ] {
        assert_eq!(commits_in(line, output).first().map(String::as_str), commit, "{line}");
    }
}
