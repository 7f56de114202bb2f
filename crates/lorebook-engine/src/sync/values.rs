//! What travels beside the memories, and has no history: insights, verdicts and the records of sessions.

use std::collections::BTreeMap;

use lorebook_api::{InsightStatus, Result, Timestamp};
use lorebook_core::capture::Trail;
use lorebook_core::digest;
use lorebook_core::insights::Insight;
use lorebook_core::insights::identity::are_alike;
use lorebook_core::sync::{Body, Entry, Mark};
use lorebook_store::{Reader, Writer};
use serde::Deserialize;
use serde_json::{Value, json};

use super::projects;

const INSIGHT: &str = "insight ";
const VERDICT: &str = "verdict ";
const SESSION: &str = "session ";

/// What tells one value from the next. Each machine works out an insight's numbers for itself, so only what the user
/// has said of it counts.
fn digest_of(key: &str, value: &Value) -> String {
    let said = if key.starts_with(INSIGHT) {
        &json!([is_settled(value).then(|| &value["status"]), value["feedback"]])
    } else {
        value
    };
    // Of two that were changed equally often, the greater wins.
    format!("{}{}", u8::from(is_settled(value)), digest::short(&said.to_string()))
}

fn is_settled(insight: &Value) -> bool {
    InsightStatus::deserialize(&insight["status"])
        .is_ok_and(|status| matches!(status, InsightStatus::Dismissed | InsightStatus::Applied))
}

/// The count of a value that is here, given what the folder has had of it.
fn count_of(key: &str, value: &Value, mark: Option<&Mark>) -> u32 {
    match mark.filter(|mark| !mark.sent.is_empty()) {
        Some(mark) => mark.version.saturating_add(u32::from(mark.sent != digest_of(key, value))),
        None => u32::from(is_settled(value) || value["feedback"].as_array().is_some_and(|given| !given.is_empty())),
    }
}

pub fn changed(reader: &Reader<'_>, is_resending: bool) -> Result<Vec<Entry>> {
    let mut values = BTreeMap::new();
    for insight in reader.insights(None, None)? {
        if insight.status != InsightStatus::Retired {
            values.insert(format!("{INSIGHT}{}", insight.id), (insight.scope.clone(), json!(insight)));
        }
    }
    for (scope, key) in reader.every_verdict()? {
        values.insert(format!("{VERDICT}{key}"), (scope, Value::Null));
    }
    for (scope, session, active_at, trail) in reader.every_trail()? {
        values.insert(format!("{SESSION}{session}"), (scope, json!({"active_at": active_at, "trail": trail})));
    }
    // A session's record quotes its commands, so once it has been erased here, it must go everywhere.
    let gone =
        reader.sync_marks(SESSION)?.into_iter().filter(|(key, mark)| !mark.is_erased && !values.contains_key(key));
    let mut entries: Vec<Entry> = gone.map(|(key, _)| Entry::erased(key)).collect();
    for (key, (scope, value)) in values {
        let mark = reader.sync_mark(&key)?;
        if mark.as_ref().is_none_or(|mark| !mark.is_erased && (is_resending || mark.sent != digest_of(&key, &value))) {
            let body = Body::Value { count: count_of(&key, &value, mark.as_ref()), value };
            entries.push(Entry { project: projects::reference(reader, &scope)?, key, body });
        }
    }
    Ok(entries)
}

pub fn erase(writer: &Writer<'_>, key: &str) -> Result<()> {
    key.strip_prefix(SESSION).map_or(Ok(()), |session| writer.delete_trails_of(session))
}

pub fn take(
    writer: &Writer<'_>,
    key: &str,
    scope: impl Fn() -> Result<String>,
    count: u32,
    value: &Value,
    mark: Mark,
) -> Result<()> {
    let sent = digest_of(key, value);
    if !mark.sent.is_empty() && (count, &sent) <= (mark.version, &mark.sent) {
        return Ok(());
    }
    let scope = scope()?;
    if let Some(verdict) = key.strip_prefix(VERDICT) {
        writer.put_verdict(&scope, verdict)?;
    } else if let Some(session) = key.strip_prefix(SESSION) {
        let (Ok(trail), Ok(at)) = (Trail::deserialize(&value["trail"]), Timestamp::deserialize(&value["active_at"]))
        else {
            return Ok(());
        };
        let ours = writer.trail_as_stored(&scope, session)?.map(|(at, trail)| json!({"active_at": at, "trail": trail}));
        let is_erased_here = ours.is_none() && !mark.sent.is_empty();
        if !is_erased_here
            && ours.is_none_or(|ours| count > count_of(key, &ours, Some(&mark)) || digest_of(key, &ours) == mark.sent)
        {
            writer.put_trail(&scope, session, &trail, at)?;
        }
    } else if let Ok(theirs) = Insight::deserialize(value) {
        take_insight(writer, key, Insight { scope, ..theirs }, (count, &sent), &mark)?;
    }
    writer.put_sync_mark(key, &Mark { version: count, sent, ..mark })
}

fn take_insight(writer: &Writer<'_>, key: &str, theirs: Insight, rank: (u32, &String), mark: &Mark) -> Result<()> {
    let ours = match writer.insight(&theirs.id)? {
        Some(ours) => {
            let value = json!(ours);
            Some(ours).filter(|_| rank > (count_of(key, &value, Some(mark)), &digest_of(key, &value)))
        }
        // Both machines may have found the pattern, and given it ids of their own.
        None => {
            let known = writer.insights(Some(&theirs.scope), None)?;
            match known.into_iter().find(|ours| are_alike(&ours.pattern, &theirs.pattern)) {
                Some(ours) => Some(ours).filter(|_| rank.0 > 0),
                None => return writer.put_insight(&Insight { announced: true, ..theirs }),
            }
        }
    };
    ours.map_or(Ok(()), |ours| {
        writer.put_insight(&Insight { status: theirs.status, feedback: theirs.feedback, ..ours })
    })
}
