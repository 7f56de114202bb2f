//! Downloads one pinned file.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use lorebook_core::{Error, Result};
use sha2::{Digest, Sha256};

use crate::{ModelFile, ModelSpec, model, unavailable};

const HUGGING_FACE: &str = "https://huggingface.co";
const STALL_TIMEOUT: Duration = Duration::from_secs(30);

/// Whether `path` holds exactly the pinned file.
pub fn is_present(file: &ModelFile, path: &Path) -> bool {
    model::map(path).is_ok_and(|bytes| bytes.len() as u64 == file.size && matches(file, Sha256::new_with_prefix(bytes)))
}

fn matches(file: &ModelFile, digest: Sha256) -> bool {
    lorebook_core::digest::hex(&digest.finalize()) == file.sha256
}

/// Writes `file` to `path`, reporting the bytes received. After an error the caller discards `path`.
pub fn download(
    spec: &ModelSpec,
    file: &ModelFile,
    endpoint: Option<&str>,
    path: &Path,
    progress: &dyn Fn(u64),
) -> Result<()> {
    let endpoint = endpoint.map(str::trim).filter(|endpoint| !endpoint.is_empty()).unwrap_or(HUGGING_FACE);
    let host = lorebook_net::host(endpoint).ok_or_else(|| {
        unavailable("HF_ENDPOINT is not a web address.", format!("Unset it, or give it a value like {HUGGING_FACE}."))
    })?;
    let failed = |reason: &dyn std::fmt::Display| {
        let folder = path.parent().unwrap_or(path).display();
        unavailable(
            format!("Cannot download {} of {} from {host}: {reason}.", file.name, spec.name),
            format!(
                "Check the network, set HF_ENDPOINT to a mirror, or put {} and {} from {} in {folder}.",
                spec.tokenizer.name, spec.weights.name, spec.repository
            ),
        )
    };

    let agent = lorebook_net::config(endpoint).timeout_per_read(Some(STALL_TIMEOUT)).build().new_agent();
    let repository = format!("{}/{}", endpoint.trim_end_matches('/'), spec.repository);
    let get = |revision| agent.get(format!("{repository}/resolve/{revision}/{}", file.name)).call();
    let response = match get(spec.revision) {
        // A mirror may have only the main branch. The digest decides whether that will do.
        Err(ureq::Error::StatusCode(403 | 404)) => get("main"),
        response => response,
    };
    let response = response.map_err(|error| failed(&error))?;
    // One byte more than expected is enough to fail the digest, however much the server would go on to send.
    let mut body = response.into_body().into_reader().take(file.size + 1);
    let mut out = File::create(path).map_err(|error| Error::file("write", path, error))?;
    let (mut digest, mut received) = (Sha256::new(), 0);
    let mut buffer = vec![0; 256 * 1024];
    loop {
        let count = body.read(&mut buffer).map_err(|error| failed(&error))?;
        if count == 0 {
            break;
        }
        out.write_all(&buffer[..count]).map_err(|error| Error::file("write", path, error))?;
        digest.update(&buffer[..count]);
        received += count as u64;
        progress(received.min(file.size));
    }
    if matches(file, digest) { Ok(()) } else { Err(failed(&"what arrived does not have the expected SHA-256")) }
}
