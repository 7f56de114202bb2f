//! One request, from its first header to its line in the log.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use http_body_util::BodyExt;
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::AUTHORIZATION;
use hyper::http::request::Parts;
use hyper::{Request, header};
use lorebook_api::http::{LARGEST_BODY, too_large};
use lorebook_api::{Code, Error, Result};
use lorebook_core::access::Purpose;
use lorebook_engine::Local;
use serde_json::json;

use super::load::Permit;
use super::reply::{self, Refusal, Response};
use super::routes::Route;
use super::{Shared, origin};

pub const REQUEST_ID: &str = "x-request-id";
/// How long the rest of a refused body is read and dropped.
const DRAINING: Duration = Duration::from_secs(5);

pub struct Exchange {
    pub shared: Arc<Shared>,
    pub head: Parts,
    body: Incoming,
    /// Work that outlives its request keeps the permit, since it is still load.
    permit: Option<Arc<Permit>>,
    caller: Option<Local>,
}

/// `local` is this end of the connection.
pub async fn answer(shared: Arc<Shared>, local: SocketAddr, request: Request<Incoming>) -> Response {
    let started = Instant::now();
    let (head, body) = request.into_parts();
    let route = Route::of(head.uri.path());
    let mut exchange = Exchange { shared: shared.clone(), head, body, permit: None, caller: None };

    let respond = async {
        origin::check(&exchange.head, local.ip(), &shared.public_urls)?;
        route.respond(&mut exchange).await
    };
    let outcome = tokio::time::timeout(shared.time_limit, respond).await;
    let outcome = outcome.unwrap_or_else(|_| Err(exchange.too_slow()));
    let error = outcome.as_ref().err().map(|refusal| refusal.error.clone());
    let mut response = outcome.unwrap_or_else(|refusal| route.refuse(refusal));

    let id = exchange.request_id();
    reply::finish(&mut response, &id);
    shared.metrics.count_request(route.label(), response.status(), started.elapsed());
    if !route.is_probe() || error.is_some() {
        exchange.log(&id, route, &response, error, started.elapsed());
    }
    exchange.drain();
    response
}

impl Exchange {
    pub fn header(&self, name: impl header::AsHeaderName) -> Option<&str> {
        self.head.headers.get(name)?.to_str().ok()
    }

    pub fn parameter(&self, name: &str) -> Option<String> {
        let mut pairs = form_urlencoded::parse(self.head.uri.query()?.as_bytes());
        pairs.find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    }

    /// The holder of the request's bearer token.
    pub async fn bearer(&mut self) -> Result<Local, Refusal> {
        let given = self.header(AUTHORIZATION).and_then(|value| value.trim().split_once(' '));
        let Some((_, secret)) = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) else {
            let hint = "Send `Authorization: Bearer TOKEN`. `lorebook token create NAME` makes one.";
            return Err(Error::new(Code::Unauthorized, "The request has no token.", hint).into());
        };
        self.admit(secret.trim().to_owned(), Purpose::Bearer).await
    }

    pub async fn admit(&mut self, secret: String, purpose: Purpose) -> Result<Local, Refusal> {
        let (permit, operator) = (self.permit()?, self.shared.operator.clone());
        let caller = self
            .shared
            .load
            .check(permit, move || operator.admit(&secret, purpose).map(Local::with_current_settings))
            .await?;
        self.caller = Some(caller.clone());
        caller.token().map_or(Ok(()), |token| self.shared.rates.take(token, Instant::now()))?;
        Ok(caller)
    }

    pub async fn body(&mut self) -> Result<Bytes, Refusal> {
        if self.body.size_hint().lower() > LARGEST_BODY as u64 {
            return Err(too_large().into());
        }
        let (permit, mut bytes) = (self.permit()?, Vec::new());
        while let Some(frame) = self.body.frame().await {
            let frame = frame.map_err(|_| Error::invalid("The request's body was cut off.", "Send it again."))?;
            bytes.extend_from_slice(frame.data_ref().map_or(&[], |data| data));
            if bytes.len() > LARGEST_BODY {
                return Err(too_large().into());
            }
            self.shared.load.make_room(&permit, bytes.len())?;
        }
        Ok(bytes.into())
    }

    /// Runs `work` on a worker's thread, when one is free.
    pub async fn work<T: Send + 'static>(&mut self, work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
        let permit = self.permit()?;
        self.shared.load.work(permit, work).await
    }

    pub fn permit(&mut self) -> Result<Arc<Permit>> {
        let permit = self.permit.take().map_or_else(|| self.shared.load.enter().map(Arc::new), Ok)?;
        Ok(self.permit.insert(permit).clone())
    }

    fn too_slow(&self) -> Refusal {
        let message = format!("The request took over {} seconds.", self.shared.time_limit.as_secs());
        let hint = "It may still take effect. Ask for less at once, or raise the setting `server.request_seconds`.";
        Error::new(Code::RequestTimeout, message, hint).into()
    }

    /// The caller's own id for the request, if it is fit for a log.
    fn request_id(&self) -> String {
        let is_plain = |id: &&str| {
            (1..=128).contains(&id.len())
                && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:".contains(&byte))
        };
        self.header(REQUEST_ID).filter(is_plain).map_or_else(|| self.shared.log.next_id(), str::to_owned)
    }

    /// A path, a query or a refusal's message can hold a memory's text, so none of them is logged.
    fn log(&self, id: &str, route: Route, response: &Response, error: Option<Error>, took: Duration) {
        let (caller, status) = (self.caller.as_ref(), response.status());
        let is_ours = |error: &&Error| matches!(error.code, Code::StoreUnavailable | Code::StoreTooNew);
        let fields = json!({
            "id": id,
            "method": lorebook_core::text::clip(self.head.method.as_str(), 16),
            "route": route.label(),
            "status": status.as_u16(),
            "ms": took.as_micros() as f64 / 1e3,
            "org": caller.map(|caller| caller.member().0),
            "user": caller.map(|caller| caller.member().1),
            "token": caller.and_then(Local::token).map(|token| &token.id),
            "code": error.as_ref().map(|error| error.code),
            "cause": error.as_ref().filter(is_ours).map(|error| &error.message),
        });
        self.shared.log.event("request", fields);
    }

    /// Closing on a client that is still sending resets the connection, and it would never see the refusal.
    fn drain(self) {
        let mut body = self.body;
        if !body.is_end_stream() {
            tokio::spawn(tokio::time::timeout(DRAINING, async move { while let Some(Ok(_)) = body.frame().await {} }));
        }
    }
}
