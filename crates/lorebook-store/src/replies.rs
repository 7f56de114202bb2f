//! What each idempotency key has done, so that a repeated request is answered without being run again.

use lorebook_core::{Result, Timestamp};

use crate::sql::params;
use crate::{Reader, Writer};

/// One run of a request that has an idempotency key.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Attempt {
    pub key: String,
    /// A digest of the request.
    pub request: String,
    /// Tells this run from another of the same request.
    pub run: String,
}

/// The run that got a key first.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Claim {
    pub request: String,
    pub run: String,
    /// Absent until that run has finished. Empty if its answer is not kept.
    pub answer: Option<String>,
}

impl Reader<'_> {
    pub fn claim_on(&self, key: &str, since: Timestamp) -> Result<Option<Claim>> {
        self.org_wide("replies").and("key = ? AND at >= ?", params![key, since]).one("request, run, answer", |row| {
            Ok(Claim { request: row.take()?, run: row.take()?, answer: row.take()? })
        })
    }
}

impl Writer<'_> {
    /// Takes the key as part of this transaction. Returns false if another run has had it since `since`.
    pub fn claim(&self, attempt: &Attempt, now: Timestamp, since: Timestamp) -> Result<bool> {
        let sql = "INSERT INTO replies VALUES (?1, ?3, ?4, ?5, ?6, NULL) ON CONFLICT (org, key)
                   DO UPDATE SET request = ?4, run = ?5, at = ?6, answer = NULL WHERE replies.at < ?7";
        self.execute(sql, params![&attempt.key, &attempt.request, &attempt.run, now, since])?;
        Ok(self.claim_on(&attempt.key, since)?.is_some_and(|claim| claim.run == attempt.run))
    }

    /// Keeps the answer, unless an erasure has come in between.
    pub fn put_answer(&self, attempt: &Attempt, answer: &str) -> Result<()> {
        let sql = "UPDATE replies SET answer = ?5 WHERE org = ?1 AND key = ?3 AND run = ?4 AND answer IS NULL";
        self.execute(sql, params![&attempt.key, &attempt.run, answer]).map(drop)
    }

    pub fn release(&self, attempt: &Attempt) -> Result<()> {
        let sql = "DELETE FROM replies WHERE org = ?1 AND key = ?3 AND run = ?4";
        self.execute(sql, params![&attempt.key, &attempt.run]).map(drop)
    }

    pub fn prune_replies(&self, since: Timestamp) -> Result<()> {
        self.execute("DELETE FROM replies WHERE org = ?1 AND at < ?3", params![since]).map(drop)
    }

    /// Any answer may quote what is being erased. The keys stay taken.
    pub(crate) fn withhold_answers(&self) -> Result<()> {
        let sql = "UPDATE replies SET answer = '' WHERE org = ?1 AND (answer IS NULL OR answer <> '')";
        self.execute(sql, params![]).map(drop)
    }
}
