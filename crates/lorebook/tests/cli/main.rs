//! Tests of the real binary, each in a sealed sandbox.
#![allow(clippy::unwrap_used)]

mod sandbox;

mod context;
mod history;
mod memories;
mod messages;
mod reference;
mod scopes;
mod sessions;
mod terminal;
mod transfer;
mod writers;
