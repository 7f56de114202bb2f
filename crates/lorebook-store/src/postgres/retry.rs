//! Running an operation again after a serialisation failure, a deadlock or a lost connection.
//!
//! That is safe only if it has committed nothing. An operation runs on one thread, which is where that is noted.

use std::cell::Cell;
use std::time::Duration;

use lorebook_core::{Code, Result};

const PAUSES_MS: [u64; 5] = [2, 10, 40, 150, 500];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Attempt {
    Untroubled,
    /// The database broke off one of its transactions.
    BrokenOff,
    /// One of its transactions has committed, or may have.
    Committed,
}

thread_local! {
    static ATTEMPT: Cell<Attempt> = const { Cell::new(Attempt::Untroubled) };
}

pub fn note(attempt: Attempt) {
    ATTEMPT.set(ATTEMPT.get().max(attempt));
}

pub fn retrying<T>(operation: impl Fn() -> Result<T>) -> Result<T> {
    let may_pass = |code| matches!(code, Code::StoreBusy | Code::StoreUnavailable);
    for pause in PAUSES_MS {
        ATTEMPT.set(Attempt::Untroubled);
        match operation() {
            Err(error) if may_pass(error.code) && ATTEMPT.get() == Attempt::BrokenOff => {
                std::thread::sleep(Duration::from_millis(pause));
            }
            outcome => return outcome,
        }
    }
    operation()
}
