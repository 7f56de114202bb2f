//! Each token's rate limit, as a bucket that holds a minute's requests and refills evenly.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use lorebook_api::{Code, Error, Token};

use super::reply::Refusal;

const MINUTE: Duration = Duration::from_secs(60);

/// For each token's id, when its bucket will be full again.
#[derive(Default)]
pub struct Rates(Mutex<HashMap<String, Instant>>);

impl Rates {
    pub fn take(&self, token: &Token, now: Instant) -> Result<(), Refusal> {
        let Some(limit) = token.rate_limit else { return Ok(()) };
        let mut buckets = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let full_at = buckets.get(&token.id).map_or(now, |&full_at| full_at.max(now)) + MINUTE / limit.max(1);
        let wait = (full_at - now).saturating_sub(MINUTE);
        if wait.is_zero() {
            buckets.insert(token.id.clone(), full_at);
            return Ok(());
        }
        let seconds = wait.as_secs() + 1;
        let message = format!(
            "This token may make {} a minute.",
            lorebook_core::text::count_of(limit as usize, "request", "requests")
        );
        let error = Error::new(Code::RateLimited, message, format!("Try again in {seconds} s."));
        Err(Refusal { retry_after: Some(seconds), ..error.into() })
    }

    /// A full bucket is the same as none.
    pub fn prune(&self, now: Instant) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).retain(|_, full_at| *full_at > now);
    }
}

#[cfg(test)]
mod tests {
    use lorebook_api::build;

    use super::*;

    #[test]
    fn a_bucket_allows_a_burst_and_then_refills_evenly() {
        let (rates, start) = (Rates::default(), Instant::now());
        let token = build!(Token { id: "t".into(), rate_limit: Some(3) });
        let wait_at = |second| rates.take(&token, start + Duration::from_secs(second)).err()?.retry_after;
        assert_eq!([0, 0, 0, 0, 19, 20, 20].map(wait_at), [None, None, None, Some(21), Some(2), None, Some(21)]);
        assert_eq!([600, 600, 600, 600].map(wait_at), [None, None, None, Some(21)]);
    }
}
