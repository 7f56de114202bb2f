//! The files that pages refer to, built into the binary.

use crate::Response;

const STYLES: &str = concat!(
    include_str!("../assets/theme.css"),
    include_str!("../assets/layout.css"),
    include_str!("../assets/controls.css"),
    include_str!("../assets/memories.css"),
    include_str!("../assets/pages.css"),
);

/// The file at `path`, if that is one of `/assets/…`. None holds anything private.
pub fn asset(path: &str) -> Option<Response> {
    let (content_type, text) = match path.strip_prefix("/assets/")? {
        "lorebook.css" => ("text/css; charset=utf-8", STYLES),
        "lorebook.js" => ("text/javascript; charset=utf-8", include_str!("../assets/lorebook.js")),
        "icons.svg" => ("image/svg+xml", include_str!("../assets/icons.svg")),
        "logo.svg" => ("image/svg+xml", include_str!("../assets/logo.svg")),
        _ => return None,
    };
    Some(Response::new(content_type, text))
}
