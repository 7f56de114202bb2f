//! What every command starts from: the engine, the clock, the working folder and the scope.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;

use lorebook_api::{Api, Citation, Code, Error, Located, Project, Result, Surface};
use lorebook_core::record::GLOBAL;
use lorebook_core::time::{self, Period};
use lorebook_engine::{Access, Clock, Options};
use lorebook_workspace::Workspace;
use lorebook_workspace::policy::{Location, Policy};

use crate::cli::Global;
use crate::destination::{Destination, projects};
use crate::hook::spool::Spool;
use crate::output::{Output, progress};
use crate::sharing::{self, Checkout};

pub struct App {
    pub flags: Global,
    pub options: Options,
    pub clock: Clock,
    pub output: Output,
    opened: OnceCell<Arc<dyn Api>>,
    has_offered_link: Cell<bool>,
    may_create_project: Cell<bool>,
}

impl App {
    pub fn new(flags: Global) -> Result<Self> {
        if [flags.project.is_some(), flags.global, flags.all].into_iter().filter(|&given| given).count() > 1 {
            return Err(Error::invalid(
                "More than one scope was given.",
                "Pass only one of --project, --global and --all.",
            ));
        }
        let mut options = Options::from_environment(flags.home.clone())?.on_download(progress::download());
        if let Some(folder) = flags.models.as_ref().filter(|folder| !folder.is_empty()) {
            options = options.with_models_dir(folder);
        }
        if let Some(url) = &flags.database {
            options = options.with_database(url);
            // A flag beats the environment.
            options.access.server = None;
        }
        let Access { server, org, user, allow_http, .. } = &mut options.access;
        *allow_http |= flags.allow_http;
        for (option, flag) in [(server, &flags.server), (org, &flags.org), (user, &flags.as_user)] {
            *option = flag.clone().or(option.take()).filter(|value| !value.is_empty());
        }
        let (output, opened, has_offered_link) = (Output { json: flags.json }, OnceCell::new(), Cell::new(false));
        Ok(Self {
            options,
            clock: clock()?,
            output,
            flags,
            opened,
            has_offered_link,
            may_create_project: Cell::new(false),
        })
    }

    /// Where requests go, wherever the working folder is.
    pub fn destination(&self) -> Result<Destination> {
        let destination = Destination::of(self.options.clone());
        match (self.flags.team, self.flags.local) {
            (true, _) => destination.team(),
            (_, true) => Ok(destination.own()),
            _ => Ok(destination),
        }
    }

    /// Where a command's requests go from the working folder.
    pub fn destination_here(&self) -> Result<Destination> {
        let Ok(folder) = std::env::current_dir() else { return self.destination() };
        self.destination()?.for_command_in(&folder)
    }

    /// Opened on first use, so that a command which needs no store makes none.
    pub fn api(&self) -> Result<&dyn Api> {
        if let Some(api) = self.opened.get() {
            return Ok(&**api);
        }
        let api = self.connect(&self.destination_here()?)?;
        Ok(&**self.opened.get_or_init(|| api))
    }

    pub fn connect(&self, destination: &Destination) -> Result<Arc<dyn Api>> {
        let api = sharing::connect(destination, ".".as_ref(), Surface::Cli, self.clock)?;
        // A server that is out of reach must not stop a command that does not need it.
        if destination.migrated_policy(self.clock).is_ok() {
            Spool::catch_up_all(destination, self.clock);
        }
        Ok(api)
    }

    /// The working folder, and the project if one is named.
    pub fn location(&self) -> Location {
        let location = std::env::current_dir().map(|folder| Location::of(&folder)).unwrap_or_default();
        location.in_project(self.flags.project.as_deref())
    }

    pub fn policy(&self) -> Result<Policy> {
        Policy::read(self.options.home())
    }

    pub fn change_policy<T>(&self, change: impl FnOnce(&mut Policy) -> T) -> Result<T> {
        self.options.create_home()?;
        Policy::change(self.options.home(), change)
    }

    /// The checkout around the working folder, for a command about its shared files.
    pub fn checkout(&self) -> Result<Checkout> {
        let destination = self.destination_here()?;
        if destination.is_named_server() {
            return Err(sharing::on_a_server());
        }
        Checkout::around(&destination, ".".as_ref())
            .ok_or_else(|| Error::invalid("This folder is not in a git repository.", "Run it inside one."))
    }

