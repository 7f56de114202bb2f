use lorebook_api::{Action, Kind, Remember, Remembered, Result, State, Visibility, build};
use lorebook_core::context::Audience;
use lorebook_core::{Record, Usage, names, native, validation};
use lorebook_store::{Part, Reader};

use crate::call::{Call, new_id};
use crate::embedding::Embedded;
use crate::journal::Journal;
use crate::scope::Situation;

/// A memory that has passed every check that needs no transaction.
pub struct Draft {
    pub record: Record,
    pub embedded: Option<Embedded>,
    supersedes: Option<String>,
    importance: Option<f64>,
    names_visibility: bool,
    names_models: bool,
}

impl Draft {
    /// A successor reaches no more people or models than what it replaces, unless its author says so.
    fn in_place_of(&self, replaced: Option<&Record>) -> Record {
        let mut record = self.record.clone();
        let Some(replaced) = replaced.filter(|replaced| !replaced.kind.is_event()) else { return record };
        if !self.names_visibility && replaced.visibility == Visibility::Private {
            record.visibility = Visibility::Private;
        }
        if !self.names_models {
            record.models.clone_from(&replaced.models);
        }
        record
    }
}

pub struct Saved {
    pub record: Record,
    /// False if it was there already.
    pub created: bool,
    /// The memory that it superseded, as that was.
    replaced: Option<Record>,
}

