//! Sending each request to the team's server or to the own store, by the scope that it is about.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lorebook_api::*;
use lorebook_core::record::GLOBAL;
use lorebook_workspace::policy::{Link, Location, Policy, Team};

use super::Reach;

pub struct Router {
    pub(super) own: Arc<dyn Api>,
    pub(super) server: Arc<dyn Api>,
    team: Team,
    home: PathBuf,
    reach: Reach,
    cache: Mutex<RouteCache>,
}

#[derive(Default)]
struct RouteCache {
    /// By scope, whether it is the team's.
    scopes: HashMap<String, bool>,
    /// Where each linked project was found on this disk.
    folders: HashMap<String, Folder>,
    /// The change that an import is adding to in the own store, and on the server.
    changes: [Option<String>; 2],
}

impl Router {
    pub(super) fn new(own: Arc<dyn Api>, server: Arc<dyn Api>, team: Team, home: &Path, reach: Reach) -> Self {
        Self { own, server, team, home: home.to_owned(), reach, cache: Mutex::default() }
    }

    fn cache(&self) -> MutexGuard<'_, RouteCache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn store(&self, is_teams: bool) -> &dyn Api {
        if is_teams { &*self.server } else { &*self.own }
    }

    fn store_of(&self, scope: Option<&str>) -> Result<&dyn Api> {
        Ok(self.store(self.is_teams(scope)?))
    }

    pub(super) fn is_teams(&self, scope: Option<&str>) -> Result<bool> {
        let Some(scope) = scope else { return Ok(self.reach == Reach::Here) };
        let known = self.cache().scopes.get(scope).copied();
        match known {
            Some(is_teams) => Ok(is_teams),
            None if scope.trim().eq_ignore_ascii_case(GLOBAL) => Ok(false),
            None => {
                let is_teams = self.find(scope)?;
                self.cache().scopes.insert(scope.to_owned(), is_teams);
                Ok(is_teams)
            }
        }
    }

    fn find(&self, scope: &str) -> Result<bool> {
        let is_called = |name: &str| self.reach != Reach::Links && name.to_lowercase() == scope.to_lowercase();
        let is_meant = |link: &Link| !link.is_offer && (link.project == scope || is_called(&link.name));
        if Policy::read(&self.home)?.links_to(&self.team).any(is_meant) {
            return Ok(true);
        }
        if self.reach == Reach::Links {
            return Ok(false);
        }
        match self.own.get_project(build!(GetProject { scope: Some(scope.to_owned()) })) {
            Err(error) if error.code == Code::MemoryScopeUnknown => Ok(true),
            // The list is asked for, and not the name, which may be that of a private repository.
            own if own.clone()?.project.is_some_and(|project| is_called(&project.name)) => {
                Ok(super::migration::projects(&*self.server)?.iter().any(|project| is_called(&project.name)))
            }
            _ => Ok(false),
        }
    }

    /// The team's project that a request's folder is linked to, with that folder as its only one.
    pub(super) fn linked_project(&self, request: &Locate) -> Result<Option<Project>> {
        let location = request.paths.first().map(|path| Location::of(path.as_ref())).unwrap_or_default();
        let policy = Policy::read(&self.home)?;
        Ok(policy.link_at(&self.team, &location).filter(|(link, _)| !link.is_offer).map(|(link, path)| {
            let folder = build!(Folder { path: path.to_owned() });
            self.cache().folders.insert(link.project.clone(), folder.clone());
            build!(Project { id: link.project.clone(), name: link.name.clone(), folders: vec![folder] })
        }))
    }

    /// The server does not know a second clone or a renamed folder, whose files are the ones to check.
    pub(super) fn add_linked_folder(&self, scope: Option<&str>, folders: &mut Vec<Folder>) {
        folders.splice(..0, scope.and_then(|scope| self.cache().folders.get(scope).cloned()));
    }

    /// Makes a request about one memory, which in a team's project may be a personal global one.
    fn or_personal<T>(&self, scope: Option<String>, call: impl Fn(&dyn Api, Option<String>) -> Result<T>) -> Result<T> {
        let is_teams = self.is_teams(scope.as_deref())?;
        call(self.store(is_teams), scope).or_else(|error| match error.code {
            Code::MemoryNotFound if is_teams => call(&*self.own, Some(GLOBAL.to_owned()))
                .map_err(|own| if own.code == Code::MemoryNotFound { error } else { own }),
            _ => Err(error),
        })
    }
}

macro_rules! route {
    (by scope: $($name:ident($request:ident) -> $response:ident;)+) => {$(
        fn $name(&self, request: $request) -> Result<$response> {
            self.store_of(request.scope.as_deref())?.$name(request)
        }
    )+};
    (by memory: $($name:ident($request:ident) -> $response:ident;)+) => {$(
        fn $name(&self, request: $request) -> Result<$response> {
            self.or_personal(request.scope.clone(), |store, scope| {
                let mut request = request.clone();
                request.scope = scope;
                store.$name(request)
            })
        }
    )+};
    (by project: $($name:ident($request:ident) -> $response:ident;)+) => {$(
        fn $name(&self, request: $request) -> Result<$response> {
            self.store_of(Some(&request.project))?.$name(request)
        }
    )+};
    (by folder: $($name:ident($request:ident) -> $response:ident;)+) => {$(
        fn $name(&self, request: $request) -> Result<$response> {
            self.store_of(None)?.$name(request)
        }
    )+};
    (to the team: $($name:ident($request:ident) -> $response:ident;)+) => {$(
        fn $name(&self, request: $request) -> Result<$response> {
            self.store(self.reach != Reach::Links).$name(request)
        }
    )+};
}

