use lorebook_api::{Action, Code, Error, Kind, Remember, Remembered, Result, State, Surface, Visibility, build};
use lorebook_core::context::Audience;
use lorebook_core::facts::subject;
use lorebook_core::settings::Limits;
use lorebook_core::{Provenance, Record, Remedy, Usage, names, native, validation};
use lorebook_store::{LockScope, Reader};

use crate::embedding::Embedded;
use crate::facts::{links, neighbours};
use crate::ids::new_memory_id;
use crate::journal::Journal;
use crate::op_context::OpContext;
use crate::scope::{self, Reach, Situation};
use crate::{present, view};

/// A memory that has passed every check that needs no transaction.
pub struct Draft {
    pub record: Record,
    pub embedded: Option<Embedded>,
    /// The request, which shows what its author left unsaid.
    asked: Remember,
}

impl Draft {
    /// A successor takes over the standing of what it replaces, wherever its author says nothing else.
    fn in_place_of(&self, replaced: Option<&Record>, limits: &Limits) -> Record {
        let (mut record, asked) = (self.record.clone(), &self.asked);
        let Some(replaced) = replaced.filter(|replaced| !replaced.kind.is_event()) else { return record };
        fn inherit<T: Clone>(is_unsaid: bool, own: &mut T, replaced: &T) {
            if is_unsaid {
                own.clone_from(replaced);
            }
        }
        let is_private = replaced.visibility == Visibility::Private;
        inherit(asked.visibility.is_none() && is_private, &mut record.visibility, &replaced.visibility);
        inherit(!asked.exact && asked.models.is_empty(), &mut record.models, &replaced.models);
        inherit(!asked.exact && asked.name.is_none() && replaced.name.is_some(), &mut record.name, &replaced.name);
        inherit(!asked.exact && asked.block.is_none(), &mut record.block, &replaced.block);
        inherit(asked.paths.is_empty(), &mut record.paths, &replaced.paths);
        inherit(asked.cites.is_empty(), &mut record.cites, &replaced.cites);
        inherit(asked.importance.is_none(), &mut record.usage.importance, &replaced.usage.importance);
        record.overlays.clone_from(&replaced.overlays);
        record.pinned |= replaced.pinned && !asked.exact;
        record.by_agent &= replaced.by_agent;
        let in_its_tier = Record { load: replaced.load, ..record.clone() };
        if asked.load.is_none() && validation::check(&in_its_tier, limits).is_ok() { in_its_tier } else { record }
    }
}

pub struct Saved {
    pub record: Record,
    /// False if it was there already.
    pub created: bool,
}

pub fn remember(cx: &OpContext<'_>, request: Remember) -> Result<Remembered> {
    remember_with(cx, Provenance::default(), request)
}

pub fn remember_with(cx: &OpContext<'_>, mut provenance: Provenance, request: Remember) -> Result<Remembered> {
    let situation = scope::for_write(cx, request.scope.as_deref(), request.session.as_deref())?;
    let scope = &situation.scope;
    let mut warnings = Vec::new();
    let mut draft = prepare(cx, &situation, request, &mut warnings)?;
    provenance.branch = draft.record.provenance.branch.take();
    draft.record.provenance = provenance;

    let mut journal =
        Journal::begin_in(cx, LockScope::Scope(&scope.id), Action::Remember, situation.session_id.clone())?;
    let before = view::before_write(cx, &journal, scope, &[&draft.record])?;
    let Saved { record, created } = save(cx, &mut journal, &situation, &draft)?;
    let advice = view::advise(cx, &journal, scope, before, &[&record])?;
    let memory = present::memory(cx, &journal, record.clone(), &[])?;
    let change = journal.commit()?;
    warnings.extend(advice.warnings);

    let find_similar = || -> Result<_> {
        let (reader, mute) = (cx.read()?, scope::muted(cx, &situation));
        let near = neighbours::of(cx, &reader, scope, &record)?;
        let alike = cx.embedding.thresholds().map_or(1.0, |thresholds| thresholds.similar);
        let similar = subject::similar(&record, &near, alike).into_iter().map(|other| other.record.clone());
        let similar = similar.filter(|other| !Audience { mute: &mute, ..Audience::default() }.mutes(other));
        let similar = present::memories(cx, &reader, similar.collect(), &[])?;
        drop(reader);
        _ = neighbours::store(cx, scope, &neighbours::pairs(&record, &near));
        Ok(similar)
    };
    // The memory is stored, so from here on nothing may be reported as a failure to save it.
    let similar = if record.kind == Kind::Turn { Vec::new() } else { find_similar().unwrap_or_default() };
    Ok(build!(Remembered { memory, created, similar, displaced: advice.displaced, warnings, change }))
}

