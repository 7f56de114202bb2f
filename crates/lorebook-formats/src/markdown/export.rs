//! A folder with a file for each live memory. Nothing in it depends on the clock or on use, so it diffs well.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use lorebook_api::{Api, Error, Export, Result, Timestamp, Visibility};
use lorebook_core::lineage::{self, Relation};
use lorebook_core::native::{Gone, Line};
use lorebook_core::notes::fingerprint;
use lorebook_core::record::GENERAL;
use lorebook_core::text::{clip, count_of};
use lorebook_core::{MemoryId, Record, ScopeId, digest, names, secrets, validation};
use serde::Deserialize;
use serde_json::{Value, json};

use super::forgotten::Forgotten;
use super::note::{BASE, Note};
use super::{front_matter, key_of, text_of};
use crate::text::decoded;
use crate::written::tidy;

/// The keys of the front matter, in their order.
#[rustfmt::skip]
const KEYS: [&str; 24] = [
    "name", "description", "kind", "load", "visibility", "block", "tags", "pinned", "models", "outcome", "overlays",
    "cites", "paths", "metadata", "provenance", "session", "role", "author", "at", "expires_at", "ref", "scope", "id",
    lineage::KEY,
];

/// The result of an export.
#[derive(Debug, Default, serde::Serialize)]
pub struct Written {
    pub exported: u64,
    /// Private memories, captures among them, that were not asked for.
    pub left_out: u64,
    /// Files of memories that are no longer live, or were left out.
    pub removed: u64,
    /// Files that were left as they are, since they hold something that the store does not.
    pub kept: Vec<PathBuf>,
    pub warnings: Vec<String>,
}

/// A file that an earlier export wrote.
struct ExportedFile {
    path: PathBuf,
    base: String,
    /// The stamps of the versions before `base`.
    lineage: Vec<String>,
    /// Its fingerprint now, unless it no longer reads as a memory.
    now: Option<String>,
}

/// Brings `folder` up to date. `progress` is told how many memories are behind it.
pub fn write(
    api: &dyn Api,
    mut request: Export,
    folder: &Path,
    with_private: bool,
    progress: &dyn Fn(u64),
) -> Result<Written> {
    fs::create_dir_all(folder).map_err(|cause| Error::file("create", folder, cause))?;
    let mut exporter = Exporter {
        folder,
        all: request.all,
        with_private,
        earlier: HashMap::new(),
        hand_written: HashMap::new(),
        forgotten: Forgotten::of(folder),
        private: 0,
        written: Written::default(),
    };
    // The files of private memories are to be removed, if they are not to be written.
    request.include_private = true;
    exporter.survey(folder, request.all).map_err(|cause| Error::file("read", folder, cause))?;
    'pages: loop {
        let page = api.export(request.clone())?;
        for record in &page.records {
            match Line::deserialize(record) {
                Ok(Line::Memory(memory)) => {
                    exporter.take(validation::masked(&memory), lineage::listed(&record[lineage::KEY]))?
                }
                Ok(Line::Erased { key, scope, .. }) => {
                    exporter.withdraw(Gone { id: MemoryId::new(key), scope, ..Gone::default() }, &[])?
                }
                Ok(Line::Header(_) | Line::Project(_)) => {}
                // The history comes after the memories.
                _ => break 'pages,
            }
        }
        progress(exporter.written.exported);
        request.cursor = page.next;
        if request.cursor.is_none() {
            break;
        }
    }
    exporter.forgotten.save()?;
    Ok(exporter.finish())
}

struct Exporter<'a> {
    folder: &'a Path,
    all: bool,
    with_private: bool,
    /// By the id of their memory.
    earlier: HashMap<MemoryId, Vec<ExportedFile>>,
    /// The other notes in the folder, by the key that a memory imported from one knows it by.
    hand_written: HashMap<String, ExportedFile>,
    forgotten: Forgotten,
    private: usize,
    written: Written,
}

