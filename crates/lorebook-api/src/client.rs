//! The operations, done by a server.

use std::io::Read;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::http::{Response, StatusCode};

use crate::http::{IDEMPOTENCY_KEY, LARGEST_BODY, SURFACE, too_large};
use crate::{Api, Code, Error, Result, Surface};

/// Longer than a server's own limit, so that its refusal arrives first.
const TIMEOUT: Duration = Duration::from_secs(60);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// A server that asks for a longer pause is not waited for.
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// The [`Api`] of a server that `lorebook serve` runs. Cloning it is cheap, and the clones share their connections.
///
/// A request that gets no answer, or finds the server busy, is sent again with the same idempotency key, so it takes
/// effect at most once. A word that only a newer server knows is left out of its answer, so that a field has its
/// default, or a list lacks the item.
///
/// ```no_run
/// use lorebook_api::{Api, Client, Recall, build};
///
/// let lorebook = Client::new("http://127.0.0.1:7411", "lbk_...")?;
/// let answer = lorebook.recall(build!(Recall { query: "which package manager?".into() }))?;
/// # Ok::<(), lorebook_api::Error>(())
/// ```
#[derive(Clone)]
pub struct Client {
    agent: ureq::Agent,
    url: String,
    host: String,
    token: String,
    surface: Surface,
    timeout: Duration,
    retries: u32,
}

/// An attempt that failed, and how long to wait before another, if one could do better.
struct FailedAttempt {
    error: Error,
    retry_after: Option<Duration>,
}

