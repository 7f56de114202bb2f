//! How a memory's importance falls with time and rises with use.
//!
//! Today's value is always computed from the stored one and the time it was set. Writing a lowered value back and
//! lowering it again would make the result depend on how often a job ran.

use jiff::SignedDuration;

use crate::kind::MemoryClass;
use crate::{Kind, Load, Record, Timestamp, Usage, word_enum};

word_enum! {
    /// The shape of the fall.
    #[derive(Default)]
    pub enum Strategy as "decay strategy" {
        /// Halves smoothly over every half-life.
        #[default]
        Exponential = "exponential",
        /// Loses 0.5 over every half-life, down to zero.
        Linear = "linear",
        /// Halves at the end of every half-life.
        Step = "step",
    }
}

word_enum! {
    /// What happens to a memory once it has faded.
    #[derive(Default)]
    pub enum OnFade as "on_fade" {
        /// It stays, marked as faded. Scratch goes to the trash all the same.
        #[default]
        Mark = "mark",
        /// It goes to the trash.
        Trash = "trash",
    }
}

/// The settings of fading.
#[derive(Debug, Clone, PartialEq)]
pub struct Decay {
    pub strategy: Strategy,
    /// The half-life at a speed and a shield of 1.
    pub half_life_hours: f64,
    /// The speed of scratch.
    pub working_speed: f64,
    /// The speed of turns and errors.
    pub episodic_speed: f64,
    /// The speed of facts, preferences, decisions and corrections.
    pub semantic_speed: f64,
    /// The speed of procedures.
    pub procedural_speed: f64,
    /// How many times faster a memory that was never used falls.
    pub unused_factor: f64,
    /// The share by which each use lengthens the half-life.
    pub shield_per_use: f64,
    /// A use adds this much, and this share of today's importance.
    pub use_boost: f64,
    /// The importance under which a memory is faded.
    pub faded_below: f64,
    pub on_fade: OnFade,
}

impl Default for Decay {
    fn default() -> Self {
        Self {
            strategy: Strategy::Exponential,
            half_life_hours: 168.0,
            working_speed: 3.0,
            episodic_speed: 1.0,
            semantic_speed: 0.5,
            procedural_speed: 0.3,
            unused_factor: 1.5,
            shield_per_use: 0.1,
            use_boost: 0.05,
            faded_below: 0.01,
            on_fade: OnFade::Mark,
        }
    }
}

/// Whether time lowers this memory's importance at all.
pub fn fades(record: &Record) -> bool {
    record.load == Load::Search && !record.pinned
}

impl Decay {
    /// The memory's importance at `now`, within 0..1.
    pub fn importance(&self, record: &Record, now: Timestamp) -> f64 {
        if fades(record) { self.lowered(record.kind, &record.usage, now) } else { stored(&record.usage) }
    }

    /// The importance at `now` of a memory that [`fades`], for callers that have not read the whole record.
    pub fn lowered(&self, kind: Kind, usage: &Usage, now: Timestamp) -> f64 {
        // A clock that jumped back gives negative time, which counts as none.
        let hours = (now.duration_since(usage.importance_at).as_secs_f64() / 3600.0).max(0.0);
        let half_lives = hours / self.half_life(kind, usage.uses);
        match self.strategy {
            Strategy::Exponential => stored(usage) * (-half_lives).exp2(),
            Strategy::Linear => (stored(usage) - 0.5 * half_lives).max(0.0),
            Strategy::Step => stored(usage) * (-half_lives.floor()).exp2(),
        }
    }

    /// The half-life, in hours, of a memory of this kind that was used `uses` times.
    pub fn half_life(&self, kind: Kind, uses: u32) -> f64 {
        let speed = match kind.traits().class {
            MemoryClass::Working => self.working_speed,
            MemoryClass::Episodic => self.episodic_speed,
            MemoryClass::Semantic => self.semantic_speed,
            MemoryClass::Procedural => self.procedural_speed,
        };
        let shield = if uses == 0 { self.unused_factor } else { 1.0 / (1.0 + self.shield_per_use * f64::from(uses)) };
        self.half_life_hours / (speed * shield)
    }

    pub fn is_faded(&self, record: &Record, now: Timestamp) -> bool {
        fades(record) && record.provenance.file.is_none() && self.importance(record, now) < self.faded_below
    }

    /// Whether the fade job moves the memory to the trash.
    pub fn is_due_for_trash(&self, record: &Record, now: Timestamp) -> bool {
        (self.on_fade == OnFade::Trash || record.kind.traits().class == MemoryClass::Working)
            && self.is_faded(record, now)
    }

    /// When the memory, left unused, falls to `level`. `None` if it never does.
    pub fn falls_to(&self, record: &Record, level: f64) -> Option<Timestamp> {
        if !fades(record) {
            return None;
        }
        let start = stored(&record.usage);
        let half_lives = match self.strategy {
            _ if start < level => 0.0,
            Strategy::Exponential => (start / level).log2(),
            Strategy::Linear => 2.0 * (start - level),
            Strategy::Step => (start / level).log2().floor() + 1.0,
        };
        let seconds = half_lives * self.half_life(record.kind, record.usage.uses) * 3600.0;
        record.usage.importance_at.checked_add(SignedDuration::try_from_secs_f64(seconds).ok()?).ok()
    }

