//! Looking after the store as a whole. This is for whoever has the database itself, so none of it is an operation.

use lorebook_api::{Code, Error, Result, Timestamp};
pub use lorebook_store::{Agreement, Backup, Backups, Reason, Restored, check_disk};
use lorebook_store::{Durability, Identity};

use crate::operations::forget::scrub;
use crate::{Engine, Options};

pub fn backups(options: &Options) -> Result<Backups> {
    if options.database_url().is_some() {
        let hint = "Use `pg_dump` and `pg_restore`. `lorebook export --all` also works, for what one user may see.";
        return Err(Error::new(Code::NotSupported, "Lorebook does not back up PostgreSQL itself.", hint));
    }
    Ok(Backups::of(&options.database(), options.store_options()))
}

pub enum Health {
    /// SQLite's file has damaged pages, so nothing in it can be compared.
    Damaged(String),
    Checked(Agreement),
}

pub fn examine(options: &Options) -> Result<Health> {
    let engine = Engine::open(options.clone())?;
    match engine.0.store.damage()? {
        Some(damage) => Ok(Health::Damaged(damage)),
        None => engine.0.store.audit().map(Health::Checked),
    }
}

/// Returns the file as it was, if that had damaged pages, and what had to be rebuilt.
pub fn repair(options: &Options, now: Timestamp) -> Result<(Option<Backup>, Agreement)> {
    let is_damaged = Engine::open(options.clone())?.0.store.damage()?.is_some();
    let kept = if is_damaged { backups(options)?.salvage(now)? } else { None };
    Ok((kept, Engine::open(options.clone())?.0.store.repair()?))
}

/// Counts the memories that hold a secret which nobody allowed. With `mask`, it masks those, in the backups too.
pub fn stored_secrets(options: &Options, mask: bool) -> Result<(usize, Vec<String>)> {
    let (engine, mut count, mut warnings) = (Engine::open(options.clone())?, 0, Vec::new());
    let (store, local) = (&engine.0.store, engine.local());
    let organisations = store.read(&Identity::local())?.organisations()?;
    for (org, name) in organisations {
        let identity = Identity { org, ..Identity::local() };
        let ids = store.read(&identity)?.holding_secrets()?;
        count += ids.len();
        if mask && !ids.is_empty() {
            let mut writer = store.write(&identity, Durability::Full)?;
            ids.iter().try_for_each(|id| writer.mask_secrets_in(id))?;
            writer.commit()?;
            warnings.extend(scrub(&local.in_organisation(&name)?.op_context()).1);
        }
    }
    Ok((count, warnings))
}

/// Reads all of each local model that has been downloaded, rather than only what one text needs. A damaged file is
/// removed, and with `may_fetch` fetched again, as is a missing embedding model.
pub fn check_models(engine: &Engine, may_fetch: bool) -> Result<()> {
    engine.0.embedding.check_files(may_fetch)
}

/// Whether the embedding model can be used without a download.
pub fn has_model(engine: &Engine) -> bool {
    engine.0.embedding.is_ready()
}
