//! What a memory must be like before it is stored.

use std::borrow::Cow;
use std::collections::HashSet;

use serde_json::{Map, Value};

use crate::outline::Outline;
use crate::record::GENERAL;
use crate::settings::Limits;
use crate::text::{self, grouped};
use crate::{Code, Error, Load, Record, Remedy, Result, capture, model, names, secrets};

pub const DESCRIPTION_CHARS: usize = 200;
/// For a tag, session, role, author, source id or cited path.
const LABEL_CHARS: usize = 1_024;
/// For the tags, model patterns, overlays and cited files of one memory.
const LIST_ITEMS: usize = 256;
const METADATA_BYTES: usize = 64 * 1024;
/// History, exports and requests wrap metadata in more levels, and all of them must still parse.
pub const METADATA_LEVELS: usize = 32;

/// The tier of a memory whose author chose none.
pub fn default_load(record: &Record) -> Load {
    // A model note is an instruction for that model, and is no use behind an index line.
    if record.models.iter().any(|pattern| !pattern.trim().is_empty()) {
        Load::Always
    } else if !record.paths.is_empty() {
        Load::Search
    } else if record.description.is_some() {
        Load::Index
    } else {
        record.kind.traits().default_load
    }
}

/// Puts the fields in their stored form: names in lower case, lists without repeats, a name made if one is needed.
pub fn normalise(record: &mut Record) -> Result<()> {
    record.paths = record.paths.iter().map(|glob| text::one_line(glob)).filter(|glob| !glob.is_empty()).collect();
    check_paths(&record.paths)?;
    record.description = record.description.take().map(|description| description.trim().to_owned());
    record.name = match (&record.name, &record.description) {
        (Some(name), _) => Some(names::memory(name)?),
        (None, Some(description)) => Some(names::from_description(description)),
        (None, None) => None,
    };
    record.block = match record.block.trim() {
        "" => GENERAL.to_owned(),
        block => names::memory(block).map_err(|error| Error::invalid(format!("The block {error}"), error.hint))?,
    };
    record.tags = distinct(record.tags.iter().map(|tag| stored_tag(tag)));
    record.models = distinct(record.models.iter().map(|pattern| pattern.trim().to_lowercase()));
    record.cites.sort();
    record.cites.dedup();
    record.role = record.role.take().map(|role| role.trim().to_lowercase());
    for field in [&mut record.session, &mut record.role, &mut record.author, &mut record.source_ref] {
        field.take_if(|value| value.is_empty());
    }
    record.at = crate::time::stored(record.at);
    record.expires_at = record.expires_at.map(crate::time::stored);
    Ok(())
}

/// Refuses a memory that breaks a rule by itself, whatever else is stored.
pub fn check(record: &Record, limits: &Limits) -> Result<()> {
    if text::is_blank(&record.content) {
        return Err(Error::new(Code::MemoryEmpty, "The memory has no text.", "Say what should be remembered."));
    }
    check_description(record)?;
    check_length(record, limits)?;
    check_importance(record.usage.importance)?;
    check_details(record)?;
    record.models.iter().try_for_each(|pattern| model::check_pattern(pattern))
}

/// Refuses an expiry date that has passed, which is more likely a slip than a wish to save what is never sent.
pub fn check_expiry(expires_at: Option<crate::Timestamp>, now: crate::Timestamp) -> Result<()> {
    expires_at.filter(|&expiry| expiry <= now).map_or(Ok(()), |expiry| {
        let message = format!("The expiry date, {}, is not in the future.", crate::time::date(expiry));
        Err(Error::invalid(message, "Give a later one, or forget the memory."))
    })
}

pub fn check_importance(importance: f64) -> Result<()> {
    if (0.0..=1.0).contains(&importance) {
        return Ok(());
    }
    Err(Error::invalid(format!("The importance cannot be {importance}."), "Use a number from 0 to 1."))
}

