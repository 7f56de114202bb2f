//! Finding and writing memories.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use lorebook_core::{Citation, Kind, Load, MemoryId, Record, Result, ScopeId, State, Timestamp, Usage};

use crate::checkouts::NO_COPIES;
use crate::rows::{self, COLUMNS};
use crate::sql::{containing, params};
use crate::{DocAddress, LockScope, Reader, Writer};

/// A memory that has not expired, given retention's cutoff and the time as its parameters.
const UNEXPIRED: &str = "(pinned = 1 OR load = 'search' OR touched_at > ?) AND (expires_at IS NULL OR expires_at > ?)";

/// Which memories to list.
#[derive(Debug, Clone, Copy, Default)]
pub struct Filter<'a> {
    /// Every scope if absent.
    pub scope: Option<&'a ScopeId>,
    pub state: Option<State>,
    pub kind: Option<Kind>,
    pub load: Option<Load>,
    pub block: Option<&'a str>,
    /// Only a prefilter, on the JSON of the list. The caller checks each record's tags.
    pub tags: &'a [String],
    pub session: Option<&'a str>,
    /// Words that must each be in the text, the name or the description.
    pub words: &'a [&'a str],
    pub superseded_by: Option<&'a MemoryId>,
    /// Only those that happened at or after this time.
    pub since: Option<Timestamp>,
    /// Only those that happened before this time.
    pub until: Option<Timestamp>,
    /// Only those stored before the one with this number.
    pub before: Option<i64>,
}

