//! The one loader behind every importer. It counts repeats, cuts batches and sums up the report.

use std::collections::HashMap;
use std::time::Duration;

use lorebook_api::{Api, Code, Error, Import, ImportRecord, Imported, Refusal, Result, build};
use lorebook_core::native::{Header, repeat_key};

/// A batch is one transaction, and short enough that a hook never waits long for the lock.
const BATCH_RECORDS: usize = 500;
const BATCH_BYTES: usize = 512 << 10;
/// Lets a process that is waiting for the lock take it between batches.
const PAUSE: Duration = Duration::from_millis(2);
/// A file whose first records are all unreadable is in some other format.
const UNREADABLE_START: usize = 50;

/// One record from a source, or why it could not be read.
#[derive(Debug)]
pub struct Parsed {
    pub line: u64,
    /// Its size in the source, in bytes.
    pub size: usize,
    /// A record of the native format.
    pub record: Result<serde_json::Value>,
}

/// Where an import goes.
#[derive(Debug, Clone, Default)]
pub struct Destination {
    /// Without one, each record goes to the scope that it names.
    pub scope: Option<String>,
    pub dry_run: bool,
}

/// Stores `records` as one change. If that fails part-way, what went in stays, and a second run does the rest.
pub fn load(
    api: &dyn Api,
    records: impl Iterator<Item = Result<Parsed>>,
    destination: &Destination,
) -> Result<Imported> {
    let mut batch = build!(Import { scope: destination.scope.clone(), dry_run: destination.dry_run });
    let mut report = Imported::default();
    let mut repeats = HashMap::<String, u32>::new();
    let (mut bytes, mut has_read_any) = (0, false);
    for parsed in records {
        let Parsed { line, size, record } = parsed?;
        let record = match record {
            Ok(record) => record,
            Err(error) => {
                report.refused.push(Refusal::new(line, error));
                if !has_read_any && report.refused.len() >= UNREADABLE_START {
                    return Err(unknown_format());
                }
                continue;
            }
        };
        has_read_any = true;
        if let Some(header) = Header::of(&record)? {
            send(api, &mut batch, &mut report)?;
            batch.restore = header.all;
            if header.all && destination.scope.is_some() {
                report
                    .warnings
                    .push("This export is of a whole store, so each memory goes to its own scope.".to_owned());
            }
        }
        let occurrence =
            repeat_key(&record).map_or(0, |key| *repeats.entry(key).and_modify(|count| *count += 1).or_default());
        batch.records.push(build!(ImportRecord { line, occurrence, record }));
        bytes += size;
        if batch.records.len() >= BATCH_RECORDS || bytes >= BATCH_BYTES {
            send(api, &mut batch, &mut report)?;
            bytes = 0;
            std::thread::sleep(PAUSE);
        }
    }
    send(api, &mut batch, &mut report)?;
    report.refused.sort_by_key(|refusal| refusal.line);
    Ok(report)
}

fn send(api: &dyn Api, batch: &mut Import, report: &mut Imported) -> Result<()> {
    let records = std::mem::take(&mut batch.records);
    let mut request = batch.clone();
    (request.records, request.change) = (records, report.change.clone());
    api.import(request).map(|outcome| report.absorb(outcome))
}

fn unknown_format() -> Error {
    let hint = format!("The known formats are: {}.", crate::Format::WORDS.join(", "));
    Error::new(Code::UnknownFormat, "The file does not start with anything that can be imported.", hint)
}
