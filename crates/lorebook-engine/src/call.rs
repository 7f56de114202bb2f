//! What one operation runs with.

use lorebook_api::{Citation, Code, Error, Memory, Mention, Result, Surface, Timestamp, build};
use lorebook_core::settings::Settings;
use lorebook_core::{Record, digest};
use lorebook_store::{Attempt, Durability, Identity, Part, Reader, Store, Writer};

use crate::Pace;
use crate::embedding::Embedding;

/// The store, the settings, the caller and the time. The operations are its methods, a file each in `operations`.
pub struct Call<'a> {
    pub store: &'a Store,
    pub settings: &'a Settings,
    pub embedding: &'a Embedding,
    pub pace: Pace,
    pub identity: &'a Identity,
    pub surface: Surface,
    pub now: Timestamp,
    /// Present if the request has an idempotency key.
    pub attempt: Option<&'a Attempt>,
}

impl<'a> Call<'a> {
    pub fn read(&self) -> Result<Reader<'a>> {
        self.store.read(self.identity)
    }

    /// For writes that are not changes to memories. Those go through a [`crate::journal::Journal`].
    pub fn write(&self, durability: Durability) -> Result<Writer<'a>> {
        self.write_part(durability, Part::Everything)
    }

    /// As [`Self::write`], and lets the rest of the organisation be written meanwhile.
    pub fn write_part(&self, durability: Durability, part: Part<'_>) -> Result<Writer<'a>> {
        let writer = self.store.write_part(self.identity, durability, part)?;
        self.claim(&writer).map(|()| writer)
    }

    pub fn is_expired(&self, record: &Record) -> bool {
        self.settings.retention.is_expired(record, self.now)
    }

    /// Marks `record` as edited now.
    pub fn touch(&self, record: &mut Record) {
        record.updated_at = self.now;
        record.usage.touched_at = self.now;
    }

    /// A stored memory as callers see it today.
    pub fn present(&self, reader: &Reader<'_>, record: Record, outdated: &[Citation]) -> Result<Memory> {
        let is_for_a_model = self.surface == lorebook_api::Surface::Mcp;
        let record =
            if is_for_a_model { lorebook_core::validation::as_delivered(&record).into_owned() } else { record };
        let decay = &self.settings.decay;
        Ok(build!(Memory {
            scope: crate::scope::name_of(reader, &record.scope)?,
            importance: decay.importance(&record, self.now),
            expired: self.is_expired(&record),
            faded: decay.is_faded(&record, self.now),
            stale: record.cites.iter().any(|citation| outdated.contains(citation)),
            uses: record.usage.uses,
            id: record.id,
            name: record.name,
            description: record.description,
            content: record.content,
            load: record.load,
            kind: record.kind,
            block: record.block,
            tags: record.tags,
            pinned: record.pinned,
            version: record.version,
            state: record.state,
            superseded_by: record.superseded_by,
            models: record.models,
            overlays: record.overlays,
            cites: record.cites,
            metadata: record.metadata,
            outcome: record.outcome,
            owner: record.owner,
            visibility: record.visibility,
            session: record.session,
            role: record.role,
            author: record.author,
            at: record.at,
            source_ref: record.source_ref,
            created_at: record.created_at,
            updated_at: record.updated_at,
        }))
    }

    pub fn present_all(&self, reader: &Reader<'_>, records: Vec<Record>, outdated: &[Citation]) -> Result<Vec<Memory>> {
        records.into_iter().map(|record| self.present(reader, record, outdated)).collect()
    }
}

pub fn mention(reader: &Reader<'_>, record: Record) -> Result<Mention> {
    Ok(build!(Mention { scope: crate::scope::name_of(reader, &record.scope)?, id: record.id, name: record.name }))
}

/// A fresh id: `m` for a memory, `p` for a project, `c` for a change.
pub fn new_id(prefix: char) -> Result<String> {
    Ok(digest::id(prefix, u64::from_le_bytes(random_bytes()?)))
}

pub fn random_bytes<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map(|()| bytes).map_err(|cause| {
        Error::new(Code::StoreUnavailable, format!("The system gave no random bytes: {cause}."), "Try again.")
    })
}
