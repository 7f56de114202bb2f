//! Downloads one pinned file.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use lorebook_core::{Error, Result};
use sha2::{Digest, Sha256};

use crate::endpoint::retry_after;
use crate::{ModelFile, ModelSpec, model, unavailable};

const HUGGING_FACE: &str = "https://huggingface.co";
const STALL_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_ATTEMPTS: u32 = 4;
const FIRST_BACKOFF: Duration = Duration::from_millis(500);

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

    let config = lorebook_net::config(endpoint).timeout_per_read(Some(STALL_TIMEOUT)).http_status_as_error(false);
    let (agent, repository) =
        (config.build().new_agent(), format!("{}/{}", endpoint.trim_end_matches('/'), spec.repository));
    let get = |revision| agent.get(format!("{repository}/resolve/{revision}/{}", file.name)).call();
    let mut attempts = 0;
    loop {
        let response = match get(spec.revision) {
            // A mirror may have only the main branch. The digest decides whether that will do.
            Ok(response) if matches!(response.status().as_u16(), 403 | 404) => get("main"),
            response => response,
        };
        // Without a network, waiting would only hold up the search by keywords.
        let response = response.map_err(|error| failed(&error))?;
        let wait = retry_after(response.headers()).unwrap_or(FIRST_BACKOFF * 2_u32.pow(attempts));
        let (status, body) = (response.status().as_u16(), response.into_body().into_reader());
        let setback = match status {
            200 => match receive(body, file, path, progress)? {
                Ok(true) => return Ok(()),
                Ok(false) => return Err(failed(&"what arrived does not have the expected SHA-256")),
                Err(error) => failed(&error),
            },
            408 | 429 | 500.. => failed(&format!("it answered {status}")),
            _ => return Err(failed(&format!("it answered {status}"))),
        };
        attempts += 1;
        if attempts == MAX_ATTEMPTS || wait > STALL_TIMEOUT {
            return Err(setback);
        }
        std::thread::sleep(wait);
    }
}

/// Gives whether the pinned file has arrived, or else what broke the connection.
fn receive(body: impl Read, file: &ModelFile, path: &Path, progress: &dyn Fn(u64)) -> Result<std::io::Result<bool>> {
    // One byte more than expected is enough to fail the digest, however much the server would go on to send.
    let mut body = body.take(file.size + 1);
    let mut out = File::create(path).map_err(|error| Error::file("write", path, error))?;
    let (mut digest, mut received) = (Sha256::new(), 0);
    let mut buffer = vec![0; 256 * 1024];
    loop {
        let count = match body.read(&mut buffer) {
            Ok(0) => return Ok(Ok(matches(file, digest))),
            Ok(count) => count,
            Err(error) => return Ok(Err(error)),
        };
        out.write_all(&buffer[..count]).map_err(|error| Error::file("write", path, error))?;
        digest.update(&buffer[..count]);
        received += count as u64;
        progress(received.min(file.size));
    }
}
