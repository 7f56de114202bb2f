//! Secrets in any field of a memory: refusing them, masking them, and putting them back.

use std::borrow::Cow;
use std::collections::HashSet;

use serde_json::{Map, Value};

use super::stored_tag;
use crate::{Code, Error, Record, Remedy, Result, names, secrets};

/// Refuses a memory that holds a secret in any field, other than text that `before` already had.
pub fn check_secrets(record: &Record, before: Option<&Record>) -> Result<()> {
    let accepted: HashSet<String> = before.map(texts_of).into_iter().flatten().collect();
    let found =
        texts_of(record).into_iter().filter(|text| !accepted.contains(text)).find_map(|text| secrets::find(&text));
    found.map_or(Ok(()), |secret| {
        Err(Error::with_remedy(
            Code::MemoryContainsSecret,
            format!("The memory seems to hold {secret}."),
            Remedy::AllowSecret,
        ))
    })
}

/// The memory as a model may see it: masked, unless its author allowed the secret.
pub fn as_delivered(record: &Record) -> Cow<'_, Record> {
    let found = texts_of(record).into_iter().filter(|text| secrets::find(text).is_some()).collect::<Vec<_>>();
    let is_typed = !record.kind.is_event() && record.source_key.is_none();
    let was_allowed = || is_typed && found.iter().any(|text| secrets::was_refused_by_format_1(text));
    if found.is_empty() || record.allows_secret.unwrap_or_else(was_allowed) {
        return Cow::Borrowed(record);
    }
    Cow::Owned(masked(record))
}

/// A copy without any secret, allowed or not.
pub fn masked(record: &Record) -> Record {
    let mut masked = record.clone();
    mask_secrets(&mut masked);
    let made_name = |record: &Record| record.description.as_deref().map(names::from_description);
    if masked.description != record.description && record.name == made_name(record) {
        masked.name = made_name(&masked);
    }
    masked
}

/// Puts the secrets of `source` back in `edited`, where that was made from a [`masked`] copy.
pub fn unmask(edited: &mut Record, source: &Record) -> Result<()> {
    fn restore<T: PartialEq + Clone>(edited: &mut T, masked: &T, source: &T) {
        if edited == masked {
            edited.clone_from(source);
        }
    }
    let masked = masked(source);
    restore(&mut edited.name, &masked.name, &source.name);
    restore(&mut edited.description, &masked.description, &source.description);
    restore(&mut edited.tags, &masked.tags, &source.tags);
    restore(&mut edited.overlays, &masked.overlays, &source.overlays);
    restore(&mut edited.metadata, &masked.metadata, &source.metadata);
    restore(&mut edited.provenance, &masked.provenance, &source.provenance);
    edited.content = secrets::unmask(&edited.content, &source.content).ok_or_else(|| {
        let message = format!("The text was made from a masked copy of {}, and would lose a secret.", masked.label());
        Error::new(Code::MemoryVersionConflict, message, "Keep every [redacted] where it was, or none of them.")
    })?;
    Ok(())
}

/// Masks all that [`check_secrets`] would refuse, and counts it.
pub fn mask_secrets(record: &mut Record) -> usize {
    let texts = [&mut record.content].into_iter().chain(&mut record.description).chain(&mut record.tags);
    let texts = texts.chain(&mut record.provenance.command).chain(&mut record.provenance.fix);
    let mut count: usize = texts.chain(record.overlays.values_mut()).map(mask_text).sum();
    for tag in &mut record.tags {
        // Its stored form may join what an invisible character kept apart.
        *tag = stored_tag(tag);
        count += mask_text(tag);
    }
    count + mask_fields(&mut record.metadata)
}

fn mask_text(text: &mut String) -> usize {
    let (masked, count) = secrets::mask(text);
    if count > 0 {
        *text = masked.into_owned();
    }
    count
}

fn mask_fields(fields: &mut Map<String, Value>) -> usize {
    let mut count = 0;
    for (mut key, mut value) in std::mem::take(fields) {
        count += mask_text(&mut key) + mask_value(&key, &mut value);
        fields.insert(key, value);
    }
    count
}

fn mask_value(key: &str, value: &mut Value) -> usize {
    match value {
        Value::String(text) => {
            let count = mask_text(text);
            if secrets::find(&assignment(key, text)).is_none() {
                return count;
            }
            secrets::MASK.clone_into(text);
            count + 1
        }
        Value::Array(items) => items.iter_mut().map(|item| mask_value(key, item)).sum(),
        Value::Object(fields) => mask_fields(fields),
        _ => 0,
    }
}

/// A value is often a secret only because of its key, as with "password". The key's last word decides.
fn assignment(key: &str, text: &str) -> String {
    let end = &key[key.ceil_char_boundary(key.len().saturating_sub(32))..];
    let word = end.rsplit(|c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c)).next().unwrap_or_default();
    format!("{word}: {}", Value::from(text))
}

fn texts_of(record: &Record) -> Vec<String> {
    let texts = [&record.content].into_iter().chain(&record.description).chain(&record.tags);
    let texts = texts.chain(&record.provenance.command).chain(&record.provenance.fix);
    let mut texts: Vec<String> = texts.chain(record.overlays.values()).cloned().collect();
    let mut pending: Vec<(&String, &Value)> = record.metadata.iter().collect();
    texts.extend(record.metadata.keys().cloned());
    while let Some((key, value)) = pending.pop() {
        match value {
            Value::String(text) => texts.extend([text.clone(), assignment(key, text)]),
            Value::Array(items) => pending.extend(items.iter().map(|item| (key, item))),
            Value::Object(fields) => {
                texts.extend(fields.keys().cloned());
                pending.extend(fields);
            }
            _ => {}
        }
    }
    texts
}
