//! Holding the lease, so that one process runs the jobs at a time.

use std::cell::Cell;
use std::time::{Duration, Instant};

use lorebook_api::{Code, Error, Result, Timestamp};
use lorebook_core::tidy::runs::Lease;
use lorebook_store::{Durability, Part, Reader};

use crate::call::{Call, new_id};

const RENEW_AFTER: Duration = Duration::from_secs(3);
/// Long enough for a background run to finish, or for a killed one's lease to lapse.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// The right to run the jobs. Dropping it gives up the lease.
pub struct Turn<'a> {
    call: &'a Call<'a>,
    /// `None` in a rehearsal, which changes nothing and so needs no lease.
    holder: Option<String>,
    started: Instant,
    renewed: Cell<Instant>,
}

pub fn is_taken(reader: &Reader<'_>, now: Timestamp) -> Result<bool> {
    Ok(reader.lease()?.is_some_and(|lease| lease.holds(Timestamp::now(), now)))
}

impl<'a> Turn<'a> {
    pub fn rehearsal(call: &'a Call<'a>) -> Self {
        Self { call, holder: None, started: Instant::now(), renewed: Cell::new(Instant::now()) }
    }

    /// `None` if another process has the lease.
    pub fn try_take(call: &'a Call<'a>) -> Result<Option<Self>> {
        let turn = Self::new(call)?;
        Ok(turn.claim()?.then_some(turn))
    }

    pub fn wait_for(call: &'a Call<'a>) -> Result<Self> {
        let turn = Self::new(call)?;
        while !turn.claim()? {
            if turn.started.elapsed() > LONGEST_WAIT {
                return Err(busy());
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        Ok(turn)
    }

    pub fn is_rehearsal(&self) -> bool {
        self.holder.is_none()
    }

    /// Keeps the lease alive. It fails if the lease lapsed and another process has taken it.
    pub fn renew(&self) -> Result<()> {
        if self.renewed.get().elapsed() < RENEW_AFTER || self.claim()? { Ok(()) } else { Err(busy()) }
    }

    fn new(call: &'a Call<'a>) -> Result<Self> {
        let mut turn = Self::rehearsal(call);
        turn.holder = Some(new_id('l')?);
        Ok(turn)
    }

    fn claim(&self) -> Result<bool> {
        let Some(holder) = self.holder.clone() else { return Ok(true) };
        let writer = self.call.write_part(Durability::Relaxed, Part::Jobs)?;
        let now = self.call.now.checked_add(self.started.elapsed()).unwrap_or(Timestamp::MAX);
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
        let writer = self.call.write_part(Durability::Relaxed, Part::Jobs)?;
        if self.is_holder(&writer)? {
            writer.set_lease(None)?;
        }
        writer.commit()
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        if !self.is_rehearsal() {
            // If this fails, the lease lapses by itself.
            let _ = self.release();
        }
    }
}

fn busy() -> Error {
    let hint = "Try again in a moment. `lorebook activity` shows whether it is still at work.";
    Error::new(Code::StoreBusy, "Another process is running the jobs.", hint)
}
