//! The list of an export's memories that have gone. A missing file alone could not tell another store to forget one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lorebook_api::{Error, Result};
use lorebook_core::MemoryId;
use lorebook_core::native::{Gone, Line};
use serde_json::json;

use super::export::replace;
use crate::loader::Loader;

/// It sorts before the memories, so that a name is free again before its next holder is read.
pub const FILE: &str = "+forgotten.md";
const HEADING: &str = "Memories that were forgotten, for `lorebook import` to forget too. This list holds no text.\n\n";

/// By the id of the memory.
pub struct Forgotten {
    path: PathBuf,
    pub entries: BTreeMap<MemoryId, Gone>,
}

impl Forgotten {
    pub fn of(folder: &Path) -> Self {
        let path = folder.join(FILE);
        let text = std::fs::read_to_string(&path).unwrap_or_default();
        Self { entries: entries(&text).map(|(_, gone)| (gone.id.clone(), gone)).collect(), path }
    }

    pub fn save(&self) -> Result<()> {
        let lines: String = self.entries.values().map(|gone| format!("- {}\n", json!(gone))).collect();
        let saved = match lines.is_empty() {
            true if self.path.exists() => std::fs::remove_file(&self.path),
            true => Ok(()),
            false => replace(&self.path, &format!("{HEADING}{lines}")),
        };
        saved.map_err(|cause| Error::file("write", &self.path, cause))
    }
}

pub fn read(loader: &mut Loader<'_>, text: &str) -> Result<()> {
    entries(text).try_for_each(|(line, gone)| {
        let has_own_scope = !gone.scope.is_empty() && loader.options.chosen.is_none();
        let scope = loader.default_scope().filter(|_| !has_own_scope);
        loader.add(scope, line, json!(Line::Gone(gone)))
    })
}

fn entries(text: &str) -> impl Iterator<Item = (u64, Gone)> {
    (1..)
        .zip(text.lines())
        .filter_map(|(number, line)| Some((number, serde_json::from_str(line.strip_prefix("- ")?).ok()?)))
}
