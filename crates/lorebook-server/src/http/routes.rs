//! Which path does what.

use std::sync::LazyLock;

use hyper::Method;
use hyper::header::HeaderValue;
use lorebook_api::http::{IDEMPOTENCY_KEY, SURFACE};
use lorebook_api::json::Operation;
use lorebook_api::{Api, Code, Error, Result, Surface, Whoami};

use super::exchange::Exchange;
use super::reply::{self, Refusal, Response};
use super::{metrics, openapi, page, tools};

const REPLAYED: &str = "idempotent-replayed";
/// The surfaces that a client may speak for. A job's and the page's changes are only ever made here.
pub const SURFACES: [Surface; 5] = [Surface::Http, Surface::Library, Surface::Cli, Surface::Hook, Surface::Mcp];
pub const LONGEST_KEY: usize = 255;

#[derive(Clone, Copy)]
pub enum Route {
    /// `None` is an operation that this version does not have.
    Operation(Option<&'static Operation>),
    Mcp,
    Health,
    Readiness,
    Metrics,
    OpenApi,
    Page,
}

impl Route {
    pub fn of(path: &str) -> Self {
        match path {
            "/mcp" | "/mcp/" => Self::Mcp,
            "/healthz" => Self::Health,
            "/readyz" => Self::Readiness,
            "/metrics" => Self::Metrics,
            "/openapi.json" => Self::OpenApi,
            _ if path.strip_prefix("/v").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit())) => {
                Self::Operation(operation_at(path).ok())
            }
            _ => Self::Page,
        }
    }

    /// Its name in logs and metrics.
    pub fn label(self) -> &'static str {
        match self {
            Self::Operation(operation) => operation.map_or("unknown", |operation| operation.name),
            Self::Mcp => "mcp",
            Self::Health => "healthz",
            Self::Readiness => "readyz",
            Self::Metrics => "metrics",
            Self::OpenApi => "openapi",
            Self::Page => "page",
        }
    }

    pub fn is_probe(self) -> bool {
        matches!(self, Self::Health | Self::Readiness)
    }

    pub async fn respond(self, exchange: &mut Exchange) -> Result<Response, Refusal> {
        static OPENAPI: LazyLock<String> = LazyLock::new(|| format!("{:#}\n", openapi::document()));
        self.check_method(&exchange.head.method)?;
        match self {
            Self::Operation(_) => call(exchange).await,
            Self::Mcp => tools::respond(exchange).await,
            Self::Page => page::respond(exchange).await,
            Self::OpenApi => Ok(reply::json(OPENAPI.as_bytes())),
            Self::Health => Ok(reply::json(r#"{"status":"ok"}"#)),
            Self::Readiness => {
                let (permit, operator) = (exchange.permit()?, exchange.shared.operator.clone());
                let ready = exchange.shared.load.check(permit, move || operator.whoami(Whoami::default())).await;
                // Anyone may ask, so the cause, which names the database, is not given.
                let hint = "Run `lorebook doctor` on the server.";
                ready.map_err(|_| Error::new(Code::StoreUnavailable, "The store cannot be read.", hint))?;
                Ok(reply::json(r#"{"status":"ready"}"#))
            }
            Self::Metrics => {
                exchange.bearer().await?.require_whole_store("Reading the metrics")?;
                let shared = &exchange.shared;
                Ok(reply::with_type(metrics::CONTENT_TYPE, shared.metrics.render(shared.load.permits_taken())))
            }
        }
    }

    pub fn refuse(self, refusal: Refusal) -> Response {
        match self {
            Self::Page if refusal.error.code == Code::Unauthorized => page::ask_to_log_in(&refusal.error),
            _ => refusal.into_response(),
        }
    }

    fn check_method(self, method: &Method) -> Result<(), Refusal> {
        let allowed = match self {
            Self::Operation(None) => return Ok(()),
            Self::Operation(_) | Self::Mcp => "POST",
            Self::Page => "GET, HEAD, POST",
            _ => "GET, HEAD",
        };
        if allowed.split(", ").any(|allowed| allowed == method) {
            return Ok(());
        }
        let error =
            Error::new(Code::MethodNotAllowed, "This route does not take that method.", format!("Use {allowed}."));
        Err(Refusal { allow: Some(allowed), ..error.into() })
    }
}

fn operation_at(path: &str) -> Result<&'static Operation> {
    Operation::named(path.strip_prefix("/v1/").unwrap_or(path))
}

async fn call(exchange: &mut Exchange) -> Result<Response, Refusal> {
    let caller = exchange.bearer().await?;
    let operation = operation_at(exchange.head.uri.path())?;
    let caller = caller.through(surface(exchange)?);
    let key = idempotency_key(exchange)?;
    let request = exchange.body().await?;
    let run = move || match key {
        Some(key) => caller.once(&key, operation, &request).map(|answer| (answer.json, answer.is_replayed)),
        None => operation.call(&caller, &request).map(|json| (json, false)),
    };
    let (json, is_replayed) = exchange.work(run).await?;
    let mut response = reply::json(json);
    if is_replayed {
        response.headers_mut().insert(REPLAYED, HeaderValue::from_static("true"));
    }
    Ok(response)
}

fn surface(exchange: &Exchange) -> Result<Surface> {
    let Some(named) = exchange.head.headers.get(SURFACE) else { return Ok(Surface::Http) };
    SURFACES.into_iter().find(|surface| named == surface.as_str()).ok_or_else(|| {
        let hint = format!("Leave it out, or use one of {}.", SURFACES.map(Surface::as_str).join(", "));
        Error::invalid("The Lorebook-Surface header names no surface of a client.", hint)
    })
}

fn idempotency_key(exchange: &Exchange) -> Result<Option<String>> {
    let Some(key) = exchange.head.headers.get(IDEMPOTENCY_KEY) else { return Ok(None) };
    let key = key.to_str().ok().filter(|key| (1..=LONGEST_KEY).contains(&key.len()));
    let hint = format!("Use 1 to {LONGEST_KEY} ASCII characters, such as a UUID.");
    key.map(|key| Some(key.to_owned())).ok_or_else(|| Error::invalid("The Idempotency-Key is not usable.", hint))
}
