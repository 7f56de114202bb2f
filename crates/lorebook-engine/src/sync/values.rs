//! What travels beside the memories, and has no history. The value that has been changed more often wins.

use lorebook_api::Result;
use lorebook_core::sync::{Body, Entry, Mark, ProjectRef, SUMMARY};
use lorebook_core::{MemoryId, ScopeId};
use lorebook_store::Reader;
use serde_json::Value;

use super::{fragments, insights, projects, sessions};
use crate::journal::Journal;
use crate::op_context::OpContext;

const VERDICT: &str = "verdict";

/// A value as it is on this machine.
#[derive(Default)]
pub struct Held {
    /// Its kind, a space and its name.
    pub key: String,
    pub scope: ScopeId,
    pub value: Value,
    /// Tells it from the next. Of two that were changed equally often, the greater wins.
    pub digest: String,
    /// Whether it counts as changed before it has been sent at all.
    pub is_changed: bool,
    pub erased_with: Vec<String>,
}

/// A value in the folder.
pub struct Heard<'a> {
    pub key: &'a str,
    pub project: Option<&'a ProjectRef>,
    pub value: &'a Value,
    pub count: u32,
    pub digest: &'a str,
    /// What the folder was known to have before.
    pub mark: Mark,
}

impl Held {
    pub fn count(&self, mark: &Mark) -> u32 {
        match mark.sent.is_empty() {
            true => u32::from(self.is_changed),
            false => mark.version.saturating_add(u32::from(mark.sent != self.digest)),
        }
    }

    pub fn into_entry(self, reader: &Reader<'_>, mark: &Mark) -> Result<Entry> {
        let (count, Self { key, scope, value, digest, erased_with, .. }) = (self.count(mark), self);
        let body = Body::Value { count, digest, value, erased_with };
        Ok(Entry { key, project: projects::reference(reader, &scope)?, body })
    }

    /// Its entry, unless the folder has it.
    pub fn unsent(self, reader: &Reader<'_>, is_resending: bool) -> Result<Option<Entry>> {
        let mark = reader.sync_mark(&self.key)?.unwrap_or_default();
        let is_due = !mark.is_erased && (is_resending || mark.sent != self.digest);
        is_due.then(|| self.into_entry(reader, &mark)).transpose()
    }
}

impl Heard<'_> {
    /// Whether it wins over all that has been heard of its key.
    fn is_latest(&self) -> bool {
        self.mark.sent.is_empty() || (self.count, self.digest) > (self.mark.version, &self.mark.sent)
    }
}

pub fn changed(reader: &Reader<'_>, is_resending: bool) -> Result<Vec<Entry>> {
    let mut quoted = fragments::Quoted::new();
    let mut entries = insights::changed(reader, is_resending, &mut quoted)?;
    entries.extend(sessions::changed(reader, is_resending, &mut quoted)?);
    for (scope, key) in reader.every_verdict()? {
        let verdict = Held { key: format!("{VERDICT} {key}"), scope, digest: "given".to_owned(), ..Held::default() };
        entries.extend(verdict.unsent(reader, is_resending)?);
    }
    // The words go first, as a session that has been sent is not looked at again.
    Ok([fragments::changed(reader, is_resending, quoted)?, entries].concat())
}

/// Gives the scope in which the rules may have changed, if there is one.
pub fn take(cx: &OpContext<'_>, journal: &mut Journal<'_>, mut heard: Heard<'_>) -> Result<Option<ScopeId>> {
    let (kind, name) = heard.key.split_once(' ').unwrap_or_default();
    let is_latest = heard.is_latest();
    let mut changed_in = None;
    // Tallies are added up, so one that comes late counts too.
    if is_latest || kind == insights::TALLY {
        let scope = projects::scope_of(journal, heard.project, cx.now)?;
        let mut has_changed_rules = false;
        match kind {
            VERDICT => journal.put_verdict(&scope, name)?,
            sessions::SESSION => sessions::take(journal, &scope, name, &heard)?,
            SUMMARY => sessions::take_summary(journal, &scope, name, &heard)?,
            insights::INSIGHT => insights::take(cx, journal, &scope, &heard)?,
            insights::TALLY => has_changed_rules = insights::take_tally(cx, journal, &scope, &heard)?,
            fragments::FRAGMENT => {
                has_changed_rules = fragments::take(cx, journal, &scope, &MemoryId::new(name), &heard)?
            }
            _ => {}
        }
        changed_in = has_changed_rules.then_some(scope);
    }
    if kind == fragments::FRAGMENT {
        heard.mark.earlier.insert(heard.digest.to_owned());
    }
    if is_latest {
        (heard.mark.version, heard.mark.sent) = (heard.count, heard.digest.to_owned());
    }
    journal.put_sync_mark(heard.key, &heard.mark).map(|()| changed_in)
}
