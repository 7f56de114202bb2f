//! Taking in the entries of one file, as one change in the history.

use std::collections::BTreeSet;

use lorebook_api::{Action, Result};
use lorebook_core::capture::add_fix;
use lorebook_core::sync::{Body, Chain, Entry, Mark, Meeting, digest_of, merged_usage};
use lorebook_core::{MemoryId, Record, digest, validation};
use lorebook_store::Pair;

use super::values::{self, Heard};
use super::{chain_of, insights, moves, projects, send, sessions};
use crate::journal::Journal;
use crate::op_context::OpContext;
use crate::operations::forget::scrub;

/// What a file did.
#[derive(Debug, Default)]
pub struct Received {
    pub changed: usize,
    pub erased: usize,
    /// How many memories turned out to have been changed on two machines.
    pub conflicts: usize,
}

struct Receiver<'a> {
    cx: &'a OpContext<'a>,
    journal: Journal<'a>,
    changed: BTreeSet<MemoryId>,
    conflicts: usize,
}

/// One machine's copy of a memory, in a scope of this store.
struct Branch {
    record: Record,
    chain: Chain,
    rival: Option<MemoryId>,
}

pub fn receive(cx: &OpContext<'_>, file: &str, entries: &[Entry]) -> Result<Received> {
    for entry in entries {
        if let (Body::Moved { from }, Some(to)) = (&entry.body, &entry.project) {
            moves::take(cx, from, to)?;
        }
    }
    let journal = Journal::begin(cx, Action::Import, None)?;
    let mut receiver = Receiver { cx, journal, changed: BTreeSet::new(), conflicts: 0 };
    let (mut doomed, mut with_new_rules) = (Vec::new(), BTreeSet::new());
    for entry in entries {
        let journal = &receiver.journal;
        let mark = journal.sync_mark(&entry.key)?.unwrap_or_default();
        let marks = entry.erasable_by().iter().map(|key| journal.sync_mark(key)).collect::<Result<Vec<_>>>()?;
        if mark.is_erased || marks.iter().flatten().any(|mark| mark.is_erased) {
            continue;
        }
        match &entry.body {
            Body::Erased => {
                journal.put_sync_mark(&entry.key, &Mark { is_erased: true, ..Mark::default() })?;
                doomed.extend(journal.memory(&MemoryId::new(&entry.key))?);
                sessions::erase(journal, &entry.key)?;
            }
            Body::Value { count, digest, value, .. } => {
                let heard =
                    Heard { key: &entry.key, project: entry.project.as_ref(), value, count: *count, digest, mark };
                with_new_rules.extend(values::take(cx, &mut receiver.journal, heard)?);
            }
            Body::Memory { chain, .. } if is_erased_here(journal, &MemoryId::new(&entry.key))? => {
                // It is sent as an erasure next, of the versions in this chain too.
                let chain = if mark.chain.meet(chain) == Meeting::Ahead { chain.clone() } else { mark.chain.clone() };
                journal.put_sync_mark(&entry.key, &Mark { chain, ..mark })?;
            }
            Body::Memory { chain, rival, record } if digest::is_id('m', &entry.key) && chain.last().is_some() => {
                let (id, owner) = (MemoryId::new(&entry.key), cx.identity.user.clone());
                let scope = projects::scope_of(journal, entry.project.as_ref(), cx.now)?;
                let record = Record { id, scope, owner, ..(**record).clone() };
                receiver.take(Branch { record, chain: chain.clone(), rival: rival.clone() }, true)?;
            }
            Body::Memory { .. } | Body::Moved { .. } => {}
        }
    }
    receiver.changed.iter().try_for_each(|id| receiver.put_to_review(id))?;
    let Receiver { mut journal, changed, conflicts, .. } = receiver;
    sessions::erase_keeping_records(&mut journal, &doomed)?;
    with_new_rules.iter().try_for_each(|scope| insights::retire_reversed(cx, &journal, scope))?;
    journal.put_sync_mark(file, &Mark::default())?;
    journal.commit_as_it_is()?;
    if !doomed.is_empty() {
        // If that has to wait, the store remembers that it is due.
        scrub(cx);
    }
    Ok(Received { changed: changed.len(), erased: doomed.len(), conflicts })
}

fn is_erased_here(journal: &Journal<'_>, id: &MemoryId) -> Result<bool> {
    Ok(journal.memory(id)?.is_none() && (journal.sync_mark(id)?.is_some() || journal.was_ever_erased(id)?))
}

