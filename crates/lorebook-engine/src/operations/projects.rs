use lorebook_api::{
    Code, CreateProject, DeleteProject, Error, Folder, GetProject, ListProjects, Project, ProjectCreated,
    ProjectDeleted, ProjectFound, ProjectRenamed, Projects, RenameProject, Result, Role, build,
};
use lorebook_core::{Remedy, digest, names, text};
use lorebook_store::{Durability, LockScope, Reader, Writer};

use super::forget::scrub;
use crate::ids::new_id;
use crate::journal::Journal;
use crate::op_context::OpContext;
use crate::paging::{cut, page_size};
use crate::rights;
use crate::scope::{self, find_project};

const PAGE: usize = 200;
const KEY_BYTES: usize = 1_024;
const PATH_BYTES: usize = 2_048;

pub fn create_project(cx: &OpContext<'_>, request: CreateProject) -> Result<ProjectCreated> {
    if request.key.as_ref().is_some_and(|key| !(1..=KEY_BYTES).contains(&key.len())) {
        return Err(Error::invalid("The project's key is empty or too long.", "Use 1 to 1,024 bytes."));
    }
    let writer = cx.write_locking(Durability::Full, LockScope::NewProjects)?;
    if let Some(project) = request.key.as_deref().map(|key| writer.project_keyed(key)).transpose()?.flatten() {
        return Ok(build!(ProjectCreated { project, created: false }));
    }
    rights::require_every_project(cx, "Creating a project")?;
    let name = match (request.name, &request.key) {
        // A key is often an end user's id, which should not show in a list of names.
        (None, Some(key)) => free_name(&writer, &format!("keyed-{}", digest::short(key)))?,
        (name, _) => untaken(&writer, &name.unwrap_or_default(), None)?,
    };
    let project = add_project(cx, &writer, name, request.key, Vec::new())?;
    writer.commit().map(|()| build!(ProjectCreated { project, created: true }))
}

pub fn get_project(cx: &OpContext<'_>, request: GetProject) -> Result<ProjectFound> {
    let reader = cx.read()?;
    let scope = scope::for_read(cx, &reader, request.scope.as_deref(), None)?.scope;
    Ok(build!(ProjectFound { project: reader.project(&scope.id)? }))
}

pub fn list_projects(cx: &OpContext<'_>, request: ListProjects) -> Result<Projects> {
    let size = page_size(request.limit, PAGE)?;
    let mut projects = cx.read()?.projects(request.cursor.as_deref().unwrap_or_default(), size + 1)?;
    let next = cut(&mut projects, size, |project| project.name.clone());
    Ok(build!(Projects { projects, next }))
}

pub fn rename_project(cx: &OpContext<'_>, request: RenameProject) -> Result<ProjectRenamed> {
    rights::require_every_project(cx, "Renaming a project")?;
    let writer = cx.write(Durability::Full)?;
    let mut project = find_project(&writer, &request.project)?;
    project.name = untaken(&writer, &request.name, Some(&project.id))?;
    writer.put_project(&project)?;
    writer.commit().map(|()| build!(ProjectRenamed { project }))
}

pub fn delete_project(cx: &OpContext<'_>, request: DeleteProject) -> Result<ProjectDeleted> {
    let mut writer = Journal::begin(cx, lorebook_api::Action::Erase, None)?;
    let project = find_project(&writer, &request.project)?;
    if writer.is_used_by_others(&project.scope())? {
        rights::require(cx, Role::Admin, "Deleting a project that others use")?;
    }
    if !request.erase && writer.count_in_scope(&project.scope())? > 0 {
        return Err(Error::with_remedy(
            Code::ProjectNotEmpty,
            format!("The project {} still has memories.", project.name),
            Remedy::ExportThenErase,
        ));
    }
    let erased = writer.delete_project(&project.scope())?;
    writer.commit()?;
    let (pending, warnings) = scrub(cx);
    Ok(build!(ProjectDeleted { project, erased, pending, warnings }))
}

pub(super) fn add_project(
    cx: &OpContext<'_>,
    writer: &Writer<'_>,
    name: String,
    key: Option<String>,
    folders: Vec<Folder>,
) -> Result<Project> {
    let project = build!(Project { id: new_id('p')?, name, key, created_at: cx.now, folders });
    writer.put_project(&project).map(|()| project)
}

pub fn check_folder(folder: &Folder) -> Result<()> {
    if folder.remote.iter().chain(&folder.marker).chain([&folder.path]).all(|part| part.len() <= PATH_BYTES) {
        return Ok(());
    }
    Err(Error::with_remedy(
        Code::InvalidInput,
        "The folder's path or remote is over 2,048 bytes.",
        Remedy::NameTheProject,
    ))
}

/// `typed` as a name that no project but `own` has.
fn untaken(reader: &Reader<'_>, typed: &str, own: Option<&str>) -> Result<String> {
    let name = names::project(typed)?;
    match reader.project_named(&name)?.filter(|holder| Some(holder.id.as_str()) != own) {
        Some(holder) => {
            let message = format!("There is already a project named {}.", holder.name);
            Err(Error::new(Code::ProjectNameTaken, message, "Use that one, or choose another name."))
        }
        None => Ok(name),
    }
}

/// `wanted`, numbered if need be.
pub fn free_name(reader: &Reader<'_>, wanted: &str) -> Result<String> {
    for name in names::variants(if text::is_blank(wanted) { "project" } else { wanted }) {
        if names::project(&name).is_ok() && reader.project_named(&name)?.is_none() {
            return Ok(name);
        }
    }
    Err(Error::new(Code::ProjectNameTaken, "Every form of the name is taken.", "Choose another name."))
}
