//! Linking a folder to a project, and bringing along what it had.

use lorebook_api::{Action, LinkProject, Load, Project, ProjectLinked, Result, Role};
use lorebook_core::{Record, names};
use lorebook_store::{LockScope, Reader};

use super::projects::{check_folder, free_name};
use crate::journal::Journal;
use crate::op_context::OpContext;
use crate::rights;
use crate::scope::find_project;

const BATCH: usize = 500;

pub fn link_project(cx: &OpContext<'_>, request: LinkProject) -> Result<ProjectLinked> {
    check_folder(&request.folder)?;
    // Only moving memories holds up the rest of the organisation.
    let mut journal = Journal::begin_in(cx, LockScope::NewProjects, Action::Link, None)?;
    let (mut target, mut earlier) = link_ends(cx, &journal, &request)?;
    if earlier.is_some() {
        drop(journal);
        journal = Journal::begin(cx, Action::Link, None)?;
        (target, earlier) = link_ends(cx, &journal, &request)?;
    }
    let mut linked = ProjectLinked::default();

    if let Some(earlier) = earlier {
        // The folder moves last, so that a link that was interrupted can be run again.
        journal = bring_all(cx, journal, &earlier, &target, &mut linked)?;
        if linked.moved > 0 {
            journal.note_earlier_link(&journal.change.id, &earlier)?;
        }
        if journal.count_in_scope(&earlier.scope())? == 0 {
            journal.writer.delete_project(&earlier.scope())?;
        }
    }
    journal.link_folder(&request.folder, &target.scope())?;
    linked.project = find_project(&journal, &target.id)?;
    linked.change = (linked.moved > 0).then(|| journal.change.id.clone());
    journal.commit().map(|_| linked)
}

/// Moves what `earlier` has to `target`. Every batch but the last is committed.
pub fn bring_all<'a>(
    cx: &'a OpContext<'a>,
    mut journal: Journal<'a>,
    earlier: &Project,
    target: &Project,
    linked: &mut ProjectLinked,
) -> Result<Journal<'a>> {
    loop {
        let batch = journal.oldest(&earlier.scope(), BATCH)?;
        batch.iter().try_for_each(|record| bring(&mut journal, record, target, linked))?;
        if batch.len() < BATCH {
            return journal.carry_over(&earlier.scope(), &target.scope()).map(|()| journal);
        }
        let change = journal.change.clone();
        journal.commit()?;
        journal = Journal::resume(cx, change)?;
    }
}

/// The project to link to, and the one whose memories come along, if any do.
fn link_ends(cx: &OpContext<'_>, reader: &Reader<'_>, request: &LinkProject) -> Result<(Project, Option<Project>)> {
    let target = find_project(reader, &request.project)?;
    let may_move = cx.identity.role() >= Role::Writer && cx.identity.projects().is_none();
    // A project with other folders or users, or an application's, has a life of its own and keeps its memories.
    let is_the_folders_own =
        |earlier: &Project| earlier.id != target.id && earlier.folders.len() == 1 && earlier.key.is_none();
    match reader.project_of(&request.folder)?.filter(is_the_folders_own) {
        Some(earlier) if may_move && !reader.is_used_by_others(&earlier.scope())? => Ok((target, Some(earlier))),
        _ => Ok((target, None)),
    }
}

/// Gives a folder back to the project that it had before `change`, if that was a link or the undoing of one.
pub fn undo_link(cx: &OpContext<'_>, journal: &Journal<'_>, change: &str) -> Result<()> {
    let Some(mut earlier) = journal.earlier_link(change)? else { return Ok(()) };
    rights::require_every_project(cx, "Undoing a link")?;
    for folder in &earlier.folders {
        if let Some(mut current) = journal.project_at(&folder.path)? {
            current.folders = vec![folder.clone()];
            journal.note_earlier_link(&journal.change.id, &current)?;
        }
    }
    earlier.name = journal.project_name(&earlier.scope())?.map_or_else(|| free_name(journal, &earlier.name), Ok)?;
    journal.put_project(&earlier)
}

/// Moves one memory. Nothing is refused, since the folder has nowhere else to keep it.
fn bring(journal: &mut Journal<'_>, record: &Record, target: &Project, linked: &mut ProjectLinked) -> Result<()> {
    let mut moved = Record { scope: target.scope(), ..record.clone() };
    for name in record.name.iter().filter(|_| record.is_live()).flat_map(|name| names::variants(name)) {
        if !journal.named(&target.scope(), &name)?.iter().any(Record::is_live) {
            moved.name = Some(name);
            break;
        }
    }
    if moved.name != record.name {
        linked.warnings.push(format!(
            "{} is now {}, because {} had that name.",
            record.label(),
            moved.label(),
            target.name
        ));
    }
    if !journal.has_room_for(&moved)? {
        linked.warnings.push(format!(
            "{} is now a `search` memory, because the `{}` tier is full.",
            moved.label(),
            moved.load
        ));
        moved.load = Load::Search;
    }
    linked.moved += 1;
    journal.update(record, moved).map(drop)
}
