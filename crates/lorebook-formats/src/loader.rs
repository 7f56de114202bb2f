//! The one loader behind every importer. It counts repeats, cuts batches and sums up the report.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use lorebook_api::{
    Api, Bookmark, Code, Error, Import, ImportRecord, Imported, Load, NoteFile, Refusal, Result, build,
};
use lorebook_core::native::{Header, repeat_key};
use lorebook_core::outline::Outline;
use lorebook_hosts::transcript::Forks;
use serde_json::Value;

use crate::dry_run::DryRun;
use crate::routing::Routes;
use crate::{Format, Options, Report};

/// A batch is one transaction, and short enough that a hook never waits long for the lock.
const BATCH_RECORDS: usize = 500;
const BATCH_BYTES: usize = 512 << 10;
/// With a batch's worth of others before it, this still fits a server's largest request.
const LARGEST_SENT: usize = 15 << 20;
const MOST_VALUES_SENT: usize = 250_000;
const DEEPEST_SENT: usize = 48;
/// Lets a process that is waiting for the lock take it between batches.
const PAUSE: Duration = Duration::from_millis(2);
/// A file of nothing but bad records must not fill the memory with complaints.
const MOST_REFUSALS: usize = 10_000;
const MOST_WARNINGS: usize = 50;

/// The name of the file that is being read. Standard input has none.
type FileName = Option<Rc<str>>;

pub struct Loader<'a> {
    pub api: &'a dyn Api,
    pub options: &'a Options,
    pub routes: Routes<'a>,
    pub report: Report,
    pub forks: Forks,
    batch: Import,
    batch_bytes: usize,
    has_sent: bool,
    /// Where each record of the batch came from. A batch may span files, so its `line` is a position in this list.
    origins: Vec<(FileName, u64)>,
    file: FileName,
    repeats: HashMap<u128, u32>,
    dry_run: DryRun,
}

impl<'a> Loader<'a> {
    pub fn new(api: &'a dyn Api, options: &'a Options) -> Self {
        Self {
            api,
            options,
            routes: Routes::new(api, options),
            report: Report::default(),
            forks: Forks::default(),
            batch: build!(Import {
                dry_run: options.dry_run,
                new_scope: options.chosen.is_none(),
                private: options.private,
                move_existing: options.move_existing
            }),
            batch_bytes: 0,
            has_sent: false,
            origins: Vec::new(),
            file: None,
            repeats: HashMap::new(),
            dry_run: DryRun::default(),
        }
    }

    /// What follows comes from this file.
    pub fn start_file(&mut self, name: Option<&str>) -> Result<()> {
        self.file = name.map(Rc::from);
        self.repeats.clear();
        if self.batch.restore {
            self.send()?;
            self.batch.restore = false;
            self.batch.renamed.clear();
        }
        Ok(())
    }

