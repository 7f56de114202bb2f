//! Importers and exporters. Internal: use `lorebook-api`.
//!
//! An importer only parses: it turns a file into [`Parsed`] records of the native format. [`load`] does the rest.

pub mod jsonl;
mod loader;
mod text;

pub use loader::{Destination, Parsed, load};
pub use text::{Lines, decoded};

lorebook_core::word_enum! {
    /// A format that can be imported or exported.
    #[derive(Default)]
    pub enum Format as "format" {
        /// The native format: one JSON object a line.
        #[default]
        Jsonl = "jsonl",
    }
}
