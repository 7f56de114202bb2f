//! The server that the user has logged in to.

use std::path::PathBuf;

use lorebook_api::{Code, Error, Result};
use lorebook_engine::Options;
use lorebook_workspace::policy::Team;
use serde::{Deserialize, Serialize};

/// What `lorebook login` keeps in the home.
#[derive(Clone, Serialize, Deserialize)]
pub struct Login {
    pub url: String,
    pub token: String,
    /// The organisation and the user, which a new token for the same person shares with the old.
    pub member: (String, String),
    #[serde(default)]
    pub allows_http: bool,
}

impl Login {
    pub fn path(options: &Options) -> PathBuf {
        options.home().join("login.json")
    }

    pub fn team(&self) -> Team {
        Team { url: self.url.clone(), organisation: self.member.0.clone() }
    }

    /// The login that is in use. A database that the caller names comes before it.
    pub fn read(options: &Options) -> Result<Option<Self>> {
        if options.database_url().is_some() { Ok(None) } else { Self::saved(options) }
    }

    pub fn saved(options: &Options) -> Result<Option<Self>> {
        let path = Self::path(options);
        if !path.is_file() {
            return Ok(None);
        }
        let json = std::fs::read(&path).map_err(|cause| Error::file("read", &path, cause))?;
        // Falling back to the local store would put the team's memories where the team cannot see them.
        serde_json::from_slice(&json).map(Some).map_err(|_| {
            let hint = "Run `lorebook login URL` again, or `lorebook logout`.";
            Error::new(Code::InvalidSetting, format!("{} is damaged.", path.display()), hint)
        })
    }
}

/// Refuses an address to which the token would cross the network unencrypted, unless the user has allowed that.
pub fn check_encryption(url: &str, options: &Options) -> Result<()> {
    if !lorebook_net::is_in_the_clear(url) || options.access.allow_http {
        return Ok(());
    }
    let message = format!("{url} is not HTTPS, so your token and memories would cross the network unencrypted.");
    let hint = "Use the server's https:// address. On a network that you trust, pass --allow-http or set LOREBOOK_ALLOW_HTTP=1.";
    Err(Error::new(Code::InvalidSetting, message, hint))
}
