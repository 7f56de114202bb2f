//! A dry run stores nothing, so each batch is sent with what it must know of those before it.

use std::collections::{HashMap, HashSet};

use lorebook_api::{Api, Import, ImportRecord, Imported, Result};

#[derive(Default)]
pub struct DryRun {
    keys: HashSet<String>,
    named: HashMap<String, ImportRecord>,
    /// By scope.
    capped: HashMap<Option<String>, Vec<ImportRecord>>,
}

impl DryRun {
    /// A record's `line` is its position in the batch.
    pub fn send(&mut self, api: &dyn Api, mut batch: Import) -> Result<Imported> {
        let capped = self.capped.entry(batch.scope.clone()).or_default();
        batch.earlier.clone_from(capped);
        let mut outcome = api.import(batch.clone())?;
        for new in &outcome.rehearsed {
            let is_repeat = new.keys.iter().any(|key| self.keys.contains(key));
            let namesake = new.name.as_ref().and_then(|name| self.named.get(name));
            // A repeat stands in for the record that it repeats.
            batch.earlier.extend(namesake.or(batch.records.get(new.line as usize).filter(|_| is_repeat)).cloned());
        }
        if batch.earlier.len() > capped.len() {
            outcome = api.import(batch.clone())?;
        }
        for new in std::mem::take(&mut outcome.rehearsed) {
            let record = batch.records.get(new.line as usize);
            self.keys.extend(new.keys);
            self.named.extend(new.name.zip(record.cloned()));
            capped.extend(record.filter(|_| new.is_capped).cloned());
        }
        Ok(outcome)
    }
}
