//! Which server to use, if any: the one that the flag or the environment names, or else the one logged in to.

use std::path::PathBuf;
use std::time::Duration;

use lorebook_api::{Client, Code, Error, Result};
use lorebook_core::digest;
use lorebook_engine::{Options, Pace, config};
use serde::{Deserialize, Serialize};

pub const SERVER: &str = "LOREBOOK_SERVER";
pub const TOKEN: &str = "LOREBOOK_TOKEN";
pub const ORG: &str = "LOREBOOK_ORG";
pub const USER: &str = "LOREBOOK_AS_USER";

/// Only a backstop: a hook's own deadline comes first.
const HOOK_TIMEOUT: Duration = Duration::from_secs(10);

/// What `lorebook login` keeps in the home.
#[derive(Serialize, Deserialize)]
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
    options.variable(SERVER).is_some()
        || (options.variable("LOREBOOK_DATABASE").is_none() && Login::path(options).is_file())
}

/// The address of the server in use.
pub fn address(options: &Options) -> Option<String> {
    let named = options.variable(SERVER).map(|url| url.trim().trim_end_matches('/').to_owned());
    named.or_else(|| Some(Login::read(options).ok()??.url)).filter(|_| is_in_use(options))
}

/// A digest of where this process's writes go and in whose name, unless that is the home's own store and user.
pub fn destination(options: &Options) -> Option<String> {
    let member = || Login::read(options).ok().flatten().map(|login| format!("{:?}", login.member));
    let parts = match address(options) {
        Some(url) => [Some(url), options.variable(TOKEN).map(str::to_owned).or_else(member), None],
        None => {
            [options.database_url(), options.variable(ORG), options.variable(USER)].map(|part| part.map(str::to_owned))
        }
    };
    parts.iter().any(Option::is_some).then(|| digest::short(&format!("{parts:?}")))
}

pub fn client(options: &Options) -> Result<Option<Client>> {
    if !is_in_use(options) {
        return Ok(None);
    }
    let (url, token) = (address(options), options.variable(TOKEN));
    let login = if url.is_some() && token.is_some() { None } else { Login::read(options)? };
    // A saved token goes only to the server that it was saved for.
    let saved = login.filter(|login| Some(&login.url) == url.as_ref()).map(|login| login.token);
    let client = Client::new(&url.unwrap_or_default(), token.or(saved.as_deref()).unwrap_or_default())?;
    Ok(Some(match options.pace() {
        Pace::Hurried => client.with_retries(0).with_timeout(HOOK_TIMEOUT),
        _ => client.with_timeout(2 * Duration::from_secs(config::load(options)?.server.request_seconds as u64)),
    }))
}
