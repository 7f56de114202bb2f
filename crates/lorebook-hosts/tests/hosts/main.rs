#![allow(clippy::unwrap_used)]

mod hook;
mod install;
mod typed;
