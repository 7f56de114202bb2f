//! Snapshots and transactions.

use std::cell::RefCell;
use std::ops::Deref;

use lorebook_core::access::{OPERATOR, Role, Token};
use lorebook_core::{Code, Error, Result, ScopeId};

use crate::index::{IndexChanges, ShelfCache};
use crate::sql::{Backend, Connection, Lock, Row, Value, params};

/// Whose eyes the store is read with.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Identity {
    pub org: i64,
    pub user: String,
    /// Absent for someone who has the database itself, and so every right.
    pub token: Option<Token>,
}

impl Identity {
    /// The one user of a store that is not shared.
    pub fn local() -> Self {
        Self { org: 1, user: OPERATOR.to_owned(), token: None }
    }

    pub fn role(&self) -> Role {
        self.token.as_ref().map_or(Role::Admin, |token| token.role)
    }

    /// The ids of the only projects in reach, if there is such a limit.
    pub fn projects(&self) -> Option<&[String]> {
        self.token.as_ref()?.projects.as_deref()
    }

    /// Whether what concerns the whole store, and so every organisation, is theirs to see.
    pub fn runs_the_store(&self) -> bool {
        self.org == Self::local().org && self.projects().is_none()
    }

    pub fn reaches(&self, scope: &ScopeId) -> bool {
        scope.is_global() || self.projects().is_none_or(|projects| projects.iter().any(|project| project == scope))
    }
}

/// What a commit must survive.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    /// A power cut. For everything that is acknowledged to its author.
    Full,
    /// A crash of the process. For what is derived or merely counted, where waiting for the disk is not worth it.
    Relaxed,
    /// As `Relaxed`, and not worth waiting long for the lock either.
    Optional,
}

/// What of its organisation a [`Writer`] has to itself. It may read the rest, which can change meanwhile.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LockScope<'a> {
    /// Always safe. Needed to erase, to move memories between scopes, and to rename or delete a project.
    Everything,
    /// Nothing until it [holds](Writer::hold) one.
    Nothing,
    /// The scope with this id: its memories, and all that is made from them.
    Scope(&'a ScopeId),
    /// One of the user's sessions.
    Session(&'a str),
    /// The names, keys and folders that a new project could take.
    NewProjects,
    /// The ids that imported memories bring along, which are unique across scopes.
    ImportedIds,
    /// The jobs' lease and reports.
    Jobs,
}

impl LockScope<'_> {
    /// Replicas of different versions must agree on these.
    pub(crate) fn name(self, identity: &Identity) -> String {
        match self {
            Self::Everything => "everything".to_owned(),
            Self::Nothing => "nothing".to_owned(),
            Self::Scope(id) => format!("scope {id}"),
            Self::Session(id) => format!("session {} {id}", identity.user),
            Self::NewProjects => "new projects".to_owned(),
            Self::ImportedIds => "imported ids".to_owned(),
            Self::Jobs => "jobs".to_owned(),
        }
    }
}

/// One consistent view of the store.
pub struct Reader<'a> {
    pub(crate) connection: Box<dyn Connection + 'a>,
    pub(crate) identity: &'a Identity,
    /// Absent in a transaction, whose view may never be committed.
    pub(crate) cache: Option<&'a ShelfCache>,
}

/// The only transaction that is writing in its [`LockScope`]. Dropping it without [`Writer::commit`] changes nothing.
pub struct Writer<'a> {
    pub(crate) reader: Reader<'a>,
    pub(crate) index: IndexChanges,
    /// The names of its locks.
    held: RefCell<Vec<String>>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(
        connection: Box<dyn Connection + 'a>,
        identity: &'a Identity,
        cache: Option<&'a ShelfCache>,
    ) -> Self {
        Self { connection, identity, cache }
    }

    /// For the SQL that a [`crate::query::Query`] cannot say. It must apply the caller's rights itself, if any apply.
    pub(crate) fn unscoped(&self) -> Unscoped<'_> {
        Unscoped(self)
    }

    pub fn flag(&self, name: &str) -> Result<Option<String>> {
        self.org_wide("flags").and("name = ?", params![name]).one("value", |row| row.take())
    }

    pub(crate) fn backend(&self) -> Backend {
        self.connection.backend()
    }

    fn bind<'p>(&'p self, params: &[Value<'p>]) -> Vec<Value<'p>> {
        [params![self.identity.org, &self.identity.user].as_slice(), params].concat()
    }
}

