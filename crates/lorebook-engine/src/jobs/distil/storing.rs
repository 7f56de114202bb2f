//! Carrying out an answer's operations. Each is a change of its own in history, and so is undone alone.

use lorebook_api::{Action, Kind, Load, Result, Tally, Visibility};
use lorebook_core::distil::{self, Answer, Deed, DistilSettings, Extract, Operation, Progress, Request};
use lorebook_core::record::GENERAL;
use lorebook_core::{MemoryId, Provenance, Record, ScopeId, Usage, build, validation};
use lorebook_store::{Durability, LockScope, Reader};

use crate::embedding::Embedded;
use crate::facts::neighbours;
use crate::ids::new_memory_id;
use crate::jobs::Done;
use crate::journal::Journal;
use crate::op_context::OpContext;
use crate::operations::remember::{supersede, try_embedding};
use crate::scope::{Scope, successor_of};

const MOST_QUOTES: usize = 20;

pub fn pass_over(cx: &OpContext<'_>, scope: &ScopeId, extracts: &[Extract]) -> Result<()> {
    advance(cx, scope, extracts, |extract| extract.after.clone())
}

pub fn note_failure(cx: &OpContext<'_>, scope: &ScopeId, extracts: &[Extract]) -> Result<()> {
    advance(cx, scope, extracts, |extract| extract.before.after_failure(cx.now))
}

fn advance(cx: &OpContext<'_>, scope: &ScopeId, extracts: &[Extract], to: impl Fn(&Extract) -> Progress) -> Result<()> {
    if extracts.is_empty() {
        return Ok(());
    }
    let writer = cx.write_locking(Durability::Relaxed, LockScope::Scope(scope))?;
    for extract in extracts {
        if is_current(&writer, scope, extract)? {
            writer.set_progress(scope, &extract.session, to(extract))?;
        }
    }
    writer.commit()
}

/// Whether no other process has read the session while the model was answering.
fn is_current(reader: &Reader<'_>, scope: &ScopeId, extract: &Extract) -> Result<bool> {
    Ok(reader.trail(scope, &extract.session)?.distilled == extract.before)
}

pub(super) fn store(
    cx: &OpContext<'_>,
    model: &str,
    settings: &DistilSettings,
    scope: &ScopeId,
    request: &Request,
    answer: Answer,
) -> Result<Done> {
    let mut drafts = Vec::new();
    for operation in &answer.operations {
        let record = record_of(cx, model, scope, operation, &request.extracts[operation.extract])?;
        // This runs the embedding model, so it comes before the transaction.
        drafts.push(record.map(|record| (try_embedding(cx, &record, &mut Vec::new()), record)));
    }
    let journal = Journal::begin_in(cx, LockScope::Scope(scope), Action::Distil, None)?;
    let mut store = Storing { cx, journal, done: Done::default(), settings, added: Vec::new() };
    let mut dropped = answer.dropped;
    let mut progress = Vec::new();
    for extract in &request.extracts {
        progress.push(is_current(&store.journal, scope, extract)?.then(|| extract.after.clone()));
    }
    for (operation, draft) in answer.operations.iter().zip(drafts) {
        let extract = &request.extracts[operation.extract];
        store.journal.change.session = Some(extract.session.clone());
        // The user may have forgotten the turn meanwhile.
        let has_evidence = store.journal.memory(&operation.turn)?.is_some_and(|turn| turn.is_live());
        let is_done = match (progress[operation.extract].as_mut().filter(|_| has_evidence), &operation.deed, draft) {
            (Some(_), Deed::Confirm(id), _) => store.confirm(id, operation, extract)?,
            (Some(_), Deed::Save { replaces, .. }, Some(draft)) => {
                store.save(draft, replaces.as_ref(), operation, extract)?
            }
            (Some(progress), Deed::Summarise(_), Some(draft)) => store.summarise(draft, progress)?,
            _ => false,
        };
        dropped += usize::from(!is_done);
        store.journal.start_another_change()?;
    }
    for (extract, progress) in request.extracts.iter().zip(progress) {
        progress.map_or(Ok(()), |progress| store.journal.set_progress(scope, &extract.session, progress))?;
    }
    store.done.counts.push((Tally::Dropped, dropped));
    store.journal.commit()?;
    neighbours::try_linking(cx, &Scope::with_id(scope), &store.added.iter().collect::<Vec<_>>());
    Ok(store.done)
}

