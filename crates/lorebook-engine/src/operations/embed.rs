//! Filling in vectors. The model runs between transactions, never inside one.

use std::collections::BTreeSet;

use lorebook_api::{Embed, Embedded, Result, build};
use lorebook_core::Record;
use lorebook_store::{Durability, Part, ShelfInfo};

use crate::call::Call;
use crate::embedding::Meaning;
use crate::paging::page_size;

const BATCH: usize = 256;
const NO_MODEL: &str = "";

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
        outdated.into_iter().try_for_each(|(shelf, scope)| self.relabel(shelf, &scope, label))?;
        let waiting = self.read()?.unembedded(None, limit)?;
        let embedded = self.store_vectors(&waiting)?;
        Ok(build!(Embedded { embedded, remaining: self.read()?.count_unembedded(label)? }))
    }

    /// Embeds up to `limit` of a shelf's waiting memories, and says how many that leaves.
    pub fn catch_up(&self, shelf: &ShelfInfo, query: &Meaning, limit: usize) -> Result<usize> {
        // An endpoint may serve a new model under the old name, and only the width gives that away.
        let is_other_width =
            self.read()?.first_vectors(shelf.id)?.is_some_and(|packed| query.probe.cosine(&packed).is_none());
        if is_other_width {
            self.relabel(shelf.id, &shelf.scope, NO_MODEL)?;
        }
        if is_other_width || shelf.vector_label != query.label {
            self.relabel(shelf.id, &shelf.scope, &query.label)?;
        }
        let waiting = self.read()?.unembedded(Some(shelf.id), limit)?;
        if waiting.is_empty() {
            return Ok(0);
        }
        self.store_vectors(&waiting)?;
        self.read()?.count_unembedded_on(shelf.id)
    }

    fn relabel(&self, shelf: i64, scope: &str, label: &str) -> Result<()> {
        let mut writer = self.write_part(Durability::Relaxed, Part::Scope(scope))?;
        writer.relabel(shelf, label)?;
        writer.commit()
    }

    fn store_vectors(&self, records: &[Record]) -> Result<usize> {
        let embedded = self.embedding.of_records(records)?;
        let mut writer = self.write_part(Durability::Relaxed, Part::Nothing)?;
        let scopes = BTreeSet::from_iter(records.iter().map(|record| &record.scope));
        scopes.into_iter().try_for_each(|scope| writer.hold(Part::Scope(scope)))?;
        let mut stored = 0;
        for (record, embedded) in records.iter().zip(&embedded) {
            stored += usize::from(writer.put_vectors(record, embedded.vectors())?);
        }
        writer.commit().map(|()| stored)
    }
}
