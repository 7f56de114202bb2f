//! What the server hands over, and what it gets back.

use std::path::Path;
use std::sync::Arc;

use askama::Template;
use lorebook_api::{Api, Result, Timestamp};
use lorebook_workspace::Workspace;

use crate::link::Link;

/// A request from a browser that is logged in.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub is_post: bool,
    pub path: &'a str,
    /// What follows the `?`, still encoded.
    pub query: &'a str,
    /// A form, as `application/x-www-form-urlencoded`.
    pub body: &'a [u8],
    pub now: Timestamp,
    /// The server's folder, if its disk is the caller's own. Cited files are checked only then.
    pub workspace: Option<&'a Workspace>,
    /// Used only with a `workspace`.
    pub checkouts: &'a dyn Checkouts,
}

/// The memories that repositories on this machine keep in files, which the store alone knows nothing of.
pub trait Checkouts: Send + Sync {
    /// The store as an agent in `folder` sees it, if the checkout there adds anything.
    fn connect(&self, folder: &Path) -> Result<Option<Arc<dyn Api>>>;

    /// The rule that keeps Lorebook out of `folder`, if there is one.
    fn rule_against(&self, folder: &Path) -> Option<String>;

    /// Writes a memory or an insight to the checkout around `folder`. Gives what the user should hear.
    fn share(&self, folder: &Path, scope: Option<String>, reference: String) -> Result<Vec<String>>;
}

/// A page, an asset or a redirect.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Response {
    pub status: u16,
    pub content_type: &'static str,
    /// Where a redirect leads: always a path on this server, in ASCII.
    pub location: Option<String>,
    pub body: Vec<u8>,
}

impl Response {
    pub(crate) fn new(content_type: &'static str, body: impl Into<Vec<u8>>) -> Self {
        Self { status: 200, content_type, location: None, body: body.into() }
    }

    pub(crate) fn html(template: &impl Template) -> Self {
        match template.render() {
            Ok(html) => Self::new("text/html; charset=utf-8", html),
            Err(cause) => {
                Self::new("text/plain; charset=utf-8", format!("Cannot draw this page: {cause}.")).with_status(500)
            }
        }
    }

    /// After a form, so that reloading the page does not send it again.
    pub(crate) fn see_other(link: &Link) -> Self {
        Self { status: 303, location: Some(link.to_string()), ..Self::new("text/plain; charset=utf-8", "") }
    }

    pub(crate) fn with_status(self, status: u16) -> Self {
        Self { status, ..self }
    }
}