impl Client {
    /// A client of the server at `url`. It connects on first use.
    pub fn new(url: &str, token: &str) -> Result<Self> {
        let (url, token) = (url.trim().trim_end_matches('/'), token.trim());
        let Some(host) = lorebook_net::host(url).filter(|_| !url.contains(['@', '?', '#'])) else {
            let hint = "Write it as https://host or http://127.0.0.1:7411, and give the token separately.";
            return Err(Error::new(Code::InvalidSetting, "The server's address is not a plain HTTP address.", hint));
        };
        if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            let hint =
                "Set LOREBOOK_TOKEN or run `lorebook login URL`. An admin makes a token with `lorebook token create`.";
            return Err(Error::new(Code::Unauthorized, format!("There is no usable token for {host}."), hint));
        }
        // A redirect would turn the POST into a GET, or take the token elsewhere.
        let agent = lorebook_net::config(url).http_status_as_error(false).max_redirects(0).build().into();
        let (url, token) = (url.to_owned(), token.to_owned());
        Ok(Self { agent, url, host, token, surface: Surface::Library, timeout: TIMEOUT, retries: 3 })
    }

    /// Attributes changes to `surface`.
    #[doc(hidden)]
    #[must_use]
    pub fn through(self, surface: Surface) -> Self {
        Self { surface, ..self }
    }

    /// Sets the longest wait for one attempt. The default is 60 seconds.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sets how often a request is sent again. The default is 3 times.
    #[must_use]
    pub fn with_retries(self, retries: u32) -> Self {
        Self { retries, ..self }
    }

    /// The server's address.
    pub fn url(&self) -> &str {
        &self.url
    }

    fn call<T: DeserializeOwned>(&self, operation: &str, request: &impl Request) -> Result<T> {
        let answer = self.send(operation, &body_of(request)?)?;
        crate::answer::read(&answer).ok_or_else(|| self.unexpected("gave an answer that cannot be read"))
    }

    fn send(&self, operation: &str, body: &str) -> Result<Vec<u8>> {
        if body.len() > LARGEST_BODY {
            return Err(too_large());
        }
        let key = (self.retries > 0).then(random_key).flatten();
        let mut attempts = 0;
        loop {
            let FailedAttempt { error, retry_after } = match self.attempt(operation, body, key.as_deref()) {
                Ok(answer) => return Ok(answer),
                Err(failed) => failed,
            };
            match retry_after.filter(|asked| key.is_some() && attempts < self.retries && *asked <= LONGEST_PAUSE) {
                Some(asked) => std::thread::sleep(asked.max(FIRST_PAUSE * 2u32.pow(attempts.min(5)))),
                None => return Err(error),
            }
            attempts += 1;
        }
    }

    fn attempt(&self, operation: &str, body: &str, key: Option<&str>) -> Result<Vec<u8>, FailedAttempt> {
        let request = self.agent.post(format!("{}/v1/{operation}", self.url));
        let mut request = (request.config().timeout_global(Some(self.timeout)).build())
            .content_type("application/json")
            .header("authorization", format!("Bearer {}", self.token))
            .header(SURFACE, self.surface.as_str());
        if let Some(key) = key {
            request = request.header(IDEMPOTENCY_KEY, key);
        }
        let mut response = request.send(body).map_err(|cause| self.unreachable(&cause))?;
        let mut answer = Vec::new();
        response.body_mut().as_reader().read_to_end(&mut answer).map_err(|cause| self.unreachable(&cause))?;
        if response.status() == StatusCode::OK { Ok(answer) } else { Err(self.refusal(&response, &answer)) }
    }

    fn refusal<B>(&self, response: &Response<B>, answer: &[u8]) -> FailedAttempt {
        let status = response.status();
        let answer: Value = serde_json::from_slice(answer).unwrap_or_default();
        let error = match ["code", "message", "hint"].map(|key| answer[key].as_str()) {
            // A newer server may have codes that this client does not.
            [Some(code), Some(message), Some(hint)] => {
                Error::new(code.parse().unwrap_or(Code::InternalError), message, hint)
            }
            _ => self.unexpected(&format!("answered {status}")),
        };
        let asked = response.headers().get("retry-after").and_then(|seconds| seconds.to_str().ok()?.parse().ok());
        let is_from_a_proxy = error.code == Code::ServerUnreachable && status.is_server_error();
        FailedAttempt {
            error,
            retry_after: asked.map(Duration::from_secs).or(is_from_a_proxy.then_some(Duration::ZERO)),
        }
    }

    fn unreachable(&self, cause: &dyn std::fmt::Display) -> FailedAttempt {
        let hint = "Check the address and your network, and that `lorebook serve` is running there.";
        let error = Error::new(Code::ServerUnreachable, format!("Cannot reach {}: {cause}.", self.host), hint);
        FailedAttempt { error, retry_after: Some(Duration::ZERO) }
    }

    fn unexpected(&self, what: &str) -> Error {
        let hint = "Check that the address is that of `lorebook serve`, with the right one of http and https.";
        Error::new(Code::ServerUnreachable, format!("The server at {} {what}.", self.host), hint)
    }
}

trait Request: Serialize + DeserializeOwned + PartialEq {}

impl<T: Serialize + DeserializeOwned + PartialEq> Request for T {}

/// JSON would carry NaN as null, which the server would take for "not given".
fn body_of<T: Request>(request: &T) -> Result<String> {
    let body = serde_json::to_string(request).ok();
    body.filter(|body| serde_json::from_str(body).is_ok_and(|sent: T| sent == *request)).ok_or_else(|| {
        Error::invalid("The request holds a value that JSON cannot carry.", "Check that its numbers are finite.")
    })
}

fn random_key() -> Option<String> {
    let mut random = [0; 16];
    getrandom::fill(&mut random).ok().map(|()| lorebook_core::digest::hex(&random))
}

macro_rules! forward {
    ($($(#[$doc:meta])* $name:ident($request:ident) -> $response:ident, for $role:ident $(, $repeat:ident)?;)+) => {
        impl Api for Client {
            $(fn $name(&self, request: crate::$request) -> Result<crate::$response> {
                self.call(stringify!($name), &request)
            })+
        }
    };
}

crate::with_operations!(forward);