impl Reader<'_> {
    /// A memory in any scope and state.
    pub fn memory(&self, id: &MemoryId) -> Result<Option<Record>> {
        Ok(self.visible("memories").and("id = ?", params![id]).records()?.pop())
    }

    /// Whether any memory of the organisation has this id, even one that the user may not see.
    pub fn is_id_taken(&self, id: &MemoryId) -> Result<bool> {
        Ok(self.org_wide("memories").and("id = ?", params![id]).count()? > 0)
    }

    /// The scopes that these memories are in, in the order in which to lock them.
    pub fn scopes_of(&self, ids: &[MemoryId]) -> Result<BTreeSet<ScopeId>> {
        let mut scopes = BTreeSet::new();
        let sql = "SELECT scope FROM memories WHERE org = ?1 AND id = ?3";
        self.unscoped().each_of(sql, ids.iter().map(|id| [id.into()]), |_, row| {
            row.take().map(|scope| _ = scopes.insert(scope))
        })?;
        Ok(scopes)
    }

    /// The memories that have had a name: live ones first, then the most recently changed.
    pub fn named(&self, scope: &ScopeId, name: &str) -> Result<Vec<Record>> {
        self.visible("memories")
            .and("scope = ? AND name = ?", params![scope, name])
            .order_by("state <> 'live', updated_at DESC, seq DESC")
            .limit(8)
            .records()
    }

    /// The live memories of this name, in any scope.
    pub fn named_anywhere(&self, name: &str) -> Result<Vec<Record>> {
        self.visible("memories")
            .and(NO_COPIES, &[])
            .and("name = ? AND state = 'live'", params![name])
            .order_by("seq")
            .limit(100)
            .records()
    }

    /// Whether any of `scopes` has a saved note that is not always loaded.
    pub fn has_notes_to_find(&self, scopes: &[&ScopeId]) -> Result<bool> {
        // The condition of the index `memories_to_find`, word for word.
        const TO_FIND: &str = "load <> 'always' AND kind <> 'turn'
            AND (kind NOT IN ('error', 'correction') OR source_key IS NULL OR session IS NULL)";
        for scope in scopes {
            let notes = self.visible("memories").and("scope = ? AND state = 'live'", params![*scope]).and(TO_FIND, &[]);
            if notes.limit(1).one("1", |_| Ok(()))?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The live saved notes that have one of `labels` as their name or a tag.
    pub fn named_by(&self, scopes: &[&ScopeId], labels: &[String]) -> Result<Vec<Record>> {
        let mut found = Vec::new();
        for scope in scopes {
            let notes = self
                .visible("memories")
                .and("scope = ? AND state = 'live' AND +load <> 'always'", params![*scope])
                .and("name IS NOT NULL OR tags IS NOT NULL", &[])
                .order_by("seq DESC")
                .limit(2_000)
                .all("id, name, tags", |row| {
                    Ok((row.take::<MemoryId>()?, row.take::<Option<String>>()?, row.json::<Vec<String>>()?))
                })?;
            let carriers = |label: &String| {
                notes
                    .iter()
                    .filter(|(_, name, tags)| name.iter().chain(tags).any(|own| own == label))
                    .collect::<Vec<_>>()
            };
            // A tag on many notes is a category, and names none of them.
            let few = labels.iter().map(carriers).filter(|carriers| carriers.len() <= 2);
            for id in few.flatten().map(|(id, ..)| id).collect::<BTreeSet<_>>() {
                found.extend(self.memory(id)?);
            }
        }
        Ok(found)
    }

    /// The live memories that have paths or cite files.
    pub fn tied_to_files(&self, scopes: &[&ScopeId]) -> Result<Vec<Record>> {
        let of = |scope: &&ScopeId| {
            let live = self.visible("memories").and("scope = ? AND state = 'live'", params![*scope]);
            live.and("paths IS NOT NULL OR cites IS NOT NULL", &[]).limit(2_000).records()
        };
        Ok(scopes.iter().map(of).collect::<Result<Vec<_>>>()?.concat())
    }

    /// The names of a scope's live memories.
    pub fn names(&self, scope: &ScopeId) -> Result<Vec<String>> {
        self.visible("memories")
            .and("scope = ? AND name IS NOT NULL AND state = 'live'", params![scope])
            .limit(5000)
            .all("name", |row| row.take())
    }

    /// A scope's live `always` and `index` memories, newest first.
    pub fn standing(&self, scope: &ScopeId) -> Result<Vec<Record>> {
        self.visible("memories")
            .and("scope = ? AND state = 'live' AND load <> 'search'", params![scope])
            .order_by("seq DESC")
            .records()
    }

    /// A scope's oldest memories, in any state.
    pub fn oldest(&self, scope: &ScopeId, limit: usize) -> Result<Vec<Record>> {
        self.visible("memories")
            .and("scope = ?", params![scope])
            .order_by("seq")
            .limit(limit)
            .follow("seq", "memories")
            .order_by("seq")
            .records()
    }

    /// One live memory of a named block that has not expired.
    pub fn holder_of_block(
        &self,
        scope: &ScopeId,
        block: &str,
        cutoff: Timestamp,
        now: Timestamp,
    ) -> Result<Option<Record>> {
        let holders = self
            .visible("memories")
            .and("scope = ? AND block = ? AND block <> 'general' AND state = 'live'", params![scope, block]);
        Ok(holders.and(UNEXPIRED, params![cutoff, now]).limit(1).records()?.pop())
    }

    /// How many memories count against a tier's cap.
    pub fn count_in_tier(&self, scope: &ScopeId, load: Load, cutoff: Timestamp, now: Timestamp) -> Result<usize> {
        // Saying it in so many words lets the small index of standing memories serve.
        let standing = if load == Load::Search { "" } else { "AND load <> 'search'" };
        let condition = format!("scope = ? AND state = 'live' AND load = ? {standing}");
        self.visible("memories")
            .and(&condition, params![scope, load.as_str()])
            .and(UNEXPIRED, params![cutoff, now])
            .count()
    }

    /// The live non-events that say the same, oldest first.
    pub fn repeats_of(&self, record: &Record) -> Result<Vec<Record>> {
        let alike = self
            .visible("memories")
            .and("scope = ? AND content_key = ? AND state = 'live'", params![&record.scope, record.content_key()])
            .order_by("+seq")
            .records()?;
        Ok(alike.into_iter().filter(|other| other.says_the_same_as(record)).collect())
    }

    /// The memory, in any state, that came from the source with this key.
    pub fn from_source(&self, scope: &ScopeId, source_key: &str) -> Result<Option<Record>> {
        Ok(self
            .visible("memories")
            .and("scope = ? AND source_key = ?", params![scope, source_key])
            .limit(1)
            .records()?
            .pop())
    }

    /// Memories in any scope and state whose text or description holds `literal`, or once did.
    pub fn quoting(&self, literal: &str, limit: usize) -> Result<Vec<Record>> {
        let holds = r"lower(content) LIKE lower(?) ESCAPE '\' OR lower(description) LIKE lower(?) ESCAPE '\'";
        let mut found = self
            .visible("memories")
            .and(holds, params![containing(literal), containing(literal)])
            .limit(limit)
            .records()?;
        let in_json = serde_json::Value::from(literal).to_string();
        let in_content = format!("%\"content\":{}", containing(&in_json[1..in_json.len() - 1]));
        let once_did = self.visible("revisions").and(r"before LIKE ? ESCAPE '\'", params![in_content]).limit(limit);
        for id in once_did.all("DISTINCT memory", |row| row.take::<MemoryId>())? {
            found.extend(self.memory(&id)?.filter(|record| !found.contains(record)));
        }
        Ok(found)
    }

    pub fn citations(&self, scope: &ScopeId) -> Result<Vec<Citation>> {
        Ok(self
            .visible("memories")
            .and("scope = ? AND state = 'live' AND cites IS NOT NULL", params![scope])
            .all("cites", |row| row.json::<Vec<Citation>>())?
            .concat())
    }

    /// Up to `limit` memories, newest first, each with the number that [`Filter::before`] takes.
    pub fn list(&self, filter: &Filter<'_>, limit: usize) -> Result<Vec<(i64, Record)>> {
        let mut query = self
            .visible("memories")
            .and_some("scope = ?", filter.scope)
            // The `+` keeps a session's few memories from being sought among all those of the state.
            .and_some(
                if filter.session.is_some() { "+state = ?" } else { "state = ?" },
                filter.state.map(State::as_str),
            )
            .and_some("kind = ?", filter.kind.map(Kind::as_str))
            .and_some("load = ?", filter.load.map(Load::as_str))
            .and_some("block = ?", filter.block)
            .and_some("session = ?", filter.session)
            .and_some("superseded_by = ?", filter.superseded_by)
            .and_some("at >= ?", filter.since)
            .and_some("at < ?", filter.until)
            .and_some("seq < ?", filter.before);
        if filter.scope.is_none() {
            query = query.and(NO_COPIES, &[]);
        }
        for tag in filter.tags {
            query = query.and(r"tags LIKE ? ESCAPE '\'", params![containing(&serde_json::json!(tag).to_string())]);
        }
        for word in filter.words {
            let holds = r"lower(content || ' ' || coalesce(name, '') || ' ' || coalesce(description, ''))
                LIKE lower(?) ESCAPE '\'";
            query = query.and(holds, params![containing(word)]);
        }
        // The inner query sorts numbers alone, however large the texts are.
        let page = query.order_by("seq DESC").limit(limit).follow("seq", "memories").order_by("seq DESC");
        page.all(&format!("seq, {COLUMNS}"), |row| Ok((row.take()?, rows::read(row)?)))
    }

    /// Where a memory is in the search index.
    pub fn address_of(&self, id: &MemoryId) -> Result<Option<DocAddress>> {
        self.org_wide("memories").and("id = ?", params![id]).one("shelf, slot", DocAddress::read)
    }

    /// Where the memories are that a session has stored since `since`.
    pub fn addresses_of_session(&self, scope: &ScopeId, session: &str, since: Timestamp) -> Result<Vec<DocAddress>> {
        self.org_wide("memories")
            .and("scope = ? AND session = ? AND created_at >= ?", params![scope, session, since])
            .all("shelf, slot", DocAddress::read)
    }
}

static UPSERT: LazyLock<String> = LazyLock::new(|| {
    let columns = format!("shelf, slot, content_key, fixed_command, insight, distilled_by, {COLUMNS}");
    let names: Vec<&str> = columns.split(',').map(str::trim).collect();
    let marks: Vec<String> = (3..3 + names.len()).map(|number| format!("?{number}")).collect();
    let updates: Vec<String> = names.iter().map(|name| format!("{name} = excluded.{name}")).collect();
    let (marks, updates) = (marks.join(", "), updates.join(", "));
    format!("INSERT INTO memories (org, {columns}) VALUES (?1, {marks}) ON CONFLICT (org, id) DO UPDATE SET {updates}")
});

impl Writer<'_> {
    /// Stores `after` and indexes it. `before` is what is stored under its id now, if anything.
    ///
    /// This writes no history. The engine's journal does both.
    pub fn put(&mut self, before: Option<&Record>, after: &Record) -> Result<()> {
        before.into_iter().chain([after]).try_for_each(|record| self.require(LockScope::Scope(&record.scope)))?;
        let address = self.index_memory(before, after)?;
        let content_key = (!after.kind.is_event()).then(|| after.content_key());
        let [fixed_command, insight, distilled_by] = rows::look_up_keys(&after.provenance);
        self.execute(
            &UPSERT,
            &[
                params![address.shelf, address.slot, content_key, fixed_command, insight, distilled_by].as_slice(),
                &rows::values(after),
            ]
            .concat(),
        )?;
        if before.is_some_and(|before| (&before.scope, before.visibility) != (&after.scope, after.visibility)) {
            // Sharing a memory shares what it says now, not what it said while it was private.
            let sql =
                "UPDATE revisions SET scope = ?4, visibility = CASE WHEN ?5 = 'private' THEN ?5 ELSE visibility END
                       WHERE org = ?1 AND memory = ?3";
            self.execute(sql, params![&after.id, &after.scope, after.visibility.as_str()])?;
        }
        Ok(())
    }

    /// Usage is not versioned, so this is no change in history.
    pub fn set_usage(&self, id: &MemoryId, usage: &Usage) -> Result<()> {
        let sql = "UPDATE memories SET importance = ?4, importance_at = ?5, uses = ?6, touched_at = ?7 WHERE org = ?1 AND id = ?3";
        self.execute(sql, params![id, usage.importance, usage.importance_at, usage.uses, usage.touched_at]).map(drop)
    }
}
