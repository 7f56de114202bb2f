//! Embeds the texts on stdin, one JSON string to a line, and prints timings and vectors as JSON.
//!
//! Usage: `embed MODELS_FOLDER [MODEL] [INSTRUCTION_SET]`. The benchmarks compare its output with onnxruntime's.

use std::error::Error;
use std::time::Instant;

use lorebook_models::{DEFAULT_MODEL, Embedder, ModelCache, ModelSpec, instruction_set};
use serde_json::json;

const QUERY_SAMPLES: usize = 200;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let cache = ModelCache::new(arguments.next().ok_or("name the models folder")?.into());
    let spec = ModelSpec::find(arguments.next().as_deref().unwrap_or(DEFAULT_MODEL))?;
    let instructions = arguments.next().unwrap_or_else(|| instruction_set().to_owned());
    if !cache.has(spec) {
        cache.fetch(spec, std::env::var("HF_ENDPOINT").ok().as_deref(), &|_, _| {})?;
    }
    let texts: Vec<String> =
        serde_json::Deserializer::from_reader(std::io::stdin().lock()).into_iter().collect::<Result<_, _>>()?;
    let texts: Vec<&str> = texts.iter().map(String::as_str).collect();

    let (embedder, load_ms) = timed(|| cache.embedder(spec));
    let embedder = embedder?.with_instruction_set(&instructions).ok_or("this processor lacks that instruction set")?;
    let query_ms: Vec<f64> =
        texts.iter().take(QUERY_SAMPLES).map(|text| timed(|| embedder.embed_query(text)).1).collect();
    let (vectors, bulk_ms) = timed(|| embedder.embed_passages(&texts));
    let tokens = texts.iter().map(|text| embedder.tokens(text)).collect::<Result<Vec<_>, _>>()?;
    let report = json!({
        "instruction_set": instructions,
        "load_ms": load_ms,
        "query_ms": query_ms,
        "bulk_ms": bulk_ms,
        "tokens": tokens,
        "vectors": vectors?,
    });
    println!("{report}");
    Ok(())
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let started = Instant::now();
    (work(), started.elapsed().as_secs_f64() * 1000.0)
}
