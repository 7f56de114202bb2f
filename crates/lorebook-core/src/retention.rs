//! When a memory that nobody touches stops being sent. Retention withholds and never deletes.

use crate::settings::Retention;
use crate::{Load, Record, Timestamp, time};

impl Retention {
    /// When `record` expires, unless it is of a sort that never does.
    pub fn expiry(&self, record: &Record) -> Option<Timestamp> {
        let can_expire =
            record.is_live() && !record.pinned && record.load != Load::Search && record.provenance.file.is_none();
        can_expire.then(|| time::days_after(record.usage.touched_at, self.days))
    }

    pub fn is_expired(&self, record: &Record, now: Timestamp) -> bool {
        self.expiry(record).is_some_and(|expiry| expiry <= now)
    }

    /// Whether it has not expired yet, but will within the period of notice.
    pub fn is_expiring(&self, record: &Record, now: Timestamp) -> bool {
        self.expiry(record).is_some_and(|expiry| now < expiry && expiry <= time::days_after(now, self.warn_days))
    }

    /// An unpinned memory in a capped tier is expired if it was last touched at or before this.
    pub fn cutoff(&self, now: Timestamp) -> Timestamp {
        time::days_before(now, self.days)
    }
}
