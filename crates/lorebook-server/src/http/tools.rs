//! MCP over Streamable HTTP. It keeps no sessions, so any replica can answer any request.

use std::sync::Arc;

use http_body_util::Full;
use hyper::Request;
use lorebook_api::{Citation, Error, Result, Surface};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use super::exchange::Exchange;
use super::reply::{Refusal, Response};
use crate::mcp::{Server, Workspace};

pub async fn respond(exchange: &mut Exchange) -> Result<Response, Refusal> {
    let caller = exchange.bearer().await?.through(Surface::Mcp);
    let body = exchange.body().await?;
    let server = Server::new(Arc::new(caller), Arc::new(Remote { project: exchange.parameter("project") }));
    // The host, the origin and the size have been checked already, by the same rules as for every route.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(lorebook_api::http::LARGEST_BODY)
        .disable_allowed_hosts();
    let service =
        StreamableHttpService::new(move || Ok(server.clone()), Arc::new(NeverSessionManager::default()), config);
    let _worker = exchange.shared.load.worker().await?;
    Ok(service.handle(Request::from_parts(exchange.head.clone(), Full::new(body))).await)
}

/// An agent whose files this server cannot see. Its project is the one in the address: `/mcp?project=shop`.
struct Remote {
    project: Option<String>,
}

impl Workspace for Remote {
    fn project(&self) -> Result<Option<String>> {
        Ok(self.project.clone())
    }

    fn cite(&self, _: &str, paths: &[String]) -> Result<Vec<Citation>> {
        let hint = "Save it without `cites`, or connect through `lorebook mcp`, which runs beside the files.";
        if paths.is_empty() { Ok(Vec::new()) } else { Err(Error::invalid("This server cannot read your files.", hint)) }
    }

    fn cite_again(&self, _: &str, earlier: &[Citation]) -> Result<Vec<Citation>> {
        Ok(earlier.to_vec())
    }

    fn outdated(&self, _: &str) -> Result<Vec<Citation>> {
        Ok(Vec::new())
    }
}
