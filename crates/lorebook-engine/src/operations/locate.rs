//! Finding the project that a folder belongs to, and registering a repository that has none.

use lorebook_api::{Folder, Load, Locate, Located, Project, Result, Role, Surface, Timestamp, build};
use lorebook_core::{names, text};
use lorebook_store::{Durability, LockScope, Reader};

use super::projects::{add_project, check_folder, free_name};
use crate::op_context::OpContext;

pub fn locate(cx: &OpContext<'_>, request: Locate) -> Result<Located> {
    let reader = cx.read()?;
    let known = known_project(&reader, &request)?;
    let since = cx.settings.retention.receipts_since(cx.now);
    let session = request.session.as_deref().map(|id| reader.session(id, since)).transpose()?.flatten();
    let started_in = session.map(|session| reader.project(&session.scope)).transpose()?.flatten();
    if started_in.is_some() && started_in.as_ref() != known.as_ref().map(|(project, _)| project) {
        return Ok(build!(Located { project: started_in }));
    }
    match (known, &request.repository) {
        (Some((mut project, folder)), Some(repository)) => {
            drop(reader);
            follow(cx, &mut project, &folder);
            described(&cx.read()?, project, folder, repository)
        }
        (Some((project, folder)), None) => Ok(build!(Located { project: Some(project), path: Some(folder.path) })),
        (None, Some(repository)) if may_register(cx, &request) => {
            drop(reader);
            register(cx, &request, repository)
        }
        (None, Some(repository)) => Ok(build!(Located { same_remote: same_remote(&reader, repository, "")? })),
        (None, None) => Ok(Located::default()),
    }
}

/// On a server, a project is the whole team's, and so is never made behind its user's back.
fn may_register(cx: &OpContext<'_>, request: &Locate) -> bool {
    let is_unasked = cx.identity.token.is_some() && matches!(cx.surface, Surface::Hook | Surface::Mcp);
    !request.look_only && !is_unasked && cx.identity.role() >= Role::Writer && cx.identity.projects().is_none()
}

/// Notes a repository's new path, remote or marker. If the store is busy, the next look does it.
fn follow(cx: &OpContext<'_>, project: &mut Project, folder: &Folder) {
    let stored =
        build!(Folder { path: folder.path.clone(), remote: folder.remote.clone(), marker: folder.marker.clone() });
    if stored.marker.is_none() || project.folders.contains(&stored) || check_folder(folder).is_err() {
        return;
    }
    let relink = || {
        let writer = cx.write_locking(Durability::Full, LockScope::NewProjects)?;
        writer.link_folder(&stored, &project.scope())?;
        let followed = writer.project(&project.scope())?;
        writer.commit().map(|()| followed)
    };
    if let Ok(Some(followed)) = relink() {
        *project = followed;
    }
}

fn register(cx: &OpContext<'_>, request: &Locate, repository: &Folder) -> Result<Located> {
    check_folder(repository)?;
    let writer = cx.write_locking(Durability::Full, LockScope::NewProjects)?;
    // Another process may have registered it while this one waited for the lock.
    if let Some(project) = writer.project_of(repository)?.or(known_project(&writer, request)?.map(|known| known.0)) {
        return Ok(build!(Located { project: Some(project), path: Some(repository.path.clone()) }));
    }
    if let Some(remote) = &repository.remote
        && let Some(synced) = writer.project_awaiting(remote)?
    {
        writer.stop_awaiting(remote)?;
        writer.link_folder(repository, &synced)?;
        let project = writer.project(&synced)?;
        writer.commit()?;
        return Ok(build!(Located { project, path: Some(repository.path.clone()) }));
    }
    let same_remote = same_remote(&writer, repository, "")?;
    let folder_name = repository.path.rsplit(['/', '\\']).next().unwrap_or_default();
    let folder_name = folder_name.strip_suffix(".git").unwrap_or(folder_name);
    let name = free_name(&writer, text::clip(&text::one_line(folder_name), names::LONGEST).trim())?;
    let mut folder = repository.clone();
    folder.created_at = None;
    let project = Some(add_project(cx, &writer, name, None, vec![folder])?);
    writer.commit()?;
    Ok(build!(Located { project, path: Some(repository.path.clone()), created: true, unused: true, same_remote }))
}

/// The project of the nearest folder that has one, and that folder as it is now.
fn known_project(reader: &Reader<'_>, request: &Locate) -> Result<Option<(Project, Folder)>> {
    let plain = Folder::default();
    for path in &request.paths {
        let folder = request.repository.as_ref().unwrap_or(&plain).part_at(path);
        if let Some(project) = reader.project_of(&folder)? {
            return Ok(Some((project, folder)));
        }
    }
    Ok(None)
}

fn described(reader: &Reader<'_>, project: Project, folder: Folder, repository: &Folder) -> Result<Located> {
    // Captures do not count: a hook stores them before the user has had time to take up an offer.
    let count = |load| reader.count_in_tier(&project.scope(), load, Timestamp::UNIX_EPOCH, Timestamp::UNIX_EPOCH);
    let unused = matches!(&project.folders[..], [only] if only.path == repository.path)
        && project.key.is_none()
        && count(Load::Always)? == 0
        && count(Load::Index)? == 0;
    let same_remote = if unused { same_remote(reader, repository, &project.id)? } else { None };
    Ok(build!(Located { project: Some(project), path: Some(folder.path), unused, same_remote }))
}

/// The name of the oldest project with the repository's remote, unless that is `own`.
fn same_remote(reader: &Reader<'_>, repository: &Folder, own: &str) -> Result<Option<String>> {
    let oldest = repository.remote.as_deref().map(|remote| reader.project_with_remote(remote)).transpose()?.flatten();
    Ok(oldest.filter(|project| project.id != own).map(|project| project.name))
}
