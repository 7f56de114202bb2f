//! Lorebook's database, in domain types. Internal: use `lorebook-api`.
//!
//! A [`Reader`] is one snapshot and a [`Writer`] one transaction, both on behalf of one [`Identity`]: nothing that
//! they return is another organisation's, another user's private memory, or in a project beyond the token's reach.
//! Each module holds one subject's queries, in SQL that both databases run. What is particular to one is in `sqlite`
//! or `postgres`.

mod bookmarks;
mod capture;
mod checkouts;
mod distil;
mod erase;
mod erase_derived;
mod erasures;
mod export;
mod facts;
mod groups;
mod history;
mod index;
mod insights;
mod jobs;
mod masking;
mod memories;
mod notices;
mod postgres;
mod projects;
mod query;
mod replies;
mod review;
mod rows;
mod sessions;
mod sql;
mod sqlite;
mod store;
mod sync;
mod team;
mod transaction;
mod upgrade;

pub use capture::StoredTrail;
pub use checkouts::checkout_scope;
pub use erase::Scrubbed;
pub use export::ExportCursor;
pub use history::{ChangeFilter, LoggedChange};
pub use index::{Agreement, DocAddress, ShelfInfo, StoredShelf, Vectors};
pub use jobs::Reminder;
pub use memories::Filter;
#[cfg(any(test, feature = "testing"))]
pub use postgres::testing::TestDatabase;
pub use replies::Attempt;
pub use review::Pair;
pub use sqlite::check_disk;
pub use sqlite::{Backup, Backups, Reason, Restored};
pub use store::{OpenOptions, Store};
pub use transaction::{Durability, Identity, LockScope, Reader, Writer};
