//! Holding the lease, so that one process runs the jobs at a time.

use std::cell::Cell;
use std::time::{Duration, Instant};

use lorebook_api::{Code, Error, Result, Timestamp};
use lorebook_core::tidy::runs::Lease;
use lorebook_store::{Durability, LockScope, Reader};

use crate::ids::new_id;
use crate::op_context::OpContext;

const RENEW_AFTER: Duration = Duration::from_secs(3);
/// Long enough for a background run to finish, or for a killed one's lease to lapse.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// The right to run the jobs. Dropping it gives up the lease.
pub struct JobLease<'a> {
    cx: &'a OpContext<'a>,
    /// `None` in a dry run, which changes nothing and so needs no lease.
    holder: Option<String>,
    started: Instant,
    renewed: Cell<Instant>,
}

pub fn is_taken(reader: &Reader<'_>, now: Timestamp) -> Result<bool> {
    Ok(reader.lease()?.is_some_and(|lease| lease.holds(Timestamp::now(), now)))
}

impl<'a> JobLease<'a> {
    pub fn dry_run(cx: &'a OpContext<'a>) -> Self {
        Self { cx, holder: None, started: Instant::now(), renewed: Cell::new(Instant::now()) }
    }

    /// `None` if another process has the lease.
    pub fn try_take(cx: &'a OpContext<'a>) -> Result<Option<Self>> {
        let lease = Self::new(cx)?;
        Ok(lease.claim()?.then_some(lease))
    }

    /// The wait counts against the caller's time `limit`.
    pub fn wait_for(cx: &'a OpContext<'a>, limit: Option<Duration>) -> Result<Self> {
        let lease = Self::new(cx)?;
        while !lease.claim()? {
            if lease.started.elapsed() > limit.map_or(LONGEST_WAIT, |limit| limit.min(LONGEST_WAIT)) {
                return Err(busy());
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        Ok(lease)
    }

    pub fn is_dry_run(&self) -> bool {
        self.holder.is_none()
    }

    /// Keeps the lease alive. It fails if the lease lapsed and another process has taken it.
    pub fn renew(&self) -> Result<()> {
        if self.renewed.get().elapsed() < RENEW_AFTER || self.claim()? { Ok(()) } else { Err(busy()) }
    }

    fn new(cx: &'a OpContext<'a>) -> Result<Self> {
        let mut lease = Self::dry_run(cx);
        lease.holder = Some(new_id('l')?);
        Ok(lease)
    }

    fn claim(&self) -> Result<bool> {
        let Some(holder) = self.holder.clone() else { return Ok(true) };
        let writer = self.cx.write_locking(Durability::Relaxed, LockScope::Jobs)?;
        let now = self.cx.now.checked_add(self.started.elapsed()).unwrap_or(Timestamp::MAX);
        if !self.is_holder(&writer)? && is_taken(&writer, now)? {
            return Ok(false);
        }
        writer.set_lease(Some(&Lease { holder, renewed_at: Timestamp::now(), renewed_at_by_holder: now }))?;
        self.renewed.set(Instant::now());
        writer.commit().map(|()| true)
    }

    fn is_holder(&self, reader: &Reader<'_>) -> Result<bool> {
        Ok(reader.lease()?.is_some_and(|lease| Some(lease.holder) == self.holder))
    }

    fn release(&self) -> Result<()> {
        let writer = self.cx.write_locking(Durability::Relaxed, LockScope::Jobs)?;
        if self.is_holder(&writer)? {
            writer.set_lease(None)?;
        }
        writer.commit()
    }
}

impl Drop for JobLease<'_> {
    fn drop(&mut self) {
        if !self.is_dry_run() {
            // If this fails, the lease lapses by itself.
            let _ = self.release();
        }
    }
}

fn busy() -> Error {
    let hint = "Try again in a moment. `lorebook activity` shows whether it is still at work.";
    Error::new(Code::StoreBusy, "Another process is running the jobs.", hint)
}