impl Api for Router {
    route! { by scope:
        remember(Remember) -> Remembered;
        remember_batch(RememberBatch) -> RememberedBatch;
        forget_many(ForgetMany) -> ForgottenMany;
        consolidate(Consolidate) -> Consolidated;
        change_selection(ChangeSelection) -> SelectionChanged;
        count_memories(CountMemories) -> MemoryCounts;
        fading(GetFading) -> Fading;
        history(History) -> Changes;
        undo(Undo) -> Undone;
        capture(Capture) -> Captured;
        switch_capture(SwitchCapture) -> CaptureState;
        list_sessions(ListSessions) -> Sessions;
        stats(GetStats) -> Stats;
        status(GetStatus) -> Status;
        export(Export) -> Exported;
        maintain(Maintain) -> Maintained;
        review(Review) -> ReviewQueue;
        resolve(Resolve) -> Resolved;
        run_insights(RunInsights) -> InsightCounts;
        list_insights(ListInsights) -> Insights;
        show_insight(ShowInsight) -> Insight;
        suggest_insights(SuggestInsights) -> Insights;
        rate_insight(RateInsight) -> Insight;
        mark_insight(MarkInsight) -> Insight;
        remember_insight(RememberInsight) -> InsightRemembered;
    }
    route! { by memory:
        show(Show) -> Shown;
        edit(Edit) -> Changed;
        confirm(Confirm) -> Changed;
        forget(Forget) -> Forgotten;
        restore(Restore) -> Changed;
        why(Why) -> Explanation;
    }
    route! { by project:
        rename_project(RenameProject) -> ProjectRenamed;
        link_project(LinkProject) -> ProjectLinked;
        delete_project(DeleteProject) -> ProjectDeleted;
    }
    route! { by folder:
        get_session(GetSession) -> SessionSummary;
        show_session(ShowSession) -> Receipt;
        embed(Embed) -> Embedded;
        activity(GetActivity) -> Activity;
    }
    route! { to the team:
        create_project(CreateProject) -> ProjectCreated;
        list_projects(ListProjects) -> Projects;
        whoami(Whoami) -> Caller;
        create_login(CreateLogin) -> Login;
        create_token(CreateToken) -> TokenCreated;
        list_tokens(ListTokens) -> Tokens;
        revoke_token(RevokeToken) -> TokenRevoked;
        add_user(AddUser) -> UserAdded;
        list_users(ListUsers) -> Users;
        remove_user(RemoveUser) -> UserRemoved;
    }

    fn list(&self, request: List) -> Result<Listed> {
        if self.is_teams(request.scope.as_deref())? { self.list_both(request) } else { self.own.list(request) }
    }

    fn recall(&self, request: Recall) -> Result<Recalled> {
        if self.is_teams(request.scope.as_deref())? { self.recall_both(request) } else { self.own.recall(request) }
    }

    fn context(&self, request: GetContext) -> Result<Context> {
        if self.is_teams(request.scope.as_deref())? { self.context_of_both(request) } else { self.own.context(request) }
    }

    fn hook_begin(&self, request: HookBegin) -> Result<HookAnswer> {
        self.begin(request)
    }

    fn hook_commit(&self, request: HookCommit) -> Result<HookCommitted> {
        self.commit(request)
    }

    /// A server runs its own jobs.
    fn due_jobs(&self, request: GetDueJobs) -> Result<DueJobs> {
        self.own.due_jobs(request)
    }

    fn locate(&self, request: Locate) -> Result<Located> {
        let linked = self.linked_project(&request)?;
        let is_teams = linked.is_some();
        let located = match linked {
            None => self.own.locate(request)?,
            Some(linked) => build!(Located {
                path: linked.folders.first().map(|folder| folder.path.clone()),
                project: Some(linked)
            }),
        };
        self.cache().scopes.extend(located.project.iter().map(|project| (project.id.clone(), is_teams)));
        Ok(located)
    }

    fn get_project(&self, request: GetProject) -> Result<ProjectFound> {
        let scope = request.scope.clone();
        let mut found = self.store_of(scope.as_deref())?.get_project(request)?;
        found.project.iter_mut().for_each(|project| self.add_linked_folder(scope.as_deref(), &mut project.folders));
        Ok(found)
    }

    fn citations(&self, request: Citations) -> Result<Cited> {
        let scope = request.scope.clone();
        let mut cited = self.store_of(scope.as_deref())?.citations(request)?;
        self.add_linked_folder(scope.as_deref(), &mut cited.folders);
        Ok(cited)
    }

    /// Records that bring their own scopes stay on this machine.
    fn import(&self, mut request: Import) -> Result<Imported> {
        let is_teams = request.scope.is_some() && self.is_teams(request.scope.as_deref())?;
        if is_teams {
            request.bookmarks.clear();
        }
        request.change = request.change.and(self.cache().changes[usize::from(is_teams)].clone());
        let imported = self.store(is_teams).import(request)?;
        if imported.change.is_some() {
            self.cache().changes[usize::from(is_teams)].clone_from(&imported.change);
        }
        Ok(imported)
    }

    /// A bookmark does not say where its file went, so with any link, files are read anew.
    fn bookmarks(&self, request: GetBookmarks) -> Result<Bookmarks> {
        let has_links = Policy::read(&self.home)?.links_to(&self.team).any(|link| !link.is_offer);
        if has_links { Ok(Bookmarks::default()) } else { self.own.bookmarks(request) }
    }
}
