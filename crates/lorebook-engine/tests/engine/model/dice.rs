//! SplitMix64, written out so that no upgrade of a library changes what a seed means.

pub struct Dice(u64);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % limit as u64) as usize
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub fn one_of<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// One of `choices`, `chance` times in 100.
    pub fn maybe<T: Clone>(&mut self, chance: usize, choices: &[T]) -> Option<T> {
        (!choices.is_empty() && self.percent(chance)).then(|| self.one_of(choices))
    }

    pub fn word(&mut self, chance: usize, choices: &[&str]) -> Option<String> {
        self.maybe(chance, choices).map(str::to_owned)
    }
}
