//! Finding and writing memories.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use lorebook_core::{Citation, Kind, Load, Record, Result, State, Timestamp, Usage};

use crate::rows::{self, COLUMNS};
use crate::sql::{Conditions, Value, containing, params};
use crate::transaction::VISIBLE;
use crate::{DocAddress, LockScope, Reader, Writer};

/// A memory that retention has not withheld, given the cutoff in `?5`.
const UNEXPIRED: &str = "(pinned = 1 OR load = 'search' OR touched_at > ?5)";

/// Which memories to list.
#[derive(Debug, Clone, Copy, Default)]
pub struct Filter<'a> {
    /// Every scope if absent.
    pub scope: Option<&'a str>,
    pub state: Option<State>,
    pub kind: Option<Kind>,
    pub load: Option<Load>,
    pub block: Option<&'a str>,
    pub tags: &'a [String],
    pub session: Option<&'a str>,
    /// Only those that happened at or after this time.
    pub since: Option<Timestamp>,
    /// Only those that happened before this time.
    pub until: Option<Timestamp>,
    /// Only those stored before the one with this number.
    pub before: Option<i64>,
}

impl Reader<'_> {
    /// The visible memories that meet `condition`, which may end in an order and a limit.
    pub(crate) fn memories_where(&self, condition: &str, params: &[Value<'_>]) -> Result<Vec<Record>> {
        self.all(&format!("SELECT {COLUMNS} FROM memories WHERE {VISIBLE} AND {condition}"), params, rows::read)
    }

    /// A memory in any scope and state.
    pub fn memory(&self, id: &str) -> Result<Option<Record>> {
        Ok(self.memories_where("id = ?3", params![id])?.pop())
    }

    /// Whether any memory of the organisation has this id, even one that the user may not see.
    pub fn is_id_taken(&self, id: &str) -> Result<bool> {
        Ok(self.count("SELECT count(*) FROM memories WHERE org = ?1 AND id = ?3", params![id])? > 0)
    }

    /// The scopes that these memories are in, in the order in which to lock them.
    pub fn scopes_of(&self, ids: &[String]) -> Result<BTreeSet<String>> {
        let mut scopes = BTreeSet::new();
        let sql = "SELECT scope FROM memories WHERE org = ?1 AND id = ?3";
        self.each_of(sql, ids.iter().map(|id| [id.into()]), |_, row| row.take().map(|scope| _ = scopes.insert(scope)))?;
        Ok(scopes)
    }

    /// The memories that have had a name: live ones first, then the most recently changed.
    pub fn named(&self, scope: &str, name: &str) -> Result<Vec<Record>> {
        let condition = "scope = ?3 AND name = ?4 ORDER BY state <> 'live', updated_at DESC, seq DESC LIMIT 8";
        self.memories_where(condition, params![scope, name])
    }

    /// The live memories of this name, in any scope.
    pub fn named_anywhere(&self, name: &str) -> Result<Vec<Record>> {
        self.memories_where("name = ?3 AND state = 'live' ORDER BY seq LIMIT 100", params![name])
    }

    /// The names of a scope's live memories.
    pub fn names(&self, scope: &str) -> Result<Vec<String>> {
        let sql = format!(
            "SELECT name FROM memories WHERE {VISIBLE} AND scope = ?3 AND name IS NOT NULL AND state = 'live' LIMIT 5000"
        );
        self.all(&sql, params![scope], |row| row.take())
    }

    /// A scope's live `always` and `index` memories, newest first.
    pub fn standing(&self, scope: &str) -> Result<Vec<Record>> {
        self.memories_where("scope = ?3 AND state = 'live' AND load <> 'search' ORDER BY seq DESC", params![scope])
    }

    /// A scope's oldest memories, in any state.
    pub fn oldest(&self, scope: &str, limit: usize) -> Result<Vec<Record>> {
        let oldest = format!("SELECT seq FROM memories WHERE {VISIBLE} AND scope = ?3 ORDER BY seq LIMIT ?4");
        self.all(
            &format!("SELECT {COLUMNS} FROM memories WHERE seq IN ({oldest}) ORDER BY seq"),
            params![scope, limit],
            rows::read,
        )
    }

    /// One live memory of a named block that has not expired.
    pub fn holder_of_block(&self, scope: &str, block: &str, cutoff: Timestamp) -> Result<Option<Record>> {
        let condition =
            format!("scope = ?3 AND block = ?4 AND block <> 'general' AND state = 'live' AND {UNEXPIRED} LIMIT 1");
        Ok(self.memories_where(&condition, params![scope, block, cutoff])?.pop())
    }

    /// How many memories count against a tier's cap.
    pub fn count_in_tier(&self, scope: &str, load: Load, cutoff: Timestamp) -> Result<usize> {
        // Saying it in so many words lets the small index of standing memories serve.
        let standing = if load == Load::Search { "" } else { "AND load <> 'search'" };
        let condition = format!("scope = ?3 AND state = 'live' AND load = ?4 {standing} AND {UNEXPIRED}");
        self.count(
            &format!("SELECT count(*) FROM memories WHERE {VISIBLE} AND {condition}"),
            params![scope, load.as_str(), cutoff],
        )
    }

    /// The live non-events that say the same, oldest first.
    pub fn repeats_of(&self, record: &Record) -> Result<Vec<Record>> {
        let condition = "scope = ?3 AND content_key = ?4 AND state = 'live' ORDER BY +seq";
        let alike = self.memories_where(condition, params![&record.scope, record.content_key()])?;
        Ok(alike.into_iter().filter(|other| other.says_the_same_as(record)).collect())
    }

    /// The memory, in any state, that came from the source with this key.
    pub fn from_source(&self, scope: &str, source_key: &str) -> Result<Option<Record>> {
        Ok(self.memories_where("scope = ?3 AND source_key = ?4 LIMIT 1", params![scope, source_key])?.pop())
    }

    /// Memories in any scope and state whose text or description holds `literal`, or once did.
    pub fn quoting(&self, literal: &str, limit: usize) -> Result<Vec<Record>> {
        let holds = |column| format!("lower({column}) LIKE lower(?3) ESCAPE '\\'");
        let once_did = format!("id IN (SELECT memory FROM revisions WHERE {VISIBLE} AND before LIKE ?5 ESCAPE '\\')");
        let condition = format!("({} OR {} OR {once_did}) LIMIT ?4", holds("content"), holds("description"));
        let in_json = serde_json::Value::from(literal).to_string();
        let in_content = format!("%\"content\":{}", containing(&in_json[1..in_json.len() - 1]));
        self.memories_where(&condition, params![containing(literal), limit, in_content])
    }

    pub fn citations(&self, scope: &str) -> Result<Vec<Citation>> {
        let sql = format!(
            "SELECT cites FROM memories WHERE {VISIBLE} AND scope = ?3 AND state = 'live' AND cites IS NOT NULL"
        );
        Ok(self.all(&sql, params![scope], |row| row.json::<Vec<Citation>>())?.concat())
    }

    /// Up to `limit` memories, newest first, each with the number that [`Filter::before`] takes.
    pub fn list(&self, filter: &Filter<'_>, limit: usize) -> Result<Vec<(i64, Record)>> {
        let mut conditions = Conditions::default();
        conditions
            .and("scope = ?", filter.scope)
            // The `+` keeps a session's few memories from being sought among all those of the state.
            .and(if filter.session.is_some() { "+state = ?" } else { "state = ?" }, filter.state.map(State::as_str))
            .and("kind = ?", filter.kind.map(Kind::as_str))
            .and("load = ?", filter.load.map(Load::as_str))
            .and("block = ?", filter.block)
            .and("session = ?", filter.session)
            .and("at >= ?", filter.since)
            .and("at < ?", filter.until)
            .and("seq < ?", filter.before);
        for tag in filter.tags {
            conditions.and("tags LIKE ? ESCAPE '\\'", Some(containing(&serde_json::json!(tag).to_string())));
        }
        // The inner query sorts numbers alone, however large the texts are.
        let page =
            format!("SELECT seq FROM memories WHERE {VISIBLE}{} ORDER BY seq DESC LIMIT {limit}", conditions.sql);
        let sql = format!("SELECT seq, {COLUMNS} FROM memories WHERE seq IN ({page}) ORDER BY seq DESC");
        self.all(&sql, &conditions.params, |row| Ok((row.take()?, rows::read(row)?)))
    }

    /// Where a memory is in the search index.
    pub fn address_of(&self, id: &str) -> Result<Option<DocAddress>> {
        self.one("SELECT shelf, slot FROM memories WHERE org = ?1 AND id = ?3", params![id], DocAddress::read)
    }

    /// Where the memories are that a session has stored since `since`.
    pub fn addresses_of_session(&self, scope: &str, session: &str, since: Timestamp) -> Result<Vec<DocAddress>> {
        let sql =
            "SELECT shelf, slot FROM memories WHERE org = ?1 AND scope = ?3 AND session = ?4 AND created_at >= ?5";
        self.all(sql, params![scope, session, since], DocAddress::read)
    }
}

static UPSERT: LazyLock<String> = LazyLock::new(|| {
    let columns = format!("shelf, slot, content_key, fixed_command, insight, {COLUMNS}");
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
        let [fixed_command, insight] = rows::look_up_keys(&after.provenance);
        self.execute(
            &UPSERT,
            &[
                params![address.shelf, address.slot, content_key, fixed_command, insight].as_slice(),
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
    pub fn set_usage(&self, id: &str, usage: &Usage) -> Result<()> {
        let sql = "UPDATE memories SET importance = ?4, importance_at = ?5, uses = ?6, touched_at = ?7 WHERE org = ?1 AND id = ?3";
        self.execute(sql, params![id, usage.importance, usage.importance_at, usage.uses, usage.touched_at]).map(drop)
    }
}
