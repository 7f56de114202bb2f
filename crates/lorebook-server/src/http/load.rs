//! Bounding the work in progress. A request either gets a permit at once or is refused, so no queue can grow.

use std::sync::{Arc, Mutex, PoisonError};

use lorebook_api::http::LARGEST_BODY;
use lorebook_api::{Code, Error, Result};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// A body takes one more permit for each time that it fills this, so the permits bound memory too.
const BYTES_PER_PERMIT: usize = LARGEST_BODY / 32;
/// Tokens are checked on threads of their own, so that a refusal never waits for other callers' work.
const CHECKERS: usize = 2;

pub struct Load {
    size: usize,
    permits: Arc<Semaphore>,
    workers: Arc<Semaphore>,
    checkers: Arc<Semaphore>,
}

/// A request's share of the server. Dropping it gives that back.
pub struct Permit(Mutex<OwnedSemaphorePermit>);

impl Load {
    pub fn new(permits: usize, workers: usize) -> Self {
        let semaphore = |permits: usize| Arc::new(Semaphore::new(permits));
        let size = permits.min(Semaphore::MAX_PERMITS);
        Self { size, permits: semaphore(size), workers: semaphore(workers.min(size)), checkers: semaphore(CHECKERS) }
    }

    pub fn permits_taken(&self) -> usize {
        self.size - self.permits.available_permits()
    }

    pub fn enter(&self) -> Result<Permit> {
        Ok(Permit(Mutex::new(self.permits.clone().try_acquire_owned().map_err(|_| overloaded())?)))
    }

    /// Widens `permit` to hold a body of `bytes`.
    pub fn make_room(&self, permit: &Permit, bytes: usize) -> Result<()> {
        let mut held = permit.0.lock().unwrap_or_else(PoisonError::into_inner);
        while held.num_permits() < bytes.div_ceil(BYTES_PER_PERMIT).min(self.size) {
            held.merge(self.permits.clone().try_acquire_owned().map_err(|_| overloaded())?);
        }
        Ok(())
    }

    /// Waits for a worker's turn, for work that starts its own thread.
    pub async fn worker(&self) -> Result<OwnedSemaphorePermit> {
        self.workers.clone().acquire_owned().await.map_err(|_| overloaded())
    }

    pub async fn work<T: Send + 'static>(&self, permit: Arc<Permit>, work: impl Work<T>) -> Result<T> {
        run((permit, self.worker().await?), work).await
    }

    /// As [`Self::work`], for one quick read.
    pub async fn check<T: Send + 'static>(&self, permit: Arc<Permit>, check: impl Work<T>) -> Result<T> {
        run((permit, self.checkers.clone().acquire_owned().await.map_err(|_| overloaded())?), check).await
    }
}

pub trait Work<T>: FnOnce() -> Result<T> + Send + 'static {}

impl<T, F: FnOnce() -> Result<T> + Send + 'static> Work<T> for F {}

/// The thread holds `held`, because it carries on even if its request is given up.
async fn run<T: Send + 'static>(held: impl Send + 'static, work: impl Work<T>) -> Result<T> {
    let thread = tokio::task::spawn_blocking(move || {
        let _held = held;
        work()
    });
    let hint = "Please report this, with the response's X-Request-Id.";
    thread.await.map_err(|_| Error::new(Code::InternalError, "The request failed by a fault in the server.", hint))?
}

fn overloaded() -> Error {
    Error::new(Code::Overloaded, "The server has as many requests in hand as it takes.", "Try again in a second.")
}
