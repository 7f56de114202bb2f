use lorebook_api::{Action, BeforeAndAfter, Change, Changes, Error, History, Result, build};
use lorebook_core::{MemoryId, Record, digest};
use lorebook_store::{ChangeFilter, LoggedChange, Reader};

use crate::op_context::OpContext;
use crate::paging::{cut, page_size, position};
use crate::present;
use crate::scope::{self, Reach};

const PAGE: usize = 50;
const MEMORIES_SHOWN: usize = 20;

pub fn history(cx: &OpContext<'_>, request: History) -> Result<Changes> {
    let size = page_size(request.limit, PAGE)?;
    let mut before = position(request.cursor.as_deref())?.unwrap_or(i64::MAX);
    let reader = cx.read()?;
    let scope = scope::for_read(cx, &reader, request.scope.as_deref(), None)?.scope;
    let reach = if request.all { Reach::Anywhere } else { Reach::Inherited };
    let memory = match &request.reference {
        // An erased memory still has a history, without its text.
        Some(id)
            if digest::is_id('m', id)
                && reader.was_erased(
                    &Record { id: MemoryId::new(id), scope: scope.id.clone(), ..Record::default() },
                    false,
                )? =>
        {
            Some(MemoryId::new(id))
        }
        Some(reference) => Some(scope::find_memory(cx, &reader, &scope, reference, reach)?.id),
        None => None,
    };
    let filter = ChangeFilter { scope: Some(&scope.id).filter(|_| !request.all), memory: memory.as_ref() };

    let mut entries = Vec::new();
    while let Some(entry) = reader.change_before(&filter, before)?.filter(|_| entries.len() <= size) {
        before = entry.seq;
        entries.push(entry);
    }
    let next = cut(&mut entries, size, |entry| entry.seq.to_string());
    let changes =
        entries.into_iter().map(|entry| present_change(cx, &reader, entry, &filter)).collect::<Result<_>>()?;
    Ok(build!(Changes { changes, next }))
}

pub fn present_change(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    entry: LoggedChange,
    filter: &ChangeFilter<'_>,
) -> Result<Change> {
    // Linking removes the project that a folder had, and only this keeps its name.
    let left = if entry.change.action == Action::Link { reader.earlier_link(&entry.change.id)? } else { None };
    let present = |record: Record| {
        let mut memory = present::memory(cx, reader, record, &[])?;
        if let Some(left) = left.as_ref().filter(|left| left.id == memory.scope) {
            memory.scope.clone_from(&left.name);
        }
        Ok::<_, Error>(memory)
    };
    let side = |record: Option<Record>| record.map(present).transpose();
    let mut memories = Vec::new();
    let revisions = reader.revisions(&entry, filter, i64::MAX, MEMORIES_SHOWN)?;
    let overtaken = entry.change.undone_by.is_none() && super::undo::is_overtaken(reader, &revisions)?;
    for (_, revision) in revisions.into_iter().rev() {
        memories.push(build!(BeforeAndAfter {
            id: revision.memory.into(),
            before: side(revision.before)?,
            after: side(revision.after)?
        }));
    }
    let count = reader.count_revisions(&entry, filter)?;
    let change = entry.change;
    Ok(build!(Change {
        id: change.id,
        at: change.at,
        action: change.action,
        actor: change.actor,
        surface: change.surface,
        session: change.session,
        undoes: change.undoes,
        undone_by: change.undone_by,
        overtaken,
        count,
        memories,
    }))
}
