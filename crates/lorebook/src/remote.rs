//! Which server to use, if any: the one that the flag or the environment names, or else the one logged in to.

use std::path::PathBuf;

use lorebook_api::{Code, Error, Result};
use lorebook_engine::Options;
use serde::{Deserialize, Serialize};

pub const SERVER: &str = "LOREBOOK_SERVER";
pub const TOKEN: &str = "LOREBOOK_TOKEN";
pub const ORG: &str = "LOREBOOK_ORG";
pub const USER: &str = "LOREBOOK_AS_USER";

/// What `lorebook login` keeps in the home.
#[derive(Clone, Serialize, Deserialize)]
pub struct Login {
    pub url: String,
    pub token: String,
    /// The organisation and the user, which a new token for the same person shares with the old.
    pub member: (String, String),
}

impl Login {
    pub fn path(options: &Options) -> PathBuf {
        options.home().join("login.json")
    }

    pub fn read(options: &Options) -> Result<Option<Self>> {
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

/// Whether commands go to a server rather than to a store of this process's own.
pub fn is_in_use(options: &Options) -> bool {
    options.variable(SERVER).is_some() || (options.database_url().is_none() && Login::path(options).is_file())
}
