//! What a memory must be like before it is stored.

mod masking;

use std::collections::HashSet;

pub use masking::{as_delivered, check_secrets, mask_secrets, masked, unmask};

use crate::outline::Outline;
use crate::record::GENERAL;
use crate::settings::Limits;
use crate::text::{self, grouped};
use crate::{Code, Error, Load, Record, Remedy, Result, capture, model, names};

pub const DESCRIPTION_CHARS: usize = 200;
/// For a tag, session, role, author, source id or cited path.
const LABEL_CHARS: usize = 1_024;
/// For the tags, model patterns, overlays and cited files of one memory.
const LIST_ITEMS: usize = 256;
const METADATA_BYTES: usize = 64 * 1024;
/// History, exports and requests wrap metadata in more levels, and all of them must still parse.
const METADATA_LEVELS: usize = 32;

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

fn check_importance(importance: f64) -> Result<()> {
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

fn stored_tag(tag: &str) -> String {
    text::one_line(tag).to_lowercase()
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
