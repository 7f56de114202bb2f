//! Noticing that a repository with a new project may be an older project, cloned, moved or renamed.

use std::path::Path;

use lorebook_api::{Api, CountMemories, ListProjects, Located, Project, build};

use crate::Workspace;

const PROJECTS_READ: usize = 1_000;

impl Workspace {
    /// What to tell the user, if the folder should perhaps be linked. It is only advice, so a failure gives none.
    pub fn link_offer(api: &dyn Api, located: &Located) -> Option<String> {
        if let Some(older) = &located.same_remote {
            let command = format!("`lorebook project link {older}`");
            return Some(format!(
                "This repository has the same remote as the project {older}. To share its memory, run {command}."
            ));
        }
        let own = located.project.as_ref().filter(|_| located.unused)?;
        let projects = api.list_projects(build!(ListProjects { limit: Some(PROJECTS_READ) })).ok()?.projects;
        let has_memories = |project: &&Project| {
            let counts = api.count_memories(build!(CountMemories { scope: Some(project.id.clone()) }));
            counts.is_ok_and(|counts| counts.total > counts.inherited)
        };
        let left_behind = projects.iter().filter(|other| may_have_become(other, own)).filter(has_memories);
        let Project { name, folders, .. } = left_behind.max_by_key(|project| project.created_at)?;
        Some(format!(
            "The folder of the project {name}, {}, has gone. If this is it, run `lorebook project link {name}`.",
            folders.first()?.path
        ))
    }
}

/// A renamed folder keeps its parent and a moved one its name. Without that, every deleted project would be offered.
fn may_have_become(older: &Project, newer: &Project) -> bool {
    let ([old], [new]) = (&older.folders[..], &newer.folders[..]) else { return false };
    let (from, to) = (Path::new(&old.path), Path::new(&new.path));
    (from.parent() == to.parent() || from.file_name() == to.file_name())
        && (old.remote.is_none() || old.remote == new.remote)
        && from.try_exists().is_ok_and(|exists| !exists)
}
