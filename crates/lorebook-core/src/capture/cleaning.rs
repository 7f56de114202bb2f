//! Taking out of a session's events what must never reach a disk: private text, secrets and Lorebook's own output.

use super::{Happening, SessionEvent, errors, exclusions, keep_ends};
use crate::secrets::{self, Echoes};

/// The most characters kept of a prompt or a reply. More than this is a pasted log, and would make a hook late.
const LONGEST_TURN: usize = 100_000;
/// The most characters kept of what a command printed that succeeded, half from each end.
const LONGEST_SUCCESS: usize = 2_000;
const LONGEST_COMMAND: usize = 4_000;
const LONGEST_SUMMARY: usize = 6_000;
const OUTPUT_LEFT_OUT: &str = "[the output is left out, because the command reads a sensitive file]";

/// Cleans the events of one session, in order.
#[derive(Debug, Clone, Default)]
pub struct Cleaner<'a> {
    /// What earlier events had hidden, which later ones may repeat.
    pub echoes: Echoes,
    /// The user's own patterns of sensitive files.
    pub sensitive_files: &'a [String],
}

impl Cleaner<'_> {
    /// Returns how many secrets were masked. Cleaning twice changes nothing.
    pub fn clean(&mut self, event: &mut SessionEvent) -> usize {
        match &mut event.happening {
            Happening::Prompt { text } => {
                let mut hidden = Vec::new();
                let count = self.text(text, LONGEST_TURN, &mut hidden);
                self.echoes.note(&hidden, text);
                count
            }
            Happening::Reply { text } => self.text(text, LONGEST_TURN, &mut Vec::new()),
            Happening::TurnFailed { error } => self.text(error, errors::LONGEST, &mut Vec::new()),
            Happening::CommandSucceeded { command, output } => self.run(command, output, LONGEST_SUCCESS),
            Happening::CommandFailed { command, output } => self.run(command, output, errors::LONGEST_READ),
            Happening::Summarised { summary } => {
                // It may retell what was hidden in any words.
                summary.truncate(if self.echoes.is_empty() { summary.len() } else { 0 });
                self.text(summary, LONGEST_SUMMARY, &mut Vec::new())
            }
            Happening::Edited { paths } | Happening::Read { paths } => {
                paths.iter_mut().map(|path| self.command(path)).sum()
            }
        }
    }

    fn run(&self, command: &mut String, output: &mut String, limit: usize) -> usize {
        let is_sensitive = !output.is_empty() && secrets::reads_sensitive_file(command, self.sensitive_files);
        *output = if is_sensitive { OUTPUT_LEFT_OUT.to_owned() } else { errors::without_colours(output) };
        self.command(command) + self.text(output, limit, &mut Vec::new())
    }

    fn command(&self, command: &mut String) -> usize {
        self.text(command, LONGEST_COMMAND, &mut Vec::new())
    }

    fn text(&self, text: &mut String, limit: usize, hidden: &mut Vec<String>) -> usize {
        let (mut count, mut room) = (0, limit);
        loop {
            let public = exclusions::split(text, hidden);
            // Masked before it is cut, since half a secret is no longer recognised.
            let (masked, secrets) = secrets::mask_and_report(public.trim(), &mut |secret| hidden.push(secret.into()));
            let (masked, echoes) = self.echoes.mask(&masked);
            count += secrets + echoes;
            if masked.chars().nth(limit).is_none() {
                *text = masked.into_owned();
                return count;
            }
            // A cut can leave what looks like a secret, and its mask may be longer than it was.
            *text = keep_ends(&masked, room);
            room -= room / 16;
        }
    }
}
