//! Projects, and the folders that belong to them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ScopeId, Timestamp};

/// Before a project's key, it makes that a reference to the project, as its name and its id are.
pub const KEY_PREFIX: &str = "key:";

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
    /// The id that the repository keeps in its git folder, which outlasts a change of its path or its remote.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub marker: Option<String>,
    /// When the repository came to this disk, if the caller knows. It is not stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<crate::time::Rfc3339>")]
    pub created_at: Option<Timestamp>,
}

impl Project {
    /// Its id, as the other crates take it.
    #[doc(hidden)]
    pub fn scope(&self) -> ScopeId {
        ScopeId::new(&self.id)
    }

    /// Whether both have folders, and nothing shows any two of those to be one repository.
    #[doc(hidden)]
    pub fn is_another_repository_than(&self, other: &Self) -> bool {
        let is_shared = |own: &Folder| {
            other.folders.iter().any(|theirs| {
                own.shares_identity_with(theirs)
                    || (own.path == theirs.path
                        && !differ(&own.marker, &theirs.marker)
                        && !differ(&own.remote, &theirs.remote))
            })
        };
        !self.folders.is_empty() && !other.folders.is_empty() && !self.folders.iter().any(is_shared)
    }
}

impl Folder {
    /// The folder at `path`. Inside this one, it has this one's marker and remote, followed by the rest of its path.
    #[doc(hidden)]
    pub fn part_at(&self, path: &str) -> Self {
        let rest = path.strip_prefix(&self.path).filter(|rest| rest.is_empty() || rest.starts_with(['/', '\\']));
        let extended = |own: &Option<String>| Some(format!("{}{}", own.as_ref()?, rest?.replace('\\', "/")));
        Self { path: path.to_owned(), remote: extended(&self.remote), marker: extended(&self.marker), ..self.clone() }
    }

    /// Whether this is still the repository that was `tied`, at the same path, to a project made at `since`.
    #[doc(hidden)]
    pub fn continues(&self, tied: &Self, since: Timestamp) -> bool {
        if self.marker.is_some() && tied.marker.is_some() {
            return self.shares_identity_with(tied);
        }
        // With no marker, a new remote means another repository only if this one is younger than the project.
        !differ(&self.remote, &tied.remote) || self.created_at.is_none_or(|created| created < since)
    }

    fn shares_identity_with(&self, other: &Self) -> bool {
        (self.marker.is_some() && self.marker == other.marker) || (self.remote.is_some() && self.remote == other.remote)
    }
}

fn differ(one: &Option<String>, other: &Option<String>) -> bool {
    one.is_some() && other.is_some() && one != other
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
