//! One bit for each dimension of a chunk of vectors: enough to say which few are worth comparing in full.
//!
//! With `c` the chunk's mean and `λc` the part of the query `q` that lies along it, `q·x = (q − λc)·(x − c) + λc·x`.
//! Only the first term is estimated, from the signs of `x − c` and three bits for each dimension of `q − λc`. Taking
//! out the mean matters for models such as E5, whose vectors all point much the same way.
//!
//! A sketch's bytes are the width (`u16`), the mean (`f32` each), and groups of `LANES` passages. A group holds the
//! passages' first 8 bits, then their next 8 and so on, and then three columns of `i16`: the size of `x − c` along
//! its signs, `c·x`, and the slot's offset in the chunk. All are little-endian.

use super::hamming::{self, LANES, Planes, QUERY_BITS, Row};
use super::slots::TopK;
use super::vectors::unpack;
use super::{Probe, Slot};

const COLUMN_BYTES: usize = 2 * LANES;
/// What 1.0 is in a column.
const UNIT: f32 = 16_384.0;
/// The offset of a lane that holds nothing.
const UNUSED: i16 = -1;
/// The distance between a query's levels, in standard deviations, that loses least of a normal distribution.
const QUERY_STEP: f32 = 0.586;

/// Sketches a chunk's memories, given each one's offset in it and its [`pack_vectors`](super::pack_vectors) bytes.
pub fn sketch<'a>(memories: impl IntoIterator<Item = (i16, &'a [u8])>) -> Vec<u8> {
    let passages = memories.into_iter().flat_map(|(offset, packed)| unpack(packed).map(move |vector| (offset, vector)));
    let mut passages: Vec<(i16, Vec<f32>)> = passages.collect();
    let width = passages.first().map_or(0, |(_, vector)| vector.len());
    passages.retain(|(_, vector)| vector.len() == width);
    let mut mean = vec![0.0; width];
    for (_, vector) in &passages {
        mean.iter_mut().zip(vector).for_each(|(mean, component)| *mean += component / passages.len() as f32);
    }
    let mut bytes = (width as u16).to_le_bytes().to_vec();
    bytes.extend(mean.iter().flat_map(|component| component.to_le_bytes()));
    passages.chunks(LANES).for_each(|group| write_group(group, &mean, &mut bytes));
    bytes
}

fn write_group(passages: &[(i16, Vec<f32>)], mean: &[f32], bytes: &mut Vec<u8>) {
    let mut rows: Vec<Row> = vec![[0; LANES]; code_bytes(mean.len())];
    let [mut sizes, mut biases, mut offsets] = [[0; LANES], [0; LANES], [UNUSED; LANES]];
    for (lane, (offset, vector)) in passages.iter().enumerate() {
        let rest: Vec<f32> = vector.iter().zip(mean).map(|(component, mean)| component - mean).collect();
        let signs: Vec<u8> = rest.iter().map(|&component| u8::from(component > 0.0)).collect();
        let mut code = vec![0; rows.len()];
        gather_bits(&signs, 0, &mut code);
        rows.iter_mut().zip(code).for_each(|(row, byte)| row[lane] = byte);
        let size = dot(&rest, &rest) / rest.iter().map(|component| component.abs()).sum::<f32>();
        (sizes[lane], biases[lane], offsets[lane]) = ((size * UNIT) as i16, (dot(vector, mean) * UNIT) as i16, *offset);
    }
    bytes.extend(rows.as_flattened());
    bytes.extend([sizes, biases, offsets].as_flattened().iter().flat_map(|number| number.to_le_bytes()));
}

fn code_bytes(width: usize) -> usize {
    width.div_ceil(64) * 8
}

/// Packs one bit of each of `levels`. Neighbours go to different bytes, an order that vectorises.
#[inline(always)]
fn gather_bits(levels: &[u8], bit: usize, bytes: &mut [u8]) {
    bytes.fill(0);
    for (place, levels) in levels.chunks(bytes.len().max(1)).enumerate() {
        for (byte, level) in bytes.iter_mut().zip(levels) {
            *byte |= ((level >> bit) & 1) << place;
        }
    }
}

#[inline(always)]
fn dot(left: &[f32], right: &[f32]) -> f32 {
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<LANES>(), right.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (left, right) in left.iter().zip(right) {
        for lane in 0..LANES {
            sums[lane] += left[lane] * right[lane];
        }
    }
    sums.iter().sum::<f32>() + left_rest.iter().zip(right_rest).map(|(left, right)| left * right).sum::<f32>()
}