impl Exporter<'_> {
    fn survey(&mut self, folder: &Path, has_scopes: bool) -> io::Result<()> {
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            if path.is_dir() && has_scopes {
                self.survey(&path, false)?;
            } else if path.is_file() && path.extension().is_some_and(|ending| ending == "md") {
                let text = text_of(decoded(File::open(&path)?, None)).unwrap_or_default();
                // The store has only a masked copy of such a file.
                let (note, has_secret) = (Note::parse(&text), secrets::find(&text).is_some());
                let Some(base) = note.base() else {
                    let real = dunce::canonicalize(&path)?;
                    let now = fingerprint_as_imported(note, &real).filter(|_| !has_secret);
                    self.hand_written
                        .insert(key_of(&real), ExportedFile { path, base: String::new(), lineage: Vec::new(), now });
                    continue;
                };
                let id = note.fields["id"].as_str().unwrap_or_default().to_owned();
                let lineage = note.fields.get(lineage::KEY).map(lineage::listed).unwrap_or_default();
                let now = fingerprint_of(note.into_exported()).filter(|now| !has_secret || *now == base);
                self.earlier.entry(MemoryId::new(id)).or_default().push(ExportedFile { path, base, lineage, now });
            }
        }
        Ok(())
    }

    fn take(&mut self, memory: Record, earlier: Vec<String>) -> Result<()> {
        let ours = [earlier.clone(), vec![lineage::stamp_of(&fingerprint(&memory), memory.state)]].concat();
        let known: Vec<String> = [fingerprint(&memory)]
            .into_iter()
            .chain(memory.provenance.synced.clone().map(|synced| synced.written))
            .collect();
        let is_left_out = memory.is_live() && memory.visibility == Visibility::Private && !self.with_private;
        self.written.left_out += u64::from(is_left_out);
        if !memory.is_live() {
            let Record { id, scope, superseded_by, .. } = memory;
            return self.withdraw(Gone { id, scope, superseded_by, lineage: ours }, &known);
        } else if is_left_out {
            return self.clear(&memory.id, &known, &ours, None).map(drop);
        }
        if let Some(gone) = self.forgotten.entries.get(&memory.id) {
            if lineage::compare(&ours, &gone.lineage) != Relation::Known {
                let label = memory.label();
                let advice = "Import the folder to forget it here too.";
                self.written.warnings.push(format!("{label} was forgotten elsewhere, and so left out. {advice}"));
                return Ok(());
            }
            self.forgotten.entries.remove(&memory.id);
        }
        // The note that it was imported from becomes its file, rather than stay beside it.
        if let Some(note) = memory.provenance.synced.clone().and_then(|synced| self.hand_written.remove(&synced.file)) {
            self.earlier.entry(memory.id.clone()).or_default().push(note);
        }
        let folder = if self.all { self.folder.join(folder_name(&memory.scope)) } else { self.folder.to_owned() };
        let place = |stem: &str| folder.join(format!("{stem}.md"));
        let start = memory.name.clone().unwrap_or_else(|| names::from_description(&clip(&memory.content, 48)));
        let unique = place(&format!("{start}.{}", memory.id.trim_start_matches("m.")));
        let is_own =
            |path: &Path| self.earlier.get(&memory.id).is_some_and(|files| files.iter().any(|file| file.path == path));
        let named =
            memory.name.as_deref().map(place).filter(|path| is_own(path) || !(path.exists() || is_own(&unique)));
        let path = named.unwrap_or(unique);
        if path.exists() && !is_own(&path) {
            self.written.kept.push(path);
        } else if self.clear(&memory.id, &known, &ours, Some(&path))? {
            replace(&path, &document(&memory, &earlier, self.all))
                .map_err(|cause| Error::file("write", &path, cause))?;
            self.written.exported += 1;
            self.private += usize::from(memory.visibility == Visibility::Private);
        }
        Ok(())
    }

    /// Removes the files of a memory that has gone, and lists it in their place.
    fn withdraw(&mut self, mut gone: Gone, known: &[String]) -> Result<()> {
        let is_erased = gone.lineage.is_empty();
        let was_here =
            self.earlier.contains_key(&gone.id) || is_erased && self.forgotten.entries.contains_key(&gone.id);
        if self.clear(&gone.id, known, &gone.lineage, None)? && was_here {
            if !self.all {
                gone.scope = ScopeId::default();
            }
            self.forgotten.entries.insert(gone.id.clone(), gone);
        }
        Ok(())
    }

    /// Removes a memory's files but for `successor`, and says whether all could go. One with an edit that the store
    /// has not seen stays: `known` are the fingerprints that it has, and `ours` is its lineage.
    fn clear(&mut self, id: &str, known: &[String], ours: &[String], successor: Option<&Path>) -> Result<bool> {
        let kept_before = self.written.kept.len();
        for ExportedFile { path, base, lineage, now } in self.earlier.remove(id).unwrap_or_default() {
            let is_from_elsewhere = !lineage.is_empty()
                && !ours.is_empty()
                && known.get(1) != Some(&base)
                && lineage::compare(ours, &[lineage, vec![base.clone()]].concat()) != Relation::Known;
            if is_from_elsewhere || now.is_none_or(|now| now != base && !known.contains(&now)) {
                self.written.kept.push(path);
            } else if successor != Some(&path) {
                fs::remove_file(&path).map_err(|cause| Error::file("remove", &path, cause))?;
                self.written.removed += u64::from(successor.is_none());
            }
        }
        Ok(self.written.kept.len() == kept_before)
    }

    fn finish(mut self) -> Written {
        for path in &self.written.kept {
            let advice = "Import it, or delete it and export again.";
            self.written.warnings.push(format!(
                "{} has edits or a secret that the store lacks, so it was left alone. {advice}",
                path.display()
            ));
        }
        if self.private > 0 {
            let count = count_of(self.private, "private memory", "private memories");
            self.written.warnings.push(format!("The folder holds {count}. Look before you share it."));
        }
        self.written
    }
}

