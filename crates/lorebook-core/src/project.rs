//! Projects, and the folders that belong to them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Timestamp;

/// A scope of its own for memories.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Project {
    /// Fixed for the project's life.
    pub id: String,
    /// Unique, ignoring letter case.
    pub name: String,
    /// An application's own byte-exact id for it, such as its end user's.
    pub key: Option<String>,
    /// When it was created.
    #[schemars(with = "crate::time::Rfc3339")]
    pub created_at: Timestamp,
    /// The caller's folders that belong to it.
    pub folders: Vec<Folder>,
}

/// A folder on the caller's disk.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Folder {
    /// Absolute, with links resolved.
    pub path: String,
    /// The repository's remote as `host/path`, with no credentials.
    pub remote: Option<String>,
}

/// `git@Host:team/shop.git` and `https://user:token@host/team/shop` both give `host/team/shop`.
pub fn remote_identity(url: &str) -> Option<String> {
    let url = url.trim().split(['?', '#']).next()?;
    let (has_scheme, rest) = url.split_once("://").map_or((false, url), |(_, rest)| (true, rest));
    // A password may hold a slash, so the credentials end at the last `@`.
    let rest = rest.rsplit('@').next()?;
    let separators: &[char] = if has_scheme { &['/'] } else { &[':', '/'] };
    let (authority, path) = rest.split_once(separators)?;
    let host = authority.split(':').next()?.to_lowercase();
    let path = path.trim_matches('/').trim_end_matches(".git");
    Some(format!("{host}/{path}")).filter(|_| !path.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_remote_agree_and_hold_no_credentials() {
        for url in [
            "git@Example.com:team/shop.git",
            "https://dev:made/up@example.com/team/shop",
            "ssh://git@example.com:2222/team/shop.git/",
            "https://example.com/team/shop.git?token=made-up",
        ] {
            assert_eq!(remote_identity(url).as_deref(), Some("example.com/team/shop"), "{url}");
        }
    }
}
