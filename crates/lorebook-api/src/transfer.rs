use crate::Error;

requests! {
    /// One batch of an import.
    pub struct Import {
        /// Where the memories go. Without it, each goes to the scope that it names.
        pub scope: Option<String>,
        /// The records.
        pub records: Vec<ImportRecord>,
        /// Whether they come from an export of a whole store, to be restored as they were.
        pub restore: bool,
        /// The `change` of an earlier batch, so that the whole import is undone as one.
        pub change: Option<String>,
        /// Report what would happen, and store nothing.
        pub dry_run: bool,
    }

    /// One record of an import.
    pub struct ImportRecord {
        /// Its line in the source.
        pub line: u64,
        /// How many records just like it came before it in the source.
        pub occurrence: u32,
        /// The record, in the native format.
        pub record: serde_json::Value,
    }

    /// One page of an export.
    pub struct Export {
        /// The scope whose own memories to export.
        pub scope: Option<String>,
        /// Export the whole store, with its history and receipts.
        pub all: bool,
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
    }

    /// A page of an export.
    pub struct Exported {
        /// The records, in the native format.
        pub records: Vec<serde_json::Value>,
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
    /// Its line in the source.
    pub line: u64,
    /// What is wrong with it.
    #[serde(flatten)]
    pub error: Error,
}

impl Refusal {
    /// The refusal of the record at `line`.
    pub fn new(line: u64, error: Error) -> Self {
        Self { line, error }
    }
}

impl Imported {
    /// Adds a later batch's result to this one.
    pub fn absorb(&mut self, batch: Self) {
        self.imported += batch.imported;
        self.unchanged += batch.unchanged;
        self.redacted += batch.redacted;
        self.demoted += batch.demoted;
        self.refused.extend(batch.refused);
        self.warnings.extend(batch.warnings);
        self.change = batch.change.or(self.change.take());
    }
}
