//! Text analysis and ranking. A store keeps what [`Analysed`], [`Doc`] and [`pack_vectors`] give it, and hands it back
//! through [`Shelf`]; [`rank`] does the rest, so every database gives the same answers.

mod analyser;
mod authors;
mod candidates;
mod catalog;
mod confidence;
mod cosine_stats;
pub mod dates;
mod doc;
pub(crate) mod english;
mod entry;
mod hamming;
mod keywords;
mod passages;
mod question;
mod rank;
mod reread;
mod shelf;
mod signals;
mod sketch;
mod slots;
mod updates;
mod vectors;
mod weights;

#[cfg(test)]
mod tests;

pub use analyser::{terms, words};
pub use authors::text_to_embed;
pub use catalog::Catalog;
pub use dates::periods;
pub use doc::Doc;
pub use entry::Analysed;
pub use passages::{best_passage, passages};
pub use rank::{Hit, Query, QueryVector, rank, rank_deep};
pub use shelf::{MemoryShelf, Posting, Shelf};
pub use sketch::{Shortlist, sketch};
pub use slots::best;
pub use vectors::{Probe, pack_vectors, unpack, whole_vector};

/// A memory's place on its shelf: dense, in order of arrival, and kept across edits.
pub type Slot = u32;

/// The version of what [`Analysed`] and [`Doc`] hold. An index made by another version must be rebuilt.
pub const ANALYSER: u32 = 3;