    pub fn workspace(&self) -> Result<Workspace> {
        Workspace::at(".".as_ref())
    }

    /// The scope that the flags name, or else the project around the working folder.
    pub fn scope(&self) -> Result<Option<String>> {
        if self.flags.global {
            return Ok(Some(GLOBAL.to_owned()));
        }
        if self.flags.project.is_some() || self.flags.all {
            return Ok(self.flags.project.clone());
        }
        Ok(self.project_here()?.map(|project| project.id))
    }

    /// The project around the working folder, which is registered if need be.
    pub fn project_here(&self) -> Result<Option<Project>> {
        let located = self.locate()?;
        if located.created || located.project.is_none() {
            self.offer_link(&located)?;
        }
        Ok(located.project)
    }

    /// For the commands that a user runs on finding their memories gone.
    pub fn repeat_link_offer(&self) -> Result<()> {
        if self.flags.global || self.flags.all || self.flags.project.is_some() {
            return Ok(());
        }
        self.offer_link(&self.locate()?)
    }

    fn locate(&self) -> Result<Located> {
        let (mut request, destination) = (self.workspace()?.locate_request(), self.destination()?);
        if self.flags.team {
            return Destination::of(self.options.clone()).locate_on_server(request, self.clock);
        }
        request.look_only = destination.is_named_server() && !self.may_create_project.get();
        self.api()?.locate(request)
    }

    /// As [`Self::one_scope`], for a command that saves. Only such a command makes a project on a named server.
    pub fn scope_to_save_in(&self) -> Result<Option<String>> {
        self.may_create_project.set(true);
        self.one_scope()
    }

    fn offer_link(&self, located: &Located) -> Result<()> {
        if !self.has_offered_link.replace(true)
            && let Some(offer) = self.destination()?.link_offer(self.api()?, &self.location(), located)
        {
            self.output.note(&offer);
        }
        Ok(())
    }

    /// As [`Self::scope`], for a command that cannot work on every scope at once.
    pub fn one_scope(&self) -> Result<Option<String>> {
        if self.flags.all {
            let hint = "Pass --project NAME or --global instead.";
            return Err(Error::new(
                Code::MemoryScopeRequired,
                "This command needs one scope; --all is a read-only view.",
                hint,
            ));
        }
        self.scope()
    }

    /// The citations in `scope`, or with `--all` in any, whose files have changed or gone.
    pub fn outdated(&self, scope: Option<&str>) -> Result<Vec<Citation>> {
        let (api, workspace) = (self.api()?, self.workspace()?);
        let mut outdated = workspace.outdated(api, scope)?;
        let projects = if self.flags.all { projects(api)? } else { Vec::new() };
        for project in projects.iter().filter(|project| !project.folders.is_empty()) {
            outdated.extend(workspace.outdated(api, Some(&project.id))?);
        }
        Ok(outdated)
    }

    pub fn period(&self, flag: &str, written: Option<&str>) -> Result<Option<Period>> {
        let read = |written| self.own_day(written).map_or_else(|| time::parse_relative(written, self.clock.now()), Ok);
        written.map(read).transpose().map_err(|error| error.within(flag))
    }

    /// `--since` and `--until` for the engine, which may be on a server and does not know when this user's days begin.
    pub fn in_own_days(&self, since: Option<String>, until: Option<String>) -> (Option<String>, Option<String>) {
        (
            since.map(|since| self.own_day(&since).map_or(since, |day| day.start.to_string())),
            until.map(|until| self.own_day(&until).map_or(until, |day| day.end.to_string())),
        )
    }

    fn own_day(&self, written: &str) -> Option<Period> {
        time::named_day(written, self.clock.now(), &jiff::tz::TimeZone::system())
    }
}

fn clock() -> Result<Clock> {
    let Some(written) = std::env::var("LOREBOOK_NOW").ok().filter(|written| !written.is_empty()) else {
        return Ok(Clock::System);
    };
    let now = time::parse(&written)
        .map_err(|error| Error::new(Code::InvalidSetting, error.message, error.hint).within("LOREBOOK_NOW"))?;
    Ok(Clock::Fixed(now.start))
}
