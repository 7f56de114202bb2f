//! Routing a hook's two calls. The team's server hears of a linked project and the session, but of no folder.

use lorebook_api::{HookAnswer, HookBegin, HookCommit, HookCommitted, HookSite, Locate, Result, build};

use super::router::Router;

impl Router {
    pub(super) fn begin(&self, mut request: HookBegin) -> Result<HookAnswer> {
        if !self.route(&mut request.site)? {
            return self.own.hook_begin(request);
        }
        let linked = request.site.linked.clone();
        let mut answer = self.begin_in_both(request)?;
        // A session that started in another project stays there.
        let scope = answer.located.project.as_ref().map(|project| project.id.clone()).or(linked);
        self.add_linked_folder(scope.as_deref(), &mut answer.cited.folders);
        Ok(answer)
    }

    /// Each part goes to its own store, since a folder may have been linked or unlinked while they were spooled.
    pub(super) fn commit(&self, mut request: HookCommit) -> Result<HookCommitted> {
        let restart = request.restart.take();
        let mut teams = build!(HookCommit { restart: restart.clone().filter(|_| self.is_teams(None) == Ok(true)) });
        let mut own = build!(HookCommit { restart });
        if let Some(mut delivered) = request.delivered {
            own.delivered = delivered.personal.take().map(|personal| *personal);
            let part = if self.is_teams(Some(&delivered.session.scope))? { &mut teams } else { &mut own };
            part.delivered = Some(delivered);
        }
        if !request.events.is_empty() {
            let part = if self.route(&mut request.site)? { &mut teams } else { &mut own };
            (part.site, part.events) = (request.site, request.events);
        }
        let send = |is_teams, part| {
            if part == HookCommit::default() {
                Ok(HookCommitted::default())
            } else {
                self.store(is_teams).hook_commit(part)
            }
        };
        let own = send(false, own);
        send(true, teams).and(own)
    }

    /// Whether `site` is the team's. If so, its folders give way to the project that they are linked to.
    fn route(&self, site: &mut HookSite) -> Result<bool> {
        if site.scope.is_none() {
            site.linked = self.linked_project(&site.locate)?.map(|project| project.id);
        }
        let is_teams = if site.scope.is_some() { self.is_teams(site.scope.as_deref())? } else { site.linked.is_some() };
        if is_teams {
            site.locate = build!(Locate { session: site.locate.session.take() });
        }
        Ok(is_teams)
    }
}