/// The admitted memories that sketches put closest to a probe.
pub struct Shortlist<'a> {
    query: Vec<f32>,
    admit: &'a dyn Fn(Slot) -> bool,
    top: TopK,
    /// The current chunk's mean, and then the query less its part along that mean.
    rest: Vec<f32>,
    levels: Vec<u8>,
    /// One for each bit of the levels.
    planes: [Vec<u8>; QUERY_BITS],
}

impl<'a> Shortlist<'a> {
    /// A list that is long enough to hold nearly all of the true closest `count` among `slots` memories.
    pub fn new(probe: &Probe, admit: &'a dyn Fn(Slot) -> bool, count: usize, slots: Slot) -> Self {
        let query = probe.unit();
        // The more there are, the more come close by chance: four for each, and six at a million.
        let spare = slots.max(1 << 17).ilog2() as usize - 13;
        Self {
            admit,
            top: TopK::new(count.saturating_mul(spare).max(128)),
            rest: vec![0.0; query.len()],
            levels: vec![0; query.len()],
            planes: std::array::from_fn(|_| vec![0; code_bytes(query.len())]),
            query,
        }
    }

    /// Considers the chunk that starts at slot `first`. A sketch of another width is passed over.
    #[allow(unsafe_code, reason = "calls code compiled for an instruction set that is detected at run time")]
    pub fn scan(&mut self, first: Slot, sketch: &[u8]) {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            #[target_feature(enable = "avx2")]
            fn with_avx2(list: &mut Shortlist, first: Slot, sketch: &[u8]) {
                use hamming::avx2::{distances, tables};
                list.scan_with(first, sketch, |planes| tables(planes), |rows, tables| distances(rows, tables));
            }
            // SAFETY: the processor has just been seen to support AVX2.
            return unsafe { with_avx2(self, first, sketch) };
        }
        self.scan_with(first, sketch, |planes| planes, hamming::distances);
    }

    /// The slots, in rising order.
    pub fn finish(self) -> Vec<Slot> {
        let mut slots: Vec<Slot> = self.top.finish().into_iter().map(|(slot, _)| slot).collect();
        slots.sort_unstable();
        slots.dedup();
        slots
    }

    /// `prepare` turns each byte of the query's planes into what `distances` needs.
    #[inline(always)]
    fn scan_with<T>(
        &mut self,
        first: Slot,
        sketch: &[u8],
        prepare: impl Fn(Planes) -> T,
        distances: impl Fn(&[Row], &[T]) -> [u16; LANES],
    ) {
        let width = self.query.len();
        let rest = sketch.strip_prefix(&(width as u16).to_le_bytes());
        let Some((mean, groups)) = rest.and_then(|rest| rest.split_at_checked(4 * width)) else { return };
        let (step, along) = self.centre_on(mean.as_chunks().0);
        let [ones, twos, fours] = &self.planes;
        let mut prepared = Vec::with_capacity(ones.len());
        for ((&one, &two), &four) in ones.iter().zip(twos).zip(fours) {
            prepared.push(prepare([one, two, four]));
        }
        let code_bytes = prepared.len() * LANES;
        // What the weighted count of differing bits would be for a passage at right angles to the query.
        let neutral = (width * ((1 << QUERY_BITS) - 1)) as f32 / 2.0;
        for group in groups.chunks_exact(code_bytes + 3 * COLUMN_BYTES) {
            let (codes, columns) = group.split_at(code_bytes);
            let columns = &columns.as_chunks::<2>().0[..3 * LANES];
            let column = |number: usize, lane: usize| i16::from_le_bytes(columns[number * LANES + lane]);
            let distances = distances(codes.as_chunks().0, &prepared);
            let mut estimates = [0.0; LANES];
            let (bar, mut passing) = (self.top.bar(), 0_u32);
            for lane in 0..LANES {
                let product = (neutral - f32::from(distances[lane])) * step * f32::from(column(0, lane));
                estimates[lane] = product + along * f32::from(column(1, lane));
                passing |= u32::from(estimates[lane] >= bar) << lane;
            }
            if passing != 0 {
                self.offer(first, &columns[2 * LANES..], &estimates, passing);
            }
        }
    }

    /// Fills the planes, and returns the distance between levels and `λ`.
    #[inline(always)]
    fn centre_on(&mut self, mean: &[[u8; 4]]) -> (f32, f32) {
        self.rest.iter_mut().zip(mean).for_each(|(rest, mean)| *rest = f32::from_le_bytes(*mean));
        let along = dot(&self.query, &self.rest) / dot(&self.rest, &self.rest).max(1e-4);
        self.rest.iter_mut().zip(&self.query).for_each(|(rest, query)| *rest = query - along * *rest);
        let step = QUERY_STEP * (dot(&self.rest, &self.rest) / self.rest.len() as f32).sqrt();
        for (level, &rest) in self.levels.iter_mut().zip(&self.rest) {
            let bounds = [-3.0, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0];
            *level = bounds.iter().map(|bound| u8::from(rest > bound * step)).sum();
        }
        for (bit, plane) in self.planes.iter_mut().enumerate() {
            gather_bits(&self.levels, bit, plane);
        }
        (step, along)
    }

    /// `lanes` has a bit for each estimate that is high enough.
    #[inline(never)]
    fn offer(&mut self, first: Slot, offsets: &[[u8; 2]], estimates: &[f32; LANES], mut lanes: u32) {
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize;
            lanes &= lanes - 1;
            // A memory's passages are adjacent, so a long one does not fill the list.
            if let Ok(offset) = Slot::try_from(i16::from_le_bytes(offsets[lane])) {
                self.top.offer(first.saturating_add(offset), estimates[lane], self.admit);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{RngAlgorithm, TestRng};

    use super::super::{best, pack_vectors};
    use super::*;

    const CHUNK: usize = 500;

    /// Random vectors, all pushed one way by `lean`.
    fn vectors(count: usize, width: usize, lean: f32) -> Vec<Vec<f32>> {
        let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
        let mut component = |place: usize| random.random_range(-1.0..1.0) + lean * (place as f32).sin();
        (0..count).map(|_| (0..width).map(&mut component).collect()).collect()
    }

    fn shortlist(memories: &[Vec<u8>], probe: &Probe, admit: &dyn Fn(Slot) -> bool) -> Vec<Slot> {
        let mut list = Shortlist::new(probe, admit, 64, memories.len() as Slot);
        for (first, chunk) in (0..).step_by(CHUNK).zip(memories.chunks(CHUNK)) {
            list.scan(first, &sketch((0..).zip(chunk.iter().map(Vec::as_slice))));
        }
        list.finish()
    }

    fn packed(vectors: &[Vec<f32>]) -> Vec<Vec<u8>> {
        vectors.chunks(1).map(pack_vectors).collect()
    }

    #[test]
    fn the_closest_are_listed_whatever_the_width_or_lean() {
        for (width, lean) in [(384, 0.0), (384, 3.0), (100, 1.0)] {
            let vectors = vectors(2_005, width, lean);
            let (queries, memories) = (&vectors[..5], packed(&vectors[5..]));
            for probe in queries.iter().map(|query| Probe::new(query)) {
                let listed = shortlist(&memories, &probe, &|_| true);
                let exact = best((0..).zip(memories.iter().filter_map(|packed| probe.cosine(packed))).collect(), 10);
                assert_eq!(listed.len(), 256);
                assert!(exact.iter().filter(|(slot, _)| listed.contains(slot)).count() >= 9, "{width}, {lean}");
            }
        }
    }

    #[test]
    fn every_processor_makes_the_same_estimates() {
        let vectors = vectors(300, 100, 1.0);
        let sketch = sketch((0..).zip(packed(&vectors[1..]).iter().map(Vec::as_slice)));
        let [mut fastest, mut portable] =
            [(); 2].map(|()| Shortlist::new(&Probe::new(&vectors[0]), &|_| true, 50, 300));
        fastest.scan(0, &sketch);
        portable.scan_with(0, &sketch, |planes| planes, hamming::distances);
        assert_eq!(fastest.top.finish(), portable.top.finish());
    }

    #[test]
    fn a_filter_applies_before_the_cut() {
        let vectors = vectors(1_001, 64, 0.0);
        let listed = shortlist(&packed(&vectors), &Probe::new(&vectors[1]), &|slot| slot % 500 == 0);
        assert_eq!(listed, [0, 500, 1_000]);
    }

    #[test]
    fn a_long_memory_takes_one_place() {
        let vectors = vectors(100, 64, 0.0);
        let mut memories = packed(&vectors);
        memories[7] = pack_vectors(&vec![vectors[7].clone(); 1_000]);
        assert_eq!(shortlist(&memories, &Probe::new(&vectors[7]), &|_| true).len(), 100);
    }

    proptest! {
        #[test]
        fn any_bytes_can_be_sketched_and_scanned(width in 0_u16..4, bytes in prop::collection::vec(any::<u8>(), 0..600)) {
            let bytes = [&width.to_le_bytes()[..], &bytes].concat();
            let probe = Probe::new(&vec![1.0; width.into()]);
            let mut list = Shortlist::new(&probe, &|slot| slot == 3, 1, 4);
            list.scan(0, &bytes);
            list.scan(0, &sketch([(3, bytes.as_slice())]));
            prop_assert!(list.finish().iter().all(|&slot| slot == 3));
        }
    }
}
