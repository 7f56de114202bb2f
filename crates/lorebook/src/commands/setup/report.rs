//! What `setup` means to do and what it has done, as JSON and for a person.

use std::path::PathBuf;

use indicatif::DecimalBytes;
use lorebook_api::{Error, Insight, InsightType};
use lorebook_core::text::count_of;
use lorebook_formats::Sources;
use lorebook_hosts::install::{Integration, Note, Registration};
use serde::Serialize;

use crate::commands::import;
use crate::output::{BAD, CAUTION, GOOD, NAME, PLAIN, QUIET, STRONG, Text};

const CAPTURED: &str = "\
The hooks capture your prompts, the agent's final replies, failed commands with what fixed them, and which files were
edited. Secrets are masked first, and text in <private> tags is left out.
`lorebook capture off` stops it in a project.";
const LESSONS_SHOWN: usize = 3;

#[derive(Serialize)]
pub struct Report {
    pub applied: bool,
    pub home: PathBuf,
    #[serde(skip)]
    pub in_postgres: bool,
    /// The server that the agents use in linked repositories, and the user that they act as.
    pub server: Option<String>,
    pub user: Option<String>,
    /// Whether the hooks capture sessions.
    pub capture: bool,
    /// What the distil job sends and to whom, if it is on.
    pub distil: Option<String>,
    pub changes: Vec<Change>,
    /// The folders of past sessions that are offered for import.
    pub history: Vec<PathBuf>,
    pub imported: Option<lorebook_formats::Report>,
    /// The rules and pitfalls that are known once the past sessions are in, the weightiest first.
    pub learnt: Vec<Insight>,
    pub notes: Vec<Note>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct Change {
    #[serde(flatten)]
    pub entry: Registration,
    pub action: Action,
    pub what: String,
    pub error: Option<Error>,
}

lorebook_core::word_enum! {
    pub enum Action as "action" {
        Add = "add",
        Update = "update",
        Remove = "remove",
        Keep = "keep",
        Refuse = "refuse",
    }
}

impl Report {
    /// Where hooks store what they capture.
    pub fn destination(&self) -> String {
        let own = match self.home.display() {
            home if self.in_postgres => {
                format!("in the PostgreSQL database that the file database-url in {home} names")
            }
            home => format!("in {home}"),
        };
        match self.server.as_ref().zip(self.user.as_ref()) {
            Some((server, user)) => {
                format!("{own}, and for linked repositories on the server {server}, as the user {user}")
            }
            None => own,
        }
    }
}

pub fn describe_plan(report: &Report, history: Option<&Sources>, is_agreed: bool) -> Text {
    let mut text = Text::default();
    for changes in report.changes.chunk_by(|one, next| one.entry.host == next.entry.host) {
        text.line(STRONG, changes[0].entry.host.title());
        for change in changes {
            let style = match change.action {
                Action::Keep => QUIET,
                Action::Refuse => BAD,
                _ => GOOD,
            };
            text.add(style, format!("  {:7}", change.action)).add(NAME, change.entry.path.to_string_lossy());
            text.line(PLAIN, format!(": {}", change.what));
        }
    }
    if report.capture {
        text.blank_line().line(PLAIN, CAPTURED).line(PLAIN, format!("It is stored {}.", report.destination()));
    }
    if let Some(disclosure) = &report.distil {
        text.blank_line().line(CAUTION, disclosure);
    }
    if let Some(history) = history {
        let (files, size) = (count_of(history.count(), "file", "files"), DecimalBytes(history.bytes()));
        let will = if is_agreed { "will" } else { "can" };
        text.blank_line().line(
            PLAIN,
            format!("Past sessions ({files}, {size}) {will} be imported in the same way, newest first, from:"),
        );
        for folder in &report.history {
            text.add(PLAIN, "  ").line(NAME, folder.to_string_lossy());
        }
        text.line(QUIET, "What happened where Lorebook or capture was off is left out. --no-import leaves out all.");
    }
    text.blank_line();
    text
}

pub fn describe_outcome(report: &Report, has_work: bool, is_uninstall: bool, text: &mut Text) {
    for error in report.changes.iter().filter_map(|change| change.error.as_ref()) {
        text.add(BAD.bold(), "error: ").line(PLAIN, format!("{} {}", error.message, error.hint));
    }
    if let Some(imported) = &report.imported {
        import::describe(text, imported, false);
    }
    describe_learnt(&report.learnt, text);
    if !is_uninstall && !report.capture && report.changes.iter().any(|change| change.entry.part == Integration::Hooks) {
        let note = "Capture is off, so nothing is learnt from sessions. `lorebook capture on --global` turns it on.";
        text.add(NAME.bold(), "note: ").line(PLAIN, note);
    }
    for note in &report.notes {
        let (style, label) = if note.blocks_hooks { (CAUTION, "to do: ") } else { (NAME, "note: ") };
        text.add(style.bold(), label).line(PLAIN, format!("{} {}", note.message, note.hint));
    }
    let changed = report.applied && has_work && report.changes.iter().any(|change| change.action != Action::Refuse);
    match (changed, is_uninstall) {
        (false, _) => text.line(PLAIN, "No agent's settings were changed."),
        (true, true) => {
            text.add(GOOD, "Removed. ").line(PLAIN, format!("Your memories are still {}.", report.destination()))
        }
        (true, false) => {
            text.add(GOOD, "Done. ").line(PLAIN, "Start a new session; `lorebook doctor` checks the wiring.")
        }
    };
}

fn describe_learnt(learnt: &[Insight], text: &mut Text) {
    if learnt.is_empty() {
        return;
    }
    let (pitfalls, rules): (Vec<_>, Vec<_>) =
        learnt.iter().partition(|lesson| lesson.insight_type == InsightType::Pitfall);
    let counts = [count_of(rules.len(), "rule", "rules"), count_of(pitfalls.len(), "pitfall", "pitfalls")];
    text.blank_line().line(STRONG, format!("From your past sessions, your agents now know {}:", counts.join(" and ")));
    for lesson in [rules, pitfalls].iter().flat_map(|lessons| lessons.iter().take(LESSONS_SHOWN)) {
        text.add(NAME, format!("  {}  ", lesson.scope)).line(PLAIN, &lesson.instruction);
    }
    text.line(QUIET, "`lorebook insights list --all` shows them all, and `lorebook insights dismiss ID` drops one.");
    text.blank_line();
}
