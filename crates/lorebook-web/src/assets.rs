//! The files that pages refer to, built into the binary.

use std::sync::LazyLock;

use lorebook_core::digest;

use crate::Response;

const STYLES: &str = concat!(
    include_str!("../assets/theme.css"),
    include_str!("../assets/layout.css"),
    include_str!("../assets/controls.css"),
    include_str!("../assets/memories.css"),
    include_str!("../assets/pages.css"),
);

const SCRIPT: &str = concat!(
    include_str!("../assets/lorebook.js"),
    include_str!("../assets/actions.js"),
    include_str!("../assets/drafts.js"),
);

/// Each file's name, type and text.
const FILES: &[(&str, &str, &str)] = &[
    ("lorebook.css", "text/css; charset=utf-8", STYLES),
    ("lorebook.js", "text/javascript; charset=utf-8", SCRIPT),
    ("icons.svg", "image/svg+xml", include_str!("../assets/icons.svg")),
    ("logo.svg", "image/svg+xml", include_str!("../assets/logo.svg")),
];

/// The start of every file's path. It changes with their content, so a browser may keep them for good.
pub(crate) fn folder() -> &'static str {
    static FOLDER: LazyLock<String> = LazyLock::new(|| {
        format!("/assets/{}/", digest::short(&FILES.iter().map(|(.., text)| *text).collect::<String>()))
    });
    &FOLDER
}

/// The file at `path`, if that is one of `/assets/…`. None holds anything private, and none ever changes.
pub fn asset(path: &str) -> Option<Response> {
    let name = path.strip_prefix(folder())?;
    FILES.iter().find(|(known, ..)| *known == name).map(|&(_, content_type, text)| Response::new(content_type, text))
}
