//! MCP over Streamable HTTP. It keeps no sessions, so any replica can answer any request.
//!
//! The address names the project, as in `/mcp?project=shop`. With `&session=ID` too, the tools are [`Confined`].

use std::sync::Arc;

use http_body_util::Full;
use hyper::Request;
use lorebook_api::{Result, Surface};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use super::exchange::Exchange;
use super::reply::{Refusal, Response};
use crate::mcp::{Confined, Remote, Server};

pub async fn respond(exchange: &mut Exchange) -> Result<Response, Refusal> {
    let caller = exchange.bearer().await?.through(Surface::Mcp);
    let body = exchange.body().await?;
    let project = exchange.parameter("project");
    let confined = exchange.parameter("session").map(|session| Confined { scope: project.clone(), session });
    let server = Server::new(Arc::new(caller), Arc::new(Remote { project })).confined(confined);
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
