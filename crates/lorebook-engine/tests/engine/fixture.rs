use lorebook_api::{Api, CreateProject, Remember, build};
use lorebook_engine::{Engine, Local, Options};
use lorebook_store::TestDatabase;
use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

/// A keywords-only store with one project, `shop`.
pub fn open(variables: &[(&str, &str)]) -> ((TempDir, Option<TestDatabase>), Local) {
    let home = tempfile::tempdir().unwrap();
    let options = Options::new(home.path()).without_model();
    let options = variables.iter().fold(options, |options, (name, value)| options.with_variable(name, value));
    let database = TestDatabase::from_environment();
    let options = database.iter().fold(options, |options, database| options.with_database(&database.url));
    let local = Engine::open(options).unwrap().local();
    local.create_project(build!(CreateProject { name: shop() })).unwrap();
    ((home, database), local)
}

pub fn shop() -> Option<String> {
    Some("shop".to_owned())
}

pub fn note(content: &str) -> Remember {
    build!(Remember { scope: shop(), content: content.to_owned() })
}

/// The same cases on every run, so that a failure can be replayed.
pub fn seeded(cases: u32) -> Config {
    // Each case makes a store, which takes PostgreSQL ten times as long.
    let cases = if TestDatabase::from_environment().is_some() { cases.div_ceil(4) } else { cases };
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
