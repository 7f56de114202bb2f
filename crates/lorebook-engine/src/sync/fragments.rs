//! The fragments of turns between machines. One is stored under its turn's id, so whatever names the turn finds it, and
//! erasing either erases both.

use std::collections::BTreeMap;

use lorebook_api::{Kind, Result};
use lorebook_core::sync::{Entry, Mark, fragment};
use lorebook_core::{MemoryId, Record, ScopeId, digest, validation};
use lorebook_store::Reader;
use serde::Deserialize;
use serde_json::json;

use super::values::{Heard, Held};
use crate::journal::Journal;
use crate::op_context::OpContext;

pub const FRAGMENT: &str = "fragment";

/// The turns that may have words to send, by id, each with the rules that it states.
pub type Quoted = BTreeMap<MemoryId, Vec<String>>;

pub fn changed(reader: &Reader<'_>, is_resending: bool, mut quoted: Quoted) -> Result<Vec<Entry>> {
    let mut marks = BTreeMap::new();
    for (key, mark) in reader.sync_marks(&format!("{FRAGMENT} "))? {
        marks.insert(MemoryId::new(&key[FRAGMENT.len() + 1..]), mark);
    }
    quoted.keys().for_each(|id| _ = marks.entry(id.clone()).or_default());
    let mut entries = Vec::new();
    for (id, mark) in marks {
        let Some(turn) = reader.memory(&id)?.filter(|turn| turn.kind == Kind::Turn) else { continue };
        let has_moved = !mark.sent.is_empty() && !has_state_of(&turn, &mark);
        let rules = quoted.remove(&id);
        if rules.is_none() && !has_moved {
            continue;
        }
        let trail = reader.trail(&turn.scope, turn.session.as_deref().unwrap_or_default())?;
        let mut words = fragment::of(&validation::masked(&turn), &trail, &rules.unwrap_or_default());
        // Without words, it only says that the turn has been forgotten or restored.
        if turn.provenance.is_fragment || !turn.is_live() {
            words.content.clear();
        }
        let digest = format!("{} {}", turn.state, digest::short(&json!([words.content, turn.updated_at]).to_string()));
        // Two machines that have the whole turn may cut it differently, and must not answer each other for ever.
        if has_moved || !words.content.is_empty() && (is_resending || !mark.earlier.contains(&digest)) {
            let (key, value) = (format!("{FRAGMENT} {id}"), json!(words));
            let held = Held { key, scope: turn.scope, value, digest, is_changed: false, erased_with: vec![id.into()] };
            entries.push(held.into_entry(reader, &mark)?);
        }
    }
    Ok(entries)
}

/// Says whether a prompt's words are new here.
pub fn take(
    cx: &OpContext<'_>,
    journal: &mut Journal<'_>,
    scope: &ScopeId,
    id: &MemoryId,
    heard: &Heard<'_>,
) -> Result<bool> {
    let is_fragment =
        |record: &Record| record.kind == Kind::Turn && record.provenance.is_fragment && digest::is_id('m', id);
    let Some(theirs) = Record::deserialize(heard.value).ok().filter(is_fragment) else { return Ok(false) };
    let (owner, mark) = (cx.identity.user.clone(), journal.sync_mark(id)?);
    let theirs = Record { id: id.to_owned(), scope: scope.to_owned(), owner, version: 1, ..theirs };
    let mut is_news = false;
    match journal.memory(id)? {
        Some(ours) if ours.kind == Kind::Turn => {
            let mut after = ours.clone();
            if ours.provenance.is_fragment && !theirs.content.is_empty() {
                after.content.clone_from(&theirs.content);
            }
            // A forget that has yet to be sent stands.
            if has_state_of(&ours, &heard.mark) {
                after.state = theirs.state;
            }
            is_news = after != ours;
            if is_news {
                journal.update(&ours, Record { updated_at: theirs.updated_at, ..after })?;
            }
        }
        None if mark.is_some() || journal.was_erased(&theirs, false)? || journal.was_ever_erased(id)? => {}
        None if !theirs.content.is_empty() && !is_known_by_source(journal, &theirs)? => {
            journal.create(&theirs)?;
            is_news = true;
        }
        _ => return Ok(false),
    }
    // With a mark, the turn's erasure is sent.
    journal.put_sync_mark(id, &mark.unwrap_or_default())?;
    Ok(is_news && theirs.role.as_deref() == Some("user"))
}

fn has_state_of(turn: &Record, mark: &Mark) -> bool {
    mark.sent.starts_with(turn.state.as_str())
}

/// This machine may have imported the same transcript.
fn is_known_by_source(reader: &Reader<'_>, turn: &Record) -> Result<bool> {
    let stored = turn.source_key.as_deref().map(|key| reader.from_source(&turn.scope, key)).transpose()?.flatten();
    Ok(stored.is_some() || reader.was_erased(turn, true)?)
}
