//! What the HTTP server and its client agree on.

use crate::{Code, Error};

pub const DEFAULT_PORT: u16 = 7411;
/// In bytes. It leaves room for the largest memory, however its text is escaped.
pub const LARGEST_BODY: usize = 16 << 20;

pub const IDEMPOTENCY_KEY: &str = "idempotency-key";
/// The way in that history should name.
pub const SURFACE: &str = "lorebook-surface";

pub fn too_large() -> Error {
    let message = format!("The request is over {} MiB.", LARGEST_BODY >> 20);
    Error::new(Code::RequestTooLarge, message, "Send it in several smaller ones.")
}
