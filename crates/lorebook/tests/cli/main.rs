//! Tests of the real binary, each in a sealed sandbox.
#![allow(clippy::unwrap_used)]

mod sandbox;

mod scopes;
