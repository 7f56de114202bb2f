//! Where a rule holds, which its file says by its place or its front matter.

use super::note::{Note, words};
use crate::source::Source;

/// The folder that an instruction file is for, unless that is its whole repository.
pub fn folder_of(source: &Source) -> Option<String> {
    let folder = source.path.parent().filter(|_| source.stamp.is_some())?;
    let root = folder.ancestors().find(|above| above.join(".git").exists())?;
    let parts = folder.strip_prefix(root).ok()?.iter().map(|part| part.to_string_lossy());
    // `.claude/CLAUDE.md` is for the folder around `.claude`.
    let parts: Vec<_> = parts.take_while(|part| !part.starts_with('.')).collect();
    (!parts.is_empty()).then(|| parts.join("/"))
}

/// Puts the `alwaysApply` and `globs` of a Cursor rule into the native keys.
pub fn translate_cursor_rule(note: &mut Note) {
    let is_always = note.fields.iter().any(|(key, value)| key.replace('_', "") == "alwaysapply" && value == true);
    let has_globs = note.fields.get("globs").is_some_and(|globs| !words(globs).is_empty());
    if is_always {
        note.fields.entry("load").or_insert("always".into());
        note.fields.remove("globs");
    } else if has_globs {
        note.fields.entry("load").or_insert("search".into());
    }
}
