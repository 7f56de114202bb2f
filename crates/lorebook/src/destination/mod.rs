//! Where a process's requests go, and in whose name. It is worked out once, so that a hook's request and its spool
//! cannot disagree.

mod hook;
mod login;
mod migration;
mod personal;
mod router;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use lorebook_api::{Api, Client, Error, Locate, Located, Result, Surface};
use lorebook_core::digest;
use lorebook_engine::{Clock, Engine, Latency, Local, Options, config};
use lorebook_workspace::Workspace;
use lorebook_workspace::policy::{Location, Policy, Team};

pub use login::{Login, check_encryption};
pub use migration::projects;
use router::Router;

/// Only a backstop: a hook's own deadline comes first.
const HOOK_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Destination {
    pub options: Options,
    kind: Kind,
}

#[derive(Clone)]
enum Kind {
    /// This process's own store.
    Own,
    /// A server that the caller named, which gets everything.
    Named(String),
    /// The server that the user has logged in to for what is linked, and the own store for the rest.
    Split(Result<Login>, Reach),
}

/// What goes to the server that the user has logged in to.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    /// The projects of linked folders.
    Links,
    /// Those, and what the caller names or creates.
    Names,
    /// As `Names`, and the request that names no scope, since the caller is in a linked folder.
    Here,
}

impl Destination {
    pub fn of(options: Options) -> Self {
        let kind = match options.access.server.as_deref() {
            Some(url) => Kind::Named(url.trim().trim_end_matches('/').to_owned()),
            None => Login::read(&options).transpose().map_or(Kind::Own, |login| Kind::Split(login, Reach::Names)),
        };
        Self { options, kind }
    }

    /// This machine's store, whatever else is in use.
    pub fn own(&self) -> Self {
        Self { options: self.options.clone(), kind: Kind::Own }
    }

    /// The server alone.
    pub fn team(&self) -> Result<Self> {
        let url = match &self.kind {
            Kind::Own => return Err(Error::invalid("You are not logged in to a server.", "Run `lorebook login URL`.")),
            Kind::Named(url) => url.clone(),
            Kind::Split(login, _) => login.clone()?.url,
        };
        Ok(Self { options: self.options.clone(), kind: Kind::Named(url) })
    }

    /// For a command that is typed in `folder`.
    pub fn for_command_in(self, folder: &Path) -> Result<Self> {
        let Kind::Split(..) = self.kind else { return Ok(self) };
        let is_linked = self.is_linked(&Policy::read(self.options.home())?, &Location::of(folder))?;
        Ok(if is_linked { self.reaching(Reach::Here) } else { self })
    }

    /// For an agent at `location`. Unless that is linked or a project is named, the server hears nothing of it.
    pub fn for_agent(self, policy: &Policy, location: &Location, project: Option<&str>) -> Result<Self> {
        Ok(match self.kind {
            Kind::Split(..) if self.is_linked(policy, location)? => self.reaching(Reach::Here),
            Kind::Split(..) if project.is_none() => self.own(),
            _ => self,
        })
    }

    /// For an import, where names come from files and not from the user.
    pub fn for_links_only(self) -> Self {
        self.reaching(Reach::Links)
    }

    fn reaching(mut self, wanted: Reach) -> Self {
        if let Kind::Split(_, reach) = &mut self.kind {
            *reach = wanted;
        }
        self
    }

    fn is_linked(&self, policy: &Policy, location: &Location) -> Result<bool> {
        let link = self.logged_in_team()?.and_then(|team| policy.link_at(&team, location));
        Ok(link.is_some_and(|(link, _)| !link.is_offer))
    }

    /// The team that links are made to. There is none where a server is named, since that gets everything.
    pub fn logged_in_team(&self) -> Result<Option<Team>> {
        let Kind::Split(login, _) = &self.kind else { return Ok(None) };
        Ok(Some(login.clone()?.team()))
    }

    /// The team's project for a folder, which is never created.
    pub fn locate_on_server(&self, mut request: Locate, clock: Clock) -> Result<Located> {
        let location = request.paths.first().map(|path| Location::of(path.as_ref())).unwrap_or_default();
        let is_linked = self.is_linked(&Policy::read(self.options.home())?, &location)?;
        request.look_only = true;
        if is_linked { self.clone() } else { self.team()? }.connect(Surface::Cli, clock)?.locate(request)
    }

