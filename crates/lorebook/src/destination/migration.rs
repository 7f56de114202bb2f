//! Copying into the policy, once for each store, the capture switches and the folders that the store holds.

use lorebook_api::{Api, ListProjects, Project, Result, Surface, SwitchCapture, Whoami, build};
use lorebook_core::digest;
use lorebook_engine::Clock;
use lorebook_workspace::policy::{Link, Policy, Target, Team};

use super::Destination;
use crate::hook::spool::Spool;

impl Destination {
    /// The policy, once it holds the switches of every store in use. Nothing may be captured before that.
    pub fn migrated_policy(&self, clock: Clock) -> Result<Policy> {
        let policy = Policy::read(self.options.home())?;
        if self.is_migrated_into(&policy) {
            return Ok(policy);
        }
        let stores = self.stores()?;
        stores.iter().filter(|store| !store.is_migrated_into(&policy)).try_for_each(|store| store.migrate(clock))?;
        Policy::read(self.options.home())
    }

    pub fn is_migrated_into(&self, policy: &Policy) -> bool {
        self.stores().is_ok_and(|stores| stores.iter().all(|store| policy.has_migrated(&store.key())))
    }

    fn key(&self) -> String {
        self.digest().unwrap_or_else(|| "home".to_owned())
    }

    fn migrate(&self, clock: Clock) -> Result<()> {
        let api = self.connect(Surface::Cli, clock)?;
        self.options.create_home()?;
        let subjects = api.switch_capture(build!(SwitchCapture { list: true }))?.switched_off;
        let mut team = None;
        if let Some(url) = self.server_url() {
            let caller = api.whoami(Whoami::default())?;
            Spool::of(self).note_owner(&[&url, &caller.organisation, &caller.user])?;
            team = Some(Team { url, organisation: caller.organisation });
        }
        let projects = if subjects.is_empty() && team.is_none() { Vec::new() } else { projects(&*api)? };
        let sessions =
            subjects.iter().filter(|subject| digest::is_id('s', subject)).map(|handle| Target::session(handle));
        let off = projects.iter().filter(|project| subjects.contains(&project.id));
        // A hook may name the project instead of standing in one of its folders.
        let named = off.clone().map(|project| Target::project(&project.name));
        let off =
            off.flat_map(|project| &project.folders).map(Target::remembered).chain(named).chain(sessions).collect();
        let offers = team.iter().flat_map(|team| projects.iter().flat_map(|project| offers(team, project))).collect();
        Policy::change(self.options.home(), |policy| policy.migrate(&self.key(), off, offers))
    }
}

/// A link for each of the project's folders that is on this disk.
fn offers(team: &Team, project: &Project) -> Vec<Link> {
    let folders = project.folders.iter().map(|folder| std::path::Path::new(&folder.path));
    let offer = |folder| Link {
        team: team.clone(),
        target: Target::folder(folder),
        project: project.id.clone(),
        name: project.name.clone(),
        is_offer: true,
    };
    folders.filter(|folder| folder.is_dir()).map(offer).collect()
}

pub fn projects(api: &dyn Api) -> Result<Vec<Project>> {
    let (mut projects, mut cursor) = (Vec::new(), None);
    loop {
        let page = api.list_projects(build!(ListProjects { cursor, limit: Some(1_000) }))?;
        projects.extend(page.projects);
        cursor = page.next;
        if cursor.is_none() {
            return Ok(projects);
        }
    }
}
