use std::collections::HashSet;

use lorebook_api::{Action, Code, Error, Project, Result, Surface, Undo, Undone, build};
use lorebook_core::history::Revision;
use lorebook_core::{Record, text, validation};
use lorebook_store::{ChangeFilter, LoggedChange, Reader};

use super::history::present_change;
use super::link::undo_link;
use super::projects::free_name;
use crate::journal::Journal;
use crate::op_context::OpContext;
use crate::rights;
use crate::scope::{self, Scope};

/// Revisions reversed in one transaction. Only an import has more, and it was not atomic either.
const BATCH: usize = 2_000;
const EVERYWHERE: ChangeFilter<'static> = ChangeFilter { scope: None, memory: None };

pub fn undo(cx: &OpContext<'_>, request: Undo) -> Result<Undone> {
    let situation = scope::for_write(cx, request.scope.as_deref(), request.session.as_deref())?;
    let mut journal = Journal::begin(cx, Action::Undo, situation.session_id)?;
    let mut target = change_to_undo(cx, &journal, &situation.scope, request.change.as_deref())?;
    journal.change.undoes = Some(target.change.id.clone());
    if journal.count_revisions(&target, &EVERYWHERE)? > BATCH {
        let change = journal.change.clone();
        drop(journal);
        check_reversible(cx, &cx.read()?, &target)?;
        journal = Journal::resume(cx, change)?;
    }

    if target.change.action == Action::Import {
        journal.drop_bookmarks()?;
    }
    undo_link(cx, &journal, &target.change.id)?;

    let (mut before, mut any_is_left) = (i64::MAX, journal.earlier_link(&target.change.id)?.is_some());
    loop {
        let revisions = journal.revisions(&target, &EVERYWHERE, before, BATCH)?;
        any_is_left |= revisions.iter().any(|(_, revision)| revision.after.is_some());
        revisions.iter().try_for_each(|(_, revision)| reverse(cx, &mut journal, revision))?;
        let Some((last, _)) = revisions.get(BATCH - 1) else { break };
        before = *last;
        let change = journal.change.clone();
        journal.commit()?;
        journal = Journal::resume(cx, change)?;
    }

    if !any_is_left {
        let message = format!("All that the change {} touched has been erased.", target.change.id);
        return Err(Error::invalid(message, "An erasure cannot be undone, so there is nothing to put back."));
    }
    let id = journal.change.id.clone();
    journal.put_change(&journal.change)?;
    // Its author's private part is still theirs to undo.
    if !journal.stands_out_of_sight(&target)? {
        journal.set_undone_by(&target.change.id, Some(&id))?;
    }
    reinstate(&journal, target.change.undoes.clone())?;
    target.change.undone_by = Some(id.clone());
    let undone = present_change(cx, &journal, target, &EVERYWHERE)?;
    journal.commit()?;
    Ok(build!(Undone { undone, change: Some(id) }))
}

fn change_to_undo(cx: &OpContext<'_>, reader: &Reader<'_>, scope: &Scope, id: Option<&str>) -> Result<LoggedChange> {
    let here = ChangeFilter { scope: Some(&scope.id), memory: None };
    let not_found =
        |message: String| Error::new(Code::ChangeNotFound, message, "`lorebook history` lists the changes.");
    let entry = match id {
        Some(id) => match reader.change(id.trim())? {
            Some(entry) if reader.count_revisions(&entry, &here)? > 0 => entry,
            _ => return Err(not_found(format!("There is no change {:?} in {}.", text::clip(id, 40), scope.name))),
        },
        None => {
            let mut before = i64::MAX;
            loop {
                let nothing = || not_found(format!("There is nothing to undo in {}.", scope.name));
                let entry = reader.change_before(&here, before)?.ok_or_else(nothing)?;
                if entry.change.is_explicit()
                    && entry.change.undone_by.is_none()
                    && (entry.change.surface != Surface::Mcp || cx.surface == Surface::Mcp)
                    && entry.change.actor == cx.identity.user
                {
                    break entry;
                }
                before = entry.seq;
            }
        }
    };
    if let Some(undo) = &entry.change.undone_by {
        let hint = format!("`lorebook undo {undo}` would make it stand again.");
        return Err(Error::new(
            Code::MemoryVersionConflict,
            format!("The change {} has been undone already.", entry.change.id),
            hint,
        ));
    }
    if entry.change.action == Action::Erase {
        return Err(Error::invalid(
            "An erasure cannot be undone.",
            "To undo an earlier change, name it: `lorebook undo CHANGE`.",
        ));
    }
    Ok(entry)
}

