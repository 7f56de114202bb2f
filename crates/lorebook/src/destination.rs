//! Where a process's requests go, and in whose name. It is worked out once, so that a hook's request and its spool
//! cannot disagree.

use std::sync::Arc;
use std::time::Duration;

use lorebook_api::{Api, Client, Error, Result, Surface};
use lorebook_core::digest;
use lorebook_engine::{Clock, Engine, Options, Pace, config};

use crate::remote::{self, Login, ORG, SERVER, TOKEN, USER};

/// Only a backstop: a hook's own deadline comes first.
const HOOK_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Destination {
    pub options: Options,
    /// Absent if the store is this process's own.
    server: Option<Server>,
}

#[derive(Clone)]
struct Server {
    /// Absent if only a damaged login names it.
    url: Option<String>,
    login: Result<Option<Login>>,
}

impl Destination {
    pub fn of(options: Options) -> Self {
        let server = remote::is_in_use(&options).then(|| {
            let named = options.variable(SERVER).map(|url| url.trim().trim_end_matches('/').to_owned());
            let login =
                if named.is_some() && options.variable(TOKEN).is_some() { Ok(None) } else { Login::read(&options) };
            Server { url: named.or_else(|| Some(login.clone().ok()??.url)), login }
        });
        Self { options, server }
    }

    pub fn is_server(&self) -> bool {
        self.server.is_some()
    }

    pub fn server_url(&self) -> Option<String> {
        self.server.as_ref()?.url.clone()
    }

    /// Tells it from any other, unless it is the home's own store and user. Spools are named by it, so it must not change.
    pub fn digest(&self) -> Option<String> {
        let options = &self.options;
        let parts = match &self.server {
            Some(Server { url: url @ Some(_), login }) => {
                let member = || login.clone().ok().flatten().map(|login| format!("{:?}", login.member));
                [url.clone(), options.variable(TOKEN).map(str::to_owned).or_else(member), None]
            }
            _ => [options.database_url(), options.variable(ORG), options.variable(USER)]
                .map(|part| part.map(str::to_owned)),
        };
        parts.iter().any(Option::is_some).then(|| digest::short(&format!("{parts:?}")))
    }

    /// The one way in for commands, hooks and the MCP server.
    pub fn connect(&self, surface: Surface, clock: Clock) -> Result<Arc<dyn Api>> {
        let (org, user) = (self.options.variable(ORG), self.options.variable(USER));
        if let Some(server) = &self.server {
            let client = server.client(&self.options)?;
            let decided =
                Error::invalid("On a server, the token decides who you are.", "Leave out --org and --as-user.");
            return if org.or(user).is_some() { Err(decided) } else { Ok(Arc::new(client.through(surface))) };
        }
        let local = Engine::open(self.options.clone())?.local().through(surface).with_clock(clock);
        let local = org.map(|name| local.in_organisation(name)).transpose()?.unwrap_or(local);
        Ok(Arc::new(user.map(|name| local.as_member(name)).transpose()?.unwrap_or(local)))
    }
}

impl Server {
    fn client(&self, options: &Options) -> Result<Client> {
        // A saved token goes only to the server that it was saved for.
        let saved = self.login.clone()?.filter(|login| Some(&login.url) == self.url.as_ref()).map(|login| login.token);
        let token = options.variable(TOKEN).or(saved.as_deref());
        let client = Client::new(self.url.as_deref().unwrap_or_default(), token.unwrap_or_default())?;
        Ok(match options.pace() {
            Pace::Hurried => client.with_retries(0).with_timeout(HOOK_TIMEOUT),
            _ => client.with_timeout(2 * Duration::from_secs(config::load(options)?.server.request_seconds as u64)),
        })
    }
}
