//! Lorebook's web page, as a function from a request to a response.
//!
//! It knows nothing of sockets or logins: the server checks who is asking, and calls [`respond`] with that caller's
//! [`Api`]. A `GET` changes nothing. No page holds an inline script or style, or names another host.
//!
//! This crate is internal and may change in any release.

mod assets;
mod http;
mod pages;

pub use assets::asset;
pub use http::{Request, Response};
pub use pages::{login_page, respond};