/// Checks and embeds a memory. This runs the model, so no transaction may be open.
pub fn prepare(
    cx: &OpContext<'_>,
    situation: &Situation,
    request: Remember,
    warnings: &mut Vec<String>,
) -> Result<Draft> {
    let now = cx.now;
    if request.upsert && (request.name.is_none() || request.supersedes.is_some()) {
        return Err(Error::invalid(
            "An upsert goes by the memory's name.",
            "Give it a name, and nothing to supersede.",
        ));
    }
    validation::check_expiry(request.expires_at, now)?;
    let asked = request.clone();
    let mut record = Record {
        id: new_memory_id()?,
        scope: situation.scope.id.clone(),
        owner: cx.identity.user.clone(),
        visibility: request.visibility.unwrap_or(request.kind.traits().default_visibility),
        name: request.name,
        description: request.description,
        content: request.content,
        kind: request.kind,
        block: request.block.unwrap_or_default(),
        tags: request.tags,
        pinned: request.pinned,
        models: request.models,
        cites: request.cites,
        paths: request.paths,
        metadata: request.metadata,
        outcome: request.outcome,
        expires_at: request.expires_at,
        session: situation.session_id.clone(),
        role: request.role,
        author: request.author,
        at: request.at.unwrap_or(now),
        source_ref: request.source_ref,
        version: 1,
        created_at: now,
        updated_at: now,
        usage: Usage::new(request.importance, now),
        by_agent: cx.surface == Surface::Mcp,
        allows_secret: Some(request.allow_secret),
        ..Record::default()
    };
    let of_session = || situation.session.as_ref()?.origin.branch.clone();
    record.provenance.branch = request.branch.or_else(of_session).filter(|_| !record.is_global());
    if validation::drop_private(&mut record) {
        warnings.push("The text in <private> tags was left out.".to_owned());
    }
    record.load = request.load.unwrap_or_else(|| validation::default_load(&record));
    validation::normalise(&mut record)?;
    validation::check(&record, &cx.settings.limits)?;
    if !request.allow_secret {
        validation::check_secrets(&record, None)?;
    }
    record.source_key = record.source_ref.is_some().then(|| native::source_key(&record, false, 0));
    let embedded = try_embedding(cx, &record, warnings);
    Ok(Draft { record, embedded, asked })
}

/// A memory's vectors. Without them it is saved all the same, found by keyword, and embedded later.
pub fn try_embedding(cx: &OpContext<'_>, record: &Record, warnings: &mut Vec<String>) -> Option<Embedded> {
    cx.embedding.label()?;
    let embedded = cx.embedding.of_records(std::slice::from_ref(record));
    embedded
        .inspect_err(|error| {
            warnings.push(format!("It is found by keywords only until the model is available. {error}"))
        })
        .ok()?
        .pop()
}