    /// The scope of whatever has none of its own.
    pub fn default_scope(&self) -> Option<&'a str> {
        self.options.chosen.as_deref().or(self.options.here.as_deref())
    }

    pub fn met(&mut self, format: Format) {
        if !self.report.formats.contains(&format) {
            self.report.formats.push(format);
        }
    }

    /// Takes a record of the native format for `scope`. Without one, it goes to the scope that it names.
    pub fn add(&mut self, scope: Option<&str>, line: u64, record: Value) -> Result<()> {
        self.add_in_tier(scope, line, record, None)
    }

    /// As [`Self::add`], with the tier that the user asked for.
    pub fn add_in_tier(&mut self, scope: Option<&str>, line: u64, record: Value, load: Option<Load>) -> Result<()> {
        if let Some(header) = Header::of(&record)? {
            self.send()?;
            self.batch.restore = header.all;
            self.batch.renamed.clear();
            if header.all && scope.is_some() {
                self.warn("This export is of a whole store, so each memory goes to its own scope.".to_owned());
            }
        }
        let key = repeat_key(&record).and_then(|key| u128::from_str_radix(&key, 16).ok());
        let occurrence = key.map_or(0, |key| *self.repeats.entry(key).and_modify(|count| *count += 1).or_default());
        self.queue(scope, line, build!(ImportRecord { occurrence, record, load }))
    }

    /// Takes the one record of a file that may be edited and imported again.
    pub fn add_note(&mut self, scope: Option<&str>, record: Value, note: NoteFile, load: Option<Load>) -> Result<()> {
        self.queue(scope, 1, build!(ImportRecord { record, load, note: Some(note) }))
    }

    /// Stored in the same transaction as the last record so far, or a later one, and so never ahead of it.
    pub fn bookmark(&mut self, bookmark: Bookmark) -> Result<()> {
        self.batch.bookmarks.push(bookmark);
        if self.batch.bookmarks.len() >= BATCH_RECORDS / 10 { self.send() } else { Ok(()) }
    }

    pub fn refuse(&mut self, line: u64, error: Error) {
        self.refuse_in(self.file.clone(), line, error);
    }

    pub fn warn(&mut self, warning: String) {
        let warnings = &mut self.report.outcome.warnings;
        if warnings.len() < MOST_WARNINGS && !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    /// What a message calls the file that is being read.
    pub fn file_name(&self) -> &str {
        self.file.as_deref().unwrap_or("standard input")
    }

    pub fn finish(mut self) -> Result<Report> {
        self.send()?;
        self.report.outcome.refused.sort_by(|one, other| (&one.file, one.line).cmp(&(&other.file, other.line)));
        self.report.outcome.warnings.extend(self.routes.warnings());
        self.report.projects = self.routes.into_names();
        Ok(self.report)
    }

    fn queue(&mut self, scope: Option<&str>, line: u64, mut record: ImportRecord) -> Result<()> {
        let size = match size_to_send(&record.record) {
            Ok(size) => size,
            Err(error) => {
                self.refuse(line, error);
                return Ok(());
            }
        };
        if self.batch.scope.as_deref() != scope {
            self.send()?;
            self.batch.scope = scope.map(str::to_owned);
        }
        record.line = self.origins.len() as u64;
        self.origins.push((self.file.clone(), line));
        self.batch.records.push(record);
        self.batch_bytes += size;
        if self.batch.records.len() >= BATCH_RECORDS || self.batch_bytes >= BATCH_BYTES {
            self.send()?;
        }
        Ok(())
    }

    fn send(&mut self) -> Result<()> {
        if self.batch.records.is_empty() && self.batch.bookmarks.is_empty() {
            return Ok(());
        }
        let (records, bookmarks) = (std::mem::take(&mut self.batch.records), std::mem::take(&mut self.batch.bookmarks));
        let mut request = self.batch.clone();
        (request.records, request.bookmarks, request.change) = (records, bookmarks, self.report.outcome.change.clone());
        if std::mem::replace(&mut self.has_sent, true) {
            std::thread::sleep(PAUSE);
        }
        let mut outcome =
            if request.dry_run { self.dry_run.send(self.api, request) } else { self.api.import(request) }?;
        let origins = std::mem::take(&mut self.origins);
        for refusal in std::mem::take(&mut outcome.refused) {
            let (file, line) = origins.get(refusal.line as usize).cloned().unwrap_or_default();
            self.refuse_in(file, line, refusal.error);
        }
        self.routes.reached.extend(self.batch.scope.clone().filter(|_| outcome.imported + outcome.updated > 0));
        self.batch.renamed.clone_from(&outcome.renamed);
        add_batch(&mut self.report.outcome, outcome);
        self.batch_bytes = 0;
        Ok(())
    }

    fn refuse_in(&mut self, file: FileName, line: u64, error: Error) {
        if self.report.outcome.refused.len() >= MOST_REFUSALS {
            return self.warn("More records were refused than the 10,000 that are listed.".to_owned());
        }
        let mut refusal = Refusal::new(line, error);
        refusal.file = file.as_deref().map(str::to_owned);
        self.report.outcome.refused.push(refusal);
    }
}

fn add_batch(total: &mut Imported, batch: Imported) {
    total.imported += batch.imported;
    total.updated += batch.updated;
    total.unchanged += batch.unchanged;
    total.redacted += batch.redacted;
    total.demoted += batch.demoted;
    total.warnings.extend(batch.warnings);
    total.renamed.extend(batch.renamed);
    total.change = batch.change.or(total.change.take());
}

/// A record's size in bytes. One that would make a server refuse its whole batch is refused alone.
fn size_to_send(record: &Value) -> Result<usize> {
    let json = record.to_string();
    let outline = Outline::of(json.as_bytes());
    if json.len() > LARGEST_SENT {
        Err(Error::new(Code::MemoryTooLong, "The record is over 15 MiB.", "Split it into several."))
    } else if outline.values > MOST_VALUES_SENT {
        Err(Error::new(Code::MemoryTooLong, "The record has over 250,000 values.", "Split it into several."))
    } else if outline.deepest > DEEPEST_SENT {
        Err(Error::invalid("The record is nested over 48 levels deep.", "Flatten it."))
    } else {
        Ok(json.len())
    }
}
