//! The operations, as methods of [`crate::call::Call`].

mod acknowledge;
mod capture;
mod consolidate;
mod context;
mod edit;
mod embed;
mod export;
mod feedback;
mod forget;
mod history;
mod import;
mod insights;
mod link;
mod locate;
mod maintain;
mod overview;
mod projects;
mod read;
mod recall;
mod remember;
mod review;
mod sessions;
mod status;
mod tokens;
mod undo;
mod usage;
mod users;
mod why;

pub use users::no_user;
