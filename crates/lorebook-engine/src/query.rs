//! Getting ready for a search: the query's vector, and the shelves that it will read.

use std::cell::LazyCell;
use std::thread;

use lorebook_api::Result;
use lorebook_core::search::{ANALYSER, Slot, text_to_embed};
use lorebook_store::{Durability, Part, Reader, ShelfInfo};

use crate::Pace;
use crate::call::Call;
use crate::embedding::Meaning;
use crate::scope::Scope;
use crate::search::shelves_of;

/// Missing vectors that a search makes for itself before it answers. The rest are left to the background job.
const CATCH_UP: usize = 64;
/// From this size on, opening a shelf and looking up keywords take much longer than starting a thread.
const LARGE_SHELF: Slot = 16_384;

/// Waits for the query's vector.
type Pending<'a> = &'a dyn Fn() -> &'a Result<Meaning>;

pub struct Prepared<'a> {
    pending: Pending<'a>,
    /// False if the user has chosen to have none, and so needs no advice about that.
    has_model: bool,
    lacks_vectors: bool,
}

impl<'a> Prepared<'a> {
    /// Waits, if another thread is still making it.
    pub fn meaning(&self) -> Option<&'a Meaning> {
        (self.pending)().as_ref().ok()
    }

    /// What limits the answer.
    pub fn warning(&self) -> Option<String> {
        match (self.pending)() {
            Err(_) if !self.has_model => Some("Searched by keywords only.".into()),
            Err(error) => Some(format!("Searched by keywords only. {error} {}", error.hint)),
            Ok(_) => self
                .lacks_vectors
                .then(|| "Some memories have no vector yet, and were matched by keywords only.".into()),
        }
    }
}

impl Call<'_> {
    /// Embeds a query, brings the shelves up to date, and calls `search`. No transaction may be open.
    ///
    /// For a large scope the model runs on another thread, while this one does the keywords' half of the search.
    pub fn with_query<T>(
        &self,
        scope: Option<&Scope>,
        text: &str,
        search: impl FnOnce(&Prepared<'_>) -> Result<T>,
    ) -> Result<T> {
        let reader = self.read()?;
        let shelves = shelves_of(&reader, scope)?;
        let authors = shelves.iter().map(|shelf| reader.authors(shelf.id)).collect::<Result<Vec<_>>>()?.concat();
        let (embedding, text) = (self.embedding, text_to_embed(text, &authors));
        let embed = || embedding.of_query(&text);
        let large: Vec<&ShelfInfo> = shelves.iter().filter(|shelf| shelf.slots >= LARGE_SHELF).collect();
        thread::scope(|threads| {
            let worker = large.first().and_then(|_| thread::Builder::new().spawn_scoped(threads, embed).ok());
            let is_aside = worker.is_some();
            let meaning = LazyCell::new(|| match worker {
                Some(worker) => worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                None => embed(),
            });
            large.into_iter().try_for_each(|shelf| reader.open_ahead(shelf))?;
            let behind = self.behind(reader, &shelves)?;
            if !is_aside {
                LazyCell::force(&meaning);
            }
            let mut lacks_vectors = false;
            for shelf in behind {
                lacks_vectors |= !self.bring_up_to_date(shelf, meaning.as_ref().ok())?;
            }
            search(&Prepared { pending: &|| &*meaning, has_model: embedding.label().is_some(), lacks_vectors })
        })
    }

    /// The shelves that may need work first. A hook has no time for any.
    fn behind<'s>(&self, reader: Reader<'_>, shelves: &'s [ShelfInfo]) -> Result<Vec<&'s ShelfInfo>> {
        let mut behind = Vec::new();
        for shelf in shelves.iter().filter(|_| self.pace != Pace::Hurried) {
            // Only a local model's label vouches for its vectors.
            let is_current = shelf.analyser == ANALYSER && self.embedding.local_label() == Some(&shelf.vector_label);
            if !is_current || !reader.unembedded(Some(shelf.id), 1)?.is_empty() {
                behind.push(shelf);
            }
        }
        Ok(behind)
    }

    /// Returns false if some memories still lack a vector that the model could make.
    fn bring_up_to_date(&self, shelf: &ShelfInfo, meaning: Option<&Meaning>) -> Result<bool> {
        if shelf.analyser != ANALYSER {
            let mut writer = self.write_part(Durability::Relaxed, Part::Scope(&shelf.scope))?;
            writer.rebuild_shelf(shelf.id)?;
            writer.commit()?;
        }
        // Failing to catch up leaves the answer poorer, and is no reason to give none.
        Ok(meaning.is_none_or(|meaning| self.catch_up(shelf, meaning, CATCH_UP).is_ok_and(|waiting| waiting == 0)))
    }
}
