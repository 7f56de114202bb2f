//! What only a server on standard input and output has to do.

use std::time::Duration;

use lorebook_core::text::without_lone_surrogates;
use lorebook_core::{Error, Result};
use rmcp::service::ServerInitializeError;
use rmcp::{Peer, RoleServer, ServerHandler, ServiceExt};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWriteExt, BufReader};

const ROOTS_WAIT: Duration = Duration::from_secs(5);

/// Answers the handshake and offers no tools. A server that simply ended would be shown as having failed.
pub fn serve_nothing() -> Result<()> {
    struct Nothing;
    impl ServerHandler for Nothing {}
    serve(Nothing)
}

pub(super) fn serve(server: impl ServerHandler) -> Result<()> {
    let failed = |cause: &dyn std::fmt::Display| {
        Error::invalid(
            format!("The MCP connection failed: {cause}."),
            "Let an MCP host start this; see `lorebook setup`.",
        )
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|cause| failed(&cause))?;
    let served = runtime.block_on(async {
        match server.serve((input(), tokio::io::stdout())).await {
            Ok(service) => service.waiting().await.map(drop).map_err(|cause| failed(&cause)),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(failed(&cause)),
        }
    });
    // Dropping the runtime would wait for a read of stdin that may never end.
    runtime.shutdown_background();
    served
}

/// Standard input, with U+FFFD for each half of an emoji. The transport would drop such a request without a reply.
fn input() -> impl AsyncRead + Send + Unpin {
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
