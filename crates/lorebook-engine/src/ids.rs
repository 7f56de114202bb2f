//! Random ids.

use lorebook_api::{Code, Error, Result};
use lorebook_core::{MemoryId, digest};

pub fn new_memory_id() -> Result<MemoryId> {
    new_id('m').map(MemoryId::new)
}

/// A fresh id: `p` for a project, `c` for a change.
pub fn new_id(prefix: char) -> Result<String> {
    Ok(digest::id(prefix, u64::from_le_bytes(random_bytes()?)))
}

pub fn random_bytes<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map(|()| bytes).map_err(|cause| {
        Error::new(Code::StoreUnavailable, format!("The system gave no random bytes: {cause}."), "Try again.")
    })
}
