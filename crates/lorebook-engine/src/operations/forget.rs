use std::collections::BTreeSet;

use lorebook_api::{
    Action, Code, Error, Forget, ForgetMany, Forgotten, ForgottenMany, Mention, Result, State, Timestamp, build,
};
use lorebook_core::{MemoryId, Record, Remedy, time};
use lorebook_store::{Durability, Filter, LockScope, Reader, Scrubbed};

use crate::facts::past;
use crate::journal::Journal;
use crate::op_context::OpContext;
use crate::present::{self, mention};
use crate::rights;
use crate::scope::{self, Reach, Scope, check_version, may_mention};

/// How much of an erased text another memory must hold to count as quoting it.
const QUOTE_CHARS: usize = 200;
/// Memories forgotten in one transaction, so that a hook never waits long.
const BATCH: usize = 500;
const QUOTES_SHOWN: usize = 100;
/// Each costs a pass over all the text in the store.
const VERSIONS_SEARCHED: usize = 20;

pub fn forget(cx: &OpContext<'_>, request: Forget) -> Result<Forgotten> {
    let situation = scope::for_write(cx, request.scope.as_deref(), request.session.as_deref())?;
    let action = if request.erase { Action::Erase } else { Action::Forget };
    let lock = if request.erase { LockScope::Everything } else { LockScope::Scope(&situation.scope.id) };
    let mut journal = Journal::begin_in(cx, lock, action, situation.session_id)?;
    let record = scope::find_memory(cx, &journal, &situation.scope, &request.reference, Reach::Own)?;
    check_version(&record, request.if_version)?;
    let id = record.id.to_string();

    if !request.erase {
        if record.state == State::Trashed {
            let message = format!("The memory {} is already in the trash.", record.label());
            return Err(Error::with_remedy(Code::MemoryNotFound, message, Remedy::RestoreOrErase(record.id)));
        }
        let trashed = trash(cx, &mut journal, &record)?;
        let memory = Some(present::memory(cx, &journal, trashed, &[])?);
        return Ok(build!(Forgotten { id, memory, change: journal.commit()? }));
    }

    let (versions, twin) = (journal.versions_of(&record)?, merged_into(&journal, &record)?);
    let earlier = lineage_of(&journal, &record)?;
    let mut stating = past::turns_stating(cx, &journal, &versions)?;
    past::mark_outdated(&journal, &stating)?;
    stating.extend(past::turns_stating(cx, &journal, &earlier)?);
    erase_with_parts(&mut journal, vec![record])?;
    let change = journal.commit()?;
    let (pending, warnings) = if request.defer { Default::default() } else { scrub(cx) };
    let related = twin.into_iter().chain(earlier).chain(stating).map(|other| other.id).collect();
    let quoted_by = quoting(&cx.read()?, &situation.scope, &versions, related)?;
    Ok(build!(Forgotten { id, erased: true, pending, warnings, quoted_by, change }))
}

pub fn trash(cx: &OpContext<'_>, journal: &mut Journal<'_>, record: &Record) -> Result<Record> {
    journal.update(record, Record { state: State::Trashed, updated_at: cx.now, ..record.clone() })
}

