//! What each coding agent sends to a hook, what it accepts back, and where it keeps its settings and transcripts.
//!
//! A host is one file under `hosts/` that defines a `HostSpec`. The other modules do the same for every host.
//! This crate is internal and may change in any release.

pub mod hook;
mod hosts;
pub mod install;
mod payload;
mod platform;
mod spec;
pub mod transcript;
mod typed;

pub use hosts::Host;
pub use platform::Platform;
