//! Finding the close pairs among many vectors without comparing them all.
//!
//! Close vectors agree in the signs of most components. So each round sorts the vectors by a different sample of
//! their signs and compares only those that land near each other: O(n log n) in all, however the vectors cluster.

/// Rounds of sorting, and how many followers each vector is compared with in a round.
const ROUNDS: u64 = 48;
const WINDOW: usize = 16;
/// Up to this many new vectors, comparing each with every other is about as cheap, and misses nothing.
const EXACT_UP_TO: usize = 2_000;
const SIGN_WORDS: usize = 6;
const SIGNS: usize = 64 * SIGN_WORDS;

type Signs = [u64; SIGN_WORDS];

/// A vector, in a quarter of the space.
#[derive(Debug, Clone, PartialEq)]
pub struct Point {
    components: Box<[i8]>,
    norm: f32,
    signs: Signs,
}

impl Point {
    /// The vector need not be normalised.
    pub fn new(vector: &[f32]) -> Self {
        let largest = vector.iter().fold(0.0_f32, |largest, component| largest.max(component.abs()));
        let components: Box<[i8]> =
            vector.iter().map(|component| (component / largest * 127.0).round() as i8).collect();
        let mut signs = Signs::default();
        for (place, component) in vector.iter().cycle().take(SIGNS).enumerate() {
            signs[place / 64] |= u64::from(*component > 0.0) << (place % 64);
        }
        Self { norm: (dot(&components, &components) as f32).sqrt().max(1.0), components, signs }
    }

    pub fn cosine(&self, other: &Self) -> f32 {
        dot(&self.components, &other.components) as f32 / (self.norm * other.norm)
    }
}

fn dot(first: &[i8], second: &[i8]) -> i32 {
    first.iter().zip(second).map(|(&a, &b)| i32::from(i16::from(a) * i16::from(b))).fold(0, i32::wrapping_add)
}

/// Calls `visit` with the places and cosine of pairs at `threshold` or closer, of which one at least is new.
/// A pair may be visited more than once. Which pairs are found does not depend on the order of `points`.
pub fn close_pairs(points: &[Point], is_new: &[bool], threshold: f32, mut visit: impl FnMut(usize, usize, f32)) {
    // The share of signs that differ is about the angle over pi. The margin is five standard deviations.
    let most_apart = ((threshold.clamp(-1.0, 1.0).acos() / std::f32::consts::PI + 0.11) * SIGNS as f32) as u32;
    let signs: Vec<Signs> = points.iter().map(|point| point.signs).collect();
    let mut compare = |a: usize, b: usize| {
        if signs[a].iter().zip(&signs[b]).map(|(a, b)| (a ^ b).count_ones()).sum::<u32>() <= most_apart {
            let cosine = points[a].cosine(&points[b]);
            if cosine >= threshold {
                visit(a, b, cosine);
            }
        }
    };

    let new: Vec<usize> = (0..points.len()).filter(|&place| is_new[place]).collect();
    if new.len() <= EXACT_UP_TO {
        for a in new {
            (0..points.len()).filter(|&b| b > a || !is_new[b]).for_each(|b| compare(a, b));
        }
        return;
    }
    let mut by_value: Vec<usize> = (0..points.len()).collect();
    by_value.sort_unstable_by_key(|&place| &points[place].components);
    for round in 0..ROUNDS {
        let sample = sample_of_signs(round);
        let key = |signs: &Signs| sample.iter().fold(0, |key, bit| key << 1 | signs[bit / 64] >> (bit % 64) & 1);
        let mut order: Vec<(u64, usize)> = by_value.iter().map(|&place| (key(&signs[place]), place)).collect();
        order.sort_by_key(|&(key, _)| key);
        for (rank, &(_, a)) in order.iter().enumerate() {
            let followers = order[rank + 1..].iter().take(WINDOW);
            followers.filter(|&&(_, b)| is_new[a] || is_new[b]).for_each(|&(_, b)| compare(a, b));
        }
    }
}

/// Fixed, so that the same vectors always give the same pairs.
fn sample_of_signs(round: u64) -> [usize; 48] {
    let mut state = round.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    std::array::from_fn(|_| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % SIGNS
    })
}

/// Items joined into groups, pair by pair. The groups do not depend on the order of the joins.
#[derive(Debug)]
pub struct Groups {
    parents: Vec<usize>,
}

impl Groups {
    pub fn new(items: usize) -> Self {
        Self { parents: (0..items).collect() }
    }

    /// Joins the groups of `a` and `b` if they are apart and `may_join` agrees.
    pub fn join_if(&mut self, a: usize, b: usize, may_join: impl FnOnce() -> bool) {
        let (a, b) = (self.root(a), self.root(b));
        if a != b && may_join() {
            self.parents[a.max(b)] = a.min(b);
        }
    }

    /// Every group's items, in ascending order.
    pub fn into_lists(mut self) -> Vec<Vec<usize>> {
        let mut lists = vec![Vec::new(); self.parents.len()];
        (0..lists.len()).for_each(|item| lists[self.root(item)].push(item));
        lists.retain(|list| !list.is_empty());
        lists
    }

    fn root(&mut self, mut item: usize) -> usize {
        while self.parents[item] != item {
            self.parents[item] = self.parents[self.parents[item]];
            item = self.parents[item];
        }
        item
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// Points `2i` and `2i + 1` have a cosine of about 0.94, and are far from the rest.
    fn twins(count: usize) -> Vec<Point> {
        let mut state = 7_u64;
        let mut random = || {
            state = state.wrapping_mul(2_862_933_555_777_941_757).wrapping_add(3_037_000_493);
            (state >> 40) as f32 / (1 << 23) as f32 - 1.0
        };
        let mut twin = |_| {
            let shared: Vec<f32> = (0..384).map(|_| random()).collect();
            [(); 2].map(|()| Point::new(&shared.iter().map(|value| value + 0.25 * random()).collect::<Vec<_>>()))
        };
        (0..count).flat_map(&mut twin).collect()
    }

    fn found(points: &[Point], is_new: &[bool]) -> BTreeSet<(usize, usize)> {
        let mut pairs = BTreeSet::new();
        close_pairs(points, is_new, 0.9, |a, b, _| _ = pairs.insert((a.min(b), a.max(b))));
        pairs
    }

    #[test]
    fn sorting_finds_every_planted_pair_and_no_other() {
        let points = twins(EXACT_UP_TO / 2 + 50);
        let planted = (0..points.len()).step_by(2).map(|first| (first, first + 1)).collect();
        assert_eq!(found(&points, &vec![true; points.len()]), planted);
    }

    #[test]
    fn old_points_are_not_compared_with_each_other() {
        assert_eq!(found(&twins(3), &[false, false, false, true, true, true]), [(2, 3), (4, 5)].into());
    }
}
