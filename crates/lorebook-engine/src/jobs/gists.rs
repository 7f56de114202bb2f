//! The vectors that events are grouped by. They are kept between runs, so only a new wording meets the model.

use std::collections::{BTreeSet, HashMap};

use lorebook_api::Action;
use lorebook_core::search::{pack_vectors, whole_vector};
use lorebook_core::tidy::neighbours::Point;
use lorebook_core::{ScopeId, digest};
use lorebook_models::Embedder;

use super::{Run, Step};

const BATCH: usize = 64;

impl Run<'_> {
    /// A point for each of `gists`. Those kept for the scope that are not among them are dropped.
    pub(super) fn points_of<'g>(
        &mut self,
        scope: &ScopeId,
        gists: BTreeSet<&'g str>,
        embedder: &dyn Embedder,
    ) -> Step<HashMap<&'g str, Point>> {
        let mut missing: HashMap<String, &str> =
            gists.into_iter().map(|gist| (digest::key(&[embedder.label(), gist]), gist)).collect();
        let (mut points, mut unwanted) = (HashMap::new(), Vec::new());
        let point = |packed: &[u8]| Point::new(&whole_vector(packed).unwrap_or_default());
        self.cx.read()?.each_gist(scope, |key, packed| match missing.remove(&key) {
            Some(gist) => drop(points.insert(gist, point(packed))),
            None => unwanted.push(key),
        })?;
        self.write_each(Action::default(), &unwanted, |journal, key, _| journal.delete_gist(scope, key))?;

        for batch in Vec::from_iter(missing).chunks(BATCH) {
            self.checkpoint()?;
            let vectors = embedder.embed_passages(&batch.iter().map(|&(_, gist)| gist).collect::<Vec<_>>())?;
            let packed: Vec<_> =
                batch.iter().zip(vectors).map(|(named, vector)| (named, pack_vectors(&[vector]))).collect();
            self.write_each(Action::default(), &packed, |journal, ((key, _), packed), _| {
                journal.put_gist(scope, key, packed)
            })?;
            points.extend(packed.iter().map(|((_, gist), packed)| (*gist, point(packed))));
        }
        Ok(points)
    }
}
