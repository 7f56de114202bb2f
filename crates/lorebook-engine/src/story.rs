//! Reading the record of a session's work, with the turns that it names.

use lorebook_api::Result;
use lorebook_core::context::Story;
use lorebook_core::{Record, validation};
use lorebook_store::{Reader, StoredTrail};

use crate::facts::past::Past;
use crate::op_context::OpContext;

pub fn of(reader: &Reader<'_>, trail: StoredTrail) -> Result<Story> {
    with_turns(reader, trail, |_| Ok(true))
}

/// For telling a model unasked: without the turns that state an outdated fact.
pub fn current(cx: &OpContext<'_>, reader: &Reader<'_>, trail: StoredTrail) -> Result<Story> {
    let mut past = Past::new(cx, reader);
    with_turns(reader, trail, |turn| Ok(past.fate_of(turn)?.is_none()))
}

fn with_turns(
    reader: &Reader<'_>,
    StoredTrail { session, scope, trail }: StoredTrail,
    mut is_told: impl FnMut(&Record) -> Result<bool>,
) -> Result<Story> {
    // Of an extract that stands in for a task, only the first line names it.
    let mut read = |key: Option<&String>, is_task: bool| -> Result<Option<String>> {
        let turn = key.map(|key| reader.from_source(&scope, key)).transpose()?.flatten().filter(Record::is_live);
        let Some(turn) = turn else { return Ok(None) };
        let content = &validation::as_delivered(&turn).content;
        Ok(is_told(&turn)?.then(|| match is_task && turn.provenance.is_fragment {
            true => content.lines().take(1).collect(),
            false => content.clone(),
        }))
    };
    let distilled = read(trail.distilled.whole_summary(&session).filter(|_| !trail.is_unread()), false)?;
    let work = trail.work;
    let last_task = read(work.last_task.as_ref(), true)?;
    Ok(Story {
        session,
        title: read(work.title.as_ref().map(|(key, _)| key).or(trail.first_turn.as_ref()), true)?.or(last_task.clone()),
        last_task,
        distilled,
        last_prompt: read(trail.last_prompt.as_ref(), true)?,
        outcome: read(work.outcome.as_ref().or(trail.last_reply.as_ref()), false)?,
        prohibitions: work
            .prohibitions
            .iter()
            .filter_map(|key| read(Some(key), false).transpose())
            .collect::<Result<_>>()?,
        work,
    })
}
