//! Getting ready for a search: the query's vector, and the shelves that it will read.

use std::cell::LazyCell;
use std::thread;

use lorebook_api::Result;
use lorebook_core::search::{ANALYSER, Slot, text_to_embed};
use lorebook_store::{Durability, LockScope, Reader, ShelfInfo};

use crate::Latency;
use crate::embedding::QueryEmbedding;
use crate::op_context::OpContext;
use crate::operations::embed::catch_up;
use crate::scope::Scope;
use crate::search::shelves_of;

/// Missing vectors that a search makes for itself before it answers. The rest are left to the background job.
const CATCH_UP: usize = 64;
/// From this size on, opening a shelf and looking up keywords take much longer than starting a thread.
const LARGE_SHELF: Slot = 16_384;

/// Waits for the query's vector.
type AwaitEmbedding<'a> = &'a dyn Fn() -> &'a Result<QueryEmbedding>;

pub struct Prepared<'a> {
    pending: AwaitEmbedding<'a>,
    /// False if the user has chosen to have none, and so needs no advice about that.
    has_model: bool,
    lacks_vectors: bool,
    /// Whether the model runs only if the vector is asked for.
    pub is_deferred: bool,
}

impl<'a> Prepared<'a> {
    /// Waits, if another thread is still making it.
    pub fn query_embedding(&self) -> Option<&'a QueryEmbedding> {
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

/// Embeds a query, brings the shelves up to date, and calls `search`. No transaction may be open.
///
/// For a hook or a large scope the model runs on another thread, while this one does what needs no vector. If it
/// `is_deferred`, it does not run until the vector is asked for.
pub fn with_query<T>(
    cx: &OpContext<'_>,
    scope: Option<&Scope>,
    text: &str,
    is_deferred: bool,
    search: impl FnOnce(&Prepared<'_>) -> Result<T>,
) -> Result<T> {
    let reader = cx.read()?;
    let shelves = shelves_of(&reader, scope)?;
    let authors = shelves.iter().map(|shelf| reader.authors(shelf.id)).collect::<Result<Vec<_>>>()?.concat();
    let (embedding, text) = (cx.embedding, text_to_embed(text, &authors));
    let embed = || embedding.of_query(&text);
    let large: Vec<&ShelfInfo> = shelves.iter().filter(|shelf| shelf.slots >= LARGE_SHELF).collect();
    thread::scope(|threads| {
        let has_other_work = !is_deferred && (!large.is_empty() || cx.latency == Latency::Low);
        let worker = has_other_work.then(|| thread::Builder::new().spawn_scoped(threads, embed).ok()).flatten();
        let is_aside = worker.is_some();
        let query_embedding = LazyCell::new(|| match worker {
            Some(worker) => worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            None => embed(),
        });
        large.into_iter().try_for_each(|shelf| reader.open_ahead(shelf))?;
        let behind = shelves_behind(cx, reader, &shelves)?;
        if !is_aside && !is_deferred {
            LazyCell::force(&query_embedding);
        }
        let mut lacks_vectors = false;
        for shelf in behind {
            lacks_vectors |= !bring_up_to_date(cx, shelf, query_embedding.as_ref().ok())?;
        }
        search(&Prepared {
            pending: &|| &*query_embedding,
            has_model: embedding.label().is_some(),
            lacks_vectors,
            is_deferred,
        })
    })
}

/// The shelves that may need work first. A hook has no time for any.
fn shelves_behind<'s>(cx: &OpContext<'_>, reader: Reader<'_>, shelves: &'s [ShelfInfo]) -> Result<Vec<&'s ShelfInfo>> {
    let mut behind = Vec::new();
    for shelf in shelves.iter().filter(|_| cx.latency != Latency::Low) {
        // Only a local model's label vouches for its vectors.
        let is_current = shelf.analyser == ANALYSER && cx.embedding.local_label() == Some(&shelf.vector_label);
        if !is_current || !reader.unembedded(Some(shelf.id), 1)?.is_empty() {
            behind.push(shelf);
        }
    }
    Ok(behind)
}

/// Returns false if some memories still lack a vector that the model could make.
fn bring_up_to_date(cx: &OpContext<'_>, shelf: &ShelfInfo, query_embedding: Option<&QueryEmbedding>) -> Result<bool> {
    if shelf.analyser != ANALYSER {
        let mut writer = cx.write_locking(Durability::Relaxed, LockScope::Scope(&shelf.scope))?;
        writer.rebuild_shelf(shelf.id)?;
        writer.commit()?;
    }
    // Failing to catch up leaves the answer poorer, and is no reason to give none.
    Ok(query_embedding
        .is_none_or(|query_embedding| catch_up(cx, shelf, query_embedding, CATCH_UP).is_ok_and(|waiting| waiting == 0)))
}
