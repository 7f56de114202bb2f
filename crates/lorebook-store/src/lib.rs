//! Lorebook's database, in domain types. Internal: use `lorebook-api`.
//!
//! A [`Reader`] is one snapshot and a [`Writer`] one transaction, both on behalf of one [`Identity`]: nothing that
//! they return is another organisation's, or another user's private memory. Each module holds one subject's queries,
//! in SQL that is not particular to SQLite; what is particular to it is in `sqlite`.

mod capture;
mod erase;
mod erase_derived;
mod groups;
mod history;
mod index;
mod insights;
mod jobs;
mod memories;
mod portable;
mod projects;
mod review;
mod rows;
mod sessions;
mod sql;
mod sqlite;
mod transaction;

pub use history::{ChangeFilter, Entry};
pub use index::{Place, ShelfInfo, StoredShelf, Vectors};
pub use jobs::Reminder;
pub use memories::Filter;
pub use portable::ExportCursor;
pub use review::Pair;
pub use sqlite::{Patience, Store};
pub use transaction::{Durability, Identity, Reader, Writer};
