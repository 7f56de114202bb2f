//! Lorebook's rules, as pure functions: no I/O and no clock.
//!
//! This crate is internal and may change in any release. Programs use `lorebook-api`.

mod ids;
mod macros;
mod retention;
#[cfg(test)]
mod testing;

pub mod access;
pub mod capture;
pub mod context;
pub mod corrections;
pub mod digest;
pub mod distil;
pub mod error;
pub mod facts;
pub mod fading;
pub mod failures;
pub mod history;
pub mod insights;
pub mod kind;
pub mod learning;
pub mod lineage;
pub mod model;
pub mod names;
pub mod native;
pub mod notes;
pub mod outline;
pub mod overrides;
pub mod project;
pub mod provenance;
pub mod record;
pub mod remedy;
pub mod search;
pub mod secrets;
pub mod settings;
pub mod sync;
pub mod text;
pub mod tidy;
pub mod time;
pub mod validation;
pub mod vocabulary;

pub use error::{Code, Error, Result};
pub use ids::{MemoryId, ScopeId};
pub use jiff::Timestamp;
pub use kind::Kind;
pub use provenance::Provenance;
pub use record::{Citation, Record, Usage};
pub use remedy::Remedy;
#[doc(hidden)]
pub use schemars;
pub use vocabulary::{Load, Outcome, State, Visibility};
