//! Reading the record of a session's work, with the turns that it names.

use lorebook_api::Result;
use lorebook_core::context::Story;
use lorebook_core::{Record, validation};
use lorebook_store::{Reader, StoredTrail};

pub fn of(reader: &Reader<'_>, StoredTrail { session, scope, trail }: StoredTrail) -> Result<Story> {
    let turn = |key: Option<&String>| -> Result<Option<Record>> {
        Ok(key.map(|key| reader.from_source(&scope, key)).transpose()?.flatten().filter(Record::is_live))
    };
    let content = |turn: &Record| validation::as_delivered(turn).content.clone();
    let text = |key: Option<&String>| turn(key).map(|turn| turn.as_ref().map(content));
    let heading = |turn: Record| match turn.provenance.is_fragment {
        true => content(&turn).lines().take(1).collect(),
        false => content(&turn),
    };
    let task = |key: Option<&String>| turn(key).map(|turn| turn.map(heading));
    let distilled = text(trail.distilled.whole_summary(&session).filter(|_| !trail.is_unread()))?;
    let work = trail.work;
    let last_task = task(work.last_task.as_ref())?;
    Ok(Story {
        session,
        title: task(work.title.as_ref().map(|(key, _)| key).or(trail.first_turn.as_ref()))?.or(last_task.clone()),
        last_task,
        distilled,
        last_prompt: task(trail.last_prompt.as_ref())?,
        outcome: text(work.outcome.as_ref().or(trail.last_reply.as_ref()))?,
        prohibitions: work.prohibitions.iter().filter_map(|key| text(Some(key)).transpose()).collect::<Result<_>>()?,
        work,
    })
}
