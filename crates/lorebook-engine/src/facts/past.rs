//! Tying turns to the facts that they state. It is worked out on reading, so an undo or an import needs no repair.

use std::cell::LazyCell;
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use lorebook_api::{Kind, Result, State, Timestamp};
use lorebook_core::facts::is_fact;
use lorebook_core::facts::statement::{Said, Statement, is_said, is_same_exchange};
use lorebook_core::learning::lesson::Lesson;
use lorebook_core::{MemoryId, Record, ScopeId, digest};
use lorebook_store::{Reader, Writer};

use crate::op_context::OpContext;
use crate::scope::{Scope, successor_of};
use crate::search::{self, Search};

/// How many of a scope's changed facts a turn is compared with.
const FACTS_COMPARED: usize = 500;
/// How many of the best matches for a fact may be turns that state it.
const TURNS_COMPARED: usize = 100;

/// What has become of a fact that a turn states.
pub enum Fate {
    Forgotten,
    Replaced(Box<Record>),
}

/// The facts that hold no more. A scope's are read when a turn of it is first asked about.
pub struct Past<'a> {
    cx: &'a OpContext<'a>,
    reader: &'a Reader<'a>,
    by_scope: HashMap<ScopeId, Vec<PastFact>>,
}

struct PastFact {
    /// The memory as it is now.
    record: Record,
    /// What it says, and what it said before any edit.
    statements: Vec<Statement>,
    ended_at: Timestamp,
}

impl<'a> Past<'a> {
    pub fn new(cx: &'a OpContext<'a>, reader: &'a Reader<'a>) -> Self {
        Self { cx, reader, by_scope: HashMap::new() }
    }

    /// `None` for anything but a turn that states an outdated fact.
    pub fn fate_of(&mut self, turn: &Record) -> Result<Option<Fate>> {
        self.fate_of_words(turn, &turn.content)
    }

    /// Whether it is a rule that the user also had saved, and has since forgotten or replaced.
    pub fn outdates(&mut self, lesson: &Lesson) -> Result<bool> {
        let Some(id) = lesson.insight.pattern.evidence.first().filter(|_| lesson.pitfall.is_none()) else {
            return Ok(false);
        };
        let Some(turn) = self.reader.memory(id)? else { return Ok(false) };
        Ok(self.fate_of_words(&turn, lesson.words())?.is_some())
    }

    fn fate_of_words(&mut self, turn: &Record, words: &str) -> Result<Option<Fate>> {
        if !is_said(turn) {
            return Ok(None);
        } else if self.reader.has_verdict(&key_of_mark(turn))? {
            return Ok(Some(Fate::Forgotten));
        }
        let (cx, reader, said, mut fate) = (self.cx, self.reader, LazyCell::new(|| Said::of(words)), None);
        for scope in [&turn.scope, ScopeId::GLOBAL] {
            let facts = match self.by_scope.entry(scope.to_owned()) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(unknown) => unknown.insert(load(cx, reader, scope)?),
            };
            for fact in facts {
                match fact.fate_if_stated(cx, reader, turn, &said, words == turn.content)? {
                    Some(Fate::Forgotten) => return Ok(Some(Fate::Forgotten)),
                    replaced => fate = fate.or(replaced),
                }
            }
        }
        Ok(fate)
    }
}

