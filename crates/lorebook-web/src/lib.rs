//! Lorebook's web page, as a function from a request to a response. Internal: use `lorebook-api`.
//!
//! It knows nothing of sockets or logins: the server checks who is asking, and calls [`respond`] with that caller's
//! [`Api`](lorebook_api::Api). A `GET` changes nothing. No page holds an inline script or style, or names another
//! host, and every page works without JavaScript.
//!
//! This crate is internal and may change in any release.

mod actions;
mod assets;
mod changes;
mod charts;
mod diff;
mod draft;
mod http;
mod link;
mod notice;
mod pages;
mod ranking;
mod refusals;
mod routes;
mod visit;
mod weeks;
mod words;

pub use assets::asset;
pub use http::{Checkouts, Request, Response};
pub use link::DRAWN_AT;
pub use pages::login_page;
pub use routes::{form_paths, page_paths, respond};
