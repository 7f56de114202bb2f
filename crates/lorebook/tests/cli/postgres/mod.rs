//! What only PostgreSQL has. `scripts/test` runs these with a server, as it does the rest of the suite a second time.

mod cluster;
mod locks;
mod moving;
mod opening;
mod pooler;
mod replicas;
mod retries;

use std::sync::Arc;

use lorebook_store::TestDatabase;

use crate::sandbox::Sandbox;

fn on_postgres() -> (Sandbox, Arc<TestDatabase>) {
    let sandbox = Sandbox::new();
    let database = sandbox.database.clone().expect("LOREBOOK_TEST_DATABASE is set");
    (sandbox, database)
}