pub fn check_length(record: &Record, limits: &Limits) -> Result<()> {
    let longest_overlay = record.overlays.values().map(|overlay| text::chars(overlay)).max().unwrap_or(0);
    let (chars, limit) = (text::chars(&record.content) + longest_overlay, limits.chars(record.load));
    if chars <= limit {
        return Ok(());
    }
    let message = format!("The text has {} characters; `{}` takes {}.", grouped(chars), record.load, grouped(limit));
    Err(if record.load == Load::Always && chars <= limits.index_chars {
        Error::with_remedy(Code::MemoryTooLong, message, Remedy::ShortenOrIndex)
    } else if chars <= limits.search_chars {
        Error::with_remedy(Code::MemoryTooLong, message, Remedy::ShortenOrSearch)
    } else {
        Error::new(Code::MemoryTooLong, message, "Split it into several memories.")
    })
}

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

fn check_paths(paths: &[String]) -> Result<()> {
    let is_bad = |glob: &&String| glob.len() > 500 || glob.starts_with("../") || globset::Glob::new(glob).is_err();
    let problem = paths
        .iter()
        .find(is_bad)
        .map(|glob| format!("{:?} is not a glob of the project's files.", text::clip(glob, 60)));
    let problem = problem.or_else(|| (paths.len() > 100).then(|| "The memory has over 100 paths.".to_owned()));
    problem.map_or(Ok(()), |problem| {
        Err(Error::invalid(problem, "Write globs from the repository's root, such as src/api/**."))
    })
}

/// Takes `<private>` elements out of a memory's text, and says whether there were any.
pub fn drop_private(record: &mut Record) -> bool {
    let texts = [&mut record.content].into_iter().chain(&mut record.description).chain(record.overlays.values_mut());
    texts.filter_map(|text| capture::without_private(text).map(|public| *text = public.trim().to_owned())).count() > 0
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

fn stored_tag(tag: &str) -> String {
    text::one_line(tag).to_lowercase()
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

fn check_description(record: &Record) -> Result<()> {
    let problem = match &record.description {
        None if record.load == Load::Index => "An `index` memory needs a description: it is all that the model sees.",
        Some(description) if text::is_blank(description) => "The description is blank.",
        Some(description) if description.contains(text::is_line_break) => "The description has more than one line.",
        Some(description) if text::chars(description) > DESCRIPTION_CHARS => "The description is over 200 characters.",
        _ => return Ok(()),
    };
    let hint = "Describe it in one line of at most 200 characters, and put the rest in the text.";
    Err(Error::new(Code::MemoryDescriptionInvalid, problem, hint))
}

fn check_details(record: &Record) -> Result<()> {
    let too_large = |what: &str, limit: usize, unit: &str| {
        Err(Error::invalid(format!("The memory's {what} is over {} {unit}.", grouped(limit)), "Make it smaller."))
    };
    let lists = [
        ("list of tags", record.tags.len()),
        ("list of models", record.models.len()),
        ("list of overlays", record.overlays.len()),
        ("list of cited files", record.cites.len()),
    ];
    if let Some((what, _)) = lists.iter().find(|(_, items)| *items > LIST_ITEMS) {
        return too_large(what, LIST_ITEMS, "items");
    }
    let origin =
        [("session", &record.session), ("role", &record.role), ("author", &record.author), ("ref", &record.source_ref)];
    let origin = origin.into_iter().filter_map(|(what, value)| Some((what, value.as_ref()?)));
    let mut labels = origin
        .chain(record.tags.iter().map(|tag| ("tag", tag)))
        .chain(record.cites.iter().map(|citation| ("cited path", &citation.path)));
    if let Some((what, _)) = labels.find(|(_, value)| text::chars(value) > LABEL_CHARS) {
        return too_large(what, LABEL_CHARS, "characters");
    }
    if serde_json::to_vec(&record.provenance).unwrap_or_default().len() > METADATA_BYTES {
        return too_large("provenance", METADATA_BYTES, "bytes");
    }
    let metadata = serde_json::to_vec(&record.metadata).unwrap_or_default();
    if metadata.len() > METADATA_BYTES {
        return too_large("metadata", METADATA_BYTES, "bytes");
    }
    if Outline::of(&metadata).deepest > METADATA_LEVELS {
        return too_large("metadata", METADATA_LEVELS, "levels deep");
    }
    Ok(())
}

fn distinct(items: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = HashSet::new();
    items.filter(|item| !item.is_empty() && seen.insert(item.clone())).collect()
}
