//! The records of sessions between machines. A host's summary retells the whole conversation, so it is a value apart.

use std::collections::BTreeSet;

use lorebook_api::{Result, Timestamp};
use lorebook_core::capture::Trail;
use lorebook_core::sync::{Entry, SUMMARY, fragment};
use lorebook_core::{Record, ScopeId, digest};
use lorebook_store::{Reader, Writer};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::fragments::Quoted;
use super::values::{Heard, Held};
use crate::journal::Journal;

pub const SESSION: &str = "session";
/// Starts the key whose erasure takes along what a record said before one of its session's turns was erased.
const BEFORE: &str = "before";

#[derive(Clone, Serialize, Deserialize)]
struct Dated {
    active_at: Timestamp,
    trail: Trail,
}

impl Dated {
    fn stored(reader: &Reader<'_>, scope: &ScopeId, session: &str) -> Result<Option<Self>> {
        Ok(reader.trail_as_stored(scope, session)?.map(|(active_at, trail)| Self { active_at, trail }))
    }

    fn put(&self, writer: &Writer<'_>, scope: &ScopeId, session: &str) -> Result<()> {
        writer.put_trail(scope, session, &self.trail, self.active_at)
    }

    /// The record alone, or with the kind [`SUMMARY`] its summary too.
    fn held(&self, kind: &str, scope: &ScopeId, session: &str) -> Held {
        let mut sent = self.clone();
        // The failures that wait for a cure are this machine's to watch.
        sent.trail.end_turn();
        sent.trail.work.summary.take_if(|_| kind != SUMMARY);
        let (value, work) = (json!(sent), &sent.trail.work);
        let told_by = if kind == SUMMARY { json!([work.summary]) } else { value.clone() };
        Held {
            key: format!("{kind} {session}"),
            scope: scope.to_owned(),
            digest: digest::short(&told_by.to_string()),
            erased_with: vec![format!("{SESSION} {session}"), key_before(work.erasures, session)],
            is_changed: false,
            value,
        }
    }
}

fn key_before(erasures: u32, session: &str) -> String {
    format!("{BEFORE} {erasures} {session}")
}

pub fn changed(reader: &Reader<'_>, is_resending: bool, quoted: &mut Quoted) -> Result<Vec<Entry>> {
    let erased = BTreeSet::from_iter(reader.sync_marks(BEFORE)?.into_iter().map(|(key, _)| key));
    let marks = reader.sync_marks(SESSION)?.into_iter();
    let mut sent = BTreeSet::from_iter(marks.filter(|(_, mark)| !mark.is_erased).map(|(key, _)| key));
    let (mut entries, mut seen) = (Vec::new(), BTreeSet::new());
    for (scope, session, active_at, mut trail) in reader.every_trail()? {
        if !seen.insert(session.clone()) {
            continue;
        }
        if sent.remove(&format!("{SESSION} {session}")) {
            let earlier = (0..trail.work.erasures).map(|erasures| key_before(erasures, &session));
            entries.extend(earlier.filter(|key| !erased.contains(key)).map(Entry::erased));
        }
        // This machine may have heard of an erasure before it had the record.
        while erased.contains(&key_before(trail.work.erasures, &session)) {
            trail.catch_up(trail.work.erasures + 1);
        }
        let dated = Dated { active_at, trail };
        if let Some(entry) = dated.held(SESSION, &scope, &session).unsent(reader, is_resending)? {
            for key in fragment::quoted_by(&dated.trail) {
                reader.from_source(&scope, key)?.into_iter().for_each(|turn| _ = quoted.entry(turn.id).or_default());
            }
            entries.push(entry);
        }
        if dated.trail.work.summary.is_some() {
            entries.extend(dated.held(SUMMARY, &scope, &session).unsent(reader, is_resending)?);
        }
    }
    // A record quotes its session's commands, so once it has been erased here, it must go everywhere.
    entries.extend(sent.into_iter().map(Entry::erased));
    Ok(entries)
}

pub fn take(writer: &Writer<'_>, scope: &ScopeId, session: &str, heard: &Heard<'_>) -> Result<()> {
    let Ok(mut theirs) = Dated::deserialize(heard.value) else { return Ok(()) };
    let Some(ours) = Dated::stored(writer, scope, session)? else {
        let is_erased_here = !heard.mark.sent.is_empty();
        return if is_erased_here { Ok(()) } else { theirs.put(writer, scope, session) };
    };
    let (held, work) = (ours.held(SESSION, scope, session), &ours.trail.work);
    let wins = heard.count > held.count(&heard.mark) || held.digest == heard.mark.sent;
    if held.digest == heard.digest || !wins || theirs.trail.work.prompts < work.prompts {
        return Ok(());
    }
    theirs.trail.work.summary = work.summary.clone().filter(|_| !theirs.trail.work.is_partial);
    theirs.trail.catch_up(work.erasures);
    theirs.put(writer, scope, session)
}

pub fn take_summary(writer: &Writer<'_>, scope: &ScopeId, session: &str, heard: &Heard<'_>) -> Result<()> {
    let Ok(theirs) = Dated::deserialize(heard.value) else { return Ok(()) };
    let Some(mut ours) = Dated::stored(writer, scope, session)? else {
        let is_erased_here = writer.sync_mark(&format!("{SESSION} {session}"))?.is_some();
        return if is_erased_here { Ok(()) } else { theirs.put(writer, scope, session) };
    };
    let work = &ours.trail.work;
    if work.is_partial || work.summary.is_some() && theirs.trail.work.prompts < work.prompts {
        return Ok(());
    }
    ours.trail.work.summary = theirs.trail.work.summary;
    ours.put(writer, scope, session)
}

/// Does to a session's record what an erased key asks, if it is about one.
pub fn erase(writer: &Writer<'_>, key: &str) -> Result<()> {
    let (erasures, session) = match key.split_once(' ') {
        Some((SESSION, session)) => return writer.delete_trails_of(session),
        Some((BEFORE, rest)) => rest.split_once(' ').unwrap_or_default(),
        _ => return Ok(()),
    };
    let (Ok(erasures), Some(stored)) = (erasures.parse::<u32>(), writer.trail_of(session)?) else { return Ok(()) };
    let Some(mut ours) = Dated::stored(writer, &stored.scope, session)? else { return Ok(()) };
    ours.trail.catch_up(erasures.saturating_add(1));
    ours.put(writer, &stored.scope, session)
}

/// Erases memories, and keeps what is left of their sessions' records. This machine may have had only some of a
/// session's turns, so the one that erased them says whether the record goes.
pub fn erase_keeping_records(journal: &mut Journal<'_>, doomed: &[Record]) -> Result<()> {
    let mut records = Vec::new();
    for (scope, session) in
        BTreeSet::from_iter(doomed.iter().filter_map(|one| Some((&one.scope, one.session.as_ref()?))))
    {
        records.extend(Dated::stored(journal, scope, session)?.map(|record| (scope, session, record)));
    }
    journal.erase(doomed)?;
    records.into_iter().try_for_each(|(scope, session, mut record)| {
        record.trail.catch_up(record.trail.work.erasures.saturating_add(1));
        record.put(journal, scope, session)
    })
}