/// Stores a draft, or finds that it is there already.
pub fn save(cx: &OpContext<'_>, journal: &mut Journal<'_>, situation: &Situation, draft: &Draft) -> Result<Saved> {
    let holder = match draft.record.name.as_deref().filter(|_| draft.asked.upsert) {
        Some(name) => scope::look_up(cx, journal, &situation.scope, name, Reach::Own)?.filter(Record::is_live),
        None => None,
    };
    let supersedes = draft.asked.supersedes.as_deref().or(holder.as_ref().map(|holder| &*holder.id));
    let replaced = supersedes
        .map(|reference| scope::find_live(cx, journal, &situation.scope, reference, draft.asked.if_version))
        .transpose()?;
    let mut record = draft.in_place_of(replaced.as_ref(), &cx.settings.limits);
    settle_name(journal, &mut record)?;

    // Replacing a memory with its own words in another letter case or spacing is a correction, not a repeat.
    let is_corrected = |repeat: &Record| {
        replaced.as_ref().is_some_and(|replaced| replaced.id == repeat.id) && repeat.content != record.content
    };
    let repeat = repeat_of(journal, &record, draft.asked.importance)?.filter(|repeat| !is_corrected(repeat));
    // Whoever has seen the old fact in `similar` saves the new one again, now to supersede it.
    let saved_before = match replaced.as_ref().filter(|_| repeat.is_none()) {
        Some(replaced) => {
            repeat_of(journal, &draft.record, draft.asked.importance)?.filter(|own| own.id != replaced.id)
        }
        None => None,
    };
    let (record, created) = match repeat.or(saved_before.clone()) {
        Some(own) if saved_before.is_some() => {
            let usage = Usage { uses: own.usage.uses, ..record.usage };
            let Record { id, created_at, at, session, .. } = own.clone();
            let successor = journal.update(&own, Record { id, created_at, at, session, usage, ..record })?;
            journal.add_vectors(&successor, draft.embedded.as_ref())?;
            (successor, false)
        }
        Some(repeat) if is_news(cx, journal, &repeat, &record)? => {
            let expires_at = record.expires_at.or(repeat.expires_at.filter(|_| !repeat.has_lapsed(cx.now)));
            let mut confirmed = Record { by_agent: repeat.by_agent && record.by_agent, expires_at, ..repeat.clone() };
            if !links::from(cx, journal, None, &repeat)?.is_empty() {
                confirmed.at = repeat.at.max(record.at);
            }
            cx.touch(&mut confirmed);
            (journal.update(&repeat, confirmed)?, false)
        }
        Some(repeat) if repeat.kind.is_event() => (repeat, false),
        // Otherwise it could expire, or fade into the trash, just after its author was told that it is saved.
        Some(repeat) => {
            let (touched_at, importance_at) =
                (repeat.usage.touched_at.max(cx.now), repeat.usage.importance_at.max(cx.now));
            let usage = Usage { touched_at, importance_at, ..repeat.usage };
            journal.set_usage(&repeat.id, &usage)?;
            (Record { usage, ..repeat }, false)
        }
        None => {
            journal.create(&record)?;
            journal.add_vectors(&record, draft.embedded.as_ref())?;
            (record, true)
        }
    };
    if let Some(replaced) = replaced.as_ref().filter(|replaced| replaced.id != record.id) {
        supersede(cx, journal, replaced, &record)?;
    }
    Ok(Saved { record, created })
}

/// Whether saying `repeat` again, as `record`, shows something: that it still holds, for longer, or once more.
fn is_news(cx: &OpContext<'_>, reader: &Reader<'_>, repeat: &Record, record: &Record) -> Result<bool> {
    Ok(cx.is_expired(repeat)
        || repeat.by_agent && !record.by_agent
        || record.expires_at.is_some() && record.expires_at != repeat.expires_at
        || record.source_key.is_none() && record.at > repeat.at && !links::from(cx, reader, None, repeat)?.is_empty())
}

pub fn supersede(cx: &OpContext<'_>, journal: &mut Journal<'_>, replaced: &Record, successor: &Record) -> Result<()> {
    if (replaced.visibility, successor.visibility) == (Visibility::Shared, Visibility::Private) {
        let message = format!("A private memory cannot replace {}, which others would lose.", replaced.label());
        return Err(Error::with_remedy(Code::InvalidInput, message, Remedy::ShareSuccessor));
    }
    let (state, superseded_by) = (State::Superseded, Some(successor.id.clone()));
    journal.update(replaced, Record { state, superseded_by, updated_at: cx.now, ..replaced.clone() }).map(drop)
}

fn repeat_of(reader: &Reader<'_>, record: &Record, importance: Option<f64>) -> Result<Option<Record>> {
    if let Some(source_key) = &record.source_key {
        let same_source = reader.from_source(&record.scope, source_key)?;
        return Ok(same_source.filter(|other| other.is_live() && other.says_the_same_as(record)));
    }
    let on_any_branch = |record: &Record| {
        let mut provenance = record.provenance.clone();
        provenance.branch = None;
        provenance
    };
    let is_repeat = |other: &Record| {
        other.has_settings_of(record)
            && other.tags.len() == record.tags.len()
            && record.tags.iter().all(|tag| other.tags.contains(tag))
            && (&other.metadata, other.outcome) == (&record.metadata, record.outcome)
            && on_any_branch(other) == on_any_branch(record)
            && importance.is_none_or(|importance| importance == other.usage.importance)
    };
    Ok(reader.repeats_of(record)?.into_iter().find(is_repeat))
}

/// Numbers a name that was made from the description, if a different description has already given the same one.
pub fn settle_name(reader: &Reader<'_>, record: &mut Record) -> Result<()> {
    let made = record.description.as_deref().map(names::from_description);
    let Some(made) = made.filter(|made| record.name.as_ref() == Some(made)) else { return Ok(()) };
    let description = record.description.clone().unwrap_or_default();
    for name in names::variants_for(&made, &description) {
        let holder = reader.named(&record.scope, &name)?.into_iter().find(Record::is_live);
        if holder.is_none_or(|holder| holder.description == record.description) {
            record.name = Some(name);
            break;
        }
    }
    Ok(())
}
