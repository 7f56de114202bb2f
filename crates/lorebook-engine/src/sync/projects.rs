//! Recognising one project on two machines: by its id, by an application's key, or by its repository's remote.

use lorebook_api::{Project, Result, build};
use lorebook_core::sync::ProjectRef;
use lorebook_core::{ScopeId, Timestamp, digest};
use lorebook_store::{Reader, Writer};

use super::moves;
use crate::ids::new_id;
use crate::operations::projects::free_name;

pub fn reference(reader: &Reader<'_>, scope: &ScopeId) -> Result<Option<ProjectRef>> {
    let Some(Project { name, key, .. }) = reader.project(scope)? else { return Ok(None) };
    Ok(Some(ProjectRef { remote: reader.remotes_of(scope)?.into_iter().next(), id: scope.clone(), name, key }))
}

/// The project that `project` is here, or that it has been merged into.
pub fn find(reader: &Reader<'_>, ProjectRef { id, key, remote, .. }: &ProjectRef) -> Result<Option<Project>> {
    if let Some(known) = reader.project(id)? {
        return Ok(Some(known));
    }
    let keyed = key.as_deref().map(|key| reader.project_keyed(key)).transpose()?.flatten();
    let cloned = remote.as_deref().map(|remote| reader.project_with_remote(remote)).transpose()?.flatten();
    let moved_to = reader.sync_mark(&moves::key_of(id))?.and_then(|mark| mark.moved_to);
    Ok(keyed.or(cloned).or(moved_to.map(|id| reader.project(&id)).transpose()?.flatten()))
}

/// The scope that `project` is here. One that is new has no folder until its repository is cloned or linked.
pub fn scope_of(writer: &Writer<'_>, project: Option<&ProjectRef>, now: Timestamp) -> Result<ScopeId> {
    let Some(project @ ProjectRef { id, name, key, remote }) = project else { return Ok(ScopeId::GLOBAL.clone()) };
    if let Some(known) = find(writer, project)? {
        return Ok(known.scope());
    }
    let id = if digest::is_id('p', id) { id.clone() } else { ScopeId::new(new_id('p')?) };
    let name = free_name(writer, name)?;
    writer.put_project(&build!(Project { id: id.to_string(), name, key: key.clone(), created_at: now }))?;
    remote.iter().try_for_each(|remote| writer.await_clone(&id, remote))?;
    Ok(id)
}
