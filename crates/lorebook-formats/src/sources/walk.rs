//! Which files of a folder or an archive are worth opening.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use lorebook_api::{Error, Result};
use lorebook_workspace::Workspace;

use super::Sources;
use crate::Format;
use crate::sessions::OPENCODE_DATABASE;
use crate::source::Source;

/// Besides those of the text formats.
const EXTENSIONS: [&str; 11] = ["jsonl", "ndjson", "json", "md", "markdown", "mdc", "zst", "gz", "zip", "db", "sqlite"];
/// Other people's files, and what Claude Code keeps beside a transcript.
const PASSED_OVER: [&str; 6] = ["node_modules", "target", "vendor", "__MACOSX", "tool-results", "session-memory"];
/// An agent's own folder also holds its settings, plugins and credentials. Only these parts are history.
const HISTORIES: [(&str, &[&str]); 3] = [
    (".gemini", &["tmp"]),
    (".claude", &["projects", "agent-memory", "agent-memory-local"]),
    (".codex", &["sessions", "archived_sessions"]),
];

impl Sources {
    pub(super) fn add(&mut self, given: &Path, obeys_git: bool) -> Result<()> {
        if given == Path::new("-") {
            self.files.push(Source { path: given.to_owned(), name: None, stamp: None, depth: 0 });
        } else if given.is_dir() {
            self.add_folder(given, 0, obeys_git.then(|| unignored(given)).flatten().as_ref())
                .map_err(|cause| Error::file("read", given, cause))?;
            // Notes keep the order of their names. An import that is stopped early has the sessions that matter most.
            let is_log = |source: &Source| source.extension() == "jsonl";
            self.files.sort_by_cached_key(|source| source.stamp.filter(|_| is_log(source)).map(|(_, at)| Reverse(at)));
        } else {
            self.add_file(given, 0).map_err(|cause| Error::file("read", given, cause))?;
        }
        Ok(())
    }

    fn add_file(&mut self, path: &Path, depth: usize) -> io::Result<()> {
        let metadata = path.metadata()?;
        let stamp = if metadata.is_file() { Some((metadata.len(), metadata.modified()?)) } else { None };
        // A pipe has no real path.
        let real = if stamp.is_some() { dunce::canonicalize(path)? } else { path.to_owned() };
        self.files.push(Source { path: real, name: Some(path.to_string_lossy().into_owned()), stamp, depth });
        Ok(())
    }

    fn add_folder(&mut self, folder: &Path, depth: usize, unignored: Option<&HashSet<PathBuf>>) -> io::Result<()> {
        let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<PathBuf>>>()?;
        paths.sort();
        let name_of = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let own_name = name_of(&dunce::canonicalize(folder)?);
        let histories = HISTORIES.iter().find(|(agent, _)| *agent == own_name).map(|(_, parts)| *parts);
        let holds = |name: &str| paths.iter().any(|path| path.ends_with(name));
        let histories: Option<&[&str]> = match histories {
            None if holds(OPENCODE_DATABASE) || own_name == "opencode" && holds("auth.json") => {
                Some(&[OPENCODE_DATABASE])
            }
            // One project's folder in Gemini CLI's.
            None if holds(".project_root") || holds("chats") && holds("logs.json") => Some(&["chats"]),
            known => known,
        };
        let is_export = paths.iter().any(|path| is_conversations(&name_of(path)));
        for path in paths {
            let name = name_of(&path);
            if is_passed_over(&name) || histories.is_some_and(|parts| !parts.contains(&name.as_str())) {
                continue;
            }
            if unignored.is_some_and(|unignored| !unignored.contains(&path)) {
                self.ignored += usize::from(path.is_dir() || is_wanted(&name, is_export));
                continue;
            }
            // A link to a folder is not followed, since it may lead back here.
            let added = if path.is_dir() && !path.is_symlink() {
                self.add_folder(&path, depth + 1, unignored)
            } else if path.is_file() && is_wanted(&name, is_export) {
                self.add_file(&path, depth + 1)
            } else {
                self.skipped += 1;
                Ok(())
            };
            if let Err(cause) = added {
                self.unlisted.push((path.clone(), Error::file("read", &path, cause)));
            }
        }
        Ok(())
    }
}

/// What git does not ignore under `folder`, unless that is an agent's own.
fn unignored(folder: &Path) -> Option<HashSet<PathBuf>> {
    if dunce::canonicalize(folder).ok()?.iter().any(|part| HISTORIES.iter().any(|(agent, _)| part == *agent)) {
        return None;
    }
    // A repository of dotfiles may ignore everything else in the user's folder.
    let is_in_repository = Workspace::at(folder).is_ok_and(|workspace| workspace.locate_request().repository.is_some());
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.ignore(false).hidden(false).parents(is_in_repository);
    walk.filter_entry(|entry| !is_passed_over(&entry.file_name().to_string_lossy()));
    Some(walk.build().flatten().map(ignore::DirEntry::into_path).collect())
}

/// The positions of the entries to read.
pub fn wanted_in_archive(names: &[String]) -> Vec<usize> {
    let file_name = |place: usize| names[place].rsplit('/').next().unwrap_or_default();
    let visible = || (0..names.len()).filter(|&place| !names[place].split('/').any(is_passed_over));
    let is_export = visible().any(|place| is_conversations(file_name(place)));
    // claude.ai names the file after the account.
    let is_in_memories = |place: usize| names[place].rsplit('/').nth(1) == Some("memories");
    visible().filter(|&place| is_wanted(file_name(place), is_export && !is_in_memories(place))).collect()
}

fn is_passed_over(name: &str) -> bool {
    (name.starts_with('.') && name != ".") || PASSED_OVER.contains(&name)
}

fn is_conversations(name: &str) -> bool {
    name.starts_with("conversations") && name.ends_with(".json")
}

/// A chat site's export also has account details, ratings and uploads, some of which would pass for memories.
fn is_wanted(name: &str, is_in_export: bool) -> bool {
    let name = name.to_lowercase();
    let is_known = name
        .rsplit_once('.')
        .is_some_and(|(_, ending)| EXTENSIONS.contains(&ending) || Format::of_extension(ending).is_some());
    is_known && (!is_in_export || name.starts_with("conversations") || name.starts_with("memories"))
}