impl PastFact {
    fn fate_if_stated(
        &self,
        cx: &OpContext<'_>,
        reader: &Reader<'_>,
        turn: &Record,
        said: &Said,
        is_whole: bool,
    ) -> Result<Option<Fate>> {
        // A user who says it again afterwards means it. An agent only echoes it, as in "I have forgotten that…".
        if turn.at > self.ended_at && turn.role.as_deref() != Some("assistant") {
            return Ok(None);
        }
        let is_near = is_same_exchange(&self.record, turn);
        let is_source_of = |fact: &Record| is_whole && sources_of(fact).iter().any(|id| *id == turn.id);
        let share_of = |old: &Statement| old.share_in(said, is_near).or(is_source_of(&self.record).then_some(1.0));
        let stated = self.statements.iter().filter_map(|old| Some((old, share_of(old)?)));
        let Some((old, share)) = stated.max_by(|one, other| one.1.total_cmp(&other.1)) else { return Ok(None) };
        let current =
            if self.record.is_live() { Some(self.record.clone()) } else { successor_of(reader, &self.record)? };
        let Some(current) = current.filter(|current| !current.has_lapsed(cx.now)) else {
            return Ok(Some(Fate::Forgotten));
        };
        let new = Statement::of(&current.content);
        let is_folded = current.provenance.consolidated_from.iter().any(|id| *id == self.record.id);
        let is_its_source = current.id != self.record.id && is_source_of(&current);
        let still_holds =
            is_its_source || is_folded || new.includes(old) || new.share_in(said, true).is_some_and(|own| own >= share);
        Ok((!still_holds).then(|| Fate::Replaced(Box::new(current))))
    }
}

fn load(cx: &OpContext<'_>, reader: &Reader<'_>, scope: &ScopeId) -> Result<Vec<PastFact>> {
    let mut records = reader.revised(scope, cx.now, FACTS_COMPARED)?;
    records.retain(|record| is_fact(record) && !is_withdrawn_insight(record));
    let versions = reader.earlier_versions(&records)?;
    let past = |(record, earlier): (Record, Vec<Record>)| {
        let lapsed_at = record.expires_at.filter(|_| record.is_live() && record.has_lapsed(cx.now));
        let own = Some(&record).filter(|_| !record.is_live() || lapsed_at.is_some());
        let edited = earlier.iter().filter(|version| version.content != record.content && is_fact(version));
        let statements = own.into_iter().chain(edited).map(|version| Statement::of(&version.content)).collect();
        PastFact { ended_at: lapsed_at.unwrap_or(record.updated_at), record, statements }
    };
    Ok(records.into_iter().zip(versions).map(past).collect())
}

/// The caller's live turns that state any of `facts`.
pub fn turns_stating(cx: &OpContext<'_>, reader: &Reader<'_>, facts: &[Record]) -> Result<Vec<Record>> {
    let (mut turns, mut searched) = (Vec::new(), HashSet::new());
    for fact in facts.iter().filter(|fact| is_fact(fact) && !is_withdrawn_insight(fact)) {
        if !searched.insert((&fact.scope, &fact.content)) {
            continue;
        }
        // A global fact may have been stated in any project.
        let scope = Some(Scope::with_id(&fact.scope)).filter(|scope| !scope.is_global());
        let search = Search {
            kinds: &[Kind::Turn, Kind::Correction],
            ..Search::new(scope.as_ref(), &fact.content, TURNS_COMPARED)
        };
        let statement = Statement::of(&fact.content);
        let states =
            |turn: &Record| statement.share_in(&Said::of(&turn.content), is_same_exchange(fact, turn)).is_some();
        turns.extend(search::run(cx, reader, &search)?.into_iter().map(|found| found.record).filter(states));
        for id in sources_of(fact) {
            turns.extend(reader.memory(&MemoryId::new(id))?.filter(Record::is_live));
        }
    }
    Ok(turns)
}

/// Forgetting the memory that an insight was saved as makes the insight active again, so its words still hold.
fn is_withdrawn_insight(record: &Record) -> bool {
    record.state == State::Trashed && record.provenance.insight.is_some()
}

/// The ids of the turns that a language model drew a fact from, however it worded that.
fn sources_of(fact: &Record) -> &[String] {
    if fact.provenance.distilled_by.is_some() { &fact.provenance.quotes } else { &[] }
}

/// Keeps turns outdated although the fact that they state is being erased, and cannot be compared with them again.
pub fn mark_outdated(writer: &Writer<'_>, turns: &[Record]) -> Result<()> {
    turns.iter().try_for_each(|turn| writer.put_verdict(&turn.scope, &key_of_mark(turn)))
}

fn key_of_mark(turn: &Record) -> String {
    digest::key(&["states an erased fact", &turn.id])
}
