//! Two tools for a pass over a large shelf: a set of its slots, and its best few.

use super::Slot;

/// A set of slots that numbers them in rising order, so that a plain list can hold a value for each.
pub struct SlotSet {
    /// A bit for each slot.
    words: Vec<u64>,
    /// How many are in the words before each, and last how many are in all.
    before: Vec<u32>,
}

impl SlotSet {
    /// Any slot from `end` on may be left out.
    pub fn new(end: usize, slots: impl Iterator<Item = Slot>) -> Self {
        let mut words = vec![0_u64; end.div_ceil(64)];
        slots.for_each(|slot| {
            if let Some(word) = words.get_mut(slot as usize / 64) {
                *word |= 1 << (slot % 64);
            }
        });
        let mut before = vec![0; words.len() + 1];
        let mut count = 0;
        for (word, after) in words.iter().zip(&mut before[1..]) {
            count += word.count_ones();
            *after = count;
        }
        Self { words, before }
    }

    pub fn len(&self) -> usize {
        self.before[self.words.len()] as usize
    }

    /// How many of the set's slots are lower, if it has this one.
    pub fn number(&self, slot: Slot) -> Option<usize> {
        let (place, bit) = (slot as usize / 64, 1 << (slot % 64));
        let word = self.words.get(place).filter(|&word| word & bit != 0)?;
        Some((self.before[place] + (word & (bit - 1)).count_ones()) as usize)
    }
}

/// The highest of the scores that it is offered.
pub struct TopK {
    count: usize,
    kept: Vec<(Slot, f32)>,
    bar: f32,
}

impl TopK {
    pub fn new(count: usize) -> Self {
        Self { count, kept: Vec::new(), bar: f32::NEG_INFINITY }
    }

    /// A lower score is not worth offering.
    pub fn bar(&self) -> f32 {
        self.bar
    }

    /// `admit` is asked only if the score is high enough. A slot offered several times in a row takes one place.
    pub fn offer(&mut self, slot: Slot, score: f32, admit: impl FnOnce(Slot) -> bool) {
        match self.kept.last_mut() {
            Some((last, top)) if *last == slot => *top = top.max(score),
            _ if score >= self.bar && admit(slot) => {
                if self.kept.len() / 2 > self.count {
                    self.bar = self.kept.select_nth_unstable_by(self.count, by_score).1.1;
                    self.kept.truncate(self.count);
                }
                self.kept.push((slot, score));
            }
            _ => {}
        }
    }

    /// As [`best`] orders them.
    pub fn finish(self) -> Vec<(Slot, f32)> {
        best(self.kept, self.count)
    }
}

/// The `count` highest scores, highest first. Of equals, the later arrival wins.
pub fn best(mut scored: Vec<(Slot, f32)>, count: usize) -> Vec<(Slot, f32)> {
    if scored.len() > count {
        scored.select_nth_unstable_by(count, by_score);
        scored.truncate(count);
    }
    scored.sort_unstable_by(by_score);
    scored
}

fn by_score(a: &(Slot, f32), b: &(Slot, f32)) -> std::cmp::Ordering {
    b.1.total_cmp(&a.1).then(b.0.cmp(&a.0))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_set_numbers_its_slots_in_order(slots in prop::collection::vec(0_u32..200, 0..100)) {
            let set = SlotSet::new(200, slots.iter().copied());
            let plain = BTreeSet::from_iter(slots);
            prop_assert_eq!(set.len(), plain.len());
            for slot in 0..300 {
                prop_assert_eq!(set.number(slot), plain.iter().position(|&other| other == slot));
            }
        }

        #[test]
        fn the_leaders_are_the_best_of_those_admitted(scores in prop::collection::vec(0_u8..9, 0..100), count in 0_usize..9) {
            let scored = || (0..).zip(scores.iter().copied().map(f32::from));
            let admit = |slot: Slot| !slot.is_multiple_of(3);
            let mut top = TopK::new(count);
            scored().for_each(|(slot, score)| top.offer(slot, score, admit));
            prop_assert_eq!(top.finish(), best(scored().filter(|&(slot, _)| admit(slot)).collect(), count));
        }
    }
}