pub fn forget_many(cx: &OpContext<'_>, request: ForgetMany) -> Result<ForgottenMany> {
    let ForgetMany { scope, all, from_session, since, until, trash, erase, dry_run, .. } = request;
    if from_session.is_none() && since.is_none() && until.is_none() && !trash {
        return Err(Error::with_remedy(Code::InvalidInput, "Nothing says which memories.", Remedy::SelectMemories));
    } else if trash && !erase {
        return Err(Error::with_remedy(
            Code::InvalidInput,
            "Those memories are in the trash already.",
            Remedy::EmptyTrash,
        ));
    }
    let scope = if all { None } else { Some(scope::for_write(cx, scope.as_deref(), None)?.scope.id) };
    let session = session_named(cx, &cx.read()?, from_session)?;
    let (since, until) = time_span(cx, since.as_deref(), until.as_deref())?;
    let state = if trash { Some(State::Trashed) } else { Some(State::Live).filter(|_| !erase) };
    let filter =
        Filter { scope: scope.as_ref(), state, session: session.as_deref(), since, until, ..Filter::default() };
    let mut count = 0;
    // Finds a refusal before any batch has been committed.
    each_batch(cx, filter, |batch| {
        count += batch.len();
        batch.iter().try_for_each(|record| rights::check_change(cx, Some(record), Some(record).filter(|_| !erase)))
    })?;
    if dry_run {
        return Ok(build!(ForgottenMany { count }));
    }
    let change = forget_where(cx, filter, erase, |_| true)?;
    if let Some(session) = filter.session.filter(|_| erase && state.is_none() && since.or(until).is_none()) {
        let writer = cx.write(Durability::Full)?;
        writer.erase_session(session, filter.scope)?;
        writer.commit()?;
    }
    let (pending, warnings) = if erase { scrub(cx) } else { Default::default() };
    Ok(build!(ForgottenMany { count, erased: erase, pending, warnings, change }))
}

/// Trashes or erases memories as one change, whose id it gives.
pub fn forget_where(
    cx: &OpContext<'_>,
    filter: Filter<'_>,
    erase: bool,
    is_due: impl Fn(&Record) -> bool,
) -> Result<Option<String>> {
    let mut change = None;
    each_batch(cx, filter, |batch| {
        // Searching under the lock would keep hooks waiting.
        let stating = if erase { past::turns_stating(cx, &cx.read()?, &batch)? } else { Vec::new() };
        let mut journal = match change.clone() {
            Some(change) => Journal::resume(cx, change)?,
            None => Journal::begin(cx, if erase { Action::Erase } else { Action::Forget }, None)?,
        };
        let current = batch.iter().filter_map(|record| journal.memory(&record.id).transpose());
        let due: Vec<Record> = current.filter(|record| record.as_ref().map_or(true, &is_due)).collect::<Result<_>>()?;
        if erase {
            past::mark_outdated(&journal, &stating)?;
            erase_with_parts(&mut journal, due)?;
        } else {
            due.iter().try_for_each(|record| trash(cx, &mut journal, record).map(drop))?;
        }
        let made = journal.change.clone();
        change = journal.commit()?.map(|_| made).or(change.take());
        Ok(())
    })?;
    Ok(change.map(|change| change.id))
}

fn each_batch(
    cx: &OpContext<'_>,
    mut filter: Filter<'_>,
    mut take: impl FnMut(Vec<Record>) -> Result<()>,
) -> Result<()> {
    loop {
        let batch = cx.read()?.list(&filter, BATCH)?;
        let Some((last, _)) = batch.last() else { return Ok(()) };
        filter.before = Some(*last);
        take(batch.into_iter().map(|(_, record)| record).collect())?;
    }
}

/// The id of the session with this id or handle.
pub fn session_named(cx: &OpContext<'_>, reader: &Reader<'_>, name: Option<String>) -> Result<Option<String>> {
    let id = |name: String| match super::sessions::find(cx, reader, &name) {
        Err(error) if error.code == Code::SessionNotFound => Ok(name),
        found => found.map(|session| session.id),
    };
    name.map(id).transpose()
}

/// From the start of `since` to the end of `until`.
pub fn time_span(
    cx: &OpContext<'_>,
    since: Option<&str>,
    until: Option<&str>,
) -> Result<(Option<Timestamp>, Option<Timestamp>)> {
    let period = |written| time::parse_relative(written, cx.now);
    let (since, until) = (since.map(period).transpose()?, until.map(period).transpose()?);
    Ok((since.map(|period| period.start), until.map(|period| period.end)))
}