/// The memory that an operation makes, if it makes one that is within the limits.
fn record_of(
    cx: &OpContext<'_>,
    model: &str,
    scope: &ScopeId,
    operation: &Operation,
    extract: &Extract,
) -> Result<Option<Record>> {
    let (kind, load, text, quotes) = match &operation.deed {
        Deed::Confirm(_) => return Ok(None),
        Deed::Save { kind, load, text, .. } => (*kind, *load, text, vec![operation.turn.to_string()]),
        Deed::Summarise(text) => {
            let earlier = extract.earlier.iter().flat_map(|earlier| &earlier.provenance.quotes);
            (Kind::Turn, Load::Search, text, earlier.cloned().chain(extract.turns().map(MemoryId::to_string)).collect())
        }
    };
    let mut record = Record {
        id: new_memory_id()?,
        scope: scope.to_owned(),
        owner: cx.identity.user.clone(),
        // As its evidence is.
        visibility: Visibility::Private,
        content: text.clone(),
        load,
        kind,
        block: GENERAL.to_owned(),
        provenance: build!(Provenance { distilled_by: Some(model.to_owned()), quotes }),
        session: Some(extract.session.clone()),
        at: operation.at,
        by_agent: true,
        allows_secret: Some(false),
        version: 1,
        created_at: cx.now,
        updated_at: cx.now,
        usage: Usage::new(None, cx.now),
        ..Record::default()
    };
    // A summary is a turn, so that it is kept, synced and erased as the conversation is.
    if let Some((_, at)) = extract.after.read_to.as_ref().filter(|_| kind == Kind::Turn) {
        (record.role, record.at) = (Some("assistant".to_owned()), *at);
        record.source_key = extract.after.summary_key(&extract.session);
    }
    Ok(validation::check(&record, &cx.settings.limits).is_ok().then_some(record))
}

/// Each method says whether its operation stands.
struct Storing<'a> {
    cx: &'a OpContext<'a>,
    journal: Journal<'a>,
    done: Done,
    settings: &'a DistilSettings,
    added: Vec<Record>,
}

type Draft = (Option<Embedded>, Record);

