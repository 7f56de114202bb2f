//! What a page is drawn from, and the frame that every page has around it.

use std::path::PathBuf;

use lorebook_api::{
    Api, Caller, Citation, Error, ListProjects, Memory, Project, Result, Role, Show, Timestamp, Whoami, build,
};
use lorebook_core::record::GLOBAL;
use lorebook_workspace::Workspace;

use crate::link::{Fields, Link};
use crate::notice::Notice;
use crate::{Checkouts, Request, words};

/// How many projects the scope menu offers. The first page lists the rest.
const PROJECTS_IN_MENU: usize = 20;

/// Each section's path, name and icon.
const SECTIONS: &[(&str, &str, &str)] = &[
    ("/overview", "Overview", "home"),
    ("/memories", "Memories", "book"),
    ("/context", "Context", "context"),
    ("/sessions", "Sessions", "chat"),
    ("/insights", "Insights", "bulb"),
    ("/review", "Review", "scales"),
    ("/activity", "Activity", "pulse"),
    ("/audit", "Audit log", "clock"),
];

/// One request, for one caller.
#[derive(Clone)]
pub struct Visit<'a> {
    pub api: &'a dyn Api,
    pub now: Timestamp,
    pub workspace: Option<&'a Workspace>,
    pub checkouts: &'a dyn Checkouts,
    pub here: Link,
    /// What was posted. A page sees it only after a refusal.
    pub form: Fields,
    pub notice: Option<Notice>,
    pub refusal: Option<Error>,
}

impl<'a> Visit<'a> {
    pub fn new(api: &'a dyn Api, request: &Request<'a>) -> Self {
        let Request { now, workspace, checkouts, .. } = *request;
        let here = Link { path: "/", query: Fields::parse(request.query.as_bytes()) };
        Self { api, now, workspace, checkouts, here, form: Fields::default(), notice: None, refusal: None }
    }

    /// The same caller's visit to `link`.
    pub fn at(&self, link: Link) -> Self {
        let (notice, here) = (Notice::in_address(&link.query), Notice::removed_from(&link));
        Self { notice, here, form: Fields::default(), refusal: None, ..*self }
    }

    pub fn query(&self) -> &Fields {
        &self.here.query
    }

    pub fn scope(&self) -> Option<String> {
        self.query().text("scope")
    }

    pub fn cursor(&self) -> Option<String> {
        self.query().text("cursor")
    }

    /// Another page of this scope.
    pub fn to(&self, path: &'static str) -> Link {
        Link::to(path).with("scope", self.query().get("scope"))
    }

    /// The project's folder, if it is in a git repository on the caller's own disk.
    pub fn checkout(&self) -> Result<Option<PathBuf>> {
        let root = self.workspace.map(|workspace| workspace.root_of(self.api, self.scope().as_deref())).transpose()?;
        Ok(root.flatten().filter(|root| Workspace::at(root).is_ok_and(|there| there.repository().is_some())))
    }

    /// Calls `look` with a visit that also sees the memories in the checkout's files, as an agent there does.
    pub fn as_agent<T>(&self, look: impl FnOnce(&Visit<'_>) -> Result<T>) -> Result<T> {
        let api = self.checkout()?.map(|folder| self.checkouts.connect(&folder)).transpose()?.flatten();
        look(&Visit { api: api.as_deref().unwrap_or(self.api), ..self.clone() })
    }

    /// The scope's citations whose files have changed or gone.
    pub fn outdated(&self) -> Result<Vec<Citation>> {
        self.workspace.map_or(Ok(Vec::new()), |workspace| workspace.outdated(self.api, self.scope().as_deref()))
    }

    /// A memory's citations as the files are now, if they can be read from here.
    pub fn cite_again(&self, memory: &Memory) -> Result<Option<Vec<Citation>>> {
        self.workspace
            .map(|workspace| workspace.cite_again(self.api, self.scope().as_deref(), &memory.cites))
            .transpose()
    }

    /// One memory. Looking at it here is no use of it.
    pub fn memory(&self, id: &str) -> Result<Memory> {
        let request = build!(Show { scope: self.scope(), refs: vec![id.to_owned()], peek: true });
        Ok(self.api.show(request)?.memories.pop().unwrap_or_default())
    }

    pub fn frame(&self) -> Frame<'_> {
        // A store that cannot answer this fails the page's own request too, which reports it.
        let listed = self.api.list_projects(build!(ListProjects { limit: Some(PROJECTS_IN_MENU) })).unwrap_or_default();
        let asked = self.query().get("scope").trim();
        let known =
            listed.projects.iter().find(|project| project.id == asked || project.name.eq_ignore_ascii_case(asked));
        let scope = known.map_or(asked, |project| &project.name).to_owned();
        let caller = self.api.whoami(Whoami::default()).unwrap_or_default();
        Frame { visit: self, scope, projects: listed.projects, caller }
    }
}

