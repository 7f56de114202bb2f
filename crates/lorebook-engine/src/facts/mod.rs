//! Keeping what is sent true as facts change. The rules are in `lorebook_core::facts`.

pub mod links;
pub mod neighbours;
pub mod opening;
pub mod past;
pub mod results;
