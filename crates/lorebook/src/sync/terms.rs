//! What the local policy lets travel, in either direction.

use std::collections::BTreeSet;

use lorebook_api::{Project, Result};
use lorebook_core::digest;
use lorebook_core::sync::{Entry, ProjectRef};
use lorebook_engine::Local;
use lorebook_workspace::policy::{Location, Policy, Switch, Target};
use serde_json::json;

use super::Setup;
use crate::destination::projects;

pub struct Terms {
    policy: Policy,
    turns: bool,
    /// The ids of the projects here, with the remotes of their folders, each with whether it stays on this machine.
    known: BTreeSet<(String, bool)>,
    pub digest: String,
}

impl Terms {
    pub fn of(setup: &Setup, policy: Policy, store: &Local) -> Result<Self> {
        let mut known = BTreeSet::new();
        for project in projects(store)?.into_iter().filter(|project| !project.folders.is_empty()) {
            let stays = stays_here(&policy, &project);
            let remotes = project.folders.into_iter().filter_map(|folder| folder.remote);
            known.extend(remotes.chain([project.id]).map(|name| (name, stays)));
        }
        // Under a rule, a project may only come to be allowed once it has a folder here.
        let ruled = policy.rules_in_force().next().map(|_| &known);
        let digest = digest::short(&json!([setup.folder, setup.turns, policy, ruled]).to_string());
        Ok(Self { policy, turns: setup.turns, known, digest })
    }

    /// An erasure always travels, as it holds no text and must reach every copy.
    pub fn admit(&self, entry: &Entry) -> bool {
        (self.turns || !entry.is_talk()) && entry.projects().all(|project| self.admit_project(project))
    }

    fn admit_project(&self, project: &ProjectRef) -> bool {
        let is_known = |stays| {
            project
                .remote
                .as_deref()
                .into_iter()
                .chain([&*project.id])
                .any(|name| self.known.contains(&(name.to_owned(), stays)))
        };
        if is_known(true) || is_known(false) {
            return !is_known(true);
        }
        let remote = project.remote.as_deref().and_then(|remote| Target::remotes(remote).ok());
        let location = remote.as_ref().map(Location::inside).unwrap_or_default().in_project(Some(&project.name));
        self.policy.allows(Switch::Lorebook, &location)
    }
}

fn stays_here(policy: &Policy, project: &Project) -> bool {
    let stays =
        |location: &Location| !policy.allows(Switch::Lorebook, location) || !policy.projects_at(location).is_empty();
    Location::of_project(project).iter().any(stays)
}
