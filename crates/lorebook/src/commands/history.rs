use std::process::ExitCode;

use lorebook_api::{BeforeAndAfter, Change, History, Memory, Result, build};
use lorebook_core::text::{clip, one_line};

use crate::app::App;
use crate::cli::Page;
use crate::output::memories::minute;
use crate::output::{BAD, CAUTION, GOOD, NAME, PLAIN, QUIET, STRONG, Text};

const MEMORIES_SHOWN: usize = 5;
const LINE_CHARS: usize = 160;
/// Fields that change with every version, or that have lines of their own.
const UNLISTED: &[&str] = &["content", "version", "updated_at", "faded"];

/// List changes, newest first: who, through what, and before and after
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lorebook history
  lorebook history deploy")]
pub struct Args {
    /// Only the changes to the memory with this name or id
    #[arg(value_name = "REF")]
    reference: Option<String>,
    #[command(flatten)]
    page: Page,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let Args { reference, page: Page { limit, cursor } } = args;
    let history =
        app.api()?.history(build!(History { scope: app.scope()?, all: app.flags.all, reference, limit, cursor }))?;
    app.output.show(&history, |text| {
        if history.changes.is_empty() {
            text.line(QUIET, "Nothing has changed here yet.");
        }
        history.changes.iter().for_each(|change| describe(text, change));
        text.more(history.next.as_deref());
    })
}

fn describe(text: &mut Text, change: &Change) {
    let session = change.session.as_ref().map(|session| format!(", session {}", one_line(session))).unwrap_or_default();
    text.add(NAME, &change.id).add(QUIET, format!("  {}  ", minute(change.at))).add(STRONG, change.action.as_str());
    text.add(QUIET, format!("  by {} through {}{session}", change.actor, change.surface));
    text.line(CAUTION, if change.undone_by.is_some() { "  undone" } else { "" });
    each_memory(text, change, |text, sides| difference(text, &sides.id, sides.before.as_ref(), sides.after.as_ref()));
}

/// What undoing `change` did.
pub fn describe_reversal(text: &mut Text, change: &Change) {
    text.add(NAME, &change.id).line(QUIET, format!(" ({}, {})", change.action, minute(change.at)));
    each_memory(text, change, |text, sides| match (&sides.before, &sides.after) {
        (None, Some(created)) => {
            text.add(PLAIN, format!("    {} ", created.label())).add(QUIET, "moved to the trash: ");
            text.line(BAD, brief(&created.content));
        }
        (before, after) => difference(text, &sides.id, after.as_ref(), before.as_ref()),
    });
}

fn each_memory(text: &mut Text, change: &Change, describe: impl Fn(&mut Text, &BeforeAndAfter)) {
    change.memories.iter().take(MEMORIES_SHOWN).for_each(|sides| describe(text, sides));
    if change.count > MEMORIES_SHOWN {
        text.line(QUIET, format!("    and {} more", change.count - MEMORIES_SHOWN));
    }
}

fn brief(content: &str) -> String {
    one_line(&clip(content, LINE_CHARS))
}

fn difference(text: &mut Text, id: &str, before: Option<&Memory>, after: Option<&Memory>) {
    text.add(PLAIN, format!("    {} ", after.map_or(id, Memory::label)));
    let Some(after) = after else {
        text.line(QUIET, "(erased)");
        return;
    };
    let Some(before) = before else {
        text.line(GOOD, format!("+ {}", brief(&after.content)));
        return;
    };
    let (old, new) = (serde_json::json!(before), serde_json::json!(after));
    let fields = new
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, value)| !UNLISTED.contains(&key.as_str()) && old[key.as_str()] != **value);
    let fields = fields.map(|(key, value)| (key, shown(&old[key.as_str()]), shown(value)));
    let fields =
        Vec::from_iter(fields.filter(|(_, old, new)| old != new).map(|(key, old, new)| format!("{key} {old} → {new}")));
    text.line(QUIET, brief(&fields.join(", ")));
    if before.content != after.content {
        text.line(BAD, format!("      - {}", brief(&before.content)))
            .line(GOOD, format!("      + {}", brief(&after.content)));
    }
}

fn shown(value: &serde_json::Value) -> String {
    match value.as_f64().filter(|_| value.is_f64()) {
        Some(number) => ((number * 100.0).round() / 100.0).to_string(),
        None if value.is_null() => "none".to_owned(),
        None => value.to_string().replace('"', ""),
    }
}
