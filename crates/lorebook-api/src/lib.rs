//! Every Lorebook operation, defined once: its request, its response, and the [`Api`] trait over them.
//!
//! The command line, hooks, MCP and HTTP only translate to and from these types. The trait has two implementations:
//! the engine in `lorebook-engine`, which works on a local store, and [`Client`], which asks a server.
//!
//! Requests and responses gain fields over time, so build a request from its `Default`, or with [`build!`]:
//!
//! ```
//! use lorebook_api::{Remember, build};
//!
//! let request = build!(Remember { scope: Some("global".into()), content: "Use tabs".into() });
//! assert_eq!(request.load, None);
//! ```
//!
//! A request's `scope` is `global`, or a project's name or id. Without one, the project of its `session` is used.
//! Failing that, a read sees `global` and a write is refused.
//!
//! What this reference shows keeps working in every later release. What it hides is for Lorebook's own crates.
#![warn(missing_docs)]

/// Declares requests. An unknown key is refused, since it is most likely a misspelt one.
macro_rules! requests {
    ($($item:item)+) => { $(responses! { #[serde(deny_unknown_fields)] $item })+ };
}

/// Declares responses. An unknown key is ignored, so that an older client can read a newer server.
macro_rules! responses {
    ($($item:item)+) => { $(
        #[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(default)]
        #[non_exhaustive]
        $item
    )+ };
}

mod answer;
mod capture;
mod client;
mod context;
mod history;
mod hook;
mod insights;
mod jobs;
mod memory;
mod operations;
mod overview;
mod projects;
mod read;
mod recall;
mod review;
mod selection;
mod sessions;
mod stats;
mod team;
mod transfer;
mod write;
mod written;

#[doc(hidden)]
pub mod http;
#[doc(hidden)]
pub mod json;

use lorebook_core::time::Rfc3339;

pub use capture::*;
pub use client::Client;
pub use context::*;
pub use history::*;
#[doc(hidden)]
pub use hook::*;
pub use insights::*;
pub use jobs::*;
pub use lorebook_core::access::{Role, Token};
pub use lorebook_core::capture::{Happening, SessionEvent};
pub use lorebook_core::context::{
    Budget, Delivery, DeliveryKind, Included, Omitted, Reason, Section, SessionSettings, Sourced, Unit,
};
pub use lorebook_core::history::{Action, Surface};
pub use lorebook_core::insights::{Feedback, InsightStatus, InsightType, Rating};
pub use lorebook_core::project::{Folder, Project};
pub use lorebook_core::settings::Source;
pub use lorebook_core::tidy::runs::{Counts, JobRun, Tally};
pub use lorebook_core::tidy::{Difference, Job};
pub use lorebook_core::{
    Citation, Code, Error, Kind, Load, Outcome, Provenance, Result, State, Timestamp, Visibility, build,
};
pub use memory::*;
pub use operations::Api;
pub use overview::*;
pub use projects::*;
pub use read::*;
pub use recall::*;
pub use review::*;
#[doc(hidden)]
pub use selection::*;
pub use sessions::*;
pub use stats::*;
pub use team::*;
pub use transfer::*;
pub use write::*;
pub use written::*;