/// Finds a conflict or a refusal before any batch has been committed.
fn check_reversible(cx: &OpContext<'_>, reader: &Reader<'_>, target: &LoggedChange) -> Result<()> {
    let mut checked = HashSet::new();
    let mut before = i64::MAX;
    loop {
        let revisions = reader.revisions(target, &EVERYWHERE, before, BATCH)?;
        let Some((last, _)) = revisions.last() else { return Ok(()) };
        before = *last;
        for (_, revision) in revisions.iter().filter(|(_, revision)| checked.insert(revision.memory.clone())) {
            if let Some((current, reversed)) = reversal(reader, revision)? {
                rights::check_change(cx, Some(&current), Some(&reversed))?;
            }
        }
    }
}

/// Whether an undo would meet a conflict in these revisions of one change, given newest first.
pub fn is_overtaken(reader: &Reader<'_>, revisions: &[(i64, Revision)]) -> Result<bool> {
    let mut checked = HashSet::new();
    for (_, revision) in revisions.iter().filter(|(_, revision)| checked.insert(&revision.memory)) {
        match reversal(reader, revision) {
            Err(error) if error.code == Code::MemoryVersionConflict => return Ok(true),
            other => drop(other?),
        }
    }
    Ok(false)
}

fn reverse(cx: &OpContext<'_>, journal: &mut Journal<'_>, revision: &Revision) -> Result<()> {
    let Some((current, reversed)) = reversal(journal, revision)? else { return Ok(()) };
    if reversed.is_live() {
        validation::check_length(&reversed, &cx.settings.limits)?;
    }
    if !reversed.is_global() && journal.project_name(&reversed.scope)?.is_none() {
        // Linking removed the project that the memory came from, and the folder was another user's.
        let (id, name) = (reversed.scope.to_string(), free_name(journal, "unlinked")?);
        journal.put_project(&build!(Project { id, name, created_at: cx.now }))?;
    }
    journal.update(&current, reversed).map(drop)
}

/// Makes a change stand again, now that its undoing is undone. If it is an undo itself, what it undid is undone once
/// more, and so on down the chain.
fn reinstate(journal: &Journal<'_>, mut next: Option<String>) -> Result<()> {
    // A restored export may hold any history, even one that loops.
    let mut before = i64::MAX;
    let mut earlier = |id: Option<String>| -> Result<Option<LoggedChange>> {
        let entry = id.map(|id| journal.change(&id)).transpose()?.flatten();
        Ok(entry.filter(|entry| entry.seq < std::mem::replace(&mut before, entry.seq)))
    };
    while let Some(LoggedChange { change: standing, .. }) = earlier(next)? {
        journal.set_undone_by(&standing.id, None)?;
        let Some(undone) = earlier(standing.undoes)? else { break };
        if !journal.stands_out_of_sight(&undone)? {
            journal.set_undone_by(&undone.change.id, Some(&standing.id))?;
        }
        next = undone.change.undoes;
    }
    Ok(())
}

/// A memory as it is and as it would be without `revision`, unless it has been erased or has been put back already.
fn reversal(reader: &Reader<'_>, revision: &Revision) -> Result<Option<(Record, Record)>> {
    let Some(current) = reader.memory(&revision.memory)? else { return Ok(None) };
    if let Some(reversed) = revision.reverse(&current) {
        return Ok(Some((current, reversed)));
    }
    // An undo that was cut short is finished by asking again.
    let latest = reader.change_before(&ChangeFilter { scope: None, memory: Some(&current.id) }, i64::MAX)?;
    if latest.is_some_and(|latest| latest.change.undoes.as_ref() == Some(&revision.change)) {
        return Ok(None);
    }
    let hint = format!("Undo the later change first: see `lorebook history {}`.", current.id);
    Err(Error::new(
        Code::MemoryVersionConflict,
        format!("The memory {} has been changed since.", current.label()),
        hint,
    ))
}
