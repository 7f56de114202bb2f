//! Watching a turn's commands for the one that cures a failure.

use serde::{Deserialize, Serialize};

use super::diagnostic::{Diagnostic, Fault};
use super::pitfall::{Mistake, Pitfall};
use super::shell::{self, Command};
use super::{is_in, safety};
use crate::text::clip;

/// How many failures may wait for a cure at once. The oldest gives way.
const MOST_OPEN: usize = 6;
/// After this many commands, a similar one is another task and no second try.
const VARIANT_WITHIN: usize = 5;
const STEP_WITHIN: usize = 15;
const LONGEST_FIX: usize = 300;
/// They change the work itself, which is no step that a later session could repeat.
const EDITING: &str =
    "add am apply checkout cherry-pick commit cp merge patch perl pull push rebase sed switch tee touch";

/// The failures of the current turn that nothing has cured yet.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Watch(Vec<OpenFailure>);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct OpenFailure {
    /// The key of the error.
    key: String,
    command: String,
    diagnostic: Diagnostic,
    /// The commands that its output suggests are among these words.
    suggestions: String,
    commands_since: usize,
    /// The commands since then that changed something.
    steps: Vec<String>,
    was_edited: bool,
}

/// A command that cured a failure.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cure {
    /// The key of the error.
    pub key: String,
    pub fix: String,
    pub pitfall: Pitfall,
}

impl Watch {
    pub fn failed(&mut self, key: &str, command: &str, diagnostic: Diagnostic, output: &str) {
        self.0.iter_mut().for_each(|open| open.commands_since += 1);
        if diagnostic.fault == Fault::Transient || self.0.iter().any(|open| open.key == key) {
            return;
        }
        self.0.drain(..self.0.len().saturating_sub(MOST_OPEN - 1));
        let is_advice = |line: &&str| line.to_lowercase().split(' ').any(|word| is_in("run running try", word));
        let suggestions = clip(&output.lines().filter(is_advice).collect::<String>(), 400).into_owned();
        let (key, command) = (key.to_owned(), command.to_owned());
        self.0.push(OpenFailure {
            key,
            command,
            diagnostic,
            suggestions,
            commands_since: 0,
            steps: Vec::new(),
            was_edited: false,
        });
    }

    pub fn edited(&mut self) {
        self.0.iter_mut().for_each(|open| open.was_edited = true);
    }

    /// What happens in the next turn is about something else.
    pub fn end_turn(&mut self) {
        self.0.clear();
    }

    pub fn succeeded(&mut self, line: &str, output: &str, checkout: Option<&str>) -> Vec<Cure> {
        let (worked, mut cures) = (shell::commands(line), Vec::new());
        self.0.retain_mut(|open| {
            let still_fails = !open.diagnostic.line.is_empty() && output.contains(&open.diagnostic.line);
            let (cure, is_over) = if still_fails { (None, false) } else { open.cured_by(line, &worked, checkout) };
            cures.extend(cure.filter(|cure| safety::is_safe(&cure.fix)));
            open.commands_since += 1;
            !is_over && open.commands_since <= STEP_WITHIN
        });
        cures
    }
}

impl OpenFailure {
    /// The cure, if `worked` completes one, and whether there is nothing more to wait for.
    fn cured_by(&mut self, line: &str, worked: &[Command], checkout: Option<&str>) -> (Option<Cure>, bool) {
        let Some(mistake) = Mistake::new(&self.command, &self.diagnostic) else { return (None, true) };
        let cure = |fix: &str, pitfall| Cure { key: self.key.clone(), fix: fix.to_owned(), pitfall };
        let is_fresh = (self.commands_since < VARIANT_WITHIN || self.diagnostic.fault == Fault::Endpoint)
            && (self.diagnostic.fault.is_misuse() || !self.was_edited);
        let is_next = self.steps.is_empty() && !self.was_edited && self.commands_since <= 2;
        let retried = || mistake.other_folder(worked, checkout).or_else(|| mistake.variant(worked, is_next));
        if let Some(pitfall) = is_fresh.then(retried).flatten() {
            let is_right = |command: &&Command| pitfall.right.iter().all(|word| command.words.contains(word));
            let part = worked.iter().find(is_right).or(worked.first()).map(Command::text).unwrap_or_default();
            let fix =
                if line.len() <= LONGEST_FIX && !line.contains('\n') { line.into() } else { clip(&part, LONGEST_FIX) };
            return (safety::is_safe(line).then(|| cure(&fix, pitfall)), true);
        }
        let before = |command: &&Command| command.words != mistake.culprit().words;
        let known = shell::commands(&self.command);
        for step in worked.iter().take_while(before).filter(|step| !step.only_looks() && !known.contains(step)) {
            self.was_edited |= step.is_redirected || step.head().iter().any(|word| is_in(EDITING, word));
            if !self.steps.contains(&step.text()) {
                self.steps.push(if safety::is_safe(line) { step.text() } else { "sudo".to_owned() });
            }
        }
        if !mistake.is_repeated_in(worked) {
            return (None, false);
        }
        // With several steps, nothing tells which one it took.
        let [step] = &self.steps[..] else { return (None, true) };
        let is_suggested = self.suggestions.contains(step.as_str());
        let pitfall = shell::commands(step).first().map(|step| mistake.step_first(step, is_suggested));
        (pitfall.filter(|_| !self.was_edited && step.len() <= LONGEST_FIX).map(|pitfall| cure(step, pitfall)), true)
    }
}