fn fingerprint_of(record: Value) -> Option<String> {
    match Line::read(record, 0, Timestamp::default(), None) {
        Ok(Line::Memory(memory)) => Some(fingerprint(&memory)),
        _ => None,
    }
}

fn fingerprint_as_imported(note: Note, path: &Path) -> Option<String> {
    let mut record = note.into_record(Some(path));
    // The date is no part of a fingerprint, and may need an option to be read.
    record.as_object_mut()?.shift_remove("at");
    tidy(&mut record, None).ok()?;
    fingerprint_of(record)
}

fn document(memory: &Record, earlier: &[String], with_scope: bool) -> String {
    let mut portable = memory.clone();
    portable.provenance.synced = None;
    let mut fields = json!(portable);
    fields[lineage::KEY] = json!(Some(earlier).filter(|earlier| !earlier.is_empty()));
    let unsaid = [
        ("block", memory.block == GENERAL),
        ("pinned", !memory.pinned),
        ("scope", !with_scope),
        ("provenance", fields["provenance"] == json!({})),
    ];
    unsaid.into_iter().filter(|(_, is_unsaid)| *is_unsaid).for_each(|(key, _)| fields[key] = Value::Null);
    let given = KEYS.iter().filter(|key| !fields[key].is_null());
    let lines: String = given
        .flat_map(|key| [(*key).to_owned(), ": ".into(), front_matter::written(&fields[key]), "\n".into()])
        .collect();
    format!("---\n{lines}{BASE}: \"{}\"\n---\n\n{}\n", fingerprint(memory), memory.content.trim_end())
}

/// A project's name may hold anything, and two must not share a folder.
fn folder_name(scope: &str) -> String {
    names::memory(scope).unwrap_or_else(|_| format!("{}.{}", names::from_description(scope), digest::short(scope)))
}

/// A file that is right already keeps its time, and no file is ever half written.
pub(super) fn replace(path: &Path, text: &str) -> io::Result<()> {
    if fs::read(path).is_ok_and(|present| present == text.as_bytes()) {
        return Ok(());
    }
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    lorebook_fs::Draft::private(path)?.holding(text)?.commit()
}
