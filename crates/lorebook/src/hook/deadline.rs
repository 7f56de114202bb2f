//! Work that is given up when time runs out. It runs on a thread of its own, which ends with the process.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use lorebook_api::{Code, Error, Result};

/// The share of the time that work may take. The rest is for starting, spooling and exiting.
const WORKING_SHARE: f32 = 0.85;

pub trait Task<T>: FnOnce() -> Result<T> + Send + 'static {}

impl<T, F: FnOnce() -> Result<T> + Send + 'static> Task<T> for F {}

#[derive(Debug, Clone, Copy)]
pub struct Deadline {
    started: Instant,
    allowed: Duration,
}

impl Deadline {
    pub fn after(allowed: Duration) -> Self {
        Self { started: Instant::now(), allowed }
    }

    pub fn run<T: Send + 'static>(self, task: impl Task<T>) -> Result<T> {
        let (sender, results) = mpsc::channel();
        start(task, sender);
        results.recv_timeout(self.left_of(WORKING_SHARE)).map_err(|_| self.missed())?
    }

    /// The result of `first`, or of `second` if that is sooner. `second` starts once `share` of the time has gone.
    pub fn run_either<T: Send + 'static>(self, first: impl Task<T>, share: f32, second: impl Task<T>) -> Result<T> {
        let (sender, results) = mpsc::channel();
        start(first, sender.clone());
        let result = results.recv_timeout(self.left_of(share)).or_else(|_| {
            start(second, sender);
            results.recv_timeout(self.left_of(WORKING_SHARE))
        });
        result.map_err(|_| self.missed())?
    }

    pub fn has_passed(self) -> bool {
        self.left_of(WORKING_SHARE).is_zero()
    }

    pub fn left_of(self, share: f32) -> Duration {
        self.allowed.mul_f32(share).saturating_sub(self.started.elapsed())
    }

    fn missed(self) -> Error {
        let message = format!("The hook gave up at its deadline of {} ms.", self.allowed.as_millis());
        Error::new(Code::HookFailed, message, "If this keeps happening, raise the setting `hook.deadline_ms`.")
    }
}

fn start<T: Send + 'static>(task: impl Task<T>, results: Sender<Result<T>>) {
    let crashed = |cause: &str| Error::new(Code::HookFailed, format!("The hook {cause}."), "Please report this.");
    let reporter = results.clone();
    let thread = std::thread::Builder::new().spawn(move || {
        // The panic's message is not kept, since it may quote the text that caused it.
        let _ = results.send(catch_unwind(AssertUnwindSafe(task)).unwrap_or_else(|_| Err(crashed("panicked"))));
    });
    if thread.is_err() {
        let _ = reporter.send(Err(crashed("could not start a thread")));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn never<T>() -> Result<T> {
        loop {
            std::thread::park();
        }
    }

    #[test]
    fn a_panic_and_a_hang_are_errors() {
        let panicked = Deadline::after(Duration::from_secs(60)).run::<()>(|| panic!("on purpose"));
        assert!(panicked.unwrap_err().message.contains("panicked"));
        assert!(Deadline::after(Duration::from_millis(5)).run::<()>(never).unwrap_err().message.contains("deadline"));
    }

    #[test]
    fn the_second_way_answers_when_the_first_hangs() {
        assert_eq!(Deadline::after(Duration::from_secs(60)).run_either(never, 0.0, || Ok(2)), Ok(2));
    }
}
