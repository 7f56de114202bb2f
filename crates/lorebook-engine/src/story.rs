//! Reading the record of a session's work, with the turns that it names.

use lorebook_api::Result;
use lorebook_core::context::Story;
use lorebook_core::{Record, validation};
use lorebook_store::{Reader, StoredTrail};

pub fn of(reader: &Reader<'_>, StoredTrail { session, scope, trail }: StoredTrail) -> Result<Story> {
    let text = |key: Option<&String>| -> Result<Option<String>> {
        let turn = key.map(|key| reader.from_source(&scope, key)).transpose()?.flatten().filter(Record::is_live);
        Ok(turn.map(|turn| validation::as_delivered(&turn).content.clone()))
    };
    let distilled = text(trail.distilled.whole_summary(&session).filter(|_| !trail.is_unread()))?;
    let work = trail.work;
    let last_task = text(work.last_task.as_ref())?;
    Ok(Story {
        session,
        title: text(work.title.as_ref().map(|(key, _)| key).or(trail.first_turn.as_ref()))?.or(last_task.clone()),
        last_task,
        distilled,
        last_prompt: text(trail.last_prompt.as_ref())?,
        outcome: text(work.outcome.as_ref().or(trail.last_reply.as_ref()))?,
        prohibitions: work.prohibitions.iter().filter_map(|key| text(Some(key)).transpose()).collect::<Result<_>>()?,
        work,
    })
}