    /// What to tell the user, if the folder at `location` should perhaps be linked.
    pub fn link_offer(&self, api: &dyn Api, location: &Location, located: &Located) -> Option<String> {
        let earlier = || {
            let (team, policy) = (Login::read(&self.options).ok()??.team(), Policy::read(self.options.home()).ok()?);
            let name = &policy.link_at(&team, location).filter(|(link, _)| link.is_offer)?.0.name;
            Some(format!(
                "{} has this folder as the project {name}, but its memory now stays on this machine. To share it \
                 again, run `lorebook project link {name}`; to keep it here, `lorebook project unlink`.",
                team.url
            ))
        };
        earlier().filter(|_| !self.is_named_server()).or_else(|| Workspace::link_offer(api, located))
    }

    /// Whether the own store is out of use.
    pub fn is_named_server(&self) -> bool {
        matches!(self.kind, Kind::Named(_))
    }

    /// Whether a request that names no scope goes to a server.
    pub fn is_on_server(&self) -> bool {
        matches!(self.kind, Kind::Named(_) | Kind::Split(_, Reach::Here))
    }

    pub fn server_url(&self) -> Option<String> {
        match &self.kind {
            Kind::Own => None,
            Kind::Named(url) => Some(url.clone()),
            Kind::Split(login, _) => login.as_ref().ok().map(|login| login.url.clone()),
        }
    }

    /// The stores that it is made of, each as a destination of its own.
    pub fn stores(&self) -> Result<Vec<Self>> {
        Ok(if let Kind::Split(..) = self.kind { vec![self.own(), self.team()?] } else { vec![self.clone()] })
    }

    /// Tells it from any other, unless it is the home's own store and user. Spools are named by it, so it must not change.
    pub fn digest(&self) -> Option<String> {
        let options = &self.options;
        let parts = match self.server_url() {
            url @ Some(_) => {
                let member = || Login::saved(options).ok().flatten().map(|login| format!("{:?}", login.member));
                [url, options.access.token.as_deref().map(str::to_owned).or_else(member), None]
            }
            None => [options.database_url(), options.access.org.as_deref(), options.access.user.as_deref()]
                .map(|part| part.map(str::to_owned)),
        };
        parts.iter().any(Option::is_some).then(|| digest::short(&format!("{parts:?}")))
    }

    /// The one way in for commands, hooks, the MCP server and Python.
    pub fn connect(&self, surface: Surface, clock: Clock) -> Result<Arc<dyn Api>> {
        let (org, user) = (self.options.access.org.as_deref(), self.options.access.user.as_deref());
        match &self.kind {
            Kind::Own => Ok(Arc::new(self.own_store(surface, clock)?)),
            _ if org.or(user).is_some() => {
                Err(Error::invalid("On a server, the token decides who you are.", "Leave out --org and --as-user."))
            }
            Kind::Named(url) => Ok(Arc::new(self.client(url)?.through(surface))),
            Kind::Split(..) => self.connect_with(self.own_store(surface, clock)?, surface, clock),
        }
    }

    /// As [`Self::connect`], with an own store that is open already.
    pub fn connect_with(&self, own: Local, surface: Surface, clock: Clock) -> Result<Arc<dyn Api>> {
        let Kind::Split(login, reach) = &self.kind else { return Ok(Arc::new(own)) };
        let server = self.team()?.connect(surface, clock)?;
        Ok(Arc::new(Router::new(Arc::new(own), server, login.clone()?.team(), self.options.home(), *reach)))
    }

    pub fn own_store(&self, surface: Surface, clock: Clock) -> Result<Local> {
        let local = Engine::open(self.options.clone())?.local().through(surface).with_clock(clock);
        let local =
            self.options.access.org.as_deref().map(|name| local.in_organisation(name)).transpose()?.unwrap_or(local);
        Ok(self.options.access.user.as_deref().map(|name| local.as_member(name)).transpose()?.unwrap_or(local))
    }

    fn client(&self, url: &str) -> Result<Client> {
        let (options, given) = (&self.options, self.options.access.token.as_deref());
        // A saved token goes only to the server that it was saved for.
        let saved = Login::saved(options).or_else(|error| given.map(|_| None).ok_or(error))?;
        let saved = saved.filter(|login| login.url == url);
        let client = Client::new(url, given.or(saved.as_ref().map(|login| &*login.token)).unwrap_or_default())?;
        if !saved.is_some_and(|login| login.allows_http) {
            check_encryption(client.url(), options)?;
        }
        Ok(match options.latency() {
            Latency::Low => client.with_retries(0).with_timeout(HOOK_TIMEOUT),
            _ => client.with_timeout(2 * Duration::from_secs(config::load(options)?.server.request_seconds as u64)),
        })
    }
}
