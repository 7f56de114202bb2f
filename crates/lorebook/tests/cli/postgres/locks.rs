//! What an operation waits for.

use std::time::Duration;

use lorebook_core::ScopeId;
use lorebook_core::settings::PostgresSettings;
use lorebook_store::{Durability, Identity, LockScope, OpenOptions, Store};

use super::on_postgres;

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn linking_a_new_folder_does_not_wait_for_another_scopes_writer() {
    let (shop, database) = on_postgres();
    shop.remember("Use tabs", "");
    let patience = OpenOptions { lock_timeout: Duration::from_secs(30), migrate: false, keep_log: false };
    let (store, identity) =
        (Store::connect(&database.url, &PostgresSettings::default(), patience).unwrap(), Identity::local());
    let _writer = store.write_locking(&identity, Durability::Full, LockScope::Scope(ScopeId::GLOBAL)).unwrap();
    let notes = shop.inside("notes");
    notes.json(&["project", "link", "shop"]);
    assert_eq!(notes.list(), ["Use tabs"]);
}
