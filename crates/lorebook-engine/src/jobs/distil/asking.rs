//! Asking the model within the day's tokens, and without letting the lease lapse.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use lorebook_api::{Code, Error, Result, Tally};
use lorebook_core::distil::{DistilSettings, Request};
use lorebook_models::{Failure, LanguageModel, Reply};
use lorebook_store::{Durability, LockScope};

use crate::jobs::Run;

/// On the high side for English, and near enough for other scripts.
const BYTES_A_TOKEN: usize = 3;

pub fn estimate(request: &Request, answer: &str) -> usize {
    (request.instructions().len() + request.message().len() + answer.len()).div_ceil(BYTES_A_TOKEN)
}

impl Run<'_> {
    /// `None` if the request could pass the cap, and so was not made.
    pub(super) fn ask(
        &mut self,
        model: &LanguageModel,
        settings: &DistilSettings,
        request: &Request,
    ) -> Result<Option<Result<String, Failure>>> {
        // The most that it can cost is counted first, so that no crash or timeout spends tokens unseen.
        let reserved = estimate(request, "") + settings.answer_tokens;
        if !self.spend(0, reserved, settings.daily_tokens)? {
            return Ok(None);
        }
        let Reply { text, tokens } = self.wait_for(|| model.ask(request.instructions(), &request.message()))?;
        let tokens = tokens.or(text.as_ref().ok().map(|answer| estimate(request, answer))).unwrap_or(reserved);
        self.spend(reserved, tokens, usize::MAX)?;
        self.count(Tally::Tokens, tokens);
        Ok(Some(text))
    }

    /// Counts `tokens` in place of `reserved`, unless the day's would then pass `cap`.
    fn spend(&self, reserved: usize, tokens: usize, cap: usize) -> Result<bool> {
        let writer = self.cx.write_locking(Durability::Full, LockScope::Jobs)?;
        let mut spending = writer.spending()?;
        spending.settle(reserved, tokens, self.cx.now);
        if spending.today(self.cx.now) > cap {
            return Ok(false);
        }
        writer.set_spending(&spending)?;
        writer.commit().map(|()| true)
    }

    fn wait_for(&self, ask: impl FnOnce() -> Reply + Send) -> Result<Reply> {
        std::thread::scope(|threads| {
            let (sender, receiver) = mpsc::channel();
            threads.spawn(move || drop(sender.send(ask())));
            loop {
                match receiver.recv_timeout(Duration::from_secs(1)) {
                    Ok(reply) => return Ok(reply),
                    // The answer is paid for, so it is awaited even without the lease. Storing it checks for a rival's.
                    Err(RecvTimeoutError::Timeout) => drop(self.lease.renew()),
                    Err(RecvTimeoutError::Disconnected) => {
                        return Err(Error::new(
                            Code::ModelUnavailable,
                            "The request broke off.",
                            "Report this as a bug.",
                        ));
                    }
                }
            }
        })
    }
}
