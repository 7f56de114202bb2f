use std::collections::BTreeMap;

use crate::{Error, Load};

requests! {
    /// One batch of an import.
    pub struct Import {
        /// Where the memories go. Without it, each goes to the scope that it names.
        pub scope: Option<String>,
        /// The records.
        pub records: Vec<ImportRecord>,
        /// Whether they come from an export of a whole store, to be restored as they were.
        pub restore: bool,
        /// Make the new memories private, whatever they say. Not for a restore.
        pub private: bool,
        /// Move a memory that is here already to the `load` given beside its record.
        pub move_existing: bool,
        /// The `change` of an earlier batch, so that the whole import is undone as one.
        pub change: Option<String>,
        /// Report what would happen, and store nothing.
        pub dry_run: bool,
        /// In a dry run, whether `scope` may be a project that does not exist yet.
        pub new_scope: bool,
        /// In a dry run, records of earlier batches that bear on this one. They are taken first, and not counted.
        pub earlier: Vec<ImportRecord>,
        /// How far transcripts have been read, once these records are in.
        pub bookmarks: Vec<Bookmark>,
        /// The `renamed` of the batch before, if it is from the same export.
        pub renamed: BTreeMap<String, String>,
    }

    /// How far an importer has read a transcript. It is dropped when anything that it vouches for may have gone.
    pub struct Bookmark {
        /// The importer's key for the file.
        pub source: String,
        /// The session in the file.
        pub session: String,
        /// Whatever the importer needs to go on from there.
        pub place: serde_json::Value,
    }

    /// Which of the caller's bookmarks to read.
    #[doc(hidden)]
    pub struct GetBookmarks {
        /// Their sources, up to 1,000.
        pub sources: Vec<String>,
    }

    /// The file that one memory is kept in.
    pub struct NoteFile {
        /// A digest of its path.
        pub file: String,
        /// A digest of what the file system knows it by, which a rename does not change.
        pub identity: Option<String>,
        /// The fingerprint that it was exported with, if it was.
        pub base: Option<String>,
    }

    /// One record of an import.
    pub struct ImportRecord {
        /// Its line in the source.
        pub line: u64,
        /// How many records just like it came before it in the source.
        pub occurrence: u32,
        /// The record, in the native format.
        pub record: serde_json::Value,
        /// The tier for a new memory, whatever the record says.
        pub load: Option<Load>,
        /// Its file, if an edit there should update the memory.
        pub note: Option<NoteFile>,
    }

    /// One page of an export.
    pub struct Export {
        /// The scope whose own memories to export.
        pub scope: Option<String>,
        /// Export the whole store, with its history and receipts.
        pub all: bool,
        /// Put the caller's private memories in one scope's export. That of the whole store always has them.
        pub include_private: bool,
        /// The `next` of the page before.
        pub cursor: Option<String>,
    }

    /// How much to embed.
    pub struct Embed {
        /// The most memories to embed in this call.
        pub limit: Option<usize>,
    }
}

responses! {
    /// The result of an import.
    pub struct Imported {
        /// How many memories went in.
        pub imported: usize,
        /// How many were brought up to date with an edited file.
        pub updated: usize,
        /// How many were there already, or had been erased.
        pub unchanged: usize,
        /// How many secrets were masked.
        pub redacted: usize,
        /// How many did not fit a capped tier, and went in as `search`.
        pub demoted: usize,
        /// The records that were left out.
        pub refused: Vec<Refusal>,
        /// What the user should know.
        pub warnings: Vec<String>,
        /// The id of the change, if anything changed.
        pub change: Option<String>,
        /// The export's projects that have another name here, such as the namesake of another repository.
        #[serde(skip_serializing_if = "BTreeMap::is_empty")]
        pub renamed: BTreeMap<String, String>,
        /// In a dry run, the records that would be new, since a later batch cannot see them.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub rehearsed: Vec<Rehearsed>,
    }

    /// A record that a dry run would store.
    pub struct Rehearsed {
        /// Its line.
        pub line: u64,
        /// Digests of which a repeat of it would share one.
        pub keys: Vec<String>,
        /// A digest of its name, if it has one.
        pub name: Option<String>,
        /// Whether it takes a place in a capped tier.
        pub is_capped: bool,
    }

    /// The bookmarks that there are, of those asked for.
    #[doc(hidden)]
    pub struct Bookmarks {
        /// The bookmarks.
        pub bookmarks: Vec<Bookmark>,
    }

    /// A page of an export.
    pub struct Exported {
        /// The records, in the native format.
        pub records: Vec<serde_json::Value>,
        /// How many private memories were left out of this page.
        pub left_out: usize,
        /// The cursor of the next page, if there is one.
        pub next: Option<String>,
    }

    /// The result of embedding.
    pub struct Embedded {
        /// How many memories got their vectors.
        pub embedded: usize,
        /// How many are still waiting.
        pub remaining: usize,
    }
}

/// A record that an import left out.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Refusal {
    /// The file that it is in, where the importer knows one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Its line in the source, or 0 for a whole file.
    pub line: u64,
    /// What is wrong with it.
    #[serde(flatten)]
    pub error: Error,
}

impl Refusal {
    /// The refusal of the record at `line`.
    #[doc(hidden)]
    pub fn new(line: u64, error: Error) -> Self {
        Self { file: None, line, error }
    }
}
