//! A project that a link has merged into another is merged on every machine.

use lorebook_api::{Action, ProjectLinked, Result};
use lorebook_core::ScopeId;
use lorebook_core::sync::{Body, Entry, Mark, ProjectRef};
use lorebook_store::Reader;

use super::projects;
use crate::journal::Journal;
use crate::op_context::OpContext;
use crate::operations::link::bring_all;
use crate::scope::find_project;

pub fn key_of(project: &ScopeId) -> String {
    format!("move {project}")
}

pub fn changed(reader: &Reader<'_>, is_resending: bool) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for earlier in reader.earlier_links()? {
        let key = key_of(&earlier.scope());
        let is_due = reader.project(&earlier.scope())?.is_none() && (is_resending || reader.sync_mark(&key)?.is_none());
        let Some(folder) = earlier.folders.first().filter(|_| is_due) else { continue };
        let Some(target) = reader.project_of(folder)? else { continue };
        // Elsewhere, the folder's own remote still means the earlier project.
        let remote =
            reader.remotes_of(&target.scope())?.into_iter().find(|remote| Some(remote) != folder.remote.as_ref());
        let from = ProjectRef { remote: folder.remote.clone(), id: earlier.scope(), name: earlier.name, key: None };
        let project = Some(ProjectRef { id: target.scope(), name: target.name, key: target.key, remote });
        entries.push(Entry { key, project, body: Body::Moved { from } });
    }
    Ok(entries)
}

/// It may take several transactions, and is done again if it is cut short.
pub fn take(cx: &OpContext<'_>, from: &ProjectRef, to: &ProjectRef) -> Result<()> {
    let (mut journal, key) = (Journal::begin(cx, Action::Link, None)?, key_of(&from.id));
    if journal.sync_mark(&key)?.is_some() {
        return Ok(());
    }
    let target = find_project(&journal, &projects::scope_of(&journal, Some(to), cx.now)?)?;
    if let Some(earlier) = projects::find(&journal, from)?.filter(|earlier| earlier.id != target.id) {
        journal = bring_all(cx, journal, &earlier, &target, &mut ProjectLinked::default())?;
        journal.move_folders(&earlier.scope(), &target.scope())?;
        if !journal.is_used_by_others(&earlier.scope())? && journal.count_in_scope(&earlier.scope())? == 0 {
            journal.writer.delete_project(&earlier.scope())?;
        }
    }
    journal.put_sync_mark(&key, &Mark { moved_to: Some(target.scope()), ..Mark::default() })?;
    journal.commit_as_it_is().map(drop)
}