impl Call<'_> {
    pub fn remember(&self, request: Remember) -> Result<Remembered> {
        let situation = self.writing(request.scope.as_deref(), request.session.as_deref())?;
        let scope = &situation.scope;
        let mut warnings = Vec::new();
        let draft = self.draft(&situation, request, &mut warnings)?;

        let mut journal = self.journal_in(Part::Scope(&scope.id), Action::Remember, situation.session_id.clone())?;
        let before = self.view_before(&journal, scope, &[&draft.record])?;
        let Saved { record, created, replaced } = self.save(&mut journal, &situation, &draft)?;
        warnings.extend(replaced.and_then(|replaced| not_taken_over(&replaced, &record)));
        let advice = self.advise(&journal, scope, before, &[&record])?;
        let memory = self.present(&journal, record.clone(), &[])?;
        let change = journal.commit()?;
        warnings.extend(advice.warnings);

        let find_similar = || {
            let reader = self.read()?;
            let meaning = draft.embedded.as_ref().map(|embedded| &embedded.meaning);
            let (mut similar, mute) = (self.similar(&reader, scope, &record, meaning)?, self.muted(&situation));
            similar.retain(|other| !Audience { mute: &mute, ..Audience::default() }.mutes(other));
            self.present_all(&reader, similar, &[])
        };
        // The memory is stored, so from here on nothing may be reported as a failure to save it.
        let similar = if record.kind == Kind::Turn { Vec::new() } else { find_similar().unwrap_or_default() };
        Ok(build!(Remembered { memory, created, similar, displaced: advice.displaced, warnings, change }))
    }

    /// Checks and embeds a memory. This runs the model, so no transaction may be open.
    pub fn draft(&self, situation: &Situation, request: Remember, warnings: &mut Vec<String>) -> Result<Draft> {
        let now = self.now;
        let (names_visibility, names_models) = (request.visibility.is_some(), !request.models.is_empty());
        let mut record = Record {
            id: new_id('m')?,
            scope: situation.scope.id.clone(),
            owner: self.identity.user.clone(),
            visibility: request.visibility.unwrap_or(validation::default_visibility(request.kind)),
            name: request.name,
            description: request.description,
            content: request.content,
            kind: request.kind,
            block: request.block.unwrap_or_default(),
            tags: request.tags,
            pinned: request.pinned,
            models: request.models,
            cites: request.cites,
            metadata: request.metadata,
            outcome: request.outcome,
            session: situation.session_id.clone(),
            role: request.role,
            author: request.author,
            at: request.at.unwrap_or(now),
            source_ref: request.source_ref,
            version: 1,
            created_at: now,
            updated_at: now,
            usage: Usage::new(request.importance, now),
            ..Record::default()
        };
        record.load = request.load.unwrap_or_else(|| validation::default_load(&record));
        validation::normalise(&mut record)?;
        validation::check(&record, &self.settings.limits)?;
        if !request.allow_secret {
            validation::check_secrets(&record, None)?;
        }
        record.source_key = record.source_ref.is_some().then(|| native::source_key(&record, false, 0));
        let embedded = self.try_embedding(&record, warnings);
        Ok(Draft {
            record,
            embedded,
            supersedes: request.supersedes,
            importance: request.importance,
            names_visibility,
            names_models,
        })
    }

    /// A memory's vectors. Without them it is saved all the same, found by keyword, and embedded later.
    pub fn try_embedding(&self, record: &Record, warnings: &mut Vec<String>) -> Option<Embedded> {
        self.embedding.label()?;
        let embedded = self.embedding.of_records(std::slice::from_ref(record));
        embedded
            .inspect_err(|error| {
                warnings.push(format!("It is found by keywords only until the model is available. {error}"))
            })
            .ok()?
            .pop()
    }

    /// Stores a draft, or finds that it is there already.
    pub fn save(&self, journal: &mut Journal<'_>, situation: &Situation, draft: &Draft) -> Result<Saved> {
        let supersedes = draft.supersedes.as_deref();
        let replaced =
            supersedes.map(|reference| self.find_live(journal, &situation.scope, reference, None)).transpose()?;
        let mut record = draft.in_place_of(replaced.as_ref());
        settle_name(journal, &mut record)?;

        // Replacing a memory with its own words in another letter case or spacing is a correction, not a repeat.
        let is_corrected = |repeat: &Record| {
            replaced.as_ref().is_some_and(|replaced| replaced.id == repeat.id) && repeat.content != record.content
        };
        let repeat = self.repeat_of(journal, &record, draft.importance)?.filter(|repeat| !is_corrected(repeat));
        let (record, created) = match repeat {
            // Saying it again shows that it still holds.
            Some(repeat) if self.is_expired(&repeat) => {
                let mut confirmed = repeat.clone();
                self.touch(&mut confirmed);
                (journal.update(&repeat, confirmed)?, false)
            }
            Some(repeat) if repeat.kind.is_event() => (repeat, false),
            // Otherwise it could expire, or fade into the trash, just after its author was told that it is saved.
            Some(repeat) => {
                let (touched_at, importance_at) =
                    (repeat.usage.touched_at.max(self.now), repeat.usage.importance_at.max(self.now));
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
            self.supersede(journal, replaced, &record)?;
        }
        Ok(Saved { record, created, replaced })
    }

    pub fn supersede(&self, journal: &mut Journal<'_>, replaced: &Record, successor: &Record) -> Result<()> {
        let (state, superseded_by) = (State::Superseded, Some(successor.id.clone()));
        journal.update(replaced, Record { state, superseded_by, updated_at: self.now, ..replaced.clone() }).map(drop)
    }

    fn repeat_of(&self, reader: &Reader<'_>, record: &Record, importance: Option<f64>) -> Result<Option<Record>> {
        if let Some(source_key) = &record.source_key {
            let same_source = reader.from_source(&record.scope, source_key)?;
            return Ok(same_source.filter(|other| other.is_live() && other.content_key() == record.content_key()));
        }
        let is_repeat = |other: &Record| {
            other.has_settings_of(record)
                && other.tags.len() == record.tags.len()
                && record.tags.iter().all(|tag| other.tags.contains(tag))
                && (&other.metadata, other.outcome) == (&record.metadata, record.outcome)
                && importance.is_none_or(|importance| importance == other.usage.importance)
        };
        Ok(reader.repeats_of(record)?.into_iter().find(is_repeat))
    }
}

fn not_taken_over(replaced: &Record, successor: &Record) -> Option<String> {
    let name = replaced.name.as_ref().filter(|_| successor.name.is_none()).map(|name| format!("--name {name}"));
    let pin = (replaced.pinned && !successor.pinned).then(|| "--pin".to_owned());
    let flags = name.into_iter().chain(pin).reduce(|name, pin| format!("{name} {pin}"))?;
    Some(format!(
        "It has not taken over all of the old memory's standing. For that: lorebook edit {} {flags}",
        successor.id
    ))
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
