//! What one operation runs with.

use lorebook_api::{Result, Surface, Timestamp};
use lorebook_core::Record;
use lorebook_core::settings::Settings;
use lorebook_store::{Attempt, Durability, Identity, LockScope, Reader, Store, Writer};

use crate::embedding::Embedding;
use crate::{Latency, Options};

/// The store, the settings, the caller and the time.
pub struct OpContext<'a> {
    pub store: &'a Store,
    pub settings: &'a Settings,
    pub options: &'a Options,
    pub embedding: &'a Embedding,
    pub latency: Latency,
    /// The key of the checkout whose shared memories the caller also sees.
    pub checkout: Option<&'a str>,
    pub identity: &'a Identity,
    pub surface: Surface,
    pub now: Timestamp,
    /// Present if the request has an idempotency key.
    pub attempt: Option<&'a Attempt>,
}

impl<'a> OpContext<'a> {
    pub fn read(&self) -> Result<Reader<'a>> {
        self.store.read(self.identity)
    }

    /// For writes that are not changes to memories. Those go through a [`crate::journal::Journal`].
    pub fn write(&self, durability: Durability) -> Result<Writer<'a>> {
        self.write_locking(durability, LockScope::Everything)
    }

    /// As [`Self::write`], and lets the rest of the organisation be written meanwhile.
    pub fn write_locking(&self, durability: Durability, lock: LockScope<'_>) -> Result<Writer<'a>> {
        let writer = self.store.write_locking(self.identity, durability, lock)?;
        crate::idempotency::claim(self, &writer).map(|()| writer)
    }

    pub fn is_expired(&self, record: &Record) -> bool {
        self.settings.retention.is_expired(record, self.now)
    }

    /// Marks `record` as edited now.
    pub fn touch(&self, record: &mut Record) {
        record.updated_at = self.now;
        record.usage.touched_at = self.now;
    }
}
