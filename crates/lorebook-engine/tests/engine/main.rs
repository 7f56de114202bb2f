//! Tests of the engine through its `Api`, where a run of the binary for each step would be too slow.
#![allow(clippy::unwrap_used)]

mod conversations;
mod fixture;
mod model;
mod overview;
mod privacy;