impl Storing<'_> {
    fn save(
        &mut self,
        draft: Draft,
        replaces: Option<&MemoryId>,
        operation: &Operation,
        from: &Extract,
    ) -> Result<bool> {
        let (embedded, mut record) = draft;
        let replaced = match replaces.map(|id| self.journal.memory(id)).transpose()?.flatten() {
            Some(replaced) if !replaced.is_live() => successor_of(&self.journal, &replaced)?,
            replaced => replaced,
        };
        if replaced.as_ref().is_some_and(|replaced| replaced.at > record.at)
            || self.journal.was_erased(&record, true)?
        {
            return Ok(false);
        }
        // What a person wrote stays beside the new memory, for review to settle.
        let replaced = replaced.filter(distil::is_the_models);
        if let Some(repeat) = self.journal.repeats_of(&record)?.into_iter().next() {
            if let Some(replaced) = replaced.filter(|replaced| replaced.id != repeat.id) {
                supersede(self.cx, &mut self.journal, &replaced, &repeat)?;
                self.done.change(&self.journal, Tally::Superseded, &[&replaced])?;
                self.journal.start_another_change()?;
            }
            return self.confirm(&repeat.id, operation, from);
        }
        if let Some(replaced) = &replaced {
            supersede(self.cx, &mut self.journal, replaced, &record)?;
        }
        record.load = self.tier_for(&record)?;
        self.journal.create(&record)?;
        self.journal.add_vectors(&record, embedded.as_ref())?;
        self.added.push(record.clone());
        let tally = if replaced.is_some() { Tally::Superseded } else { Tally::Added };
        self.done.change(&self.journal, tally, &[&record]).map(|()| true)
    }

    fn confirm(&mut self, id: &MemoryId, operation: &Operation, from: &Extract) -> Result<bool> {
        let Some(memory) = self.journal.memory(id)?.filter(Record::is_live) else { return Ok(false) };
        if !distil::is_the_models(&memory) {
            // As when its author saves it again, this only puts off its expiry.
            let touched_at = memory.usage.touched_at.max(operation.at.min(self.cx.now));
            self.journal.set_usage(id, &Usage { touched_at, ..memory.usage })?;
            self.done.count(Tally::Confirmed);
            return Ok(true);
        }
        for turn in &memory.provenance.quotes {
            // A session counts once, however often it says the same.
            if self
                .journal
                .memory(&MemoryId::new(turn))?
                .is_some_and(|turn| turn.session.as_ref() == Some(&from.session))
            {
                return Ok(true);
            }
        }
        let mut confirmed = Record { load: Load::Always, at: memory.at.max(operation.at), ..memory.clone() };
        self.cx.touch(&mut confirmed);
        let quotes = &mut confirmed.provenance.quotes;
        if quotes.len() >= MOST_QUOTES {
            quotes.remove(1);
        }
        quotes.push(operation.turn.to_string());
        if memory.load != Load::Always {
            confirmed.load = self.tier_for(&confirmed)?;
        }
        let confirmed = self.journal.update(&memory, confirmed)?;
        self.done.change(&self.journal, Tally::Confirmed, &[&confirmed]).map(|()| true)
    }

    fn summarise(&mut self, (embedded, summary): Draft, progress: &mut Progress) -> Result<bool> {
        let stored = |key: &Option<String>| key.as_ref().map(|key| self.journal.from_source(&summary.scope, key));
        if stored(&summary.source_key).transpose()?.flatten().is_some() || self.journal.was_erased(&summary, true)? {
            return Ok(false);
        }
        let earlier = stored(&progress.summary).transpose()?.flatten().filter(Record::is_live);
        self.journal.create(&summary)?;
        self.journal.add_vectors(&summary, embedded.as_ref())?;
        earlier.iter().try_for_each(|earlier| supersede(self.cx, &mut self.journal, earlier, &summary))?;
        progress.summary.clone_from(&summary.source_key);
        self.done.change(&self.journal, Tally::Summarised, &[&summary]).map(|()| true)
    }

    /// The model's memories have only so many places in the opening block. The lightest makes way, and is left to recall.
    fn tier_for(&mut self, record: &Record) -> Result<Load> {
        if record.load != Load::Always {
            return Ok(record.load);
        }
        let mut placed = self.journal.standing(&record.scope)?;
        placed.retain(|other| distil::is_the_models(other) && other.load == Load::Always);
        let weight = |record: &Record| distil::weight(record, self.cx.now);
        // They come newest first, so of two that weigh the same, the older goes.
        placed.sort_by(|one, other| weight(other).total_cmp(&weight(one)));
        let keeps = self.settings.always_count - 1;
        if placed.get(keeps).is_some_and(|lightest| weight(lightest) > weight(record)) {
            return Ok(Load::Search);
        }
        for lighter in placed.iter().skip(keeps) {
            let usage = self.cx.settings.decay.settled(lighter, self.cx.now);
            self.journal.update(lighter, Record { load: Load::Search, usage, ..lighter.clone() })?;
        }
        Ok(if self.journal.has_room_for(record)? { Load::Always } else { Load::Search })
    }
}
