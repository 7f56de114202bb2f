//! Importers and exporters. Internal: use `lorebook-api`.
//!
//! [`import`] finds each file's format and hands it to a reader, which only parses it into records of the native
//! format. One loader batches those and sums up the report, and the engine masks, deduplicates and stores them.

mod csv;
mod dates;
mod dry_run;
mod formats;
mod json;
pub mod jsonl;
mod loader;
pub mod markdown;
mod reader;
mod records;
mod routing;
mod sessions;
mod source;
mod sources;
mod text;
mod transcript;
mod written;

use std::path::PathBuf;

use lorebook_api::{Api, Imported, Load, Result};
use lorebook_workspace::policy::Policy;

pub use dates::DayOrder;
pub use formats::Format;
pub use json::Parsed;
pub use sources::Sources;
pub use text::{Encoding, decoded, not_utf8};

/// How to import.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The scope that the user named. Everything goes there.
    pub chosen: Option<String>,
    /// The project that the user is in, for whatever has none of its own.
    pub here: Option<String>,
    /// Without one, each file's format is found from its name and its start.
    pub format: Option<Format>,
    /// For files without a byte-order mark, instead of UTF-8.
    pub encoding: Option<Encoding>,
    /// The tier for every note, whatever its file says.
    pub load: Option<Load>,
    /// Whether notes that were imported before move to `load` too.
    pub move_existing: bool,
    /// Whether new memories are private, whatever their files say.
    pub private: bool,
    pub dates: Option<DayOrder>,
    pub dry_run: bool,
    /// Where and when nothing may be captured, and the home that it was read from.
    pub policy: Policy,
    pub home: PathBuf,
    /// The user's own patterns of files whose readers' output is left out.
    pub sensitive_files: Vec<String>,
}

/// The result of an import.
#[derive(Debug, Default, serde::Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub outcome: Imported,
    /// The formats that were met.
    pub formats: Vec<Format>,
    /// The projects that transcripts and the like added to, by name.
    pub projects: Vec<String>,
    pub files_read: usize,
    /// Transcripts that were not opened again, because they are as they were.
    pub files_unchanged: usize,
    /// Files of a folder or an archive that are in no known format.
    pub files_skipped: usize,
    /// How many patterns were found in the sessions, if the caller looked.
    pub insights: usize,
}

/// Stores `sources` as one change. If that fails part-way, what went in stays, and a second run does the rest.
///
/// `progress` is told how many of [`Sources::bytes`] are behind it.
pub fn import(api: &dyn Api, sources: &Sources, options: &Options, progress: &dyn Fn(u64)) -> Result<Report> {
    let mut loader = loader::Loader::new(api, options);
    sources.read(&mut loader, progress)?;
    loader.finish()
}
