//! The one way to change memories: a transaction that also writes their history, and checks the limits as it commits.

use std::collections::HashMap;
use std::ops::Deref;

use lorebook_api::{Action, Code, Error, Load, Result, Surface};
use lorebook_core::history::ChangeRecord;
use lorebook_core::{MemoryId, Record, Remedy, ScopeId, text};
use lorebook_store::{Durability, LockScope, Writer};

use crate::embedding::Embedded;
use crate::ids::new_id;
use crate::op_context::OpContext;
use crate::operations::insight_actions::follow_memory;
use crate::scope::name_of;
use crate::{Latency, rights};

pub struct Journal<'a> {
    cx: &'a OpContext<'a>,
    pub writer: Writer<'a>,
    pub change: ChangeRecord,
    is_logged: bool,
    /// How many more memories each scope's capped tiers hold than they did.
    growth: HashMap<(ScopeId, Load), isize>,
    /// The scopes and names that live memories have taken.
    names: Vec<(ScopeId, String)>,
}

impl<'a> Journal<'a> {
    pub fn begin(cx: &'a OpContext<'a>, action: Action, session: Option<String>) -> Result<Self> {
        Self::begin_in(cx, LockScope::Everything, action, session)
    }

    /// For a change that needs only `lock`, and so need not wait for changes elsewhere.
    pub fn begin_in(
        cx: &'a OpContext<'a>,
        lock: LockScope<'_>,
        action: Action,
        session: Option<String>,
    ) -> Result<Self> {
        let change = ChangeRecord {
            id: new_id('c')?,
            at: cx.now,
            action,
            actor: cx.identity.user.clone(),
            surface: cx.surface,
            session,
            ..ChangeRecord::default()
        };
        Self::open(cx, lock, change)
    }

    /// Adds to a change that takes several transactions, so that bulk work never holds the lock for long.
    pub fn resume(cx: &'a OpContext<'a>, change: ChangeRecord) -> Result<Self> {
        Self::open(cx, LockScope::Everything, change)
    }

    fn open(cx: &'a OpContext<'a>, lock: LockScope<'_>, change: ChangeRecord) -> Result<Self> {
        // A running hook acknowledges nothing to anyone, and a job's lost work is done again. Neither waits for the disk.
        let is_unattended = cx.surface == Surface::Job || (cx.surface, cx.latency) == (Surface::Hook, Latency::Low);
        let writer = cx.write_locking(if is_unattended { Durability::Relaxed } else { Durability::Full }, lock)?;
        Ok(Self { cx, writer, change, is_logged: false, growth: HashMap::new(), names: Vec::new() })
    }

    pub fn create(&mut self, record: &Record) -> Result<()> {
        self.put(None, record)?;
        self.log(record, None)
    }

    /// Stores `after` as the version that follows `before`, which must have been read in this transaction.
    pub fn update(&mut self, before: &Record, after: Record) -> Result<Record> {
        let after = Record { version: before.version.saturating_add(1), ..after };
        self.put(Some(before), &after)?;
        self.log(&after, Some((before, &after)))?;
        follow_memory(&self.writer, before.state, &after)?;
        let is_the_users = !before.by_agent && !before.kind.is_event();
        if self.change.surface == Surface::Mcp && is_the_users && changes_what_is_sent(before, &after) {
            self.writer.put_notice(&after.id, &self.change.id)?;
        }
        Ok(after)
    }

    pub fn erase(&mut self, records: &[Record]) -> Result<()> {
        for record in records {
            rights::check_change(self.cx, Some(record), None)?;
            self.log(record, None)?;
        }
        self.writer.erase(records)
    }

    /// Its own history goes with a project, so the deletion is logged in that of `global`, as a memory with its id.
    pub fn delete_project(&mut self, id: &ScopeId) -> Result<usize> {
        let erased = self.writer.delete_project(id)?;
        if erased > 0 {
            let (owner, scope) = (self.change.actor.clone(), ScopeId::GLOBAL.clone());
            self.log(&Record { id: MemoryId::new(id.as_str()), scope, owner, ..Record::default() }, None)?;
        }
        Ok(erased)
    }

    /// What is logged from here on is a change of its own, in the same transaction.
    pub fn start_another_change(&mut self) -> Result<()> {
        if std::mem::take(&mut self.is_logged) {
            self.change.id = new_id('c')?;
        }
        Ok(())
    }

