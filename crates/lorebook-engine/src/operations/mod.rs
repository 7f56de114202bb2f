//! The operations, as methods of [`crate::call::Call`].

mod consolidate;
mod context;
mod edit;
mod embed;
mod export;
mod forget;
mod history;
mod import;
mod link;
mod projects;
mod read;
mod recall;
mod remember;
mod sessions;
mod status;
mod undo;
mod unprompted;
mod usage;
mod why;
