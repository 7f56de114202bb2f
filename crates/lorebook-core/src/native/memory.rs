//! Reading a memory from a line, as people and programs write one.

use serde_json::{Map, Value};

use super::{decode, source_key};
use crate::{Error, Provenance, Record, Result, Timestamp, Usage, digest, text, time, validation};

/// Another program's id that is shorter than this, such as `1`, may stand for something else in the next file.
const LONG_ID: usize = 16;
/// Keys that `show` and `recall` print, which are worked out rather than stored.
const COMPUTED: &[&str] = &["expired", "faded", "stale", "score", "confident", "signals", crate::lineage::KEY];

pub fn read(given: Map<String, Value>, occurrence: u32, now: Timestamp, masked: Option<&mut usize>) -> Result<Record> {
    let mut known = Map::new();
    let mut extra = Map::new();
    let (mut importance, mut uses) = (None, 0);
    for (key, value) in given {
        let is_absent =
            value.is_null() || (key != "content" && value.as_str().is_some_and(|text| text.trim().is_empty()));
        if is_absent || COMPUTED.contains(&key.as_str()) || (key == "type" && value == "memory") {
            continue;
        }
        let named = |error: Error| error.within(&key);
        match key.as_str() {
            "importance" => importance = Some(number(&value).map_err(named)?),
            "uses" => uses = number(&value).map_err(named)? as u32,
            _ => match stored_form(&key, &value).map_err(named)? {
                Some(value) if key == "pin" => drop(known.insert("pinned".into(), value)),
                Some(value) if key == "globs" => drop(known.insert("paths".into(), value)),
                Some(value) => drop(known.insert(key, value)),
                None => drop(extra.insert(key, value)),
            },
        }
    }
    let absent = |key: &str| !known.contains_key(key);
    let [no_load, no_visibility, no_at, no_created_at, no_updated_at, no_usage] =
        ["load", "visibility", "at", "created_at", "updated_at", "usage"].map(absent);
    let mut record: Record = decode(Value::Object(known))?;
    record.metadata.extend(extra);
    let or = |missing: bool, given: Timestamp, default: Timestamp| if missing { default } else { given };
    record.created_at = or(no_created_at, record.created_at, now);
    record.updated_at = or(no_updated_at, record.updated_at, record.created_at);
    record.at = or(no_at, record.at, record.created_at);
    record.version = record.version.max(1);
    if no_usage {
        record.usage = Usage { uses, ..Usage::new(importance, now) };
    }
    if no_visibility {
        record.visibility = record.kind.traits().default_visibility;
    }
    if no_load {
        record.load = validation::default_load(&record);
    }
    let mut is_row_number = false;
    if !digest::is_id('m', &record.id) {
        let foreign_id = String::from(std::mem::take(&mut record.id));
        is_row_number = record.source_ref.is_none() && (1..LONG_ID).contains(&foreign_id.len());
        record.source_ref.get_or_insert(foreign_id);
    }
    // Before a name or a key is made from the text.
    if let Some(masked) = masked {
        *masked += validation::mask_secrets(&mut record);
    }
    validation::normalise(&mut record)?;
    if record.source_key.is_none() && no_usage {
        let key = source_key(&record, !no_at, occurrence);
        record.source_key = Some(if is_row_number { digest::key(&[&key, &record.content_key()]) } else { key });
    }
    Ok(record)
}

/// `value` as [`Record`] reads it, or `None` for a key that a record does not have.
fn stored_form(key: &str, value: &Value) -> Result<Option<Value>> {
    Ok(Some(match (key, value) {
        ("at" | "created_at" | "updated_at" | "expires_at", _) => {
            let written = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            time::stored(time::parse(&written)?.start).to_string().into()
        }
        ("paths" | "globs", Value::String(list)) if list.contains('{') => vec![list.as_str()].into(),
        ("paths" | "globs", Value::String(list)) => list.split(',').collect(),
        ("paths" | "globs", Value::Array(_)) => value.clone(),
        ("tags" | "models", Value::String(list)) => list.split([',', ';']).collect(),
        ("pinned" | "pin", _) => {
            let switch = text::parse_switch(value.to_string().trim_matches('"'));
            switch
                .ok_or_else(|| {
                    let message = format!("{} is not true or false.", text::clip(&value.to_string(), 40));
                    Error::invalid(message, "Use true or false.")
                })?
                .into()
        }
        ("provenance", _) if Provenance::exactly(value).is_some() => value.clone(),
        ("version", _) => (number(value)? as u32).into(),
        ("tags", Value::Array(tags)) => {
            tags.iter().map(|tag| if tag.is_number() { tag.to_string().into() } else { tag.clone() }).collect()
        }
        ("id" | "ref" | "session" | "author" | "name" | "block" | "description", Value::Number(number)) => {
            number.to_string().into()
        }
        ("id" | "ref" | "session" | "author" | "scope", Value::String(label)) => label.trim().into(),
        ("content", Value::String(content)) => content.replace("\r\n", "\n").into(),
        (
            "id" | "scope" | "owner" | "visibility" | "name" | "description" | "content" | "load" | "kind" | "block"
            | "tags" | "models" | "overlays" | "cites" | "metadata" | "outcome" | "session" | "role" | "author" | "ref"
            | "source_key" | "by_agent" | "allows_secret" | "state" | "superseded_by" | "usage",
            _,
        ) => value.clone(),
        _ => return Ok(None),
    }))
}

fn number(value: &Value) -> Result<f64> {
    let written = || value.as_str()?.trim().replace(',', ".").parse().ok();
    let not_a_number =
        || Error::invalid(format!("{} is not a number.", text::clip(&value.to_string(), 40)), "Use one such as 0.5.");
    value.as_f64().or_else(written).ok_or_else(not_a_number)
}
