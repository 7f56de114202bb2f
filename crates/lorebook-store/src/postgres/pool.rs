//! A bounded set of connections, made as they are needed.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use lorebook_core::{Code, Error, Result};

use super::address::Address;
use super::client::BlockingClient;
use super::failure::Failure;

thread_local! {
    /// The permits that this thread has. It gets a further one at once, or threads that all had one could wait for ever.
    static HELD: Cell<usize> = const { Cell::new(0) };
}

pub struct Pool {
    pub address: Address,
    size: usize,
    state: Mutex<State>,
    freed: Condvar,
    was_interrupted: AtomicBool,
}

struct State {
    idle: Vec<BlockingClient>,
    /// The threads that have a permit.
    users: usize,
}

/// The right to use a connection, for the thread that took it.
pub struct Permit<'a>(&'a Pool);

impl Pool {
    pub fn new(address: Address, size: usize, first: BlockingClient) -> Self {
        let state = Mutex::new(State { idle: vec![first], users: 0 });
        Self { address, size, state, freed: Condvar::new(), was_interrupted: AtomicBool::new(false) }
    }

    pub fn permit(&self, wait: Duration) -> Result<Permit<'_>> {
        if HELD.get() == 0 {
            let waited = self.freed.wait_timeout_while(self.state(), wait, |state| state.users >= self.size);
            let (mut state, waited) = waited.unwrap_or_else(PoisonError::into_inner);
            if waited.timed_out() {
                let hint = "Try again in a moment, or raise the setting postgres.pool_size.";
                return Err(Error::new(Code::StoreBusy, "Every connection to the database is in use.", hint));
            }
            state.users += 1;
        }
        HELD.set(HELD.get() + 1);
        Ok(Permit(self))
    }

    /// The most recently used connection, which may have been closed since, or else a new one.
    pub fn client(&self) -> Result<BlockingClient, Failure> {
        let idle = self.state().idle.pop();
        idle.map_or_else(|| self.address.connect(), Ok)
    }

    pub fn put_back(&self, client: BlockingClient) {
        self.state().idle.push(client);
    }

    /// Notes that a connection has been lost. The idle ones have most likely gone with it.
    pub fn interrupt(&self) {
        self.was_interrupted.store(true, Relaxed);
        self.state().idle.clear();
    }

    pub fn take_interruption(&self) -> bool {
        self.was_interrupted.swap(false, Relaxed)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        HELD.set(HELD.get() - 1);
        if HELD.get() == 0 {
            self.0.state().users -= 1;
            self.0.freed.notify_one();
        }
    }
}
