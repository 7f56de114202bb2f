//! Records that a person or another program wrote, as against an export, which is taken exactly as it is.

use lorebook_api::{Load, Result};
use lorebook_core::native::plain_key;
use serde_json::Value;

use crate::dates::{self, DayOrder};
use crate::loader::Loader;
use crate::text;

/// What people call the text of a memory, the likeliest first.
pub const CONTENT_KEYS: [&str; 6] = ["content", "text", "memory", "note", "body", "observation"];

/// Loads a record that a person or another program wrote. `shown` is the order of day and month that its file shows.
pub fn add_written(
    loader: &mut Loader<'_>,
    scope: Option<&str>,
    line: u64,
    mut record: Value,
    shown: Option<DayOrder>,
) -> Result<()> {
    let load = tier_for(loader, &record);
    if let Some(fields) = record.as_object_mut().filter(|_| load.is_some()) {
        // Another program may mean something else by this key.
        fields.retain(|key, _| plain_key(key) != "load");
    }
    match tidy(&mut record, loader.options.dates.or(shown)) {
        Ok(()) => return loader.add_in_tier(scope, line, record, load),
        Err(error) => loader.refuse(line, error),
    }
    Ok(())
}

/// The tier that the user asked for. Turns stay in `search`.
pub fn tier_for(loader: &Loader<'_>, record: &Value) -> Option<Load> {
    loader.options.load.filter(|_| record["kind"] != "turn")
}

/// Gives accents and dates one spelling.
pub fn tidy(record: &mut Value, order: Option<DayOrder>) -> Result<()> {
    let Some(fields) = record.as_object_mut() else { return Ok(()) };
    for (key, value) in fields.iter_mut() {
        match (plain_key(key).as_str(), value) {
            ("at" | "created_at" | "updated_at", Value::String(date)) => {
                dates::settle(date, order)?;
            }
            ("content" | "description" | "author" | "tags", Value::String(words)) => text::compose(words),
            ("tags", Value::Array(tags)) => {
                for tag in tags {
                    if let Value::String(tag) = tag {
                        text::compose(tag);
                    }
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// Whether `record` has one of `keys`, however it spells it.
pub fn has_key(record: &Value, keys: &[&str]) -> bool {
    record.as_object().is_some_and(|fields| fields.keys().any(|own| keys.contains(&plain_key(own).as_str())))
}