    /// The memory's usage after one more use at `now`.
    pub fn after_use(&self, record: &Record, now: Timestamp) -> Usage {
        let today = self.settled(record, now);
        Usage {
            importance: (today.importance + self.use_boost * (1.0 + today.importance)).min(1.0),
            uses: today.uses.saturating_add(1),
            touched_at: today.touched_at.max(now),
            ..today
        }
    }

    /// The memory's usage restated as of `now`, for an edit that changes how it fades (its pin, load or kind).
    /// Without this, unpinning would charge a memory for all the time that it was pinned.
    pub fn settled(&self, record: &Record, now: Timestamp) -> Usage {
        // Never moved back: the hours between would be charged twice once the clock is right again.
        let importance_at = record.usage.importance_at.max(now);
        Usage { importance: self.importance(record, now), importance_at, ..record.usage }
    }
}

fn stored(usage: &Usage) -> f64 {
    if usage.importance.is_nan() { 0.0 } else { usage.importance.clamp(0.0, 1.0) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::{prop_assert, proptest};
    use proptest::sample::select;

    use super::*;

    fn hour(hours: i64) -> Timestamp {
        Timestamp::UNIX_EPOCH + SignedDuration::from_hours(hours)
    }

    fn memory(kind: Kind, importance: f64, uses: u32) -> Record {
        Record { kind, usage: Usage { importance, uses, ..Usage::default() }, ..Record::default() }
    }

    #[track_caller]
    fn assert_close(got: f64, expected: f64) {
        assert!((got - expected).abs() < 1e-9, "{got} is not {expected}");
    }

    #[test]
    fn each_kind_halves_at_its_own_speed() {
        let decay = Decay::default();
        assert_close(decay.importance(&memory(Kind::Turn, 0.5, 0), hour(112)), 0.25);
        assert_close(decay.importance(&memory(Kind::Fact, 0.5, 0), hour(224)), 0.25);
        assert_close(decay.importance(&memory(Kind::Scratch, 0.8, 0), hour(112)), 0.1);
        assert_close(decay.importance(&memory(Kind::Procedure, 0.5, 10), hour(1120)), 0.25);
    }

    #[test]
    fn linear_and_step_follow_their_formulas() {
        let at = |strategy, hours| {
            Decay { strategy, ..Decay::default() }.importance(&memory(Kind::Error, 0.8, 0), hour(hours))
        };
        assert_close(at(Strategy::Linear, 56), 0.55);
        assert_close(at(Strategy::Linear, 500), 0.0);
        assert_close(at(Strategy::Step, 111), 0.8);
        assert_close(at(Strategy::Step, 230), 0.2);
    }

    #[test]
    fn only_unpinned_search_memories_fade() {
        let (decay, plain) = (Decay::default(), memory(Kind::Fact, 0.5, 0));
        assert!(decay.is_faded(&plain, hour(9000)));
        for kept in [Record { pinned: true, ..plain.clone() }, Record { load: Load::Always, ..plain }] {
            assert_close(decay.importance(&kept, hour(9000)), 0.5);
            assert_eq!(decay.falls_to(&kept, 0.01), None);
        }
    }

    #[test]
    fn a_use_revives_a_faded_memory() {
        let (decay, mut record) = (Decay::default(), memory(Kind::Turn, 0.5, 0));
        assert_close(decay.after_use(&record, hour(112)).importance, 0.3125);
        record.usage = decay.after_use(&record, hour(5000));
        assert!(!decay.is_faded(&record, hour(5000)));
        assert_eq!(record.usage.uses, 1);
    }

    #[test]
    fn a_clock_that_jumps_back_costs_nothing() {
        let (decay, mut record) = (Decay::default(), memory(Kind::Turn, 0.5, 0));
        assert_close(decay.importance(&record, hour(-900)), 0.5);
        record.usage = decay.after_use(&record, hour(-900));
        assert_close(decay.importance(&record, hour(0)), 0.575);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]
        #[test]
        fn importance_only_falls_and_crosses_a_level_when_foretold(
            strategy in select(Strategy::ALL), kind in select(Kind::ALL),
            importance in 0.02..=1.0, uses in 0..50u32, earlier in -100..5000i64, gap in 0..5000i64,
        ) {
            let (decay, record) = (Decay { strategy, ..Decay::default() }, memory(kind, importance, uses));
            let (first, second) = (decay.importance(&record, hour(earlier)), decay.importance(&record, hour(earlier + gap)));
            prop_assert!(0.0 <= second && second <= first && first <= importance);

            let (moment, margin) = (decay.falls_to(&record, 0.01).unwrap(), SignedDuration::from_secs(1));
            prop_assert!(!decay.is_faded(&record, moment - margin) && decay.is_faded(&record, moment + margin));
        }
    }
}
