//! One connection, used synchronously.
//!
//! The `postgres` crate does this with a runtime for each connection, which panics on a thread that belongs to
//! another. Here the calling thread polls the connection itself, and one idle thread tells it when the socket is ready.

use std::cell::RefCell;
use std::collections::HashMap;
use std::future::{pending, poll_fn};
use std::io;
use std::pin::{Pin, pin};
use std::sync::LazyLock;
use std::task::{Context, Poll, Waker};

use tokio::runtime::{Builder, Handle};
use tokio_postgres::types::Type;
use tokio_postgres::{Client, SimpleQueryMessage, Statement};

use super::address::Address;
use super::dialect::{self, Shape};
use super::failure::Failure;

const MOST_STATEMENTS: usize = 512;

/// Started on first use, so a process on SQLite never pays for it.
static REACTOR: LazyLock<io::Result<Handle>> = LazyLock::new(|| {
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let handle = runtime.handle().clone();
    std::thread::Builder::new().name("postgres".into()).spawn(move || runtime.block_on(pending::<()>()))?;
    Ok(handle)
});

pub struct BlockingClient {
    /// Dropped before the wire, which then says goodbye to the server.
    pub inner: Client,
    wire: RefCell<Wire>,
    statements: RefCell<HashMap<(String, Shape), Statement>>,
}

/// What moves the client's messages, until the connection ends.
struct Wire(Option<Pin<Box<dyn Future<Output = ()> + Send>>>);

impl Address {
    pub fn connect(&self) -> Result<BlockingClient, Failure> {
        let reactor = REACTOR.as_ref().map_err(|cause| Failure::Io(cause.kind().into()))?;
        let _within_reactor = reactor.enter();
        // The driver's own time-out is for each socket, and does not cover a server that accepts and says nothing.
        let each = self.config.get_connect_timeout().copied().unwrap_or_default();
        let limit = each.saturating_mul(self.config.get_hosts().len() as u32);
        let connected = block_on(tokio::time::timeout(limit, self.config.connect(self.tls.clone())));
        let (client, connection) = connected.map_err(|elapsed| Failure::Io(elapsed.into()))??;
        // If it fails, so does the request that was waiting for it.
        let wire = Wire(Some(Box::pin(async move { drop(connection.await) })));
        let client = BlockingClient { inner: client, wire: RefCell::new(wire), statements: RefCell::default() };
        if self.is_pooled { Ok(client) } else { client.configure(&self.schema, false).map(|()| client) }
    }
}

/// The statements that set what the store's queries rely on, for a session or one transaction. They give one row.
///
/// Every query has an index made for it. Its plan must use that even if it was made while the table was small, and
/// whether or not the statistics have heard of this organisation or scope.
pub fn settings(schema: &str, is_local: bool) -> String {
    let set = if is_local { "SET LOCAL" } else { "SET" };
    format!(
        "{set} standard_conforming_strings = on; {set} enable_seqscan = off; {set} jit = off;
         {set} plan_cache_mode = force_generic_plan;
         SELECT set_config('search_path', '\"{schema}\"', {is_local})"
    )
}

impl BlockingClient {
    pub fn configure(&self, schema: &str, is_local: bool) -> Result<(), Failure> {
        self.script(&settings(schema, is_local)).map(drop)
    }

    /// Runs statements that take no parameters in one round trip, and gives the first column of every row.
    pub fn script(&self, sql: &str) -> Result<Vec<String>, Failure> {
        let first_column = |message| match message {
            SimpleQueryMessage::Row(row) => Some(row.get(0).unwrap_or_default().to_owned()),
            _ => None,
        };
        Ok(self.wait(self.inner.simple_query(sql))?.into_iter().filter_map(first_column).collect())
    }

    /// The statement for one of the store's queries, with parameters of this shape.
    pub fn prepare(&self, sql: &str, shape: Shape) -> Result<Statement, Failure> {
        let mut statements = self.statements.borrow_mut();
        let key = (sql.to_owned(), shape);
        if let Some(statement) = statements.get(&key) {
            return Ok(statement.clone());
        }
        let types: Vec<Type> = key.1.iter().map(|kind| kind.clone().unwrap_or(Type::TEXT)).collect();
        let statement = self.wait(self.inner.prepare_typed(&dialect::statement(sql, &key.1), &types))?;
        if statements.len() >= MOST_STATEMENTS {
            statements.clear();
        }
        statements.insert(key, statement.clone());
        Ok(statement)
    }

    /// Every request fails from now on.
    pub fn close(&self) {
        self.wire.borrow_mut().0 = None;
    }

    pub fn wait<T>(&self, request: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Result<T, Failure> {
        let (mut request, mut wire) = (pin!(request), self.wire.borrow_mut());
        Ok(block_on(poll_fn(|context| match request.as_mut().poll(context) {
            Poll::Pending => {
                wire.drive(context);
                request.as_mut().poll(context)
            }
            ready => ready,
        }))?)
    }
}

impl Wire {
    fn drive(&mut self, context: &mut Context<'_>) {
        self.0.take_if(|wire| wire.as_mut().poll(context).is_ready());
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        self.drive(&mut Context::from_waker(Waker::noop()));
    }
}

/// Inside a Tokio task, a future that used up the task's budget would wait for a turn that never comes.
fn block_on<T>(future: impl Future<Output = T>) -> T {
    pollster::block_on(tokio::task::coop::unconstrained(future))
}
