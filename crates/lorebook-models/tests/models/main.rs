//! Tests of the real models, the cache and the endpoint client. The first run downloads the models.
#![allow(clippy::unwrap_used)]

mod agreement;
mod cache;
mod embedding;
mod endpoint;
mod server;

use std::env;

use lorebook_models::{DEFAULT_MODEL, LocalEmbedder, ModelCache, ModelSpec};

/// The user's own cache, with `spec` in it.
fn cache_with(spec: &'static ModelSpec) -> ModelCache {
    let dir =
        env::var_os("LOREBOOK_MODELS").map_or_else(|| dirs::cache_dir().unwrap().join("lorebook/models"), Into::into);
    let cache = ModelCache::new(dir);
    cache.fetch(spec, env::var("HF_ENDPOINT").ok().as_deref(), &|_, _| {}).unwrap();
    cache
}

fn default_spec() -> &'static ModelSpec {
    ModelSpec::find(DEFAULT_MODEL).unwrap()
}

fn load(spec: &'static ModelSpec) -> LocalEmbedder {
    cache_with(spec).embedder(spec).unwrap()
}

fn cosine(left: &[f32], right: &[f32]) -> f32 {
    dot(left, right) / (dot(left, left) * dot(right, right)).sqrt()
}

fn dot(left: &[f32], right: &[f32]) -> f32 {
    assert_eq!(left.len(), right.len());
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}
