//! The size and seed of the tests that take random steps.

use fastrand::Rng;

pub fn number(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |number| number.parse().unwrap())
}

/// The dice of each run. `LOREBOOK_TEST_SEED` is the first run's seed, and `LOREBOOK_TEST_RUNS` says how many follow.
pub fn runs(usual: u64) -> impl Iterator<Item = Rng> {
    let first = number("LOREBOOK_TEST_SEED", 1);
    let seeds = first..first + number("LOREBOOK_TEST_RUNS", usual);
    seeds.inspect(|seed| println!("seed {seed}")).map(Rng::with_seed)
}
