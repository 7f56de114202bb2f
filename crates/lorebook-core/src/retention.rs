//! When a memory stops being sent, because nobody touches it or its date has come. Retention withholds and never deletes.

use crate::settings::Retention;
use crate::{Load, Record, Timestamp, time};

impl Retention {
    /// When `record` expires, unless it is of a sort that never does.
    pub fn expiry(&self, record: &Record) -> Option<Timestamp> {
        let can_expire =
            record.is_live() && !record.pinned && record.load != Load::Search && record.provenance.file.is_none();
        let untouched = can_expire.then(|| time::days_after(record.usage.touched_at, self.days));
        untouched.into_iter().chain(record.expires_at.filter(|_| record.is_live())).min()
    }

    pub fn is_expired(&self, record: &Record, now: Timestamp) -> bool {
        self.expiry(record).is_some_and(|expiry| expiry <= now)
    }

    /// Whether it has not expired yet, but will within the period of notice. Its own date needs no notice.
    pub fn is_expiring(&self, record: &Record, now: Timestamp) -> bool {
        let untouched = self.expiry(record).filter(|&expiry| Some(expiry) != record.expires_at);
        untouched.is_some_and(|expiry| now < expiry && expiry <= time::days_after(now, self.warn_days))
    }

    /// An unpinned memory in a capped tier is expired if it was last touched at or before this.
    pub fn cutoff(&self, now: Timestamp) -> Timestamp {
        time::days_before(now, self.days)
    }
}
