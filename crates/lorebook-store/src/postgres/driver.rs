//! PostgreSQL behind the [`Connection`] trait.

use std::cell::{Cell, OnceCell};
use std::time::{Duration, Instant};

use bytes::BytesMut;
use futures_util::future::try_join_all;
use lorebook_core::{Code, Error, Result};
use tokio_postgres::types::{FromSql, IsNull, ToSql, Type, to_sql_checked};

use super::Postgres;
use super::client::{BlockingClient, settings};
use super::dialect::{self, Shape};
use super::failure::Failure;
use super::pool::Permit;
use super::retry::{self, Attempt};
use crate::sql::{Backend, Columns, Connection, Lock, Row, Value, damaged};

/// The longest that a transaction waits for a restarting server.
pub const LONGEST_OUTAGE: Duration = Duration::from_secs(10);
pub const RECONNECT_PAUSE: Duration = Duration::from_millis(100);
/// Statements in flight at once, which bounds the rows that are held in memory.
const PIPELINE: usize = 512;
/// A transaction with this many round trips is bulk work.
const BULK: usize = 500;
/// Has the tables analysed that this transaction has more than doubled. With no statistics the planner cannot tell one
/// index from another, and a first import would slow quadratically until autovacuum came by.
const ANALYSE_GROWN: &str = "SELECT 'ANALYZE (SKIP_LOCKED) ' || format('%I.%I;', schemaname, pg_class.relname)
    FROM pg_stat_xact_user_tables JOIN pg_class ON oid = relid WHERE schemaname = current_schema() AND n_tup_ins > greatest(reltuples, 50)";

type Unconvertible = Box<dyn std::error::Error + Send + Sync>;

/// A connection in a transaction. It is rolled back, unless committed, and returned to the pool when dropped.
pub struct Transaction<'a> {
    store: &'a Postgres,
    /// Always present until dropped.
    client: Option<BlockingClient>,
    /// One failure ends a transaction, and the server would then answer `COMMIT` by silently rolling back.
    failure: OnceCell<Error>,
    round_trips: Cell<usize>,
    is_committed: bool,
    _permit: Permit<'a>,
}

impl<'a> Transaction<'a> {
    /// Runs the script `begin` on a connection that works, and gives its answers.
    pub fn begin(store: &'a Postgres, begin: &str, wait: Duration) -> Result<(Self, Vec<String>)> {
        let (pool, started) = (&store.pool, Instant::now());
        // Behind a pooler, the server's connection may last have been another store's.
        let (opening, rest) = begin.split_once(';').unwrap_or((begin, ""));
        let begin = &format!("{opening}; {}; {rest}", settings(&pool.address.schema, true));
        let mut transaction = Self {
            store,
            client: None,
            failure: OnceCell::new(),
            round_trips: Cell::new(0),
            is_committed: false,
            _permit: pool.permit(wait)?,
        };
        // The first failure is often only an idle connection that has been closed, and is not worth a pause.
        let mut pause = Duration::ZERO;
        loop {
            match pool.client().and_then(|client| transaction.client.insert(client).script(begin)) {
                Ok(answers) => return Ok((transaction, answers.into_iter().skip(1).collect())),
                Err(failure) if failure.is_outage() => {
                    transaction.client = None;
                    pool.interrupt();
                    if !pause.is_zero() && started.elapsed() >= wait.min(LONGEST_OUTAGE) {
                        return Err(pool.address.failure(&failure));
                    }
                    std::thread::sleep(std::mem::replace(&mut pause, RECONNECT_PAUSE));
                }
                Err(failure) => return Err(transaction.fail(&failure)),
            }
        }
    }

    fn run<T>(&self, work: impl FnOnce(&BlockingClient) -> Result<T, Failure>) -> Result<T> {
        self.round_trips.update(|count| count + 1);
        match self.failure.get() {
            Some(earlier) => Err(earlier.clone()),
            None => work(self.client()).map_err(|failure| self.fail(&failure)),
        }
    }

    fn client(&self) -> &BlockingClient {
        self.client.as_ref().expect("a transaction keeps its connection until it is dropped")
    }

    fn fail(&self, failure: &Failure) -> Error {
        if failure.is_outage() || failure.is_conflict() {
            retry::note(Attempt::BrokenOff);
        }
        if failure.is_outage() {
            self.client.iter().for_each(BlockingClient::close);
        }
        self.failure.get_or_init(|| self.store.pool.address.failure(failure)).clone()
    }
}

