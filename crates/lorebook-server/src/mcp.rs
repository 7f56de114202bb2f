//! The Model Context Protocol, in both its handshake and its stateless style.
//!
//! [`Server`] knows nothing of its transport, and keeps no state between calls.

mod arguments;
mod calls;
mod confined;
mod remote;
mod render;
mod sessions;
mod stdio;
mod tools;

use std::sync::Arc;

use lorebook_api::{Api, Citation, Error, Result};
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};

use calls::Caller;
pub use confined::Confined;
pub(crate) use remote::Remote;
pub use stdio::serve_nothing;
use tools::Tool;

/// How long a client may keep the list of tools. It changes only with the program.
const TOOLS_TTL_MS: u64 = 60 * 60 * 1000;

/// What only the agent's own machine knows.
pub trait Workspace: Send + Sync {
    /// The project that the agent works in, if that is known.
    fn project(&self) -> Result<Option<String>>;
    /// The git branch that the agent is on, if that is known.
    fn branch(&self) -> Option<String>;
    /// The files at `paths` as they are now, for a memory in `scope`.
    fn cite(&self, scope: &str, paths: &[String]) -> Result<Vec<Citation>>;
    /// `earlier` as the files are now.
    fn cite_again(&self, scope: &str, earlier: &[Citation]) -> Result<Vec<Citation>>;
    /// The citations in `scope` whose files have changed or gone.
    fn outdated(&self, scope: &str) -> Result<Vec<Citation>>;
}

/// What a tool call works with.
pub type Access = (Arc<dyn Api>, Arc<dyn Workspace>);

type Open = dyn Fn(Option<&str>) -> Result<Access> + Send + Sync;

/// Lorebook's tools, for one caller.
#[derive(Clone)]
pub struct Server {
    open: Arc<Open>,
    asks_for_root: bool,
    confined: Option<Confined>,
}

impl Server {
    pub fn new(api: Arc<dyn Api>, workspace: Arc<dyn Workspace>) -> Self {
        Self::opening(move |_| Ok((api.clone(), workspace.clone())))
    }

    /// `open` runs before each call, and its error is that call's refusal. It is given the host's root, if asked for.
    pub fn opening(open: impl Fn(Option<&str>) -> Result<Access> + Send + Sync + 'static) -> Self {
        Self { open: Arc::new(open), asks_for_root: false, confined: None }
    }

    /// Whether to ask the host for the URI of its workspace, as a server must that was not started there.
    pub fn asking_for_root(self, asks_for_root: bool) -> Self {
        Self { asks_for_root, ..self }
    }

    pub(crate) fn confined(self, confined: Option<Confined>) -> Self {
        Self { confined, ..self }
    }

    /// Serves on stdin and stdout until the host closes them.
    pub fn serve_stdio(self) -> Result<()> {
        stdio::serve(self)
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("lorebook", env!("CARGO_PKG_VERSION")))
            .with_instructions(tools::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = match self.confined {
            Some(_) => Confined::definitions(),
            None => Tool::ALL.iter().map(|tool| tool.definition()).collect(),
        };
        Ok(ListToolsResult::with_all_items(tools).with_ttl_ms(TOOLS_TTL_MS).with_cache_scope(CacheScope::Public))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Self { open, asks_for_root, confined } = self.clone();
        let root = if asks_for_root { stdio::first_root(&context.peer).await } else { None };
        let (name, mut arguments) = (request.name, request.arguments.unwrap_or_default());
        let tool: Tool =
            name.parse().map_err(|error: Error| ErrorData::invalid_params(format!("{error} {}", error.hint), None))?;
        if let Some(confined) = confined {
            return answer(move || confined.call(&*open(None).map_err(render::refusal)?.0, &name, arguments)).await;
        }
        // Codex names its session on every call. Other hosts leave it to the model to pass the handle.
        let host_session = context.meta.get("sessionId").and_then(|id| id.as_str()).map(str::to_owned);
        answer(move || {
            let (api, workspace) = open(root.as_deref()).map_err(render::refusal)?;
            let caller = Caller::find(&*api, &*workspace, &mut arguments, host_session);
            caller.and_then(|caller| caller.call(tool, arguments)).map_err(render::refusal)
        })
        .await
    }
}

async fn answer(call: impl FnOnce() -> Result<String, String> + Send + 'static) -> Result<CallToolResponse, ErrorData> {
    let answer = tokio::task::spawn_blocking(call).await;
    let result = match answer.map_err(|cause| ErrorData::internal_error(cause.to_string(), None))? {
        Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
        Err(refusal) => CallToolResult::error(vec![ContentBlock::text(refusal)]),
    };
    Ok(result.into())
}
