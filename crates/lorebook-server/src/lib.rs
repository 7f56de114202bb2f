//! Lorebook as a server. This is the only crate with an async runtime; it calls the API on blocking threads.
//!
//! This crate is internal and may change in any release.

pub mod http;
pub mod mcp;
