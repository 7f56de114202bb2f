//! Filling in vectors. The model runs between transactions, never inside one.

use lorebook_api::{Embed, Embedded, Result, build};
use lorebook_core::Record;
use lorebook_store::{Durability, ShelfInfo};

use crate::call::Call;
use crate::paging::page_size;

const BATCH: usize = 256;

impl Call<'_> {
    pub fn embed(&self, request: Embed) -> Result<Embedded> {
        let limit = page_size(request.limit, BATCH)?;
        let Some(label) = self.embedding.label() else { return Ok(Embedded::default()) };
        if self.read()?.count_unembedded(label)? == 0 {
            return Ok(Embedded::default());
        }
        // Another model's vectors are only given up once this one is known to load.
        self.embedding.embedder()?;
        let outdated = self.read()?.shelves_not_labelled(label)?;
        outdated.into_iter().try_for_each(|shelf| self.relabel(shelf, label))?;
        let waiting = self.read()?.unembedded(None, limit)?;
        let embedded = self.store_vectors(&waiting)?;
        Ok(build!(Embedded { embedded, remaining: self.read()?.count_unembedded(label)? }))
    }

    /// Embeds up to `limit` of a shelf's waiting memories, and says how many that leaves.
    pub fn catch_up(&self, shelf: &ShelfInfo, label: &str, limit: usize) -> Result<usize> {
        if shelf.vector_label != label {
            self.relabel(shelf.id, label)?;
        }
        let waiting = self.read()?.unembedded(Some(shelf.id), limit)?;
        if waiting.is_empty() {
            return Ok(0);
        }
        self.store_vectors(&waiting)?;
        self.read()?.count_unembedded_on(shelf.id)
    }

    fn relabel(&self, shelf: i64, label: &str) -> Result<()> {
        let mut writer = self.write(Durability::Relaxed)?;
        writer.relabel(shelf, label)?;
        writer.commit()
    }

    fn store_vectors(&self, records: &[Record]) -> Result<usize> {
        let embedded = self.embedding.of_records(records)?;
        let mut writer = self.write(Durability::Relaxed)?;
        let mut stored = 0;
        for (record, embedded) in records.iter().zip(&embedded) {
            stored += usize::from(writer.put_vectors(record, embedded.vectors())?);
        }
        writer.commit().map(|()| stored)
    }
}