/// Clears erased bytes from the files. Says whether that is still to be finished, and what the user should know.
pub fn scrub(cx: &OpContext<'_>) -> (bool, Vec<String>) {
    let scrubbed = cx.store.scrub(cx.identity);
    let Scrubbed { held_up_by, kept } =
        scrubbed.unwrap_or_else(|error| Scrubbed { held_up_by: Some(error), kept: Vec::new() });
    let pending = held_up_by.map(|error| {
        let cause = match error.code {
            Code::StoreBusy => "Another process is reading them.",
            _ if rights::runs_the_store(cx) => &format!("{error} {}", error.hint),
            _ => "They could not be rewritten.",
        };
        format!("Erased text is still in the store's files. {cause} `lorebook status` tries again.")
    });
    let kept = kept.into_iter().map(|file| {
        let file = if rights::runs_the_store(cx) { &file } else { "A backup" };
        format!("{file} cannot be edited, and may hold the erased text. Delete it once you need nothing else from it.")
    });
    (pending.is_some(), pending.into_iter().chain(kept).collect())
}

/// The memories that `record` replaced, those that they replaced, and so on.
fn lineage_of(reader: &Reader<'_>, record: &Record) -> Result<Vec<Record>> {
    let (mut earlier, mut visited) = (reader.predecessors_of(record)?, 0);
    while let Some(next) = earlier.get(visited).filter(|_| visited < QUOTES_SHOWN) {
        let unseen = |other: &Record| other.id != record.id && !earlier.contains(other);
        earlier.extend(reader.predecessors_of(next)?.into_iter().filter(unseen).collect::<Vec<_>>());
        visited += 1;
    }
    Ok(earlier)
}

/// What was merged into a memory holds its text in an earlier form, and so goes with it.
fn erase_with_parts(journal: &mut Journal<'_>, mut doomed: Vec<Record>) -> Result<()> {
    let mut ids: BTreeSet<MemoryId> = doomed.iter().map(|record| record.id.clone()).collect();
    let mut next = 0;
    while let Some(record) = doomed.get(next) {
        let parts = journal.folded_into(record)?;
        doomed.extend(parts.into_iter().filter(|part| ids.insert(part.id.clone())));
        next += 1;
    }
    journal.erase(&doomed)
}

/// The near-duplicate that took a memory's place in a merge. It says the same, if not in the same words.
fn merged_into(reader: &Reader<'_>, record: &Record) -> Result<Option<Record>> {
    let Some(successor) = record.superseded_by.as_ref().map(|id| reader.memory(id)).transpose()?.flatten() else {
        return Ok(None);
    };
    let was_folded = reader.folded_into(&successor)?.iter().any(|folded| folded.id == record.id);
    Ok(Some(successor).filter(|successor| was_folded && successor.provenance.consolidated_from.is_empty()))
}

/// Those of `related` that are left, and the other memories that hold, or once held,
/// the text of any of an erased memory's `versions`.
fn quoting(reader: &Reader<'_>, scope: &Scope, versions: &[Record], related: Vec<MemoryId>) -> Result<Vec<Mention>> {
    let quote = |version: &Record| version.content.trim().chars().take(QUOTE_CHARS).collect::<String>();
    let mut found = related.iter().filter_map(|id| reader.memory(id).transpose()).collect::<Result<Vec<_>>>()?;
    for quote in versions.iter().rev().take(VERSIONS_SEARCHED).map(quote).collect::<BTreeSet<_>>() {
        found.extend(reader.quoting(&quote, QUOTES_SHOWN)?);
    }
    if let Some(erased) = versions.last() {
        found.extend(reader.distilled_from(erased)?);
        found.extend(
            reader
                .applied_insights()?
                .into_iter()
                .filter(|other| other.provenance.quotes.iter().any(|id| *id == erased.id)),
        );
    }
    let (mut listed, mut mentions) = (BTreeSet::new(), Vec::new());
    for other in found {
        if listed.insert(other.id.clone()) && may_mention(reader, scope, &other.scope)? {
            mentions.push(mention(reader, other)?);
        }
    }
    Ok(mentions)
}
