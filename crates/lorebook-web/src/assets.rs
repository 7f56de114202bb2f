//! The files that pages refer to, built into the binary.

use crate::Response;

/// The file at `path`, if that is one of `/assets/…`. None holds anything private.
pub fn asset(path: &str) -> Option<Response> {
    match path.strip_prefix("/assets/")? {
        "lorebook.css" => Some(Response::new("text/css; charset=utf-8", include_str!("../assets/base.css"))),
        _ => None,
    }
}