impl Connection for Transaction<'_> {
    fn execute(&self, sql: &str, params: &[Value<'_>]) -> Result<usize> {
        let changed = self.run(|client| {
            if self.store.pool.address.is_pooled {
                return client
                    .wait(client.inner.execute_typed(&dialect::statement(sql, &shape(params)), &typed(params)));
            }
            client.wait(client.inner.execute_raw(&client.prepare(sql, shape(params))?, params))
        })?;
        Ok(changed as usize)
    }

    fn query(&self, sql: &str, params: &[Value<'_>], each: &mut dyn FnMut(&mut Row<'_>) -> Result<()>) -> Result<()> {
        let rows = self.run(|client| {
            if self.store.pool.address.is_pooled {
                return client.wait(client.inner.query_typed(&dialect::statement(sql, &shape(params)), &typed(params)));
            }
            client.wait(client.inner.query(&client.prepare(sql, shape(params))?, &erased(params)))
        })?;
        rows.iter().try_for_each(|row| each(&mut Row::new(row)))
    }

    fn query_each<'p>(
        &self,
        sql: &str,
        sets: &mut dyn Iterator<Item = Vec<Value<'p>>>,
        each: &mut dyn FnMut(usize, &mut Row<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut sets = sets.enumerate().peekable();
        if self.store.pool.address.is_pooled {
            return sets.try_for_each(|(number, params)| self.query(sql, &params, &mut |row| each(number, row)));
        }
        while sets.peek().is_some() {
            let batch: Vec<_> = sets.by_ref().take(PIPELINE).collect();
            let answers = self.run(|client| {
                let prepare = |(_, params): &(usize, Vec<Value<'_>>)| client.prepare(sql, shape(params));
                let statements = batch.iter().map(prepare).collect::<Result<Vec<_>, _>>()?;
                let params: Vec<_> = batch.iter().map(|(_, params)| erased(params)).collect();
                let queries =
                    statements.iter().zip(&params).map(|(statement, params)| client.inner.query(statement, params));
                client.wait(try_join_all(queries))
            })?;
            for ((number, _), rows) in batch.iter().zip(answers) {
                rows.iter().try_for_each(|row| each(*number, &mut Row::new(row)))?;
            }
        }
        Ok(())
    }

    fn lock(&self, lock: Lock<'_>) -> Result<()> {
        self.run(|client| client.script(&self.store.locking(lock))).map(drop)
    }

    fn backend(&self) -> Backend {
        Backend::Postgres
    }

    fn commit(&mut self) -> Result<()> {
        let is_bulk = self.round_trips.get() >= BULK;
        let analyse = if is_bulk { self.run(|client| client.script(ANALYSE_GROWN))? } else { Vec::new() };
        let outcome = self.run(|client| match client.script("COMMIT") {
            Err(failure) if !failure.is_outage() => Err(failure),
            sent => Ok(sent),
        })?;
        retry::note(Attempt::Committed);
        self.is_committed = outcome.is_ok();
        if self.is_committed && !analyse.is_empty() {
            let _ = self.client().script(&analyse.concat());
        }
        outcome.map(drop).map_err(|_| {
            let message = format!("The connection to {} was lost during a commit.", self.store.pool.address);
            Error::new(Code::StoreUnavailable, message, "The change may have been saved. Look before you repeat it.")
        })
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        match self.client.take() {
            Some(client) if self.is_committed || client.script("ROLLBACK").is_ok() => self.store.pool.put_back(client),
            Some(_) => self.store.pool.interrupt(),
            None => {}
        }
    }
}

fn shape(params: &[Value<'_>]) -> Shape {
    let type_of = |value: &Value<'_>| match value {
        Value::Null => None,
        Value::Integer(_) => Some(Type::INT8),
        Value::Real(_) => Some(Type::FLOAT8),
        Value::Text(_) => Some(Type::TEXT),
        Value::Blob(_) => Some(Type::BYTEA),
    };
    params.iter().map(type_of).collect()
}

fn erased<'v>(params: &'v [Value<'_>]) -> Vec<&'v (dyn ToSql + Sync)> {
    params.iter().map(|value| value as _).collect()
}

fn typed<'v>(params: &'v [Value<'_>]) -> Vec<(&'v (dyn ToSql + Sync), Type)> {
    erased(params).into_iter().zip(shape(params).into_iter().map(|kind| kind.unwrap_or(Type::TEXT))).collect()
}

impl ToSql for Value<'_> {
    fn to_sql(&self, kind: &Type, out: &mut BytesMut) -> Result<IsNull, Unconvertible> {
        match self {
            Self::Null => Ok(IsNull::Yes),
            Self::Integer(number) => number.to_sql(kind, out),
            Self::Real(number) => number.to_sql(kind, out),
            Self::Text(text) => dialect::escape(text).to_sql(kind, out),
            Self::Blob(bytes) => bytes.to_sql(kind, out),
        }
    }

    /// The statement was prepared for these very types.
    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl<'a> FromSql<'a> for Value<'a> {
    fn from_sql(kind: &Type, raw: &'a [u8]) -> Result<Self, Unconvertible> {
        Ok(match *kind {
            Type::INT8 => i64::from_sql(kind, raw)?.into(),
            Type::INT4 => i64::from(i32::from_sql(kind, raw)?).into(),
            Type::BOOL => bool::from_sql(kind, raw)?.into(),
            Type::FLOAT8 => f64::from_sql(kind, raw)?.into(),
            Type::TEXT => dialect::unescape(<&str>::from_sql(kind, raw)?).into(),
            Type::BYTEA => raw.into(),
            _ => return Err(format!("a column is of type {kind}").into()),
        })
    }

    fn from_sql_null(_: &Type) -> Result<Self, Unconvertible> {
        Ok(Self::Null)
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

impl Columns for tokio_postgres::Row {
    fn column(&self, position: usize) -> Result<Value<'_>> {
        self.try_get(position).map_err(|cause| damaged(Failure::from(cause).cause()))
    }
}
