use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run, so that a failure can be replayed.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
