//! What the policy says of a stored project or session, when nothing is happening in any folder.

use lorebook_api::Project;

use super::{Location, Policy, Switch, Target};

impl Location {
    /// Everywhere that a project's sessions may have happened.
    pub fn of_project(project: &Project) -> Vec<Self> {
        let mut locations = Vec::new();
        for folder in &project.folders {
            locations.push(Self::of(folder.path.as_ref()));
            if !std::path::Path::new(&folder.path).exists() {
                locations.push(Self::inside(&Target::remembered(folder)));
            }
        }
        if locations.is_empty() {
            locations.push(Self::default());
        }
        locations.into_iter().map(|location| location.in_project(Some(&project.name))).collect()
    }
}

impl Policy {
    /// One folder that is off is enough to keep the whole project off.
    pub fn allows_project(&self, switch: Switch, project: &Project) -> bool {
        // A server has no rules, and no business with its users' paths.
        self.rules_in_force().next().is_none()
            || Location::of_project(project).iter().all(|location| self.allows(switch, location))
    }

    /// Whether a rule names this very session.
    pub fn is_session_off(&self, handle: &str) -> bool {
        self.rules_in_force().any(|rule| rule.target == Target::session(handle))
    }
}
