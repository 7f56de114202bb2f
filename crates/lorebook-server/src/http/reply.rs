//! Making responses.

use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::StatusCode;
use hyper::body::Bytes;
use hyper::header::{self, HeaderValue};
use lorebook_api::{Code, Error};

use super::exchange::REQUEST_ID;

pub type Response = hyper::Response<BoxBody<Bytes, std::convert::Infallible>>;

const POLICY: &str =
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

/// An error, with what HTTP adds to it.
pub struct Refusal {
    pub error: Error,
    /// In seconds.
    pub retry_after: Option<u64>,
    pub allow: Option<&'static str>,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let retry_after = (error.code.http_status() == StatusCode::SERVICE_UNAVAILABLE).then_some(1);
        Self { error, retry_after, allow: None }
    }
}

impl Refusal {
    pub fn into_response(self) -> Response {
        let mut response = json(serde_json::to_string(&self.error).unwrap_or_default());
        set_status(&mut response, self.error.code.http_status());
        let challenge = (self.error.code == Code::Unauthorized).then_some("Bearer");
        let headers = [
            (header::RETRY_AFTER, self.retry_after.map(HeaderValue::from)),
            (header::ALLOW, self.allow.map(HeaderValue::from_static)),
            (header::WWW_AUTHENTICATE, challenge.map(HeaderValue::from_static)),
        ];
        response.headers_mut().extend(headers.into_iter().filter_map(|(name, value)| Some((name, value?))));
        response
    }
}

pub fn json(body: impl Into<Bytes>) -> Response {
    with_type("application/json", body)
}

pub fn with_type(content_type: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Full::new(body.into()).boxed());
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

pub fn set_status(response: &mut Response, status: u16) {
    *response.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
}

/// A value that cannot be a header's is left out.
pub fn set_header(response: &mut Response, name: impl header::IntoHeaderName, value: &str) {
    if let Ok(value) = HeaderValue::from_str(value) {
        response.headers_mut().insert(name, value);
    }
}

/// Adds what every response carries.
pub fn finish(response: &mut Response, request_id: &str) {
    set_header(response, REQUEST_ID, request_id);
    let fixed = [
        (header::CACHE_CONTROL, "no-store"),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // With `no-referrer`, a browser would send a form's origin as `null`.
        (header::REFERRER_POLICY, "same-origin"),
    ];
    for (name, value) in fixed {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
}