    pub fn add_vectors(&mut self, record: &Record, embedded: Option<&Embedded>) -> Result<()> {
        embedded.map_or(Ok(()), |embedded| self.writer.put_vectors(record, embedded.vectors()).map(drop))
    }

    /// Whether one more memory like `record` would fit its tier.
    pub fn has_room_for(&self, record: &Record) -> Result<bool> {
        let Some(limit) = self.cx.settings.limits.count(record.load).filter(|_| self.is_counted(record)) else {
            return Ok(true);
        };
        Ok(self.count_in_tier(&record.scope, record.load)? < limit)
    }

    /// Commits, unless the result would break a limit. Returns the change's id if anything changed.
    ///
    /// Checking the result rather than each step lets a change swap memories in a full tier, in any order.
    pub fn commit(self) -> Result<Option<String>> {
        self.check_tiers()?;
        self.check_names()?;
        self.commit_as_it_is()
    }

    /// For what other machines have done. Each kept to the limits, and together they may not; nothing is dropped for it.
    pub fn commit_as_it_is(self) -> Result<Option<String>> {
        self.writer.commit()?;
        Ok(self.is_logged.then_some(self.change.id))
    }

    fn put(&mut self, before: Option<&Record>, after: &Record) -> Result<()> {
        rights::check_change(self.cx, before, Some(after))?;
        if before.is_none() && !after.is_global() && self.project_name(&after.scope)?.is_none() {
            return Err(Error::new(Code::MemoryScopeUnknown, "The project has just been deleted.", "Choose another."));
        }
        for (record, step) in before.map(|before| (before, -1)).into_iter().chain([(after, 1)]) {
            if self.is_counted(record) {
                *self.growth.entry((record.scope.clone(), record.load)).or_default() += step;
            }
        }
        let held = |record: &Record| Some((record.scope.clone(), record.name.clone().filter(|_| record.is_live())?));
        self.names.extend(held(after).filter(|name| before.and_then(held).as_ref() != Some(name)));
        self.writer.put(before, after)
    }

    fn log(&mut self, memory: &Record, sides: Option<(&Record, &Record)>) -> Result<()> {
        if !self.is_logged {
            self.writer.put_change(&self.change)?;
            self.is_logged = true;
        }
        self.writer.put_revision(&self.change.id, memory, sides)
    }

    fn is_counted(&self, record: &Record) -> bool {
        record.is_live() && record.load != Load::Search && !self.cx.is_expired(record)
    }

    fn count_in_tier(&self, scope: &ScopeId, load: Load) -> Result<usize> {
        self.writer.count_in_tier(scope, load, self.cx.settings.retention.cutoff(self.cx.now), self.cx.now)
    }

    fn check_tiers(&self) -> Result<()> {
        for ((scope, load), _) in self.growth.iter().filter(|(_, growth)| **growth > 0) {
            let limit = self.cx.settings.limits.count(*load).unwrap_or(usize::MAX);
            if self.count_in_tier(scope, *load)? > limit {
                let (scope, limit) = (name_of(self, scope)?, text::count_of(limit, "memory", "memories"));
                let message = format!("The `{load}` tier of {scope} is full: it takes {limit}.");
                return Err(Error::with_remedy(Code::MemoryScopeFull, message, Remedy::MakeRoomInTier));
            }
        }
        Ok(())
    }

    fn check_names(&self) -> Result<()> {
        for (scope, name) in &self.names {
            if self.named(scope, name)?.iter().filter(|record| record.is_live()).count() > 1 {
                return Err(name_taken(name, &name_of(self, scope)?));
            }
        }
        Ok(())
    }
}

fn changes_what_is_sent(before: &Record, after: &Record) -> bool {
    let same_files = Record { cites: before.cites.clone(), ..after.clone() };
    (&before.content, &before.overlays, before.state) != (&after.content, &after.overlays, after.state)
        || before.expires_at != after.expires_at
        || !before.has_settings_of(&same_files)
}

pub fn name_taken(name: &str, scope: &str) -> Error {
    Error::with_remedy(
        Code::MemoryNameTaken,
        format!("There is already a memory named {name} in {scope}."),
        Remedy::Supersede(name.to_owned()),
    )
}

impl<'a> Deref for Journal<'a> {
    type Target = Writer<'a>;

    fn deref(&self) -> &Writer<'a> {
        &self.writer
    }
}
