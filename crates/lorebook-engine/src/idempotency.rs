//! Idempotency keys. A key is taken in the transaction that it guards, so a crash cannot part the two.

use std::time::{Duration, Instant};

use lorebook_api::json::{Operation, Repeat};
use lorebook_api::{Code, Error, Result, Timestamp};
use lorebook_core::{digest, time};
use lorebook_store::{Attempt, Durability, LockScope, Writer};

use crate::Local;
use crate::ids::new_id;
use crate::op_context::OpContext;

/// How long a repeat waits for the first run's answer.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(2);

#[doc(hidden)]
pub struct Answer {
    pub json: String,
    pub is_replayed: bool,
}

#[doc(hidden)]
impl Local {
    /// Runs `operation`, unless this token has already done so with this key: then it gives that run's answer.
    pub fn once(&self, key: &str, operation: &Operation, request: &[u8]) -> Result<Answer> {
        if operation.repeat == Repeat::Rerun {
            return operation.call(self, request).map(|json| Answer { json, is_replayed: false });
        }
        let attempt = Attempt {
            key: digest::key(&[&self.identity.user, self.token().map_or("", |token| &token.id), key]),
            request: digest::key(&[operation.name, &String::from_utf8_lossy(request)]),
            run: new_id('a')?,
        };
        let cx = self.op_context();
        if let Some(earlier) = earlier_answer(&cx, &attempt)? {
            return Ok(earlier);
        }
        let outcome = operation.call(&Self { attempt: Some(attempt.clone()), ..self.clone() }, request);
        if outcome.as_ref().is_err_and(|error| error.code == Code::AlreadyApplied) {
            return earlier_answer(&cx, &attempt)?.ok_or_else(already_applied);
        }
        // The request's own result stands even if this fails. A repeat is then told that it was applied.
        let kept = outcome.as_deref().ok().map(|json| if operation.repeat == Repeat::Refused { "" } else { json });
        if !outcome.as_ref().is_err_and(|error| error.code == Code::StoreUnavailable) {
            let _ = settle(&cx, &attempt, kept);
        }
        outcome.map(|json| Answer { json, is_replayed: false })
    }

    /// Drops the keys that are more than a day old, and the browser logins whose time is over.
    pub fn prune_keys(&self) -> Result<()> {
        let cx = self.op_context();
        let writer = cx.write_locking(Durability::Relaxed, LockScope::Nothing)?;
        writer.prune_replies(keys_since(&cx))?;
        writer.prune_logins(cx.now)?;
        writer.commit()
    }
}

/// Takes the request's key, if it has one, as part of `writer`'s transaction.
pub fn claim(cx: &OpContext<'_>, writer: &Writer<'_>) -> Result<()> {
    match cx.attempt {
        Some(attempt) if !writer.claim(attempt, cx.now, keys_since(cx))? => Err(already_applied()),
        _ => Ok(()),
    }
}

fn keys_since(cx: &OpContext<'_>) -> Timestamp {
    time::days_before(cx.now, 1)
}

fn earlier_answer(cx: &OpContext<'_>, attempt: &Attempt) -> Result<Option<Answer>> {
    let started = Instant::now();
    loop {
        let Some(claim) = cx.read()?.claim_on(&attempt.key, keys_since(cx))? else { return Ok(None) };
        if claim.request != attempt.request {
            let message = "This idempotency key has been used for a different request.";
            return Err(Error::new(Code::IdempotencyKeyReused, message, "Use a new key for each request."));
        }
        match claim.answer {
            Some(json) if !json.is_empty() => return Ok(Some(Answer { json, is_replayed: true })),
            None if started.elapsed() < ANSWER_TIMEOUT => std::thread::sleep(Duration::from_millis(20)),
            _ => return Err(already_applied()),
        }
    }
}

/// Keeps the answer of a run that wrote something. After a failure, it frees the key for another try.
fn settle(cx: &OpContext<'_>, attempt: &Attempt, answer: Option<&str>) -> Result<()> {
    if cx.read()?.claim_on(&attempt.key, keys_since(cx))?.is_none_or(|claim| claim.run != attempt.run) {
        return Ok(());
    }
    let writer = cx.write_locking(Durability::Relaxed, LockScope::Nothing)?;
    answer.map_or_else(|| writer.release(attempt), |answer| writer.put_answer(attempt, answer))?;
    writer.commit()
}

fn already_applied() -> Error {
    let message = "A request with this idempotency key has already been applied, and its answer is not available.";
    Error::new(Code::AlreadyApplied, message, "Do not send it again. Read the result, for example from `history`.")
}
