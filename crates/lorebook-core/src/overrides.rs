//! Which global memories a project hides with its own.

use std::collections::HashMap;

use crate::record::GENERAL;
use crate::settings::Retention;
use crate::{MemoryId, Record, Timestamp};

/// The names and named blocks that a project uses, each with the label of a memory that uses it.
#[derive(Debug, Default)]
pub struct Overrides {
    names: HashMap<String, String>,
    blocks: HashMap<String, String>,
    /// The path of the file that stands in for each memory which the user has shared, by the memory's id.
    pub files: HashMap<MemoryId, String>,
}

impl Overrides {
    pub fn of<'a>(records: impl IntoIterator<Item = &'a Record>, retention: &Retention, now: Timestamp) -> Self {
        let mut overrides = Self::default();
        for record in records {
            if record.is_global() || !record.is_live() || retention.is_expired(record, now) {
                continue;
            }
            if let Some(name) = &record.name {
                overrides.names.insert(name.clone(), name.clone());
            }
            if record.block != GENERAL {
                overrides.blocks.entry(record.block.clone()).or_insert_with(|| record.label().to_owned());
            }
        }
        overrides
    }

    /// The label of the project's memory that hides `record`, if one does.
    pub fn hider_of(&self, record: &Record) -> Option<&str> {
        let by_name = record.name.as_ref().and_then(|name| self.names.get(name));
        by_name
            .or_else(|| self.blocks.get(&record.block))
            .filter(|_| record.is_global())
            .or_else(|| self.files.get(&record.id))
            .map(String::as_str)
    }
}