impl Receiver<'_> {
    /// `is_in_folder` says whether the folder has `theirs` under this id. If not, it is sent next.
    fn take(&mut self, theirs: Branch, is_in_folder: bool) -> Result<()> {
        let id = theirs.record.id.clone();
        let mut mark = self.journal.sync_mark(&id)?.unwrap_or_default();
        let as_heard = digest_of(&theirs.chain, &theirs.record);
        mark.rival = mark.rival.or(theirs.rival.clone());
        let (now, chain) = match self.journal.memory(&id)? {
            None => {
                let record = Record { version: 1, ..theirs.record };
                self.journal.create(&record)?;
                self.changed.insert(id.clone());
                (record, theirs.chain)
            }
            Some(fragment) if fragment.provenance.is_fragment => {
                self.changed.insert(id.clone());
                (self.journal.update(&fragment, theirs.record)?, theirs.chain)
            }
            Some(record) => {
                let ours = Branch { chain: chain_of(&self.journal, &record, &mark)?, record, rival: None };
                self.join(ours, theirs)?
            }
        };
        if is_in_folder && as_heard == digest_of(&chain, &now) {
            mark.sent = as_heard;
        }
        self.journal.put_sync_mark(&id, &Mark { chain, version: now.version, ..mark })
    }

    /// Gives what the memory is afterwards, with its chain.
    fn join(&mut self, mut ours: Branch, mut theirs: Branch) -> Result<(Record, Chain)> {
        let usage = merged_usage(ours.record.usage, theirs.record.usage);
        theirs.record.scope.clone_from(&ours.record.scope);
        let meeting = ours.chain.meet(&theirs.chain);
        let kept = if matches!(meeting, Meeting::Ahead | Meeting::Branched { theirs_stays: true, .. }) {
            let mut after = Record { usage, ..theirs.record.clone() };
            after.provenance.synced.clone_from(&ours.record.provenance.synced);
            // The cure that stayed on this machine is not lost to another's edit.
            let own = &ours.record.provenance;
            if let Some(fix) = own.fix.as_ref().filter(|_| own.is_of_machine() && after.provenance.fix.is_none()) {
                add_fix(&mut after, fix);
                after.provenance.pitfall.clone_from(&own.pitfall);
            }
            // A secret that was allowed here went out masked, and comes back so.
            let mut unmasked = Record { allows_secret: ours.record.allows_secret, ..after.clone() };
            let after = if validation::unmask(&mut unmasked, &ours.record).is_ok() { unmasked } else { after };
            self.changed.insert(after.id.clone());
            (self.journal.update(&ours.record, after)?, theirs.chain.clone())
        } else {
            if usage != ours.record.usage {
                self.journal.set_usage(&ours.record.id, &usage)?;
                ours.record.usage = usage;
            }
            (ours.record.clone(), ours.chain.clone())
        };
        if let Meeting::Branched { theirs_stays, fork, is_redundant } = meeting {
            let Branch { record, chain, .. } = if theirs_stays { ours } else { theirs };
            let (is_new, rival) = (self.journal.memory(&fork)?.is_none(), Some(record.id.clone()));
            if !(is_erased_here(&self.journal, &fork)? || is_new && is_redundant) {
                self.conflicts += usize::from(is_new);
                let record = Record {
                    id: fork,
                    source_key: None,
                    allows_secret: record.allows_secret,
                    ..send::portable(&record)
                };
                self.take(Branch { record, chain, rival }, false)?;
            }
        }
        Ok(kept)
    }

    /// Pairs a memory with its rivals, and with another that two machines gave the same name.
    fn put_to_review(&self, id: &MemoryId) -> Result<()> {
        let journal = &self.journal;
        for fork in journal.rivals_of(id)?.into_iter().chain([id.to_owned()]) {
            let Some(mut mark) = journal.sync_mark(&fork)? else { continue };
            let is_settled = mark.pair.as_deref().map_or(Ok(false), |pair| journal.has_verdict(pair))?;
            if let Some(rival) = mark.rival.as_ref().filter(|_| !is_settled)
                && let (Some(first), Some(second)) = (journal.memory(rival)?, journal.memory(&fork)?)
            {
                mark.pair = self.pair(&first, &second)?;
                journal.put_sync_mark(&fork, &mark)?;
            }
        }
        if let Some(record) = journal.memory(id)?
            && let Some(name) = &record.name
        {
            let namesakes = journal.named(&record.scope, name)?;
            namesakes
                .iter()
                .filter(|other| other.id != *id)
                .try_for_each(|other| self.pair(other, &record).map(drop))?;
        }
        Ok(())
    }

    fn pair(&self, first: &Record, second: &Record) -> Result<Option<String>> {
        if !(first.is_live() && second.is_live()) {
            return Ok(None);
        }
        let mut sides = [first, second];
        sides.sort_by_key(|record| (record.updated_at.min(self.cx.now), &record.id));
        // They were not compared by meaning.
        let pair = Pair::queued(sides[0], sides[1], 0.0);
        self.journal.put_pair(&pair)?;
        Ok(Some(pair.id))
    }
}
