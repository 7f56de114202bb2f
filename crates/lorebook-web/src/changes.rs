//! Entries of the audit log, as diffs.

use lorebook_api::{Action, BeforeAndAfter, Change, Memory};

use crate::diff::{self, Mark, Piece};
use crate::words;

/// Of a change to many memories, such as an import.
const MEMORIES_SHOWN: usize = 3;
const EXCERPT_CHARS: usize = 280;

pub struct Entry {
    pub change: Change,
    pub edits: Vec<Edit>,
    /// How many more memories it changed.
    pub more: usize,
}

/// What a change did to one memory.
pub struct Edit {
    pub id: String,
    /// Absent once it has been erased.
    pub label: Option<String>,
    pub text: Vec<Piece>,
    pub settings: Vec<Setting>,
}

pub struct Setting {
    pub name: &'static str,
    pub before: String,
    pub after: String,
}

impl Entry {
    pub fn of(mut change: Change) -> Self {
        let edits: Vec<Edit> = std::mem::take(&mut change.memories).iter().take(MEMORIES_SHOWN).map(Edit::of).collect();
        Self { more: change.count.saturating_sub(edits.len()), change, edits }
    }

    /// In one memory's history a batch shows only that memory, and undoing it there would reverse far more.
    pub fn can_be_undone(&self, is_of_one_memory: bool) -> bool {
        use Action::{Consolidate, Fade, Import, Link, Undo};
        if is_of_one_memory && matches!(self.change.action, Consolidate | Fade | Import | Link | Undo) {
            return false;
        }
        let is_erased = self.change.action == Action::Erase || self.edits.iter().all(|edit| edit.label.is_none());
        self.change.undone_by.is_none() && !is_erased
    }
}

impl Edit {
    fn of(sides: &BeforeAndAfter) -> Self {
        let whole = |mark, memory: &Memory| vec![Piece { mark, text: words::excerpt(&memory.content, EXCERPT_CHARS) }];
        let (text, settings) = match (&sides.before, &sides.after) {
            (Some(before), Some(after)) if before.content == after.content => {
                (whole(Mark::Plain, after), changed_settings(before, after))
            }
            (Some(before), Some(after)) => {
                (diff::between(&before.content, &after.content), changed_settings(before, after))
            }
            (None, Some(after)) => (whole(Mark::Added, after), Vec::new()),
            (_, None) => (Vec::new(), Vec::new()),
        };
        Self { id: sides.id.clone(), label: sides.after.as_ref().map(|after| after.label().to_owned()), text, settings }
    }
}

fn changed_settings(before: &Memory, after: &Memory) -> Vec<Setting> {
    let pairs = settings_of(before).into_iter().zip(settings_of(after)).filter(|(before, after)| before != after);
    let shown =
        |value: String| if value.is_empty() { "none".to_owned() } else { words::excerpt(&value, EXCERPT_CHARS) };
    pairs.map(|((name, before), (_, after))| Setting { name, before: shown(before), after: shown(after) }).collect()
}

fn settings_of(memory: &Memory) -> Vec<(&'static str, String)> {
    fn joined<T>(items: impl IntoIterator<Item = T>, word: impl Fn(T) -> String) -> String {
        items.into_iter().map(word).collect::<Vec<_>>().join(", ")
    }
    vec![
        ("state", memory.state.to_string()),
        ("scope", memory.scope.clone()),
        ("name", memory.name.clone().unwrap_or_default()),
        ("description", memory.description.clone().unwrap_or_default()),
        ("load", memory.load.to_string()),
        ("kind", memory.kind.to_string()),
        ("block", memory.block.clone()),
        ("tags", memory.tags.join(", ")),
        ("pinned", if memory.pinned { "yes" } else { "no" }.to_owned()),
        ("importance", format!("{:.2}", memory.importance)),
        ("models", memory.models.join(", ")),
        ("visibility", memory.visibility.to_string()),
        ("outcome", joined(memory.outcome, |outcome| outcome.to_string())),
        ("overlays", joined(&memory.overlays, |(model, text)| format!("{model}: {text}"))),
        ("cites", joined(&memory.cites, |cited| format!("{} ({:.8})", cited.path, cited.digest))),
        ("metadata", joined(&memory.metadata, |(key, value)| format!("{key}: {value}"))),
    ]
}