/// What `layout.html` and the shared macros need.
pub struct Frame<'a> {
    pub visit: &'a Visit<'a>,
    /// Empty until one has been chosen.
    pub scope: String,
    pub projects: Vec<Project>,
    pub caller: Caller,
}

pub struct Section {
    pub link: Link,
    pub name: &'static str,
    pub icon: &'static str,
    pub is_current: bool,
}

impl Frame<'_> {
    pub fn to(&self, path: &'static str) -> Link {
        self.visit.to(path)
    }

    pub fn here(&self) -> &Link {
        &self.visit.here
    }

    /// A field of this page's address.
    pub fn asked(&self, name: &str) -> &str {
        self.visit.query().get(name)
    }

    /// What a refused form about `id` held in a field, or else `otherwise`.
    pub fn typed<'t>(&'t self, id: &str, name: &str, otherwise: &'t str) -> &'t str {
        if self.was_refused(id, name) { self.visit.form.get(name) } else { otherwise }
    }

    pub fn was_refused(&self, id: &str, name: &str) -> bool {
        self.visit.form.get("id") == id && self.visit.form.has(name)
    }

    pub fn memory(&self, id: &str) -> Link {
        self.to("/memories/show").with("id", id)
    }

    pub fn session(&self, id: &str) -> Link {
        self.to("/sessions/show").with("id", id)
    }

    pub fn sections(&self) -> Vec<Section> {
        let section =
            |&(path, name, icon)| Section { link: self.to(path), name, icon, is_current: path == self.section_path() };
        SECTIONS.iter().map(section).collect()
    }

    /// This section in another scope.
    pub fn in_scope(&self, scope: &str) -> Link {
        // A new memory's draft comes along.
        let path = if self.here().path == "/memories/new" { self.here().path } else { self.section_path() };
        Link::to(path).with("scope", scope)
    }

    /// The rule that keeps Lorebook out of this project's folder, if there is one.
    pub fn rule_against(&self) -> Option<String> {
        let folder = self.visit.checkout().ok().flatten().filter(|_| !self.scope.is_empty() && !self.is_global())?;
        self.visit.checkouts.rule_against(&folder)
    }

    pub fn can_write(&self) -> bool {
        self.caller.role != Role::Reader
    }

    /// Whether the login is limited to some projects.
    pub fn is_limited(&self) -> bool {
        self.caller.token.as_ref().is_some_and(|token| token.projects.is_some())
    }

    pub fn is_global(&self) -> bool {
        self.scope.eq_ignore_ascii_case(GLOBAL)
    }

    /// Whether something of `scope` is only inherited here, and so cannot be changed from here.
    pub fn inherits(&self, scope: &str) -> bool {
        scope == GLOBAL && !self.is_global()
    }

    pub fn ago(&self, time: &Timestamp) -> String {
        words::relative(*time, self.visit.now)
    }

    fn section_path(&self) -> &'static str {
        SECTIONS.iter().map(|(path, ..)| *path).find(|path| self.here().path.starts_with(path)).unwrap_or("/overview")
    }
}
