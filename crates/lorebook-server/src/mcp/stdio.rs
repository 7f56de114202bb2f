//! What only a server on standard input and output has to do.

use std::time::Duration;

use lorebook_core::text::without_lone_surrogates;
use rmcp::{Peer, RoleServer};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWriteExt, BufReader};

const ROOTS_WAIT: Duration = Duration::from_secs(5);

/// Standard input, with U+FFFD for each half of an emoji. The transport would drop such a request without a reply.
pub(super) fn input() -> impl AsyncRead + Send + Unpin {
    let (mended, mut sink) = tokio::io::duplex(64 << 10);
    tokio::spawn(async move {
        let mut lines = BufReader::new(tokio::io::stdin()).split(b'\n');
        while let Ok(Some(line)) = lines.next_segment().await {
            let line = without_lone_surrogates(&String::from_utf8_lossy(&line)) + "\n";
            if sink.write_all(line.as_bytes()).await.is_err() {
                break;
            }
        }
    });
    mended
}

/// The URI of the first folder that the host has open, if it offers to say.
#[expect(deprecated, reason = "roots are how VS Code names its workspace")]
pub(super) async fn first_root(host: &Peer<RoleServer>) -> Option<String> {
    host.peer_info()?.capabilities.roots.as_ref()?;
    let listed = tokio::time::timeout(ROOTS_WAIT, host.list_roots()).await.ok()?.ok()?;
    listed.roots.into_iter().next().map(|root| root.uri)
}
