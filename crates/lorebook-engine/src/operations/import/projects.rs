//! Storing one imported project.

use lorebook_api::{Folder, Project, Result};
use lorebook_core::{digest, names};

use super::Importer;
use crate::ids::new_id;
use crate::operations::projects::free_name;
use crate::rights;

impl Importer<'_> {
    /// A project that is here already stays as it is. A name alone shows that only if no folder says otherwise.
    pub(super) fn take_project(&mut self, mut project: Project) -> Result<()> {
        let name_there = std::mem::take(&mut project.name);
        project.name = names::project(&name_there)?;
        let folders_here = if self.restore { self.remove_placeholders(&project)? } else { Vec::new() };
        let journal = &self.journal;
        let keyed = project.key.as_deref().map(|key| journal.project_keyed(key)).transpose()?.flatten();
        let namesake = journal.project_named(&project.name)?;
        let is_another = |other: &Project| other.key != project.key || other.is_another_repository_than(&project);
        let same = journal.project(&project.scope())?.or(keyed).or(namesake.filter(|other| !is_another(other)));
        project.name = same.as_ref().map_or_else(|| free_name(journal, &project.name), |same| Ok(same.name.clone()))?;
        if project.name.to_lowercase() != name_there.to_lowercase() {
            if same.is_none() {
                let name = &project.name;
                self.report
                    .warnings
                    .push(format!("Another project is called {name_there}, so the export's is {name}."));
            }
            self.report.renamed.insert(name_there, project.name.clone());
        }
        if same.is_some() {
            return Ok(());
        }
        rights::require_every_project(self.cx, "Creating a project")?;
        if !digest::is_id('p', &project.id) {
            project.id = new_id('p')?;
        }
        for folder in std::mem::take(&mut project.folders) {
            if self.restore && journal.project_at(&folder.path)?.is_none() && journal.project_of(&folder)?.is_none() {
                project.folders.push(folder);
            }
        }
        project.folders.extend(folders_here);
        journal.put_project(&project)
    }

    /// Running any command in a repository registers it. That empty project gives way to the one being restored, and
    /// leaves it its folders.
    fn remove_placeholders(&mut self, project: &Project) -> Result<Vec<Folder>> {
        let journal = &self.journal;
        if !digest::is_id('p', &project.id) || project.key.is_some() || journal.project(&project.scope())?.is_some() {
            return Ok(Vec::new());
        }
        let is_placeholder = |other: &Project| -> Result<bool> {
            let is_registered =
                other.key.is_none() && other.folders.len() == 1 && !other.is_another_repository_than(project);
            Ok(is_registered
                && journal.count_in_scope(&other.scope())? == 0
                && !journal.is_used_by_others(&other.scope())?)
        };
        let namesake = journal.project_named(&project.name)?;
        let mut placeholders = Vec::from_iter(namesake.filter(|other| !other.is_another_repository_than(project)));
        if !placeholders.first().map_or(Ok(true), is_placeholder)? {
            return Ok(Vec::new());
        }
        for folder in &project.folders {
            match journal.project_at(&folder.path)? {
                Some(other) if !placeholders.contains(&other) && is_placeholder(&other)? => placeholders.push(other),
                _ => {}
            }
        }
        for other in &placeholders {
            self.journal.carry_over(&other.scope(), &project.scope())?;
            self.journal.writer.delete_project(&other.scope())?;
        }
        Ok(placeholders.into_iter().flat_map(|other| other.folders).collect())
    }
}
