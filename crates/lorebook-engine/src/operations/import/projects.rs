//! Storing one imported project.

use lorebook_api::{Folder, Project, Result};
use lorebook_core::{digest, names};

use super::Importer;
use crate::call::new_id;

impl Importer<'_> {
    /// A project that is here already, by id, key or name, stays as it is.
    pub(super) fn take_project(&mut self, mut project: Project) -> Result<()> {
        project.name = names::project(&project.name)?;
        let folders_here = if self.restore { self.remove_stand_ins(&project)? } else { Vec::new() };
        let journal = &self.journal;
        let has_key = project.key.as_deref().map(|key| journal.project_keyed(key)).transpose()?.flatten().is_some();
        if has_key || journal.project(&project.id)?.is_some() || journal.project_named(&project.name)?.is_some() {
            return Ok(());
        }
        self.call.require_every_project("Creating a project")?;
        if !digest::is_id('p', &project.id) {
            project.id = new_id('p')?;
        }
        for folder in std::mem::take(&mut project.folders) {
            if self.restore && journal.project_at(&folder.path)?.is_none() {
                project.folders.push(folder);
            }
        }
        project.folders.extend(folders_here);
        journal.put_project(&project)
    }

    /// Running any command in a repository registers it. That empty project gives way to the one being restored, and
    /// leaves it its folders.
    fn remove_stand_ins(&mut self, project: &Project) -> Result<Vec<Folder>> {
        let journal = &self.journal;
        if !digest::is_id('p', &project.id) || project.key.is_some() || journal.project(&project.id)?.is_some() {
            return Ok(Vec::new());
        }
        let is_stand_in = |other: &Project| -> Result<bool> {
            let is_registered = other.key.is_none() && other.folders.len() == 1;
            Ok(is_registered && journal.count_in_scope(&other.id)? == 0 && !journal.is_used_by_others(&other.id)?)
        };
        let mut stand_ins = Vec::from_iter(journal.project_named(&project.name)?);
        if !stand_ins.first().map_or(Ok(true), is_stand_in)? {
            return Ok(Vec::new());
        }
        for folder in &project.folders {
            match journal.project_at(&folder.path)? {
                Some(other) if !stand_ins.contains(&other) && is_stand_in(&other)? => stand_ins.push(other),
                _ => {}
            }
        }
        for other in &stand_ins {
            self.journal.carry_over(&other.id, &project.id)?;
            self.journal.writer.delete_project(&other.id)?;
        }
        Ok(stand_ins.into_iter().flat_map(|other| other.folders).collect())
    }
}
