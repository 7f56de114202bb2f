//! A fork may copy its origin's records with nothing changed but the session's id. Only the files beside it show that.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::transcript::Forks;

/// How much of a file is searched for its first message, and for the messages that a fork has copied.
const START_BYTES: u64 = 4 << 20;
const WHOLE_BYTES: u64 = 512 << 20;
/// The length of a UUID. A shorter id may be the same in two sessions by chance.
const ID_CHARS: usize = 36;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Ids {
    uuid: String,
    session_id: String,
}

/// The messages of the older files that start as the one at `path` does, each with the first session that had it.
pub fn copied(path: &Path, forks: &mut Forks) -> HashMap<String, String> {
    let mut copied = HashMap::new();
    let Some((path, folder)) =
        dunce::canonicalize(path).ok().and_then(|path| Some((path.clone(), path.parent()?.to_owned())))
    else {
        return copied;
    };
    let files = forks.0.entry(folder).or_insert_with_key(|folder| starts_in(folder));
    if let Some(place) = files.iter().position(|(file, _)| *file == path) {
        for (origin, _) in files[..place].iter().filter(|(_, start)| *start == files[place].1) {
            ids_in(origin, WHOLE_BYTES).for_each(|ids| _ = copied.entry(ids.uuid).or_insert(ids.session_id));
        }
    }
    copied
}

fn starts_in(folder: &Path) -> Vec<(PathBuf, String)> {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let transcripts = paths.filter(|path| path.extension().is_some_and(|ending| ending == "jsonl") && path.is_file());
    let mut starts: Vec<_> =
        transcripts.filter_map(|path| Some((path.clone(), ids_in(&path, START_BYTES).next()?.uuid))).collect();
    let made_at = |path: &Path| path.metadata().and_then(|file| file.created().or_else(|_| file.modified())).ok();
    starts.sort_by_cached_key(|(path, _)| (made_at(path), path.clone()));
    starts
}

fn ids_in(path: &Path, bytes: u64) -> impl Iterator<Item = Ids> + use<> {
    let lines = File::open(path).into_iter().flat_map(move |file| BufReader::new(file.take(bytes)).split(b'\n'));
    let records = lines.map_while(Result::ok).filter_map(|line| serde_json::from_slice::<Ids>(&line).ok());
    records.filter(|ids| ids.uuid.len() == ID_CHARS && ids.session_id.len() <= 1_024)
}