/// Runs SQL as it is written, with `?1` for the organisation and `?2` for the user.
#[derive(Clone, Copy)]
pub(crate) struct Unscoped<'a>(&'a Reader<'a>);

impl<'a> Unscoped<'a> {
    pub(crate) fn each(
        self,
        sql: &str,
        params: &[Value<'_>],
        mut visit: impl FnMut(&mut Row<'_>) -> Result<()>,
    ) -> Result<()> {
        self.0.connection.query(sql, &self.0.bind(params), &mut visit)
    }

    /// Runs a query for each set of parameters, in one round trip, and visits its rows with the set's number.
    pub(crate) fn each_of<const N: usize>(
        self,
        sql: &str,
        sets: impl IntoIterator<Item = [Value<'a>; N]>,
        mut visit: impl FnMut(usize, &mut Row<'_>) -> Result<()>,
    ) -> Result<()> {
        self.0.connection.query_each(sql, &mut sets.into_iter().map(|params| self.0.bind(&params)), &mut visit)
    }

    pub(crate) fn all<T>(
        self,
        sql: &str,
        params: &[Value<'_>],
        read: impl Fn(&mut Row<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.each(sql, params, |row| read(row).map(|value| rows.push(value)))?;
        Ok(rows)
    }

    /// For a query that gives at most one row.
    pub(crate) fn one<T>(
        self,
        sql: &str,
        params: &[Value<'_>],
        read: impl Fn(&mut Row<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.all(sql, params, read)?.pop())
    }

    pub(crate) fn count(self, sql: &str, params: &[Value<'_>]) -> Result<usize> {
        Ok(self.one(sql, params, |row| row.take())?.unwrap_or(0))
    }
}

impl<'a> Writer<'a> {
    pub(crate) fn new(connection: Box<dyn Connection + 'a>, identity: &'a Identity, lock: LockScope<'_>) -> Self {
        let held = RefCell::new(vec![lock.name(identity)]);
        Self { reader: Reader::new(connection, identity, None), index: IndexChanges::default(), held }
    }

    /// Waits for a further lock, which is not [`LockScope::Everything`]. What was read of it earlier may be out of date.
    ///
    /// To avoid deadlocks, locks are taken in this order: a session, scopes by id, imported ids.
    pub fn hold(&self, lock: LockScope<'_>) -> Result<()> {
        if !self.holds(lock) {
            let name = lock.name(self.identity);
            self.connection.lock(Lock::Named(self.identity.org, &name))?;
            self.held.borrow_mut().push(name);
        }
        Ok(())
    }

    /// Refuses a write that could race on PostgreSQL. It does so on SQLite too, so that every test notices.
    pub(crate) fn require(&self, lock: LockScope<'_>) -> Result<()> {
        if self.holds(lock) {
            return Ok(());
        }
        let message = format!("A transaction went to write {}, which it had not locked.", lock.name(self.identity));
        Err(Error::new(Code::StoreUnavailable, message, "Report this as a bug. Nothing was changed."))
    }

    fn holds(&self, lock: LockScope<'_>) -> bool {
        [LockScope::Everything, lock].iter().any(|lock| self.held.borrow().contains(&lock.name(self.identity)))
    }

    /// Runs a statement for each set of parameters, in one round trip.
    pub(crate) fn execute_each<'p, const N: usize>(
        &'p self,
        sql: &str,
        sets: impl IntoIterator<Item = [Value<'p>; N]>,
    ) -> Result<()> {
        self.unscoped().each_of(sql, sets, |_, _| Ok(()))
    }

    pub(crate) fn execute(&self, sql: &str, params: &[Value<'_>]) -> Result<usize> {
        self.reader.connection.execute(sql, &self.bind(params))
    }

    pub fn set_flag(&self, name: &str, value: Option<&str>) -> Result<()> {
        self.execute("DELETE FROM flags WHERE org = ?1 AND name = ?3", params![name])?;
        value
            .map_or(Ok(0), |value| self.execute("INSERT INTO flags VALUES (?1, ?3, ?4)", params![name, value]))
            .map(drop)
    }

    pub fn commit(mut self) -> Result<()> {
        self.flush_index()?;
        self.reader.connection.commit()
    }
}

impl<'a> Deref for Writer<'a> {
    type Target = Reader<'a>;

    fn deref(&self) -> &Reader<'a> {
        &self.reader
    }
}
